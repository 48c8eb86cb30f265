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
	joint  func(g Value) []Value // in place of rule, gives all the inputs' gradients
	leaf   *Variable             // collects the gradient, if set
	origin origin.Pos
	call   *call       // that made it, if that was checked
	serial uint64      // greater than its inputs'
	room   [2]*history // for inputs, if there are few
	held   atomic.Bool // a Variable has been made with it
}

var serials atomic.Uint64

// Record returns out as the result of an operation on the inputs, whose gradients rule gives.
func Record(out Value, rule Rule, inputs ...Value) Value {
	out.history = nil
	if !out.Kind().IsFloat() || !slices.ContainsFunc(inputs, Value.RequiresGrad) {
		return out
	}
	h := &history{out: out, rule: rule, origin: origin.Current(), serial: serials.Add(1)}
	h.inputs = h.room[:0]
	for i := range inputs {
		h.inputs = append(h.inputs, inputs[i].history)
	}
	out.history = h
	return out
}

// recordJointly is Record for an operation whose gradients share their work.
func recordJointly(out Value, joint func(g Value) []Value, inputs ...Value) Value {
	if out = Record(out, nil, inputs...); out.history != nil {
		out.history.joint = joint
	}
	return out
}

// WithGradientOf returns v, to be differentiated as if it were formula, which need not be computed.
func (v Value) WithGradientOf(formula Value) Value {
	return Record(v, func(g, _ Value, _ int) Value { return g }, formula)
}

// RequiresGrad reports whether a gradient can flow through v.
func (v Value) RequiresGrad() bool { return v.history != nil }

// Detach returns v without its history.
func (v Value) Detach() Value {
	v.history = nil
	return v
}

// An ancestor is a history that some value depends on.
type ancestor struct {
	*history
	from  []int // where each input is among the ancestors, or -1
	leads bool  // it is wanted, or one before it is
	grad  Value
}

// ancestry returns y's history and all before it, and an order of them that has the newest first.
func ancestry(y Value) (all []ancestor, order []int) {
	if y.Size() != 1 {
		Fail("only a single number can be differentiated, not shape %v; take its Sum or Mean first", y.shape)
	}
	if y.history == nil {
		Fail("this tensor depends on nothing that requires a gradient; call RequireGrad on its inputs before using them")
	}
	const usual = 32
	found, edges, places := append(make([]*history, 0, usual), y.history), make([]int, 0, 2*usual), make(map[uint64]int, usual)
	for i := 0; i < len(found); i++ {
		for _, in := range found[i].inputs {
			place, seen := -1, true
			if in != nil {
				place, seen = places[in.serial]
			}
			if !seen {
				place, places[in.serial], found = len(found), len(found), append(found, in)
			}
			edges = append(edges, place)
		}
	}
	all, order = make([]ancestor, len(found)), make([]int, len(found))
	for i, h := range found {
		all[i].history, all[i].from, edges, order[i] = h, edges[:len(h.inputs)], edges[len(h.inputs):], i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(all[b].serial, all[a].serial) })
	return all, order
}

// propagate gives found y's gradient by each wanted history that y depends on.
func propagate(y Value, wanted func(*history) bool, found func(*history, Value)) {
	all, order := ancestry(y)
	leads := func(place int) bool { return place >= 0 && all[place].leads }
	for _, i := range slices.Backward(order) {
		all[i].leads = slices.ContainsFunc(all[i].from, leads) || wanted(all[i].history)
	}

	check := newGradientCheck()
	// The backward kernels are billed to the lines of their forward operations.
	defer origin.Set(origin.Current())
	all[0].grad = y.Literal(1)
	for _, i := range order {
		a := &all[i]
		if a.leads && wanted(a.history) {
			if check != nil {
				check.arrive(a.grad)
			}
			found(a.history, a.grad)
		}
		out := a.out
		out.history = a.history
		origin.Set(a.origin.Gradient())
		var joint []Value
		for input, place := range a.from {
			if !leads(place) {
				continue
			}
			var g Value
			if a.joint == nil {
				g = a.rule(a.grad, out, input)
			} else {
				if joint == nil {
					joint = a.joint(a.grad)
				}
				g = joint[input]
			}
			total := &all[place].grad
			if total.node == nil {
				*total = g
			} else {
				*total = total.Add(g)
			}
			if check != nil {
				check.step(a, all[place].history, g, *total)
			}
		}
	}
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
	propagate(y, func(h *history) bool {
		_, wanted := byHistory[h]
		return wanted
	}, func(h *history, g Value) { byHistory[h] = g })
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
	var leaves []*Variable
	var grads []Value
	propagate(y, func(h *history) bool { return h.leaf != nil }, func(h *history, g Value) {
		leaves, grads = append(leaves, h.leaf), append(grads, g.Detach())
	})
	for i, leaf := range leaves {
		leaf.addGrad(grads[i])
	}
}

// DependingOn returns v with a history, so that even a constant gradient can be differentiated by x again.
func (v Value) DependingOn(x Value) Value {
	if v.history != nil {
		return v
	}
	return Record(v, func(Value, Value, int) Value { return x.Literal(0) }, x)
}
