package driver_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type number interface{ integer | float32 | float64 }

func arithmetic[T number]() map[ir.Op]func(T, T) T {
	return map[ir.Op]func(T, T) T{
		ir.Add: func(x, y T) T { return x + y }, ir.Sub: func(x, y T) T { return x - y }, ir.Mul: func(x, y T) T { return x * y },
		ir.Min: func(x, y T) T { return min(x, y) }, ir.Max: func(x, y T) T { return max(x, y) },
	}
}

func withBits[T integer]() map[ir.Op]func(T, T) T {
	ops := arithmetic[T]()
	ops[ir.And], ops[ir.Or], ops[ir.Xor] = func(x, y T) T { return x & y }, func(x, y T) T { return x | y }, func(x, y T) T { return x ^ y }
	return ops
}

// bringing returns what turn i brings to an update, such that order cannot matter and a lost one is likely to show.
func bringing[T number](op ir.Op, i int) T {
	mixed := uint64(i+1) * 0x9e3779b97f4a7c15
	mixed ^= mixed >> 29
	switch {
	case op == ir.Mul && kindOf[T]().IsFloat():
		return T([]float64{2, -0.5, 1, 1}[min(i%1009, 3)])
	case kindOf[T]().IsFloat():
		return T(int(mixed%41) - 20)
	case op == ir.Or && i%997 == 0:
		return T(uint64(1) << (mixed % 64))
	case op == ir.And && i%997 == 0:
		return T(^(uint64(1) << (mixed % 64)))
	case op == ir.Or || op == ir.And:
		return T(op.Identity(ir.Int64))
	}
	return T(mixed | 1)
}

// contend updates in each way that the driver treats differently. GO does so by every operation. The
// other devices, whose own atomics have their tests in package devices, take only a sample without -full.
func contend[T number](t *testing.T, which crowd, ops map[ir.Op]func(T, T) T, sample ...ir.Op) {
	const turns, bins, start = 20_000, 3, 3
	const rounds = 5 // in a single one, a sleeping thread may wake too late to contend
	onDevices(t, which, func(t *testing.T, r *rig) {
		var bodies []func(i *ir.Value)
		var after []func()
		type outcome struct{ got, want []T }
		outcomes := map[ir.Op]outcome{}
		for op := range ir.Xor + 1 {
			if ops[op] == nil || r.device.Name != "GO" && !*full && !slices.Contains(sample, op) {
				continue
			}
			// Each holds: a fixed place, bins, a fixed place whose old value is used, and variables without and with that.
			got, want := slices.Repeat([]T{start}, bins+4), slices.Repeat([]T{start}, bins+4)
			values := tabulate(turns, func(i int) T { return bringing[T](op, i) })
			for i, x := range values {
				for _, at := range []int{0, 1 + i%bins, bins + 1, bins + 2, bins + 3} {
					want[at] = ops[op](want[at], x)
				}
			}
			outcomes[op] = outcome{got, want}
			in, olds := slice(r, values), slice(r, make([]T, turns))
			fixed, binned, watched, out := slice(r, got[:1]), slice(r, got[1:bins+1]), slice(r, got[bins+1:bins+2]), slice(r, got[bins+2:])
			quiet, seen := r.Var(r.number(in.kind, start)), r.Var(r.number(in.kind, start))
			bodies = append(bodies, func(i *ir.Value) {
				x := in.at(i)
				fixed.update(op, x, r.int(0))
				binned.update(op, x, r.With(ir.Rem, i, bins))
				r.combine(op, quiet, x)
				olds.set(r.Add(watched.update(op, x, r.int(0)), r.combine(op, seen, x)), i)
			})
			after = append(after, func() {
				out.set(r.Get(quiet), r.int(0))
				out.set(r.Get(seen), r.int(1))
			})
		}
		r.loop(r.param(turns), func(i *ir.Value) {
			for _, body := range bodies {
				body(i)
			}
		})
		for _, write := range after {
			write()
		}
		for range rounds {
			r.run()
			for op, o := range outcomes {
				equal(t, fmt.Sprint(op, " of ", kindOf[T]()), o.got, o.want)
				copy(o.got, slices.Repeat([]T{start}, len(o.got)))
			}
		}
		if len(r.warnings) > 0 {
			t.Errorf("the loop was not parallel: %v", r.warnings)
		}
	})
}

func TestContendedAtomicsLoseNoUpdate(t *testing.T) {
	contend(t, quickDevices, withBits[int8](), ir.Add, ir.Min)
	contend(t, quickDevices, arithmetic[float32](), ir.Add, ir.Max)
	if os.Getenv(childMark) != "" && !*full {
		return
	}
	contend(t, goAlone, withBits[uint16]())
	contend(t, mainDevices, withBits[int32](), ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor)
	contend(t, goAlone, withBits[uint64]())
	contend(t, goAlone, arithmetic[float64]())
	if *full { // each width with its other sign
		contend(t, everyDevice, withBits[uint8]())
		contend(t, everyDevice, withBits[int16]())
		contend(t, everyDevice, withBits[uint32]())
		contend(t, everyDevice, withBits[int64]())
	}
}

func TestEachOldValueIsSeenOnce(t *testing.T) {
	onDevices(t, mainDevices, func(t *testing.T, r *rig) {
		const n = 100_000
		fromPlace, fromVariable, count := make([]float32, n), make([]int32, n), []float32{0}
		a, b, counter, local := slice(r, fromPlace), slice(r, fromVariable), slice(r, count), r.Var(r.number(ir.Int32, 0))
		a.each(func(i ...*ir.Value) {
			a.set(counter.update(ir.Add, r.int(1), r.int(0)), i...)
			b.set(r.combine(ir.Add, local, r.int(1)), i...)
		})
		for range 20 { // until the other threads are awake
			r.run()
			equal(t, "count", count, []float32{n})
			count[0] = 0
		}
		equal(t, "a place", slices.Sorted(slices.Values(fromPlace)), tabulate(n, func(i int) float32 { return float32(i) }))
		equal(t, "a variable", slices.Sorted(slices.Values(fromVariable)), tabulate(n, func(i int) int32 { return int32(i) }))
	})
}

func TestATurnsUpdatesStayInOrder(t *testing.T) {
	onQuickDevices(t, func(t *testing.T, r *rig) {
		const n = 100_000
		data, seen := []int64{0}, make([]int64, n)
		a, olds, v := slice(r, data), slice(r, seen), r.Var(r.int(0))
		olds.each(func(i ...*ir.Value) {
			a.update(ir.Add, r.int(1), r.int(0))
			r.combine(ir.Add, v, r.int(1))
			olds.set(r.Op(ir.Min, a.update(ir.Sub, r.int(1), r.int(0)), r.combine(ir.Sub, v, r.int(1))), i...)
		})
		r.run()
		if data[0] != 0 || slices.Min(seen) < 1 {
			t.Errorf("the count ended at %d, and a turn saw %d after adding one", data[0], slices.Min(seen))
		}
	})
}

func TestALongSumIsAccurateAndRepeats(t *testing.T) {
	onMostDevices(t, func(t *testing.T, r *rig) {
		const n = 20_000_000 // plain Go is off by 15% here
		sum := r.Var(r.number(ir.Float32, 0))
		r.loop(r.param(n), func(*ir.Value) { r.combine(ir.Add, sum, r.number(ir.Float32, 0.1)) })
		r.result(r.Get(sum))
		first := r.run()
		if got := ir.Float32.ToFloat(first[0]); math.Abs(got/(0.1*n)-1) > 1e-4 {
			t.Errorf("got %v", got)
		}
		equal(t, "the sum again", r.run(), first)
		if strings.Contains(r.launched[0].Program.Source, "atomic") && r.device.Caps.Group == 0 { // a group needs them to stop
			t.Errorf("the sum uses atomics:\n%s", r.launched[0].Program.Source)
		}
	})
}

func TestAnUpdateThatNeverRunsDoesNothing(t *testing.T) {
	onQuickDevices(t, func(t *testing.T, r *rig) {
		sparse, f := field[int32](r, node(storage.Root(), storage.Bitmasked, 8))
		dense, far, limit := slice(r, []float32{0}), r.param(1<<40), r.param(0)
		r.loop(r.param(1000), func(i *ir.Value) {
			r.If(r.Op(ir.Lt, i, limit), func() {
				dense.update(ir.Add, r.int(1), far)
				sparse.update(ir.Add, r.int(1), far)
				sparse.update(ir.Add, r.int(1), r.int(2))
			}, func() { sparse.update(ir.Add, r.int(0), r.int(5)) })
		})
		r.run()
		equal(t, "active cells", tabulate(8, func(i int) bool { return f.Active([]int{i}) }), tabulate(8, func(i int) bool { return i == 5 }))
	})
}

func TestBinsArePrivateOnlyWhenThatPays(t *testing.T) {
	onMostDevices(t, func(t *testing.T, r *rig) {
		bins, turns := slice(r, []int32(nil)), r.param(0)
		r.loop(turns, func(i *ir.Value) { bins.update(ir.Min, r.Op(ir.Neg, i), r.With(ir.Rem, r.Mul(i, i), 7)) })
		for _, c := range []struct {
			bins, turns int
			private     bool
		}{{7, 300_000, true}, {1 << 22, 40_000, false}, {1000, 500_000, true}, {7, 5, true}} {
			got, want := make([]int32, c.bins), make([]int32, c.bins)
			for i := range c.turns {
				want[i*i%7] = int32(-i)
			}
			r.call.Bytes[0], r.call.Params = bytesOf(got), []uint64{uint64(c.bins), uint64(c.turns)}
			r.run()
			equal(t, fmt.Sprint("bins of ", c), got, want)
			if c.private && r.device.Caps.Threads > 1 && !r.device.Caps.Apart {
				r.wantLaunches("work", "work_merge")
			} else {
				r.wantLaunches("work")
			}
		}
	})
}

func TestBinsKeepTheirUpdatesAfterAFault(t *testing.T) {
	onMostDevices(t, func(t *testing.T, r *rig) {
		const n = 100_000
		keys, counts := tabulate(n+1, func(i int) int64 { return int64(i%4 + i/n*99) }), make([]int64, 4)
		in, bins, done := slice(r, keys), slice(r, counts), slice(r, make([]int64, n+1))
		in.each(func(i ...*ir.Value) {
			bins.update(ir.Add, r.int(1), in.at(i...))
			done.set(r.int(1), i...)
		})
		if r.try() == nil {
			t.Fatal("no fault")
		}
		finished := int64(strings.Count(string(r.call.Bytes[2]), "\x01"))
		if r.device.Caps.Apart { // the bins of the work group that failed are lost
			finished -= 256 * 32
		}
		if sum := counts[0] + counts[1] + counts[2] + counts[3]; sum < finished || finished == 0 {
			t.Errorf("%d turns finished, but the bins hold %d", finished, sum)
		}
		clear(counts)
		r.call.Params[0] = n
		r.run()
		equal(t, "the next call's bins", counts, slices.Repeat([]int64{n / 4}, 4))
	})
}

func TestScatterToADenseField(t *testing.T) {
	onMostDevices(t, func(t *testing.T, r *rig) {
		const side, n = 24, 24 * 24 * 100
		grid, f := field[float32](r, node(node(storage.Root(), storage.Dense, 3, 3), storage.Dense, 8, 8))
		r.loop(r.int(n), func(i *ir.Value) {
			row, col := r.With(ir.Rem, i, side), r.With(ir.Rem, r.With(ir.Div, i, side), side)
			grid.update(ir.Add, row, row, col)
			grid.update(ir.Sub, col, row, col)
		})
		r.run()
		r.run()
		got := tabulate(side*side, func(i int) float32 { return cell[float32](f, i/side, i%side) })
		equal(t, "cells", got, tabulate(side*side, func(i int) float32 { return float32(200 * (i/side - i%side)) }))
	})
}

func sparseDiagonal(r *rig, n int) (array, *storage.Field) {
	g, f := field[int32](r, node(node(storage.Root(), storage.Pointer, 256, 256), storage.Bitmasked, 8, 8))
	r.loop(r.param(n), func(i *ir.Value) { g.set(r.With(ir.Add, i, 1), i, i) })
	return g, f
}

func TestASparseLoopVisitsActiveCells(t *testing.T) {
	onMostDevices(t, func(t *testing.T, r *rig) {
		const n = 2000
		g, f := sparseDiagonal(r, n)
		sum, last := r.Var(r.int(0)), r.Var(r.int(0))
		g.each(func(index ...*ir.Value) {
			r.combine(ir.Add, sum, g.at(index...))
			r.If(r.With(ir.Le, index[0], 9), func() { r.Do(g.action(routine.Deactivate), ir.Void, index...) }, nil)
		})
		g.each(func(index ...*ir.Value) { r.Set(last, r.Add(r.With(ir.Shr, r.Get(last), 60), index[1])) })
		r.result(r.Get(sum))
		r.result(r.Get(last))
		equal(t, "results", r.run(), []uint64{n * (n + 1) / 2, n - 1})
		if f.Active([]int{9, 9}) || cell[int32](f, 10, 10) != 11 || len(r.warnings) != 1 {
			t.Errorf("cell 10 is %d, with warnings %v", cell[int32](f, 10, 10), r.warnings)
		}
	})
}

func TestAnInnerSparseLoopSeesWhatTheOuterOneActivates(t *testing.T) {
	onQuickDevices(t, func(t *testing.T, r *rig) {
		g, _ := sparseDiagonal(r, 10)
		unchanged, growing := r.Var(r.int(0)), r.Var(r.int(0))
		g.each(func(...*ir.Value) {
			g.each(func(...*ir.Value) { r.combine(ir.Add, unchanged, r.int(1)) })
		})
		g.each(func(index ...*ir.Value) {
			g.set(r.int(1), index[0], r.With(ir.Add, index[1], 100))
			g.each(func(...*ir.Value) { r.combine(ir.Add, growing, r.int(1)) })
		})
		r.result(r.Get(unchanged))
		r.result(r.Get(growing))
		equal(t, "counts", r.run(), []uint64{100, 100 + 55})
	})
}
