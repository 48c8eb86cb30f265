package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A branch this cheap is run under its mask without asking whether any lane takes it.
const cheapMasked = 24

// divergent writes a branch or a loop in which lanes part ways: that one of its block's values.
func (w *widener) divergent(siblings []*ir.Value, at int) {
	switch v := siblings[at]; v.Op {
	case ir.If:
		cond, cheap := w.vector(v.Args[0]), speculationCost(v) <= cheapMasked
		w.masked(cond, cheap, func() { w.block(v.Body) })
		if v.Else != nil {
			w.masked(w.Op(ir.Not, cond), cheap, func() { w.block(v.Else) })
		}
	case ir.While:
		w.while(v, siblings[:at], siblings[at+1:])
	default:
		// All lanes take the same steps, so an index that starts uniform or linear stays so.
		advance := w.Var(w.Index(0))
		index := func() form {
			f := w.of(v.Args[0])
			f.scalar = w.plus(f.scalar, w.Get(advance))
			return f
		}
		inRange := func() *ir.Value { return w.running(w.Op(ir.Lt, w.spread(index(), ir.Index), w.vector(v.Args[1]))) }
		w.repeat(inRange(), func() (_, _ *ir.Value) {
			w.forms[v] = index()
			w.block(v.Body)
			w.Set(advance, w.With(ir.Add, w.Get(advance), int64(v.Imm)))
			return inRange(), w.True()
		})
	}
}

// while writes a While. Its lanes that have left never look again at its own variable, nor at those that nothing
// after it reads. So Sets need not spare those lanes, and the next turn need not wait to learn which they are.
func (w *widener) while(loop *ir.Value, before, after []*ir.Value) {
	flag, readLater := loop.Args[0], map[*ir.Value]bool{}
	for _, v := range after {
		walk(v, func(v *ir.Value) {
			for _, a := range v.Args {
				readLater[a] = true
			}
		})
	}
	spent := slices.DeleteFunc(changedAround(loop), func(v *ir.Value) bool {
		return readLater[v] || w.variances[v] == uniform || !slices.Contains(before, v)
	})
	flagged := func(mask *ir.Value) *ir.Value { return w.Op(ir.And, mask, w.Get(w.of(flag).vector)) }
	w.repeat(w.running(w.Get(w.of(flag).vector)), func() (_, _ *ir.Value) {
		unmask := func() {
			for _, variable := range spent {
				w.forms[variable] = form{vector: w.forms[variable].vector, mask: w.mask}
			}
		}
		unmask()
		guard := guardOf(loop)
		if guard == nil || !w.diverges(guard) {
			w.block(loop.Body)
			if last := finalSet(loop.Body, flag); last != nil {
				return w.conjuncts(last, w.mask, w.True(), 3)
			}
			return flagged(w.mask), w.True()
		}
		w.blockUpTo(loop.Body, guard)
		cond := w.vector(guard.Args[0])
		w.masked(cond, speculationCost(guard) <= cheapMasked, func() {
			unmask()
			w.block(guard.Body)
		})
		if slices.Contains(changedAround(guard), flag) {
			return flagged(w.running(cond)), w.True()
		}
		return w.running(cond), w.True()
	})
}

// finalSet returns what blk sets a variable to, if it last changes it outside any loop or branch.
func finalSet(blk *ir.Block, variable *ir.Value) *ir.Value {
	for _, v := range slices.Backward(blk.Values) {
		if v.Op == ir.Set && v.Args[0] == variable {
			return v.Args[1]
		} else if slices.Contains(changedAround(v), variable) {
			break
		}
	}
	return nil
}

// conjuncts narrows a mask by the terms of cond that differ between lanes, and a scalar by those that do not.
func (w *widener) conjuncts(cond, mask, scalar *ir.Value, depth int) (_, _ *ir.Value) {
	switch {
	case w.variances[cond] == uniform:
		return mask, w.Op(ir.And, scalar, w.of(cond).scalar)
	case cond.Op == ir.And && depth > 0:
		mask, scalar = w.conjuncts(cond.Args[0], mask, scalar, depth-1)
		return w.conjuncts(cond.Args[1], mask, scalar, depth-1)
	}
	return w.Op(ir.And, mask, w.vector(cond)), scalar
}

// guardOf returns the If that ends a loop of the shape while(more) { ...; more = c; if c { ... } }, or nil.
func guardOf(loop *ir.Value) *ir.Value {
	values := loop.Body.Values
	if len(values) == 0 {
		return nil
	}
	guard := values[len(values)-1]
	if guard.Op != ir.If || guard.Else != nil || guard.Imm == ir.Rare {
		return nil
	}
	for _, v := range slices.Backward(values[:len(values)-1]) {
		switch {
		case v.Op == ir.Set && v.Args[0] == loop.Args[0] && v.Args[1] == guard.Args[0]:
			return guard
		case slices.Contains(changedAround(v), loop.Args[0]):
			return nil
		}
	}
	return nil
}

// under runs write with another mask.
func (w *widener) under(mask *ir.Value, write func()) {
	around := w.mask
	w.mask = mask
	write()
	w.mask = around
}

// masked runs write for the running lanes in which cond holds. Unless it is cheap, it is skipped if there are none.
func (w *widener) masked(cond *ir.Value, cheap bool, write func()) {
	w.under(w.running(cond), func() {
		if cheap {
			write()
		} else {
			w.If(w.any(w.mask), write, nil)
		}
	})
}

// repeat writes a loop that the first lanes enter. Its body returns those that stay for another turn, and a scalar without which none does.
func (w *widener) repeat(first *ir.Value, body func() (next, allowed *ir.Value)) {
	staying, more := w.Var(first), w.Var(w.any(first))
	w.While(more, func() {
		w.under(w.Get(staying), func() {
			next, allowed := body()
			w.Set(staying, next)
			w.Set(more, w.Op(ir.And, allowed, w.any(next)))
		})
	})
}

func (w *widener) any(mask *ir.Value) *ir.Value { return w.Pure(ir.Any, ir.Scalar(ir.Bool), 0, mask) }
