package compute

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/petermattis/goid"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/draft"
	"github.com/kiln-nb/kiln/internal/fields/driver"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

func init() {
	draft.Calls = rehearse
	draft.IsKernel = func(f any) bool {
		body := rt.BodyOf(reflect.ValueOf(f))
		if body != nil && body.Traced != nil {
			body = body.Traced.Plain
		}
		return body != nil && (body.Kernel || body.WrapsKernel != nil && body.WrapsKernel())
	}
}

// IsMarked returns what reports whether f's latest declaration is a kernel.
func (l *Library) IsMarked(f *types.Func) func() bool {
	slot := l.funcs[f.Origin()]
	return func() bool { return slot != nil && slot.latest.Load().isKernel }
}

// A rehearsal is a run of some Go in which kernels are drafted, and not launched.
type rehearsal struct {
	on    *device.Device
	blank bool
	seen  map[*Kernel][]*variant
	work  draft.Work
}

var (
	rehearsals     sync.Map     // by goroutine, so that the kernels of others still run
	rehearsalCount atomic.Int32 // spares each call a look there
)

func rehearse(on *device.Device, blank bool, call func()) draft.Work {
	r, id := &rehearsal{on: on, blank: blank, seen: map[*Kernel][]*variant{}}, goid.Get()
	if outer, nested := rehearsals.Swap(id, r); nested {
		defer rehearsals.Store(id, outer)
	} else {
		defer rehearsals.Delete(id)
	}
	rehearsalCount.Add(1)
	defer rehearsalCount.Add(-1)
	call()
	return r.work
}

func currentRehearsal() *rehearsal {
	if rehearsalCount.Load() == 0 {
		return nil
	}
	found, _ := rehearsals.Load(goid.Get())
	r, _ := found.(*rehearsal)
	return r
}

// Rehearsing reports whether the calling goroutine's kernels must not run, even as plain Go.
func Rehearsing() bool { return currentRehearsal() != nil }

// call drafts a call's launches, unless an earlier call had the same.
func (r *rehearsal) call(k *Kernel, frame unsafe.Pointer) {
	d := r.on
	if d == nil {
		d = must(device.Default())
	}
	if v, _, _ := match(r.seen[k], d, frame); v != nil {
		return
	}
	var v *variant
	if r.blank && k.needsArguments(frame) {
		v = k.newest()
	} else {
		v = k.variantFor(d, frame)
		r.seen[k] = append(r.seen[k], v)
	}
	for _, kernel := range must(driver.Draft(v.routine, d, func(loop origin.Pos) []draft.Line { return k.lines(v, loop) })) {
		if len(r.work.Kernels) < draft.MostKernels {
			r.work.Kernels = append(r.work.Kernels, kernel)
		} else {
			r.work.LeftOut++
		}
	}
}

// needsArguments reports whether k's code depends on what a blank parameter would point to, such as a field's layout.
func (k *Kernel) needsArguments(frame unsafe.Pointer) bool {
	signature := k.def.object().Signature()
	bound, blank := bindTypes(signature, k.typeArgs), parameters(signature)
	if signature.Recv() != nil {
		if _, isPointer := signature.Recv().Type().Underlying().(*types.Pointer); isPointer && *(*unsafe.Pointer)(unsafe.Add(frame, k.params[0].Offset)) != nil {
			blank = blank[1:] // a method value brings its receiver
		}
	}
	return slices.ContainsFunc(blank, func(p *types.Var) bool { return points(bound.apply(p.Type()), 0) })
}

func points(t types.Type, slicesAround int) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Array:
		return points(t.Elem(), slicesAround)
	case *types.Slice:
		return slicesAround > 0 || points(t.Elem(), 1)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return points(f.Type(), slicesAround) })
	}
	return true
}

func (k *Kernel) newest() *variant {
	for _, v := range k.compiled() {
		if !v.isStale() {
			return v
		}
	}
	panic(fmt.Errorf("the code of %[1]s depends on the fields or pointers that it is given, and it has not run yet; "+
		"pass its arguments too, as in viz.Source(%[1]s, a, b)", k.def.decl.Name))
}

// lines returns the Go of the loop at a position, or for zero of the whole kernel, and then of the helpers that it mentions.
func (k *Kernel) lines(v *variant, loop origin.Pos) []draft.Line {
	type part struct {
		def  *definition
		node ast.Node
	}
	parts, listed := []part{{k.def, k.def.decl}}, map[*definition]bool{k.def: true}
	var lines []draft.Line
	if statement := k.def.loopAt(loop); statement != nil {
		parts, lines = nil, k.def.linesOf(k.def.decl.Type)
		for _, earlier := range k.def.decl.Body.List {
			// A launch computes again what it needs of these.
			if assignment, ok := earlier.(*ast.AssignStmt); ok && assignment.Tok == token.DEFINE && earlier.End() < statement.Pos() {
				parts = append(parts, part{k.def, earlier})
			}
		}
		parts = append(parts, part{k.def, statement})
	}
	for i := 0; i < len(parts); i++ {
		p := parts[i]
		lines = append(lines, p.def.linesOf(p.node)...)
		for n := range ast.Preorder(p.node) {
			id, _ := n.(*ast.Ident)
			if f, ok := p.def.info.Uses[id].(*types.Func); ok {
				if def := v.inlined[p.def.funcs[f.Origin()]]; def != nil && def.cell != nil && !listed[def] {
					parts, listed[def] = append(parts, part{def, def.decl}), true
				}
			}
		}
	}
	return slices.Compact(lines) // a loop may start on its function's first line
}

// loopAt returns the outermost range loop that starts on the line of a position, or nil.
func (d *definition) loopAt(at origin.Pos) ast.Node {
	for n := range ast.Preorder(d.decl) {
		if loop, ok := n.(*ast.RangeStmt); ok {
			if start := d.cell.Pos(loop.Pos()); start.Cell() == at.Cell() && start.Line() == at.Line() {
				return loop
			}
		}
	}
	return nil
}

func (d *definition) linesOf(n ast.Node) (lines []draft.Line) {
	first, last, number := d.cell.Pos(n.Pos()).Line(), d.cell.Pos(n.End()-1).Line(), 0
	for text := range strings.Lines(d.cell.Text) {
		if number++; number >= first && number <= last {
			lines = append(lines, draft.Line{Pos: origin.At(d.cell.Count, number, 1), Text: strings.TrimRight(text, "\r\n")})
		}
	}
	return lines
}
