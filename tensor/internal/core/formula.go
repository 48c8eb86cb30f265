package core

import (
	"slices"

	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/schedule"
)

// A Formula is work that is done again and again on inputs of the same shapes. For small tensors,
// writing its graph takes far longer than computing it, so that is done once. It is for one goroutine at a time.
type Formula struct {
	write           func(f *Formula, inputs []Value) (outputs []Value)
	inputs, outputs []Value // as they were written
	numbers         []varying
	template        *graph.Template
}

// A varying is a Scalar node, and where its value comes from.
type varying struct {
	node *graph.Node
	now  func() float64
}

// NewFormula takes a function that makes two or more new values from the inputs, which have no history.
// It may use no other tensor, and may take numbers that change only through Number.
func NewFormula(write func(f *Formula, inputs []Value) []Value) *Formula {
	return &Formula{write: write}
}

// Number has like's shape and dtype, and whatever value now gives each time. It must not be broadcast, cast or moved.
func (f *Formula) Number(like Value, now func() float64) Value {
	v := like.Filled(Float(now()))
	f.numbers = append(f.numbers, varying{v.node, now})
	return v
}

// Realize returns the outputs for these inputs, computed in one plan with also.
func (f *Formula) Realize(inputs []Value, also ...Value) []Value {
	if slices.ContainsFunc(inputs, func(v Value) bool { return v.turn() != nil }) {
		// Such an input is worked on as its elements lie, which a placeholder would hide.
		outputs := f.write(&Formula{}, inputs)
		Realize(slices.Concat(also, outputs)...)
		return outputs
	}
	if f.template == nil || !slices.EqualFunc(inputs, f.inputs, func(v, u Value) bool { return v.isLike(&u) }) {
		f.rewrite(inputs)
	}
	for _, number := range f.numbers {
		number.node.Arg = Float(number.now()).as(number.node.Kind)
	}
	room := make([]*graph.Node, 0, len(inputs)+len(f.outputs))
	made := f.template.Attach(appendNodes(room, inputs))[len(inputs):]
	defer f.template.Detach()
	outputs := make([]Value, len(made))
	for i, n := range made {
		outputs[i] = f.outputs[i].like(n, f.outputs[i].shape)
	}
	must(schedule.Realize(append(appendNodes(room, also), made...)...))
	return outputs
}

func (f *Formula) rewrite(inputs []Value) {
	f.template, f.numbers, f.inputs = nil, nil, make([]Value, len(inputs))
	for i, v := range inputs {
		f.inputs[i] = v.like(graph.NewPlaceholder(v.Device(), v.Kind(), v.Size()), v.shape)
	}
	f.outputs = f.write(f, f.inputs)
	f.template = graph.NewTemplate(nodesOf(f.inputs), nodesOf(f.outputs))
}
