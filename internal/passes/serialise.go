package passes

import "github.com/kiln-nb/kiln/internal/ir"

// serialise is the rule for scalar code: it gives Lanes and Accumulate an order.
func serialise(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
	switch v.Op {
	case ir.Lanes:
		c.For(c.Of(v.Args[0]), c.Of(v.Args[1]), 1, func(i *ir.Value) {
			c.Define(v, i)
			c.CopyBlock(v.Body)
		})
	case ir.Accumulate:
		variable := c.Of(v.Args[0])
		c.Set(variable, c.Op(ir.Op(v.Imm), c.Get(variable), c.Of(v.Args[1])))
	default:
		return nil, false
	}
	return nil, true
}

// shorten is serialise that also does a Short division in 32 bits, which on a GPU is several times quicker.
func shorten(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
	if v.Op != ir.Div && v.Op != ir.Rem || v.Imm != ir.Short {
		return serialise(c, v)
	}
	args := c.Args(v)
	return c.Convert(c.Op(v.Op, c.Convert(args[0], ir.Uint32), c.Convert(args[1], ir.Uint32)), v.Type.Kind), true
}

// inOrder returns a loop or branch that is like v, but a For in place of a Lanes.
func inOrder(v *ir.Value) *ir.Value {
	ordered := *v
	if v.Op == ir.Lanes {
		ordered.Op = ir.For
	}
	return &ordered
}

// inFours writes a scalar loop whose body is so short that counting its turns would be much of the work.
func inFours(b *ir.Builder, lo, hi *ir.Value, turn func(i *ir.Value)) {
	rest := b.Sub(hi, b.With(ir.And, b.With(ir.Max, b.Sub(hi, lo), 0), interleaved-1))
	b.For(lo, rest, interleaved, func(i *ir.Value) {
		for n := range int64(interleaved) {
			turn(b.With(ir.Add, i, n))
		}
	})
	b.For(rest, hi, 1, turn)
}
