package passes

import (
	"math/bits"

	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	// fewestTurns is the shortest loop that is worth a vector.
	fewestTurns = 4
	// longBody is where a second, masked copy of a loop costs more to compile than masking every turn costs to run.
	longBody = 48
	// A loop of this many vectors gains more by aligning its stores than a masked start costs.
	longRow = 16
	// A reduction with a body this short gets that many accumulators.
	shortBody, interleaved = 16, 4
	// Emulated vectors with more lanes than this leave the end of a loop to shorter ones.
	longestTail = 512
)

// vectorise turns each Lanes loop into a For over vectors:
//
//	lanes i in [0, n) {                  part = var splat(0)
//	  if x[i] > 0 {                      for i in [0, n) step 16 {
//	    accumulate add sum, x[i]           on = ramp < n-i
//	  }                                    xs = load x[i...] where on
//	}                                      on2 = on & xs > 0
//	                                       if any(on2) { part = select(on2, part+xs, part) }
//	                                     }
//	                                     sum += the lanes of part
//
// What is the same in every lane stays scalar, and an index that grows by a
// stride stays a scalar and its stride, so neighbouring elements load as one.
func vectorise(k *ir.Kernel, target Target) *ir.Kernel {
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
		if v.Op == ir.Lanes && widenLoop(c, v, target) {
			return nil, true
		}
		return serialise(c, v)
	})
}

// A widening is what the copies of one loop's body have in common.
type widening struct {
	*survey
	outer     *ir.Copier // has the values defined before the loop
	lanes     int
	counter   ir.Kind                  // the integer whose lanes are as wide as most
	spare     map[ir.Type][]*ir.Buffer // scratch memory for spills
	target    Target
	chooses   bool                  // the loop's shape is left to this pass
	addresses map[*ir.Value]address // of its accesses
}

// A loopWriter decides the shape of one loop, and writes the copies of its body.
type loopWriter struct {
	widening
	loop, lo, hi *ir.Value
	counted      bool // both ends are constants
	turns        int  // if it is counted
	tuned        bool
	cost         *estimate
	size         int         // of the body, in instructions
	totals       []*ir.Value // the Accumulates whose variables are gathered in vectors
	// parts has a vector for each of those variables, for each copy of the body in a turn.
	parts []map[*ir.Value]*ir.Value
}

// widenLoop writes a faster form of loop, or reports that it is better left as it is.
func widenLoop(c *ir.Copier, loop *ir.Value, target Target) bool {
	lo, hi := c.Of(loop.Args[0]), c.Of(loop.Args[1])
	turns, counted := int(hi.Imm-lo.Imm), lo.Op == ir.Const && hi.Op == ir.Const
	if target.VectorBytes == 0 || counted && turns < fewestTurns {
		return false
	}
	s, tuned := surveyLoop(loop), c.Kernel().Tuned
	e := s.estimate(loop)
	size, laneSize, chooses := e.size, e.widest, !tuned && !target.PaysPerLane
	if chooses {
		size, laneSize = e.vectorSize, e.mainSize()
	}
	lanes := target.VectorBytes / laneSize
	switch {
	case lanes < 2 || s.explicit || s.private && !tuned:
		return false
	case chooses && !e.pays(lanes):
		if e.size > shortBody || e.loops {
			return false
		}
		inFours(c.Builder, lo, hi, func(i *ir.Value) {
			c.Define(loop, i)
			c.CopyBlock(loop.Body)
		})
		return true
	}
	l := &loopWriter{loop: loop, lo: lo, hi: hi, counted: counted, turns: turns, tuned: tuned, cost: e, size: size}
	l.widening = widening{
		survey: s, outer: c, counter: ir.Int32, target: target, chooses: chooses,
		spare: map[ir.Type][]*ir.Buffer{}, addresses: map[*ir.Value]address{},
	}
	if laneSize == 8 {
		l.counter = ir.Int64
	}
	l.lanes = l.chooseLanes(lanes)
	l.startTotals()
	l.writeLoops()
	l.finishTotals()
	return true
}

// chooseLanes returns how many turns to do at once, given how many lanes a vector has.
func (l *loopWriter) chooseLanes(lanes int) int {
	accumulates := len(l.accumulators) > 0
	switch {
	case l.chooses:
		for chains := l.cost.chains(l.target, accumulates); chains > 1 && (!l.counted || l.turns >= 2*lanes); chains /= 2 {
			lanes *= 2
		}
	case l.tuned && l.target.PaysPerLane:
		// Arithmetic in a straight line has few vectors at once, so longer ones still fit the cache.
		if l.size <= shortBody && accumulates {
			lanes *= 4
		} else if !l.cost.loops {
			lanes *= 2
		}
		most, _ := extent(l.loop)
		return evenLanes(int(most), lanes)
	case l.counted && l.target.PaysPerLane:
		return min(lanes, 1<<bits.Len(uint(l.turns-1)))
	}
	return lanes
}

func (l *loopWriter) startTotals() {
	if !l.target.PaysPerLane { // where each turn folds its own lanes
		l.totals = l.accumulators
	}
	// A short reduction would wait for its own last result, so it keeps several that take turns.
	copies := 1
	if len(l.totals) > 0 && l.size <= shortBody && l.tuned && (!l.counted || l.turns%(interleaved*l.lanes) == 0 || l.turns >= longRow*l.lanes) {
		copies = interleaved
	}
	for range copies {
		part := map[*ir.Value]*ir.Value{}
		for _, a := range l.totals {
			t := ir.Type{Kind: a.Args[0].Type.Kind, Lanes: l.lanes}
			part[a.Args[0]] = l.outer.Var(l.outer.Word(t, ir.Op(a.Imm).Identity(t.Kind)))
		}
		l.parts = append(l.parts, part)
	}
}

// writeLoops covers the turns with loops over whole vectors, and masked ones for what is left at either end.
func (l *loopWriter) writeLoops() {
	c, lo, hi, turns, step := l.outer, l.lo, l.hi, l.turns, l.lanes*len(l.parts)
	if l.counted && l.chooses && !l.cost.loops && l.size <= longBody && turns >= longRow*l.lanes {
		if head := turnsToAlign(l.loop, int64(lo.Imm), int64(l.lanes)); head > 0 {
			l.write(lo, c.With(ir.Add, lo, head), true)
			lo, turns = c.With(ir.Add, lo, head), turns-int(head)
		}
	}
	switch {
	case l.counted && turns%step == 0:
		l.write(lo, hi, false)
	case l.target.PaysPerLane && !l.counted && l.lanes > longestTail && len(l.accumulators) == 0:
		rest := c.Sub(hi, c.With(ir.Rem, c.With(ir.Max, c.Sub(hi, lo), 0), int64(l.lanes)))
		l.write(lo, rest, false)
		l.lanes = longestTail / 2 // so that a few elements do not pay for a long vector
		l.write(rest, hi, true)
	case l.target.PaysPerLane || l.size > longBody || l.chooses && l.cost.loops:
		l.write(lo, hi, true)
	default:
		spare := c.With(ir.And, c.With(ir.Max, c.Sub(hi, lo), 0), int64(step-1))
		l.write(lo, c.Sub(hi, spare), false)
		l.write(c.Sub(hi, spare), hi, true)
	}
}

func (l *loopWriter) write(from, to *ir.Value, masked bool) {
	c, parts := l.outer, l.parts
	if masked {
		parts = parts[:1]
	}
	c.For(from, to, l.lanes*len(parts), func(i *ir.Value) {
		for n, part := range parts {
			w := &widener{Builder: c.Builder, widening: &l.widening, parts: part, forms: map[*ir.Value]form{}}
			w.forms[l.loop] = form{scalar: c.With(ir.Add, i, int64(n*l.lanes)), stride: c.Index(1)}
			if masked {
				w.tail, w.count = w.firstLanes(c.Sub(to, i)), c.With(ir.Min, c.Sub(to, i), int64(l.lanes))
				w.mask = w.tail
			}
			w.block(l.loop.Body)
		}
	})
}

func (l *loopWriter) finishTotals() {
	c := l.outer
	for _, a := range l.totals {
		op, variable := ir.Op(a.Imm), c.Of(a.Args[0])
		all := c.Get(l.parts[0][a.Args[0]])
		for _, part := range l.parts[1:] {
			all = c.Op(op, all, c.Get(part[a.Args[0]]))
		}
		c.Set(variable, c.Op(op, c.Get(variable), foldLanes(c.Builder, op, all)))
	}
}

// turnsToAlign returns after how many turns all of a loop's stores start on a whole vector, or zero if that is
// not known. A stencil's interior starts off one, and a store that straddles two cache lines costs double.
func turnsToAlign(loop *ir.Value, first, lanes int64) int64 {
	heads := map[int64]bool{}
	head := int64(0)
	loop.Body.Walk(func(v *ir.Value) {
		if v.Op != ir.Store {
			return
		}
		a := addressOf(v.Args[0])
		head = -(a.offset + first) & (lanes - 1)
		for term, times := range a.terms {
			if term != loop && times%lanes != 0 || a.terms[loop] != 1 {
				head = 0
			}
		}
		heads[head] = true
	})
	if len(heads) > 1 {
		return 0
	}
	return head
}

// evenLanes returns how many lanes do that many turns in as few steps as the most lanes would, with few to spare.
func evenLanes(turns, most int) int {
	const unit = 32
	if turns <= most {
		return max(turns, fewestTurns)
	}
	steps := (turns-1)/most + 1
	return min(most, ((turns-1)/steps/unit+1)*unit)
}

func foldLanes(b *ir.Builder, op ir.Op, x *ir.Value) *ir.Value {
	const narrowestRegister = 16
	for x.Type.IsVector() {
		half := ir.Type{Kind: x.Type.Kind, Lanes: x.Type.Lanes / 2}
		if x.Type.IsFloat() && x.Type.Lanes*x.Type.Size() == narrowestRegister && (op == ir.Min || op == ir.Max) {
			return foldInPlace(b, op, x)
		}
		x = b.Op(op, b.Pure(ir.Half, half, 0, x), b.Pure(ir.Half, half, 1, x))
	}
	return x
}

// foldInPlace keeps to whole vectors, since on parts of one a compiler takes a branch for each Min or Max, which no processor can predict.
func foldInPlace(b *ir.Builder, op ir.Op, x *ir.Value) *ir.Value {
	for left := x.Type.Lanes; left > 1; left /= 2 {
		x = b.Op(op, b.Pure(ir.Unzip, x.Type, 0, x, x), b.Pure(ir.Unzip, x.Type, 1, x, x))
	}
	for x.Type.IsVector() {
		x = b.Pure(ir.Half, ir.Type{Kind: x.Type.Kind, Lanes: x.Type.Lanes / 2}, 0, x)
	}
	return x
}
