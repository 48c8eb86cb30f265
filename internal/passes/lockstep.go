package passes

import (
	"maps"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// lockstep finds the counters of divergent loops. Lanes leave such a loop with different counts, but
// all that are still in it have the same one, so inside it a twin that never stops stands in:
//
//	k = var 0                           k = var 0; twin = var 0
//	while more {                        while more {
//	  more = a[k] < x                     now = twin; twin = now + 1
//	  if more { k = k + 1 }               more = a[now] < x
//	}                                     if more { k = now + 1 }
//	                                    }
//
// The vectoriser keeps the twin scalar, and with it the tests, addresses and loads that come from it.
func lockstep(k *ir.Kernel, target Target) *ir.Kernel {
	counters := map[*ir.Value][]counter{} // by While
	k.Body.Walk(func(lanes *ir.Value) {
		if lanes.Op != ir.Lanes || target.VectorBytes == 0 {
			return
		}
		var s *survey
		eachWhile(lanes.Body, func(loop *ir.Value, before []*ir.Value) {
			if s == nil {
				s = surveyLoop(lanes)
			}
			if found := s.counters(loop, before); len(found) > 0 {
				counters[loop] = found
			}
		})
	})
	if len(counters) == 0 {
		return k
	}
	instead := map[*ir.Value]*ir.Value{}
	return prune(ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
		if len(counters[v]) == 0 {
			return instead[v], instead[v] != nil
		}
		var twins []*ir.Value
		for _, n := range counters[v] {
			twins = append(twins, c.Var(c.Of(n.variable.Args[0])))
		}
		c.While(c.Of(v.Args[0]), func() {
			for i, n := range counters[v] {
				now := c.Get(twins[i])
				c.Set(twins[i], c.Op(n.op, now, c.Of(n.step)))
				for _, read := range n.reads {
					instead[read] = now
				}
			}
			c.CopyBlock(v.Body)
		})
		return nil, true
	}), target)
}

// A counter is a variable that changes by op and a uniform step in every turn that another follows.
type counter struct {
	variable, step *ir.Value
	op             ir.Op
	reads          []*ir.Value // the Gets of what it holds when a turn starts
}

func (s *survey) counters(loop *ir.Value, before []*ir.Value) (found []counter) {
	if !s.diverges(loop) || laneByLane(loop) {
		return nil
	}
	inside, moved := map[*ir.Value]bool{}, map[*ir.Value]bool{}
	loop.Body.Walk(func(v *ir.Value) { inside[v] = true })
	for _, v := range before {
		for _, variable := range changedAround(v) {
			moved[variable] = true
		}
	}
	goesOn := premises{}.after(loop.Body, loop.Args[0])
	for _, variable := range changedAround(loop) {
		if moved[variable] || s.variances[variable] == uniform || s.variances[variable.Args[0]] != uniform || !slices.Contains(before, variable) {
			continue
		}
		next := goesOn.lastSet(loop.Body, variable, nil)
		if next == nil || !slices.Contains([]ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Shl, ir.Shr}, next.Op) {
			continue
		}
		reads, _ := firstReads(loop.Body, variable)
		from, step := next.Args[0], next.Args[1]
		if slices.Contains(reads, from) && !inside[step] && s.variances[step] == uniform {
			found = append(found, counter{variable, step, next.Op, reads})
		}
	}
	return found
}

// firstReads returns the Gets of a variable that come before any change to it, and whether blk has such a change.
func firstReads(blk *ir.Block, variable *ir.Value) (reads []*ir.Value, changes bool) {
	if blk == nil {
		return nil, false
	}
	for _, v := range blk.Values {
		switch {
		case v.Op == ir.If:
			then, changesThen := firstReads(v.Body, variable)
			otherwise, changesOtherwise := firstReads(v.Else, variable)
			if reads = slices.Concat(reads, then, otherwise); changesThen || changesOtherwise {
				return reads, true
			}
		case slices.Contains(changedAround(v), variable):
			return reads, true
		default:
			walk(v, func(v *ir.Value) {
				if v.Op == ir.Get && v.Args[0] == variable {
					reads = append(reads, v)
				}
			})
		}
	}
	return reads, false
}

// premises are what a turn's Bools must be if the loop's flag holds. They are nil where it cannot hold.
type premises map[*ir.Value]bool

// with returns p together with all that follows if cond is as said.
func (p premises) with(cond *ir.Value, holds bool) premises {
	was, known := p[cond]
	if cond.Op == ir.Const {
		was, known = cond.Is(1), true
	}
	switch {
	case p == nil || known && was != holds:
		return nil
	case known:
		return p
	}
	p = maps.Clone(p)
	switch p[cond] = holds; {
	case cond.Op == ir.Not:
		return p.with(cond.Args[0], !holds)
	case cond.Op == ir.And && holds, cond.Op == ir.Or && !holds:
		return p.with(cond.Args[0], holds).with(cond.Args[1], holds)
	}
	return p
}

// after returns the premises at the end of blk, given those at its start.
func (p premises) after(blk *ir.Block, flag *ir.Value) premises {
	if blk == nil {
		return p
	}
	for _, v := range blk.Values {
		switch {
		case !slices.Contains(changedAround(v), flag):
		case v.Op == ir.Set:
			p = premises{}.with(v.Args[1], true)
		case v.Op == ir.If:
			then, otherwise := p.after(v.Body, flag).with(v.Args[0], true), p.after(v.Else, flag).with(v.Args[0], false)
			if p = then; then == nil {
				p = otherwise
			} else if otherwise != nil {
				p = premises{}
			}
		default:
			p = premises{}
		}
	}
	return p
}

// lastSet returns what blk leaves in a variable that held last, or nil if the premises do not tell.
func (p premises) lastSet(blk *ir.Block, variable, last *ir.Value) *ir.Value {
	if blk == nil {
		return last
	}
	for _, v := range blk.Values {
		switch {
		case !slices.Contains(changedAround(v), variable):
		case v.Op == ir.Set:
			last = p.choose(v.Args[1])
		case v.Op == ir.If && p.with(v.Args[0], false) == nil:
			last = p.lastSet(v.Body, variable, last)
		case v.Op == ir.If && p.with(v.Args[0], true) == nil:
			last = p.lastSet(v.Else, variable, last)
		default:
			last = nil
		}
	}
	return last
}

// choose looks through the Selects that the premises decide.
func (p premises) choose(x *ir.Value) *ir.Value {
	switch {
	case x.Op == ir.Select && p.with(x.Args[0], false) == nil:
		return p.choose(x.Args[1])
	case x.Op == ir.Select && p.with(x.Args[0], true) == nil:
		return p.choose(x.Args[2])
	}
	return x
}
