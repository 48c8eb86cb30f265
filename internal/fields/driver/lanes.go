package driver

import (
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// Of a nest of independent loops only one can be the Lanes loop. It is chosen by these prices for one turn's instruction.
const (
	priceInVector  = 1
	priceInScalar  = 8
	priceScattered = 12  // an access whose lanes are not neighbours
	priceOfLanes   = 128 // for each start and end of a Lanes loop
)

// A choice is which Ranges in some code become Lanes loops, and what the code then costs.
type choice struct {
	loops []*ir.Value
	price float64
}

// chooseLanes says whether a parallel loop's own turns run side by side, and if not, those of which Ranges inside it.
func (f *facts) chooseLanes(loop *ir.Value) (own bool, inner map[*ir.Value]bool) {
	best := f.bestLanes(loop.Body.Values)
	// A turn's arrays are its task's, and lines from a sparse field are ordered only by block.
	possible := !f.contains(loop, routine.Declare) && (!f.isSparseRange(loop) || !f.contains(loop, routine.Print))
	if possible && (len(best.loops) == 0 || f.vectorPrice(loop) <= best.price) {
		return true, nil
	}
	inner = map[*ir.Value]bool{}
	for _, v := range best.loops {
		inner[v] = true
	}
	return false, inner
}

// bestLanes chooses for instructions that are in no Lanes loop.
func (f *facts) bestLanes(values []*ir.Value) (best choice) {
	for _, v := range values {
		if !f.live[v] {
			continue
		}
		c := f.bestLanes(children(v))
		c.price += priceInScalar
		if isLoop(v) {
			turns := f.fixedTurns(v, guessedTurns)
			c.price *= turns
			if f.is(v, routine.Range) {
				if price := turns*f.vectorPrice(v) + priceOfLanes; price < c.price && f.mayBeLanes(v) {
					c = choice{[]*ir.Value{v}, price}
				}
			}
		}
		best = choice{append(best.loops, c.loops...), best.price + c.price}
	}
	return best
}

// mayBeLanes reports whether one task could run the turns of a Range side by side.
func (f *facts) mayBeLanes(v *ir.Value) bool {
	if f.isSparseRange(v) || f.contains(v, routine.Declare, routine.Print) {
		return false
	}
	if n, known := constant(v.Args[lanesAxis(v.Args)]); known && n < shortAxis {
		return false
	}
	if verdict := f.verdict(v); verdict.Obstacle != nil || verdict.Condition != nil {
		return false
	}
	gathered := f.gatherable(v)
	return every(f.inside(v), func(u *ir.Value) bool {
		changed := f.ChangedVariable(u)
		return changed == nil || f.within(changed, v) || slices.Contains(gathered, u)
	})
}

// vectorPrice returns the price of one turn of a Range that is the Lanes loop.
func (f *facts) vectorPrice(loop *ir.Value) float64 {
	stride := f.stridesAlong(loop, f.axesOf(loop)[lanesAxis(loop.Args)])
	var price func(values []*ir.Value) float64
	price = func(values []*ir.Value) (sum float64) {
		for _, v := range values {
			switch {
			case !f.live[v]:
			case isLoop(v):
				sum += f.fixedTurns(v, guessedTurns) * (priceInVector + price(children(v)))
			case f.is(v, routine.Read, routine.Write, routine.Update) && f.isScattered(v, stride):
				sum += priceScattered
			default:
				sum += priceInVector + price(children(v))
			}
		}
		return sum
	}
	return price(loop.Body.Values)
}

// stridesAlong returns a function that estimates how much a value grows from one index of an axis to the next: NaN if that varies.
func (f *facts) stridesAlong(loop, axis *ir.Value) func(*ir.Value) float64 {
	return memoise(func(v *ir.Value, stride func(*ir.Value) float64) float64 {
		steady := func(a *ir.Value) bool { return stride(a) == 0 }
		switch {
		case v == axis:
			return 1
		case !f.within(v, loop):
			return 0
		case v.Op == ir.Add:
			return stride(v.Args[0]) + stride(v.Args[1])
		case v.Op == ir.Sub:
			return stride(v.Args[0]) - stride(v.Args[1])
		case v.Op == ir.Cast || v.Op == ir.Convert || v.Op == ir.For:
			return stride(v.Args[0])
		case v.Op != ir.Var && every(v.Args, steady):
			return 0
		}
		return math.NaN()
	})
}

func (f *facts) isScattered(v *ir.Value, stride func(*ir.Value) float64) bool {
	a := f.Action(v)
	place, kind := f.place(v)
	elements := 0.0
	for i, index := range place {
		switch {
		case i >= a.Axes():
			elements += stride(index) * float64(a.Steps[i-a.Axes()].Stride/kind.Size())
		case i == a.Axes()-1:
			elements += stride(index)
		case stride(index) != 0:
			return true
		}
	}
	return elements != 0 && elements != 1
}
