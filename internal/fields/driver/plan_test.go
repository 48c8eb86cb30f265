package driver_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/driver"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

// scaleAndSum is func(a []float32) float32 { for i := range a { a[i] *= 2; sum += a[i] }; return sum / len(a) }.
func scaleAndSum(r *rig, data []float32) {
	a, sum := slice(r, data), r.Var(r.number(ir.Float32, 0))
	r.Bound(r.int(0), a.lengths[0], r.fault())
	a.each(func(i ...*ir.Value) {
		x := r.Mul(a.at(i...), r.number(ir.Float32, 2))
		a.set(x, i...)
		r.combine(ir.Add, sum, x)
	})
	r.result(r.Op(ir.Div, r.Get(sum), r.Cast(a.lengths[0], ir.Float32)))
}

func TestOneLoopIsOneLaunchAtEveryLength(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, r *rig) {
		scaleAndSum(r, nil)
		for turn, n := range []int{1, 15, 16, 17, 4097, 100_003} {
			data := slices.Repeat([]float32{3}, n)
			r.call.Bytes[0], r.call.Params[0] = bytesOf(data), uint64(n)
			equal(t, "mean", r.run(), []uint64{ir.Float32.FromFloat(6)})
			equal(t, "data", data, slices.Repeat([]float32{6}, n))
			r.wantLaunches("work")
			if e := r.launched[0]; turn > 0 && r.compiled > 0 || e.Bytes != int64(8*n) || e.Flops != int64(2*n) || e.Origin.Line() < 2 {
				t.Errorf("length %d: %d compiled, and the launch is %+v", n, r.compiled, e)
			}
		}
		r.call.Params[0] = 0
		if fault := (*device.Fault)(nil); !errors.As(r.try(), &fault) || fault.Number != 0 || len(r.launched) > 0 {
			t.Errorf("an empty slice gave %v after %d launches", fault, len(r.launched))
		}
	})
}

func BenchmarkCall(b *testing.B) {
	d, err := device.Default()
	if err != nil {
		b.Fatal(err)
	}
	r := newRig(b, d)
	scaleAndSum(r, make([]float32, 64))
	r.run()
	b.ReportAllocs()
	for b.Loop() {
		if err := r.plan.Run(&r.call); err != nil {
			b.Fatal(err)
		}
	}
}

func TestGoroutinesShareAPlan(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, r *rig) {
		scaleAndSum(r, []float32{1})
		r.run()
		var all sync.WaitGroup
		for n := range 8 {
			all.Go(func() {
				for range 50 {
					data := slices.Repeat([]float32{float32(n)}, 100+n)
					c := driver.Call{Params: []uint64{uint64(len(data))}, Bytes: [][]byte{bytesOf(data)}, Results: []uint64{0}, Stop: interrupt.Begin()}
					if err := r.plan.Run(&c); err != nil || c.Results[0] != ir.Float32.FromFloat(float64(2*n)) {
						t.Errorf("goroutine %d got %v, %v", n, c.Results, err)
					}
				}
			})
		}
		all.Wait()
	})
}

func TestEachIndexOfAGridIsVisitedOnce(t *testing.T) {
	shapes := [][]int{{1, 1}, {3 << 16}, {2, 5 << 15}, {3, 70_001}, {70_001, 3}, {301, 299}, {2, 3, 20_011}, {41, 43, 47}, {20_011, 2, 3}, {5, -1}, {0, 4, 4}}
	for i, shape := range shapes {
		for _, fixed := range []bool{false, true} {
			which := mainDevices
			if i%3 == 0 {
				which = quickDevices
			} else if fixed { // each would be a kernel of its own
				which = goAlone
			}
			onDevices(t, which, func(t *testing.T, r *rig) {
				size, lengths := 1, []*ir.Value{}
				for _, n := range shape {
					size, lengths = size*max(n, 0), append(lengths, map[bool]func(int) *ir.Value{false: r.param, true: r.int}[fixed](n))
				}
				visits := make([]int32, size+1)
				a := slice(r, visits)
				r.Range(r.pos(), routine.Loop{Vouched: true}, nil, lengths, func(index []*ir.Value) {
					at := r.int(0)
					for axis, i := range index {
						at = r.Add(r.Mul(at, lengths[axis]), i)
					}
					a.set(r.With(ir.Add, a.at(at), 1), at)
				})
				r.run()
				equal(t, fmt.Sprint("visits in ", shape), visits, append(slices.Repeat([]int32{1}, size), 0))
			})
		}
	}
}

func TestValuesAndVariablesCrossLaunches(t *testing.T) {
	onQuickDevices(t, func(t *testing.T, r *rig) {
		data, by := make([]float64, 1000), []int8{-1}
		a, factor := slice(r, data), slice(r, by)
		total, more, rounds := r.Var(r.number(ir.Float64, 0)), r.Var(r.True()), r.Var(r.int(0))
		r.While(more, func() {
			r.For(r.Index(0), r.Convert(r.param(3), ir.Index), 1, func(k *ir.Value) {
				step := r.Cast(r.Mul(r.Cast(factor.at(r.int(0)), ir.Int64), r.Convert(k, ir.Int64)), ir.Float64)
				r.If(r.With(ir.Ne, k, 0), func() {
					a.each(func(i ...*ir.Value) { a.set(r.Sub(a.at(i...), step), i...) })
				}, func() { r.Set(rounds, r.With(ir.Add, r.Get(rounds), 1)) })
			})
			r.Set(total, r.number(ir.Float64, 0))
			a.each(func(i ...*ir.Value) { r.combine(ir.Add, total, r.Add(a.at(i...), r.Cast(r.Get(rounds), ir.Float64))) })
			r.Set(more, r.Op(ir.Lt, r.Op(ir.Log, r.Get(total)), r.number(ir.Float64, math.Log(15_000))))
		})
		r.result(r.Get(rounds))
		r.result(r.Get(total))
		r.result(factor.at(r.int(0)))
		equal(t, "results", r.run(), []uint64{4, math.Float64bits(16_000), math.MaxUint64})
		equal(t, "data", data, slices.Repeat([]float64{12}, 1000))
	})
}

func TestGoComputesWhatADeviceWould(t *testing.T) {
	binary := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Min, ir.Max, ir.Eq, ir.Ne, ir.Lt, ir.Le}
	onQuickDevices(t, func(t *testing.T, r *rig) {
		kinds, fault := []ir.Kind{ir.Int8, ir.Uint16, ir.Int64, ir.Uint64, ir.Float32, ir.Float64}, r.fault()
		compute := func(first, second *ir.Value) {
			for _, k := range kinds {
				x, y := r.Cast(first, k), r.Cast(second, k)
				ops, unary := binary, []ir.Op{ir.Neg, ir.Floor, ir.Ceil, ir.Trunc, ir.Abs}
				if k.IsInt() {
					ops, unary = slices.Concat(binary[:3], binary[4:], []ir.Op{ir.And, ir.Or, ir.Xor}), []ir.Op{ir.Neg, ir.Not}
					for _, v := range []*ir.Value{r.Quotient(ir.Div, x, y, fault), r.Quotient(ir.Rem, x, y, fault), r.Shift(ir.Shl, x, y), r.Shift(ir.Shr, x, y)} {
						r.result(v)
					}
				} else {
					x = r.Op(ir.Div, x, r.number(k, 7))
					r.result(r.Op(ir.Sqrt, r.Op(ir.Abs, x)))
					r.result(r.Cast(x, ir.Uint8))
				}
				for _, op := range ops {
					r.result(r.Op(op, x, y))
				}
				for _, op := range unary {
					r.result(r.Op(op, x))
				}
			}
		}
		compute(r.param(0), r.param(0))
		pair := make([]int64, 2)
		a := slice(r, pair)
		compute(a.at(r.int(0)), a.at(r.int(1)))
		for _, p := range [][2]int64{{100, 3}, {-128, -1}, {5, 5}, {math.MinInt64, 77}, {-9, 1<<40 + 2}} {
			copy(pair, p[:])
			r.call.Params[0], r.call.Params[1] = uint64(p[0]), uint64(p[1])
			results := r.run()
			equal(t, fmt.Sprint("results of ", p), results[:len(results)/2], results[len(results)/2:])
		}
	})
}

func TestADependentLoopRunsInOrderWithOneWarning(t *testing.T) {
	onQuickDevices(t, func(t *testing.T, r *rig) {
		const rows, cols = 5, 20_000
		data := make([]int32, rows*cols)
		a := slice(r, data)
		r.loop(r.int(rows-1), func(i *ir.Value) {
			row := r.With(ir.Mul, i, cols)
			r.loop(r.int(cols), func(j *ir.Value) { a.set(r.With(ir.Add, a.at(r.Add(row, j)), 1), r.With(ir.Add, r.Add(row, j), cols)) })
			r.loop(r.int(2), func(j *ir.Value) { a.set(r.int(0), r.Mul(j, r.Sub(j, r.int(1)))) })
		})
		r.run()
		equal(t, "data", data, tabulate(rows*cols, func(i int) int32 { return int32(i / cols) }))
		r.wantLaunches(slices.Repeat([]string{"work", "work_serial"}, rows-1)...)
		if len(r.warnings) != 1 || r.warnings[0].Pos.Line() != 2 {
			t.Errorf("warnings: %v", r.warnings)
		}
	})
}

func TestAConditionIsDecidedAtEachCall(t *testing.T) {
	onQuickDevices(t, func(t *testing.T, r *rig) {
		const n = 50_000
		data := make([]int64, 2*n)
		a, shift := slice(r, data), r.Var(r.param(n))
		r.If(r.With(ir.Lt, r.Get(shift), 0), func() { r.Set(shift, r.int(1)) }, nil)
		r.loop(r.param(n), func(i *ir.Value) { a.set(r.With(ir.Add, a.at(i), 1), r.Add(i, r.Get(shift))) })
		r.run()
		equal(t, "apart", data, tabulate(2*n, func(i int) int64 { return int64(i / n) }))
		if len(r.warnings) != 0 || r.compiled > 1 {
			t.Errorf("%d kernels were compiled, with warnings %v", r.compiled, r.warnings)
		}
		r.call.Params[1] = math.MaxUint64
		r.run()
		equal(t, "overlapping", data[:n+1], tabulate(n+1, func(i int) int64 { return int64(i) }))
		if len(r.warnings) != 1 {
			t.Errorf("warnings: %v", r.warnings)
		}
	})
}

func TestASmallLoopInASerialOneIsNoLaunch(t *testing.T) {
	onQuickDevices(t, func(t *testing.T, r *rig) {
		data := make([]int32, 20)
		a := slice(r, data)
		r.For(r.Index(0), r.Index(1000), 1, func(*ir.Value) {
			r.loop(r.int(20), func(i *ir.Value) { a.update(ir.Add, i, i) })
		})
		r.run()
		r.wantLaunches("work")
		equal(t, "data", data, tabulate(20, func(i int) int32 { return int32(1000 * i) }))
	})
}

func TestManyLightTurnsBecomeOneLaunch(t *testing.T) {
	const turns = 8_000
	for name, repeat := range map[string]func(r *rig, body func()){
		"for": func(r *rig, body func()) { r.For(r.Index(0), r.Index(turns), 1, func(*ir.Value) { body() }) },
		"range": func(r *rig, body func()) {
			r.Range(r.pos(), routine.Loop{InOrder: true}, nil, []*ir.Value{r.int(turns / 2), r.int(2)}, func([]*ir.Value) { body() })
		},
		"while": func(r *rig, body func()) {
			more, left := r.Var(r.True()), r.Var(r.int(turns))
			r.While(more, func() {
				body()
				r.Set(left, r.With(ir.Sub, r.Get(left), 1))
				r.Set(more, r.With(ir.Ne, r.Get(left), 0))
			})
		},
	} {
		onQuickDevices(t, func(t *testing.T, r *rig) {
			a := slice(r, []int32(nil))
			repeat(r, func() { a.each(func(i ...*ir.Value) { a.update(ir.Add, r.int(1), i...) }) })
			for _, n := range []int{3, 4000} {
				data := make([]int32, n)
				r.call.Bytes[0], r.call.Params[0] = bytesOf(data), uint64(n)
				r.run()
				equal(t, name, data, slices.Repeat([]int32{turns}, n))
				if launches := len(r.launched); (launches == turns) != (n == 4000) || n == 3 && launches > turns/4 {
					t.Errorf("%s over %d elements took %d launches", name, n, launches)
				}
			}
		})
	}
}

func TestASieveIsLaunchedOnlyWhileItIsHeavy(t *testing.T) {
	onQuickDevices(t, func(t *testing.T, r *rig) {
		const n = 1_000_000
		crossed, count := r.local(ir.Bool, r.param(n), false), r.Var(r.int(0))
		r.For(r.Index(2), r.Index(n), 1, func(k *ir.Value) {
			p := r.Convert(k, ir.Int64)
			r.If(r.Op(ir.Not, crossed.at(p)), func() {
				r.Set(count, r.With(ir.Add, r.Get(count), 1))
				r.loop(r.With(ir.Sub, r.Op(ir.Div, r.int(n-1), p), 1), func(m *ir.Value) { crossed.set(r.True(), r.Mul(r.With(ir.Add, m, 2), p)) })
			}, nil)
		})
		r.result(r.Get(count))
		equal(t, "primes", r.run(), []uint64{78_498})
		if launches := len(r.launched); launches > 10_000 || r.launched[1].Program.Name != "work" {
			t.Errorf("%d launches, of which the second is %s", launches, r.launched[1].Program.Name)
		}
	})
}

func TestNestedLoopsWalkRows(t *testing.T) {
	onMostDevices(t, func(t *testing.T, r *rig) {
		const rows, cols = 37, 1001
		matrix, sums := tabulate(rows*cols, func(i int) int32 { return int32(i / cols) }), make([]int32, rows)
		m, out, width, total := slice(r, matrix), slice(r, sums), r.param(cols), r.Var(r.int(0))
		out.each(func(i ...*ir.Value) {
			highest := r.Var(r.int(0))
			r.loop(width, func(j *ir.Value) {
				x := m.at(r.Add(r.Mul(i[0], width), j))
				out.update(ir.Sub, x, i[0])
				r.combine(ir.Max, highest, r.Add(j, i[0]))
				r.combine(ir.Add, total, x)
			})
			r.combine(ir.Add, total, r.Get(highest))
		})
		r.result(r.Get(total))
		equal(t, "total", r.run(), []uint64{rows*(rows-1)/2*(cols+1) + rows*(cols-1)})
		equal(t, "sums", sums, tabulate(rows, func(i int) int32 { return int32(-i * cols) }))
		if source := r.launched[0].Program.Source; strings.Contains(source, "load_every") || strings.Contains(source, "load_at") {
			t.Errorf("the rows are gathered:\n%s", source)
		}
	})
}

func TestAFaultKeepsEarlierWrites(t *testing.T) {
	onMostDevices(t, func(t *testing.T, r *rig) {
		data := make([]int32, 100)
		a := slice(r, data)
		a.each(func(i ...*ir.Value) { a.set(r.int(7), i...) })
		a.set(r.int(8), r.int(0))
		a.set(r.int(9), r.param(100))
		a.each(func(i ...*ir.Value) { a.set(r.int(0), i...) })
		if fault := (*device.Fault)(nil); !errors.As(r.try(), &fault) || *fault != (device.Fault{Number: 2, Detail: 100, Limit: 100}) {
			t.Errorf("got %v", fault)
		}
		equal(t, "data", data[:2], []int32{8, 7})
	})
}

func TestAShiftedIndexIsStillChecked(t *testing.T) {
	for shift, faults := range map[int]bool{-1: true, 0: false, 2: false, 3: true, math.MaxInt64: true} {
		onDevices(t, mainDevices, func(t *testing.T, r *rig) {
			a, _ := field[int32](r, node(storage.Root(), storage.Dense, 100))
			r.loop(r.int(98), func(i *ir.Value) { a.set(i, r.Add(i, r.int(shift))) })
			if err := r.try(); (err != nil) != faults {
				t.Errorf("a shift of %d gave %v", shift, err)
			}
		})
	}
}

func TestEndlessLoopsCanBeInterrupted(t *testing.T) {
	const long = math.MaxInt64
	for _, loop := range []routine.Loop{{}, {InOrder: true}} {
		for _, shape := range [][]int{{long}, {long, long, long}, {long, 2}} {
			which := quickDevices
			if len(shape) == 3 {
				which = everyDevice
			}
			onDevices(t, which, func(t *testing.T, r *rig) {
				var lengths []*ir.Value
				for _, n := range shape {
					lengths = append(lengths, r.param(n))
				}
				sum, on := r.Var(r.int(0)), r.param(0)
				r.Range(r.pos(), loop, nil, append([]*ir.Value{r.Mul(on, lengths[0])}, lengths[1:]...), func(index []*ir.Value) {
					r.combine(ir.Xor, sum, r.Mul(index[0], index[len(index)-1]))
				})
				r.result(r.Get(sum))
				r.run()
				r.call.Params[on.Imm], r.call.Stop = 1, interrupt.Begin()
				time.AfterFunc(10*time.Millisecond, interrupt.Raise)
				if err := r.plan.Run(&r.call); !errors.Is(err, interrupt.Err) {
					t.Errorf("%v: got %v", shape, err)
				}
			})
		}
	}
}
