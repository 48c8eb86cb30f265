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
	case chooses:
		for chains := e.chains(target, len(s.accumulators) > 0); chains > 1 && (!counted || turns >= 2*lanes); chains /= 2 {
			lanes *= 2
		}
	case tuned && target.PaysPerLane:
		// Arithmetic in a straight line has few vectors at once, so longer ones still fit the cache.
		if size <= shortBody && len(s.accumulators) > 0 {
			lanes *= 4
		} else if !e.loops {
			lanes *= 2
		}
		most, _ := extent(loop)
		lanes = evenLanes(int(most), lanes)
	case counted && target.PaysPerLane:
		lanes = min(lanes, 1<<bits.Len(uint(turns-1)))
	}
	shared := &widening{
		survey: s, outer: c, lanes: lanes, counter: ir.Int32, target: target, chooses: chooses,
		spare: map[ir.Type][]*ir.Buffer{}, addresses: map[*ir.Value]address{},
	}
	if laneSize == 8 {
		shared.counter = ir.Int64
	}

	accumulators := s.accumulators
	if target.PaysPerLane {
		accumulators = nil // each turn folds its own lanes
	}
	// A short reduction would wait for its own last result, so it keeps several that take turns.
	parts := make([]map[*ir.Value]*ir.Value, 1)
	if len(accumulators) > 0 && size <= shortBody && tuned && (!counted || turns%(interleaved*lanes) == 0 || turns >= longRow*lanes) {
		parts = make([]map[*ir.Value]*ir.Value, interleaved)
	}
	for n := range parts {
		parts[n] = map[*ir.Value]*ir.Value{}
		for _, a := range accumulators {
			t := ir.Type{Kind: a.Args[0].Type.Kind, Lanes: lanes}
			parts[n][a.Args[0]] = c.Var(c.Word(t, ir.Op(a.Imm).Identity(t.Kind)))
		}
	}
	write := func(from, to *ir.Value, masked bool) {
		parts := parts
		if masked {
			parts = parts[:1]
		}
		c.For(from, to, lanes*len(parts), func(i *ir.Value) {
			for n, part := range parts {
				w := &widener{Builder: c.Builder, widening: shared, parts: part, forms: map[*ir.Value]form{}}
				w.forms[loop] = form{scalar: c.With(ir.Add, i, int64(n*lanes)), stride: c.Index(1)}
				if masked {
					w.tail, w.count = w.firstLanes(c.Sub(to, i)), c.With(ir.Min, c.Sub(to, i), int64(lanes))
					w.mask = w.tail
				}
				w.block(loop.Body)
			}
		})
	}
	if counted && chooses && !e.loops && size <= longBody && turns >= longRow*lanes {
		if head := turnsToAlign(loop, int64(lo.Imm), int64(lanes)); head > 0 {
			write(lo, c.With(ir.Add, lo, head), true)
			lo, turns = c.With(ir.Add, lo, head), turns-int(head)
		}
	}
	switch {
	case counted && turns%(lanes*len(parts)) == 0:
		write(lo, hi, false)
	case target.PaysPerLane && !counted && lanes > longestTail && len(s.accumulators) == 0:
		rest := c.Sub(hi, c.With(ir.Rem, c.With(ir.Max, c.Sub(hi, lo), 0), int64(lanes)))
		write(lo, rest, false)
		lanes, shared.lanes = longestTail/2, longestTail/2 // so that a few elements do not pay for a long vector
		write(rest, hi, true)
	case target.PaysPerLane || size > longBody || chooses && e.loops:
		write(lo, hi, true)
	default:
		spare := c.With(ir.And, c.With(ir.Max, c.Sub(hi, lo), 0), int64(lanes*len(parts)-1))
		write(lo, c.Sub(hi, spare), false)
		write(c.Sub(hi, spare), hi, true)
	}

	for _, a := range accumulators {
		op, variable := ir.Op(a.Imm), c.Of(a.Args[0])
		all := c.Get(parts[0][a.Args[0]])
		for _, part := range parts[1:] {
			all = c.Op(op, all, c.Get(part[a.Args[0]]))
		}
		c.Set(variable, c.Op(op, c.Get(variable), foldLanes(c.Builder, op, all)))
	}
	return true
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
