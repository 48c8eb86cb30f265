package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// hoistBounds takes out of a Lanes loop the Bounds that open each turn and move by a fixed stride:
//
//	lanes i in [lo, hi) {          end = hi
//	  bound i+1, n                 rarely, unless lo+1 and hi-1+1 are below n { end = the first i that fails }
//	  y[i] = x[i+1]                lanes i in [lo, end) { y[i] = x[i+1] }
//	}                              rarely, if end < hi { bound end+1, n }
//
// So the turns before a fault still run, and the fault is the one that a plain loop would meet.
func hoistBounds(k *ir.Kernel, _ Target) *ir.Kernel {
	hoisted := map[*ir.Value]bool{}
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
		if v.Op != ir.Lanes {
			return nil, hoisted[v]
		}
		h := newHoister(c, v)
		if len(h.bounds) == 0 {
			return nil, false
		}
		for _, bound := range h.bounds {
			hoisted[bound] = true
		}
		lo, hi := c.Of(v.Args[0]), c.Of(v.Args[1])
		if !slices.ContainsFunc(h.bounds, func(bound *ir.Value) bool { return h.variances[bound.Args[0]] != uniform }) {
			c.If(c.Op(ir.Lt, lo, hi), func() { h.check(lo) }, nil)
			return nil, false
		}
		end := h.firstFailure(lo, hi)
		c.Like(v, v.Type, []*ir.Value{lo, end}, c.Define, c.CopyBlock)
		c.Rarely(c.Op(ir.Lt, end, hi), func() { h.check(end) })
		return nil, true
	})
}

type hoister struct {
	*ir.Copier
	loop      *ir.Value
	variances map[*ir.Value]variance // of what the loop defines; whatever is not pure counts as varying
	bounds    []*ir.Value
}

func newHoister(c *ir.Copier, loop *ir.Value) *hoister {
	h := &hoister{Copier: c, loop: loop, variances: map[*ir.Value]variance{loop: linear}}
	for _, v := range loop.Body.Values {
		h.variances[v] = varying
		switch {
		case v.Op.IsPure():
			h.variances[v] = classify(v, h.variances)
		case v.Op == ir.Bound && h.variances[v.Args[0]] != varying && h.variances[v.Args[1]] == uniform:
			h.bounds = append(h.bounds, v)
		case has(v, isNoticed):
			return h
		}
	}
	return h
}

// isNoticed reports whether it would show, after a fault, that v had been skipped.
func isNoticed(v *ir.Value) bool {
	return v.Op.Writes() && v.Buffer.Space != ir.Scratch || isCheck(v) || v.Op == ir.While
}

// turn returns a Copier that writes pure values, when asked for them, as they are in turn i.
func (h *hoister) turn(i *ir.Value) *ir.Copier {
	at := &ir.Copier{Builder: h.Builder}
	at.Define(h.loop, i)
	at.Outside = func(v *ir.Value) *ir.Value {
		if _, inside := h.variances[v]; !inside {
			return h.Of(v)
		}
		at.Define(v, h.Pure(v.Op, v.Type, v.Imm, at.Args(v)...))
		return at.Of(v)
	}
	return at
}

// check writes the Bounds of turn i.
func (h *hoister) check(i *ir.Value) {
	at := h.turn(i)
	for _, bound := range h.bounds {
		h.Bound(at.Of(bound.Args[0]), at.Of(bound.Args[1]), int(bound.Imm))
	}
}

// passes returns whether turn i passes every Bound.
func (h *hoister) passes(i *ir.Value) *ir.Value {
	all, at := h.True(), h.turn(i)
	for _, bound := range h.bounds {
		all = h.Op(ir.And, all, isBelow(h.Builder, at.Of(bound.Args[0]), at.Of(bound.Args[1])))
	}
	return all
}

// firstFailure returns the first turn that fails a Bound, or hi.
func (h *hoister) firstFailure(lo, hi *ir.Value) *ir.Value {
	last, first, second := h.With(ir.Sub, hi, 1), h.turn(lo), h.turn(h.With(ir.Add, lo, 1))
	safe := h.Op(ir.And, h.Op(ir.And, h.passes(lo), h.passes(last)), isSmall(h.Builder, h.Sub(hi, lo)))
	for _, bound := range h.bounds {
		if h.variances[bound.Args[0]] != uniform && !h.movesByOne(bound.Args[0]) {
			safe = h.Op(ir.And, safe, isSmall(h.Builder, h.Sub(second.Of(bound.Args[0]), first.Of(bound.Args[0]))))
		}
	}
	end := h.Var(hi)
	h.Rarely(h.Op(ir.And, h.Op(ir.Lt, lo, hi), h.Op(ir.Not, safe)), func() {
		h.Set(end, h.With(ir.Sub, lo, 1))
		more := h.Var(h.True())
		h.While(more, func() {
			h.Poll()
			i := h.With(ir.Add, h.Get(end), 1)
			h.Set(end, i)
			h.Set(more, h.Op(ir.And, h.Op(ir.Lt, i, hi), h.passes(i)))
		})
	})
	return h.Get(end)
}

// movesByOne reports whether x is the turn's number plus something uniform.
func (h *hoister) movesByOne(x *ir.Value) bool {
	switch x = plain(x); {
	case (x.Op == ir.Add || x.Op == ir.Sub) && h.variances[x.Args[1]] == uniform:
		return h.movesByOne(x.Args[0])
	case x.Op == ir.Add && h.variances[x.Args[0]] == uniform:
		return h.movesByOne(x.Args[1])
	}
	return x == h.loop
}

// isBelow returns whether 0 <= index < limit, for a limit that is not negative.
func isBelow(b *ir.Builder, index, limit *ir.Value) *ir.Value {
	return b.Op(ir.Lt, b.Convert(index, ir.Uint64), b.Convert(limit, ir.Uint64))
}

// isSmall returns whether x fits 32 bits. So many strides of such a size cannot wrap round to where they began.
func isSmall(b *ir.Builder, x *ir.Value) *ir.Value {
	return b.Op(ir.Eq, b.Convert(b.Convert(x, ir.Int32), x.Type.Kind), x)
}
