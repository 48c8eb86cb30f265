package routine

import (
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A Builder writes a routine.
type Builder struct {
	*ir.Builder
	Routine *Routine
}

// NewBuilder starts an empty routine.
func NewBuilder(name string, pos origin.Pos) *Builder {
	b := ir.NewBuilder(name)
	return &Builder{b, &Routine{Kernel: b.Kernel(), Pos: pos}}
}

// Root adds a root, and gives it its Number.
func (b *Builder) Root(root Root) *Root {
	root.Number = len(b.Routine.Roots)
	b.Routine.Roots = append(b.Routine.Roots, &root)
	return &root
}

// Fault adds a fault, and returns its number.
func (b *Builder) Fault(pos origin.Pos, value func(detail, limit int64) any) int {
	b.Routine.Faults = append(b.Routine.Faults, Fault{Pos: pos, Value: value})
	return len(b.Routine.Faults) - 1
}

// Do adds an action whose result is of that kind, which may be ir.Void.
func (b *Builder) Do(a Action, result ir.Kind, args ...*ir.Value) *ir.Value {
	var t ir.Type
	if result != ir.Void {
		t = ir.Scalar(result)
	}
	return b.Effect(ir.Extern, t, b.number(a), nil, args...)
}

// Range adds a loop over a grid, or over the active cells of a sparse field if over is not nil.
func (b *Builder) Range(pos origin.Pos, loop Loop, over *Root, lengths []*ir.Value, body func(index []*ir.Value)) {
	b.Repeat(ir.Extern, b.number(Action{Verb: Range, Pos: pos, Place: Place{Root: over}, Loop: &loop}), lengths, func() {
		index := make([]*ir.Value, len(lengths))
		for axis := range index {
			index[axis] = b.Do(Action{Verb: Axis, Pos: pos, Number: axis}, ir.Int64)
		}
		body(index)
	})
}

func (b *Builder) number(a Action) uint64 {
	b.Routine.Actions = append(b.Routine.Actions, &a)
	return uint64(len(b.Routine.Actions) - 1)
}
