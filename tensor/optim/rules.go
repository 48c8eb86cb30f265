package optim

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// A rule returns what to take off a parameter at its next step, and its new moments.
// Every term is there even when its field is zero, so that setting the field compiles nothing.
type rule func(o *Optimizer, f *core.Formula, p *param, g core.Value, moments []core.Value) (change core.Value, next []core.Value)

func times(f *core.Formula, v core.Value, factor func() float64) core.Value {
	return v.Mul(f.Number(v, factor))
}

func sgd(o *Optimizer, f *core.Formula, _ *param, g core.Value, moments []core.Value) (core.Value, []core.Value) {
	// Without momentum nothing is remembered, not even a NaN from before the weights were put right.
	momentum := f.Number(g, func() float64 { return o.Momentum })
	velocity := flushed(core.Where(momentum.Eq(g.Literal(0)), g, moments[0].Mul(momentum).Add(g)))
	return times(f, velocity, func() float64 { return o.Rate }), []core.Value{velocity}
}

func adam(o *Optimizer, f *core.Formula, p *param, g core.Value, moments []core.Value) (core.Value, []core.Value) {
	const epsilon = 1e-8
	blend := func(old, fresh core.Value, beta *float64) core.Value {
		return flushed(times(f, old, func() float64 { return *beta }).Add(times(f, fresh, func() float64 { return 1 - *beta })))
	}
	mean, square := blend(moments[0], g, &o.Beta1), blend(moments[1], g.Mul(g), &o.Beta2)
	unbias := func(beta float64) float64 { return 1 / (1 - math.Pow(beta, float64(p.steps+1))) }
	spread := times(f, square.Sqrt(), func() float64 { return math.Sqrt(unbias(o.Beta2)) }).Plus(epsilon)
	return times(f, mean, func() float64 { return o.Rate * unbias(o.Beta1) }).Div(spread), []core.Value{mean, square}
}

// flushed zeroes a moment that is about to be subnormal. That of an unused weight would
// decay to the least subnormal and stay there, and many processors are slow on those.
func flushed(moment core.Value) core.Value {
	tiny := 0x1p-120
	if moment.Kind() == ir.Float64 {
		tiny = 0x1p-1016
	}
	return core.Where(moment.Abs().Lt(moment.Literal(tiny)), moment.Literal(0), moment)
}

// widen returns v without history, in the dtype that its updates are computed in.
func widen(v core.Value) core.Value { return v.Detach().Cast(core.Promote(v.Kind(), ir.Float32)) }

// clipping returns the factor that brings the norm of all the gradients down to Clip, or 1 if that is zero.
func clipping(o *Optimizer, f *core.Formula, grads []core.Value) core.Value {
	var total core.Value
	for i, g := range grads {
		squares := g.Mul(g).WithLanes(0).Sum().To(grads[0].Device())
		if i > 0 {
			squares = total.Add(squares)
		}
		total = squares
	}
	most, one := f.Number(total, func() float64 { return o.Clip }), total.Literal(1)
	return core.Where(total.Literal(0).Lt(most), core.Binary(ir.Min, most.Div(total.Sqrt().Plus(1e-6)), one), one)
}
