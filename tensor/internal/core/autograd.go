package core

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/origin"
)

// A Rule returns the gradient for one input of an operation, from its result and that result's gradient g.
// It is written with ordinary operations, so what it returns can be differentiated in turn.
type Rule func(g, out Value, input int) Value

// A history is how a value was made.
type history struct {
	out    Value // without this history
	inputs []*history
	rule   Rule
	leaf   *Variable // collects the gradient, if set
	origin origin.Pos
	serial uint64 // greater than its inputs'
}

var serials atomic.Uint64

// Record returns out as the result of an operation on the inputs, whose gradients rule gives.
func Record(out Value, rule Rule, inputs ...Value) Value {
	out.history = nil
	if !out.Kind().IsFloat() || !slices.ContainsFunc(inputs, Value.RequiresGrad) {
		return out
	}
	h := &history{out: out, inputs: make([]*history, len(inputs)), rule: rule, origin: origin.Current(), serial: serials.Add(1)}
	for i, in := range inputs {
		h.inputs[i] = in.history
	}
	out.history = h
	return out
}

// RequiresGrad reports whether a gradient can flow through v.
func (v Value) RequiresGrad() bool { return v.history != nil }

// Detach returns v without its history.
func (v Value) Detach() Value {
	v.history = nil
	return v
}

// ancestry returns y's history and all before it, the newest first, and where each is in that list.
func ancestry(y Value) ([]*history, map[*history]int) {
	if y.Size() != 1 {
		Fail("only a single number can be differentiated, not shape %v; take its Sum or Mean first", y.shape)
	}
	if y.history == nil {
		Fail("this tensor depends on nothing that requires a gradient; call RequireGrad on its inputs before using them")
	}
	all, places := []*history{y.history}, map[*history]int{y.history: 0}
	for i := 0; i < len(all); i++ {
		for _, in := range all[i].inputs {
			if _, seen := places[in]; in != nil && !seen {
				all, places[in] = append(all, in), 0
			}
		}
	}
	slices.SortFunc(all, func(a, b *history) int { return cmp.Compare(b.serial, a.serial) })
	for i, h := range all {
		places[h] = i
	}
	return all, places
}

// propagate returns y's gradient by each wanted history that y depends on.
func propagate(y Value, wanted func(*history) bool) ([]*history, []Value) {
	all, places := ancestry(y)
	leads := make([]bool, len(all))
	for i, h := range slices.Backward(all) {
		leads[i] = wanted(h) || slices.ContainsFunc(h.inputs, func(in *history) bool { return in != nil && leads[places[in]] })
	}

	// The backward kernels are billed to the lines of their forward operations.
	defer origin.Set(origin.Current())
	grads := make([]Value, len(all))
	grads[0] = y.Literal(1)
	var found []*history
	var results []Value
	for i, h := range all {
		if leads[i] && wanted(h) {
			found, results = append(found, h), append(results, grads[i])
		}
		out := h.out
		out.history = h
		origin.Set(h.origin)
		for input, in := range h.inputs {
			if in == nil || !leads[places[in]] {
				continue
			}
			g := h.rule(grads[i], out, input)
			if sum := grads[places[in]]; sum.node != nil {
				g = sum.Add(g)
			}
			grads[places[in]] = g
		}
	}
	return found, results
}

// Gradients returns y's derivative by each x, and whether y depends on that x at all. If not, the derivative is zero.
func Gradients(y Value, xs ...Value) (grads []Value, reached []bool) {
	byHistory := make(map[*history]Value, len(xs))
	for i, x := range xs {
		if x.history == nil {
			Fail("tensor %d of those to differentiate by does not require a gradient; call RequireGrad on it before using it", i)
		}
		byHistory[x.history] = Value{}
	}
	found, results := propagate(y, func(h *history) bool {
		_, wanted := byHistory[h]
		return wanted
	})
	for i, h := range found {
		byHistory[h] = results[i]
	}
	grads, reached = make([]Value, len(xs)), make([]bool, len(xs))
	for i, x := range xs {
		if grads[i] = byHistory[x.history]; grads[i].node != nil {
			reached[i] = true
		} else {
			grads[i] = x.Literal(0)
		}
	}
	return grads, reached
}

// Backward adds y's derivative to the gradient of each variable that y depends on.
func Backward(y Value) {
	found, results := propagate(y, func(h *history) bool { return h.leaf != nil })
	for i, h := range found {
		h.leaf.addGrad(results[i].Detach())
	}
}

// DependingOn returns v with a history, so that even a constant gradient can be differentiated by x again.
func (v Value) DependingOn(x Value) Value {
	if v.history != nil {
		return v
	}
	return Record(v, func(Value, Value, int) Value { return x.Literal(0) }, x)
}
