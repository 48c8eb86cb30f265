// Package optim updates parameters from their gradients.
package optim

import (
	"slices"
	"sync"

	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/internal/replica"
)

// An Optimizer holds parameters, and what it remembers of their gradients. Make one with SGD, Adam or AdamW.
// The fields are read at each step, and changing one compiles nothing.
type Optimizer struct {
	Rate         float64
	Decay        float64 // decoupled weight decay: each step first shrinks a parameter by Rate*Decay
	Clip         float64 // if positive, gradients are scaled down so that together their norm is at most this
	Momentum     float64 // for SGD
	Beta1, Beta2 float64 // for Adam: how slowly it forgets gradients, and their squares

	stepping sync.Mutex
	rule     rule
	params   []*param
	formula  *core.Formula // updates stepped
	stepped  []*param
	combine  replica.Combine // set by dist.Parallel
}

type param struct {
	*core.Variable
	moments []core.Value // nothing else refers to these, so each can be discarded as soon as it is replaced
	steps   int
}

// SGD returns stochastic gradient descent, with no momentum until that field is set.
func SGD(params []*tensor.Tensor, rate float64) *Optimizer {
	return &Optimizer{Rate: rate, rule: sgd, params: adopt(params, 1)}
}

// Adam returns Kingma and Ba's optimiser, with PyTorch's defaults.
func Adam(params []*tensor.Tensor, rate float64) *Optimizer {
	return &Optimizer{Rate: rate, Beta1: 0.9, Beta2: 0.999, rule: adam, params: adopt(params, 2)}
}

// AdamW returns Adam with a Decay of 0.01, which is PyTorch's default.
func AdamW(params []*tensor.Tensor, rate float64) *Optimizer {
	o := Adam(params, rate)
	o.Decay = 0.01
	return o
}

func adopt(tensors []*tensor.Tensor, moments int) []*param {
	if len(tensors) == 0 {
		core.Fail("there are no parameters to optimise; nn.Params finds only tensors on which RequireGrad was called")
	}
	params := make([]*param, len(tensors))
	for i, t := range tensors {
		if first := slices.Index(tensors, t); first < i {
			core.Fail("parameters %d and %d are the same tensor; nn.Params lists each once", first, i)
		}
		p := &param{Variable: (*core.Variable)(t)}
		if !p.Value().Kind().IsFloat() {
			core.Fail("parameter %d is %v, but only floats can be optimised", i, p.Value().Kind())
		}
		for range moments {
			zero := widen(p.Value()).Filled(core.Int(0))
			zero.Pin()
			p.moments = append(p.moments, zero)
		}
		params[i] = p
	}
	return params
}

// Step differentiates loss and updates the parameters that it depends on. The loss stays readable.
// If it fails or is interrupted, nothing has changed.
func (o *Optimizer) Step(loss *tensor.Tensor) {
	o.stepping.Lock()
	defer o.stepping.Unlock()
	y := (*core.Variable)(loss).Value()
	xs := make([]core.Value, len(o.params))
	for i, p := range o.params {
		xs[i] = p.Value()
	}
	if grads, reached := core.Gradients(y, xs...); !o.updateSome(grads, reached, y) {
		core.Fail("the loss depends on none of this optimiser's parameters; was the model made again after the optimiser?")
	}
}

// Apply updates the parameters from gradients made elsewhere: one for each, in their order. A nil gradient is skipped.
func (o *Optimizer) Apply(grads ...*tensor.Tensor) {
	o.stepping.Lock()
	defer o.stepping.Unlock()
	if len(grads) != len(o.params) {
		core.Fail("Apply needs a gradient for each of %d parameters, not %d", len(o.params), len(grads))
	}
	values, given := make([]core.Value, len(grads)), make([]bool, len(grads))
	for i, p := range o.params {
		x := p.Value()
		if grads[i] == nil {
			values[i] = x.Literal(0)
			continue
		}
		g := (*core.Variable)(grads[i]).Value()
		if !slices.Equal(g.Shape(), x.Shape()) {
			core.Fail("gradient %d has shape %v, but its parameter has %v", i, g.Shape(), x.Shape())
		}
		if g.Lanes() != x.Lanes() {
			core.Fail("gradient %d is %v, but its parameter is %v", i, grads[i].DType(), (*tensor.Tensor)(p.Variable).DType())
		}
		values[i], given[i] = g.Cast(x.Kind()), true
	}
	o.updateSome(values, given)
}

// updateSome updates the parameters whose gradients are present, and reports whether any was. The others' are zeros.
func (o *Optimizer) updateSome(all []core.Value, present []bool, also ...core.Value) bool {
	if o.combine != nil {
		defer core.Discard(o.combine(all, present, also...)...)
	}
	params, grads := make([]*param, 0, len(all)), all[:0]
	for i, p := range o.params {
		if present[i] {
			params, grads = append(params, p), append(grads, all[i])
		}
	}
	if len(params) > 0 {
		o.update(params, grads, also...)
	}
	return len(params) > 0
}

// update computes the new parameters and moments in one plan with also, and only then replaces the old.
func (o *Optimizer) update(params []*param, grads []core.Value, also ...core.Value) {
	o.check()
	if !slices.Equal(params, o.stepped) {
		o.stepped, o.formula = params, core.NewFormula(o.write)
	}
	moments := len(params[0].moments)
	inputs := make([]core.Value, 0, len(params)*(2+moments))
	for _, g := range grads {
		inputs = append(inputs, g.Detach())
	}
	for _, p := range params {
		inputs = append(append(inputs, p.moments...), p.Value().Detach())
	}
	outputs := o.formula.Realize(inputs, also...)
	if finite.On() {
		o.checkUpdate(params, grads, outputs)
	}
	for i, p := range params {
		next := outputs[i*(moments+1):]
		p.Set(next[moments])
		core.Discard(p.moments...)
		copy(p.moments, next)
		p.steps++
	}
}

// write takes the gradients, and then each parameter's moments and value. It returns the next moments and values.
func (o *Optimizer) write(f *core.Formula, inputs []core.Value) (outputs []core.Value) {
	grads := make([]core.Value, len(o.stepped))
	for i := range grads {
		grads[i] = widen(inputs[i])
	}
	scale := clipping(o, f, grads)
	for i, p := range o.stepped {
		own := inputs[len(grads)+i*(len(p.moments)+1):]
		x, moments := own[len(p.moments)], make([]core.Value, len(p.moments))
		for j := range moments {
			moments[j] = own[j].To(x.Device()) // nn.To may have moved the parameter
		}
		change, next := o.rule(o, f, p, grads[i].Mul(scale.To(x.Device()).Cast(grads[i].Kind())), moments)
		shrunk := times(f, widen(x), func() float64 { return 1 - o.Rate*o.Decay })
		outputs = append(append(outputs, next...), shrunk.Sub(change).Named("update").Cast(x.Kind()))
	}
	return outputs
}

func (o *Optimizer) check() {
	if o.rule == nil {
		core.Fail("this Optimizer has no parameters; make one with optim.SGD or optim.Adam")
	}
	if !(o.Rate >= 0 && o.Decay >= 0 && o.Clip >= 0 && o.Momentum >= 0) {
		core.Fail("Rate %v, Decay %v, Clip %v and Momentum %v must not be negative or NaN", o.Rate, o.Decay, o.Clip, o.Momentum)
	}
	if !(o.Beta1 >= 0 && o.Beta1 < 1 && o.Beta2 >= 0 && o.Beta2 < 1) {
		core.Fail("Beta1 %v and Beta2 %v must be at least 0 and below 1", o.Beta1, o.Beta2)
	}
}
