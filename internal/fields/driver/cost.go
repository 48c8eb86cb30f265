package driver

import (
	"math"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	// workOfLaunch is about how many simple operations could be done in the time that it takes to start one.
	workOfLaunch = 1 << 13
	// guessedTurns stands for the count of a loop that Go cannot tell beforehand.
	guessedTurns = 64
)

// A tally is how much some code does.
type tally struct {
	ops, updates float64 // for sharing out work
	flops, bytes float64 // for the panel; a loop of unknown length counts once
}

func (t *tally) add(u tally, turns, sureTurns float64) {
	// Without a limit a product could become infinite, and then NaN when multiplied by zero.
	const most = 1e30
	t.ops, t.updates = min(t.ops+u.ops*turns, most), min(t.updates+u.updates*turns, most)
	t.flops, t.bytes = min(t.flops+u.flops*sureTurns, most), min(t.bytes+u.bytes*sureTurns, most)
}

// A cost gives the tally of a launch, once its loops' lengths are known.
type cost struct {
	tally
	loops []loopCost
}

type loopCost struct {
	counts      []*formula // their product, times sure, is how often the body is known to run
	sure, guess float64
	body        cost
}

func (c *cost) total(f *frame) tally {
	sum := c.tally
	for i := range c.loops {
		l := &c.loops[i]
		turns := l.sure
		for _, count := range l.counts {
			turns *= float64(max(count.int(f), 0))
		}
		sum.add(l.body.total(f), turns*l.guess, turns)
	}
	return sum
}

// isSure reports whether Go can tell the length of every loop.
func (c *cost) isSure() bool {
	return every(c.loops, func(l loopCost) bool { return l.guess == 1 && l.body.isSure() })
}

// costOf estimates a launch of these instructions.
func (s *schedule) costOf(values ...*ir.Value) *cost {
	own := map[*ir.Value]bool{}
	for _, v := range s.whole(values...) {
		own[v] = true
	}
	c := &cost{}
	s.addCosts(c, values, computableFrom(func(v *ir.Value) bool { return !own[v] }))
	return c
}

func (s *schedule) addCosts(c *cost, values []*ir.Value, known func(*ir.Value) bool) {
	for _, v := range values {
		switch {
		case !s.live[v]:
		case isLoop(v):
			l := s.turnsOf(v, known)
			s.addCosts(&l.body, v.Body.Values, known)
			l.body.ops++
			c.loops = append(c.loops, l)
		default:
			c.add(s.tallyOf(v), 1, 1)
			s.addCosts(c, children(v), known)
		}
	}
}

func (s *schedule) turnsOf(loop *ir.Value, known func(*ir.Value) bool) loopCost {
	l := loopCost{sure: 1, guess: 1}
	if s.isSparseRange(loop) {
		l.counts, l.sure = []*formula{{result: scalar{s.surveys[loop].blocks, ir.Int64}}}, float64(s.Action(loop).Root.Layout.BlockCells())
		return l
	}
	if loop.Op == ir.For {
		l.sure /= float64(loop.Imm)
	}
	for _, length := range lengthsOf(loop) {
		if length != nil && known(length) {
			l.counts = append(l.counts, s.formula(length))
		} else {
			l.guess *= guessedTurns
		}
	}
	return l
}

// lengthsOf returns how far each of a loop's indices goes, or nil for a While.
func lengthsOf(loop *ir.Value) []*ir.Value {
	switch loop.Op {
	case ir.For:
		return []*ir.Value{derive(func(c *ir.Copier) *ir.Value { return c.Sub(loop.Args[1], loop.Args[0]) })}
	case ir.While:
		return []*ir.Value{nil}
	}
	return loop.Args
}

// fixedTurns returns how often a loop's body runs, with unknown for each length that is not a constant.
func (f *facts) fixedTurns(loop *ir.Value, unknown float64) float64 {
	if f.isSparseRange(loop) {
		return unknown
	}
	turns := 1.0
	for _, length := range lengthsOf(loop) {
		if length != nil && length.Op == ir.Const {
			turns *= float64(max(int64(length.Imm), 1))
		} else {
			turns *= unknown
		}
	}
	return turns
}

// fixedWork returns how many simple operations v is, or infinity if only a call can tell.
func (f *facts) fixedWork(v *ir.Value) float64 {
	work := f.tallyOf(v).ops
	for _, inner := range children(v) {
		if f.live[inner] {
			work += f.fixedWork(inner)
		}
	}
	if isLoop(v) {
		return work * f.fixedTurns(v, math.Inf(1))
	}
	return work
}

// tallyOf returns what v does, leaving out its blocks.
func (f *facts) tallyOf(v *ir.Value) tally {
	t := tally{ops: 1}
	switch {
	case v.Op.IsMaths():
		t.ops = 16
	case v.Op == ir.Div || v.Op == ir.Rem || v.Op == ir.Sqrt:
		t.ops = 4
	case f.is(v, routine.Read, routine.Write, routine.Update):
		_, kind := f.place(v)
		t.bytes = float64(kind.Size())
		if root := f.Action(v).Root; root.IsSparse() || root.IsQuantised() {
			t.ops = 16
		}
		if f.is(v, routine.Update) {
			t.ops, t.updates, t.bytes = t.ops+4, 1, 2*t.bytes
		}
	}
	if v.Op.IsArithmetic() && v.Type.IsFloat() || f.is(v, routine.Update, routine.Combine) && operand(v).Type.IsFloat() {
		t.flops = 1
	}
	return t
}
