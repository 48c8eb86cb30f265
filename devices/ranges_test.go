package devices_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/kiln-nb/kiln/internal/ir"
)

// randomRanges returns a job that runs in order, in which integers often sit at the edges of their Bounds and branches.
func randomRanges(seed uint64) job {
	w := &writer{Builder: ir.NewBuilder(fmt.Sprint("ranges_", seed)), Rand: rand.New(rand.NewPCG(seed, 1))}
	long := ir.Scalar(ir.Int64)
	out, n := w.buffer(ir.Int64, 1), w.Param(ir.Int64) // n is not negative
	known := []*ir.Value{n, w.Param(ir.Int64), w.Param(ir.Int64)}
	constant := func() *ir.Value {
		return w.Word(long, uint64(oneOf[int64](w, 0, 0, 1, 1, -1, 2, 3, 7, 8, 9, 255, 256, 1<<62, -1<<63, 1<<63-1)))
	}
	var integer func(depth int) *ir.Value
	integer = func(depth int) *ir.Value {
		if depth == 0 || w.IntN(4) == 0 {
			return known[max(w.IntN(len(known)), w.IntN(len(known)))]
		}
		k := oneOf(w, ir.Int64, ir.Int64, ir.Int64, ir.Int64, ir.Uint64, ir.Uint8, ir.Int8, ir.Int32, ir.Uint32)
		op := oneOf(w, ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Rem, ir.Min, ir.Max, ir.And, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr)
		x, y := w.Cast(integer(depth-1), k), w.Cast(oneOf(w, constant(), constant(), integer(depth-1)), k)
		return w.Cast(apply(w.Builder, op, x, y, y), ir.Int64)
	}
	comparison := func() *ir.Value {
		k, pair := oneOf(w, ir.Int64, ir.Int64, ir.Int64, ir.Uint64, ir.Uint8), []*ir.Value{integer(1), oneOf(w, n, constant(), integer(1))}
		first := w.IntN(2)
		return w.Op(oneOf(w, ir.Lt, ir.Le, ir.Eq, ir.Ne), w.Cast(pair[first], k), w.Cast(pair[1-first], k))
	}
	var block func(depth int)
	block = func(depth int) {
		defer func(outer int) { known = known[:outer] }(len(known))
		for range 2 {
			switch w.IntN(2 + 4*min(depth, 1)) {
			case 0:
				known = append(known, integer(2))
			case 1:
				if w.IntN(3) == 0 {
					w.Bound(integer(2), oneOf(w, n, w.Word(long, 8), w.Word(long, 256)), w.IntN(100))
				}
			case 2, 3:
				w.If(w.Op(oneOf(w, ir.And, ir.Or), comparison(), comparison()), func() { block(depth - 1) }, func() { block(depth - 1) })
			case 4:
				w.If(comparison(), func() { block(depth - 1) }, nil)
			case 5:
				w.For(w.Index(w.IntN(3)-1), oneOf(w, w.Convert(n, ir.Index), w.Index(8), w.Index(9)), 1, func(i *ir.Value) {
					known = append(known, w.Convert(i, ir.Int64))
					block(depth - 1)
					known = known[:len(known)-1]
				})
			}
		}
		hash := w.Add(w.With(ir.Mul, w.Load(out, w.Index(0)), 31), integer(2))
		w.Store(out, w.Index(0), w.With(ir.Add, hash, w.Int64N(1000)))
	}
	block(3)
	w.kernel = w.Kernel()
	return w.job
}

func TestRangesChangeNothing(t *testing.T) {
	onEach(t, []subject{scalar(find(t, "GO"))}, func(t *testing.T, s subject) {
		var jobs []job
		for seed := range uint64(*seeds * 20) {
			j := randomRanges(seed)
			for _, j.scalars = range [][]uint64{{0, 0, 1}, {1, 1, 0}, {8, 7, 8}, {9, 255, 256}, {3, 1 << 63, 1<<63 - 1}, {7, 1<<64 - 1, 2}, {5, 3, 1<<64 - 9}} {
				jobs = append(jobs, j)
			}
		}
		agreeWithTheReference(t, jobs, func(t *testing.T, test func(*testing.T, subject)) { test(t, s) })
	})
}
