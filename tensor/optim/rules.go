package optim

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// A rule returns what to take off a parameter at its step number step, counted from 1, and its new moments.
// Every term is there even when its field is zero, so that setting the field compiles nothing.
type rule func(o *Optimizer, g core.Value, moments []core.Value, step int) (change core.Value, next []core.Value)

func sgd(o *Optimizer, g core.Value, moments []core.Value, _ int) (core.Value, []core.Value) {
	velocity := flushed(moments[0].Times(o.Momentum).Add(g))
	return velocity.Times(o.Rate), []core.Value{velocity}
}

func adam(o *Optimizer, g core.Value, moments []core.Value, step int) (core.Value, []core.Value) {
	const epsilon = 1e-8
	mean := flushed(moments[0].Times(o.Beta1).Add(g.Times(1 - o.Beta1)))
	square := flushed(moments[1].Times(o.Beta2).Add(g.Mul(g).Times(1 - o.Beta2)))
	unbias := func(beta float64) float64 { return 1 / (1 - math.Pow(beta, float64(step))) }
	spread := square.Sqrt().Times(math.Sqrt(unbias(o.Beta2))).Plus(epsilon)
	return mean.Times(o.Rate * unbias(o.Beta1)).Div(spread), []core.Value{mean, square}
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

// clipping returns the factor that brings the norm of all the gradients down to limit, or 1 if limit is zero.
func clipping(grads []core.Value, limit float64) core.Value {
	var total core.Value
	for i, g := range grads {
		squares := g.Mul(g).WithLanes(0).Sum().To(grads[0].Device())
		if i > 0 {
			squares = total.Add(squares)
		}
		total = squares
	}
	most, one := total.Filled(core.Float(limit)), total.Literal(1)
	return core.Where(total.Literal(0).Lt(most), core.Binary(ir.Min, most.Div(total.Sqrt().Plus(1e-6)), one), one)
}
