package devices_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

func TestWhileRunsEachLaneForItsOwnTime(t *testing.T) {
	starts := sequence(300, func(i int) uint64 { return uint64(i + 1) })
	j := elementwise("collatz", ir.Int32, [][]uint64{starts}, func(b *ir.Builder, x []*ir.Value) []*ir.Value {
		n, steps, more := b.Var(x[0]), b.Var(b.Word(ir.Scalar(ir.Int64), 0)), b.Var(b.With(ir.Ne, x[0], 1))
		b.While(more, func() {
			b.Poll()
			b.If(b.With(ir.Eq, b.With(ir.And, b.Get(n), 1), 0),
				func() { b.Set(n, b.With(ir.Div, b.Get(n), 2)) },
				func() { b.Set(n, b.With(ir.Add, b.With(ir.Mul, b.Get(n), 3), 1)) })
			b.Set(steps, b.With(ir.Add, b.Get(steps), 1))
			b.Set(more, b.With(ir.Ne, b.Get(n), 1))
		})
		return []*ir.Value{b.Get(steps)}
	})
	want := sequence(len(starts), func(i int) (steps uint64) {
		for n := i + 1; n != 1; steps++ {
			n = []int{n / 2, 3*n + 1}[n%2]
		}
		return steps
	})
	forms := everyForm(t)
	for _, s := range withGroups(t) {
		if s.isSampled() { // a group of one thread leaves lanes of the hardware idle, and they must not loop
			forms = append(forms, scalar(s.Device))
		}
	}
	onEach(t, forms, func(t *testing.T, s subject) {
		got := s.run(t, j)[0]
		must(t, got.err)
		expect(t, "steps", ir.Int64, got.data[1], want)
	})
}

// The condition's squares are those of the next turn, and only the count is read afterwards.
func TestALoopThatTestsWhatItNextNeeds(t *testing.T) {
	const most = 40
	starts := sequence(333, func(i int) uint64 { return ir.Float64.FromFloat(float64(i)/100 - 2.2) })
	j := elementwise("escape", ir.Float64, [][]uint64{starts}, func(b *ir.Builder, c []*ir.Value) []*ir.Value {
		x, turns := b.Var(c[0]), b.Var(b.Word(ir.Scalar(ir.Int32), 0))
		stays := func() *ir.Value {
			return b.Op(ir.And, b.With(ir.Lt, b.Get(turns), most), b.Op(ir.Le, b.Mul(b.Get(x), b.Get(x)), b.Number(x.Type, 4)))
		}
		more := b.Var(stays())
		b.While(more, func() {
			b.Set(x, b.Add(b.Mul(b.Get(x), b.Get(x)), c[0]))
			b.Set(turns, b.With(ir.Add, b.Get(turns), 1))
			b.Set(more, stays())
		})
		return []*ir.Value{b.Get(turns)}
	})
	want := sequence(len(starts), func(i int) (turns uint64) {
		c := ir.Float64.ToFloat(starts[i])
		for x := c; turns < most && x*x <= 4; turns++ {
			x = float64(x*x) + c
		}
		return turns
	})
	inEveryForm(t, func(t *testing.T, s subject) {
		got := s.run(t, j)[0]
		must(t, got.err)
		expect(t, "turns", ir.Int32, got.data[1], want)
	})
}

// Each lane searches a table from the start, with its counter stepped in one of the ways that a front end writes.
func TestCountersOfDivergentLoops(t *testing.T) {
	const limit = 40
	keys, table := sequence(150, func(i int) uint64 { return uint64(i * 7 % 101) }), sequence(150, func(i int) uint64 { return uint64(2 * i) })
	type turn struct {
		*ir.Builder
		more, found *ir.Value
		stop, step  func()
	}
	shapes := []struct {
		write func(turn)
		want  func(key, k int) (next int, more bool)
	}{
		{func(b turn) { b.step(); b.If(b.found, b.stop, nil) }, func(key, k int) (int, bool) { return k + 1, 2*k <= key }},
		{func(b turn) { b.If(b.found, b.stop, b.step) }, func(key, k int) (int, bool) { return k + min(1, max(0, key+1-2*k)), 2*k <= key }},
		{func(b turn) {
			b.If(b.found, b.stop, nil)
			b.If(b.Get(b.more), func() { b.Poll(); b.step() }, nil)
		}, func(key, k int) (int, bool) { return k + min(1, max(0, key+1-2*k)), 2*k <= key }},
		{func(b turn) { b.If(b.found, b.step, nil); b.step() }, func(key, k int) (int, bool) { return k + 1 + min(1, max(0, 2*k-key)), true }},
		{func(b turn) { b.If(b.found, func() { b.Poll(); b.step(); b.step() }, b.step) }, func(key, k int) (int, bool) { return k + 1 + min(1, max(0, 2*k-key)), true }},
	}
	var jobs []job
	for _, shape := range shapes {
		b := ir.NewBuilder("search")
		in, sorted, out := b.Argument(ir.Int32), b.Argument(ir.Int32), b.Argument(ir.Int64)
		b.Lanes(b.Index(0), b.Index(len(keys)), func(i *ir.Value) {
			key, k, more := b.Load(in, i), b.Var(b.Word(ir.Scalar(ir.Int64), 0)), b.Var(b.True())
			b.While(more, func() {
				found := b.Op(ir.Lt, key, b.Load(sorted, b.Convert(b.Get(k), ir.Index)))
				shape.write(turn{b, more, found, func() { b.Set(more, b.Op(ir.Not, b.True())) }, func() { b.Set(k, b.With(ir.Add, b.Get(k), 1)) }})
				b.Set(more, b.Op(ir.And, b.Get(more), b.With(ir.Lt, b.Get(k), limit)))
			})
			b.Store(out, i, b.Get(k))
		})
		jobs = append(jobs, job{kernel: b.Kernel(), data: [][]uint64{keys, table, make([]uint64, len(keys))}})
	}
	inEveryForm(t, func(t *testing.T, s subject) {
		for n, got := range s.run(t, jobs...) {
			must(t, got.err)
			expect(t, fmt.Sprint("shape ", n), ir.Int64, got.data[2], sequence(len(keys), func(i int) uint64 {
				k := 0
				for more := true; more && k < limit; {
					k, more = shapes[n].want(int(keys[i]), k)
				}
				return uint64(k)
			}))
		}
	})
}

func TestNeighbouringBoundsFailAtEitherEnd(t *testing.T) {
	const limit, turns = 50, 40
	b := ir.NewBuilder("window")
	at, cells, out := b.Argument(ir.Int64), b.Argument(ir.Float32), b.Argument(ir.Float32)
	b.Lanes(b.Index(0), b.Index(turns), func(i *ir.Value) {
		centre, sum := b.Load(at, i), b.Number(ir.Scalar(ir.Float32), 0)
		for _, offset := range []int64{0, 2, -1, 1} {
			index := b.With(ir.Add, centre, offset)
			b.Bound(index, b.Word(index.Type, limit), 3)
			sum = b.Op(ir.Sqrt, b.Add(sum, b.Load(cells, b.Convert(index, ir.Index))))
		}
		b.Store(out, i, sum)
	})
	var jobs []job
	var wants []error
	for _, c := range [][2]int64{{1, 0}, {limit - 3, 0}, {0, -1}, {limit - 2, limit}, {1<<63 - 1, 1<<63 - 1}} { // a centre, and the index that fails
		centres := sequence(turns, func(i int) uint64 { return uint64(i + 1) })
		centres[21] = uint64(c[0])
		jobs, wants = append(jobs, job{kernel: b.Kernel(), data: [][]uint64{centres, make([]uint64, limit), make([]uint64, turns)}}), append(wants, nil)
		if c[1] != 0 {
			wants[len(wants)-1] = &device.Fault{Number: 3, Detail: c[1], Limit: limit}
		}
	}
	inEveryForm(t, func(t *testing.T, s subject) {
		for n, got := range s.runEach(t, jobs) {
			if !reflect.DeepEqual(got.err, wants[n]) {
				t.Errorf("case %d: got %#v, want %#v", n, got.err, wants[n])
			}
		}
	})
}

func TestPollEndsAnEndlessLoop(t *testing.T) {
	b := ir.NewBuilder("endless")
	out := b.Argument(ir.Index)
	b.Lanes(b.Index(0), b.Index(40), func(i *ir.Value) {
		b.While(b.Var(b.With(ir.Eq, b.Load(out, i), 0)), b.Poll)
	})
	j := job{kernel: b.Kernel(), data: [][]uint64{make([]uint64, 40)}, tasks: 4}
	inEveryForm(t, func(t *testing.T, s subject) {
		p, l := s.compile(t, j)[0], s.upload(t, j)
		time.AfterFunc(5*time.Millisecond, interrupt.Raise)
		if err := p.Launch(l, device.Bill{}); !errors.Is(err, interrupt.Err) {
			t.Errorf("got %v, want an interrupt", err)
		}
		stillWorks(t, s)
	})
}

// Work groups have no order, so there it is any turn that fails.
func TestABoundReportsTheFirstTurnThatFails(t *testing.T) {
	const tasks, turns = 8, 50
	b := ir.NewBuilder("bound")
	in, first, step, limit := b.Argument(ir.Uint8), b.Param(ir.Int64), b.Param(ir.Int64), b.Param(ir.Int64)
	lo := b.With(ir.Mul, b.Task(), turns)
	b.Lanes(lo, b.With(ir.Add, lo, turns), func(i *ir.Value) {
		at := b.Add(first, b.Mul(step, b.Convert(i, ir.Int64)))
		b.Bound(at, limit, 7)
		b.Bound(first, limit, 8) // in the first turn, the one above fails sooner
		b.Atomic(ir.Or, in, b.Convert(at, ir.Index), b.Word(ir.Scalar(ir.Uint8), 1))
	})
	var jobs []job
	var wants [][]error // of each turn that fails, in order
	for _, c := range [][3]int64{{0, 1, 400}, {0, 1, 399}, {0, 1, 0}, {-1, 1, 400}, {3, 7, 90}, {70, -3, 90}, {5, 1 << 62, 9}, {5, -1 << 63, 9}, {1, 0, 2}} {
		jobs = append(jobs, job{b.Kernel(), [][]uint64{make([]uint64, c[2])}, []uint64{uint64(c[0]), uint64(c[1]), uint64(c[2])}, tasks})
		var want []error
		for i := range int64(tasks * turns) {
			if at := c[0] + c[1]*i; at < 0 || at >= c[2] {
				want = append(want, &device.Fault{Number: 7, Detail: at, Limit: c[2]})
			} else if c[0] < 0 {
				want = append(want, &device.Fault{Number: 8, Detail: c[0], Limit: c[2]})
			}
		}
		if want == nil {
			want = []error{nil}
		}
		wants = append(wants, want)
	}
	inEveryForm(t, func(t *testing.T, s subject) {
		for n, got := range s.runEach(t, jobs) {
			want := wants[n]
			if s.Caps.Group == 0 {
				want = want[:1]
			}
			if !slices.ContainsFunc(want, func(err error) bool { return reflect.DeepEqual(err, got.err) }) {
				t.Errorf("%v: got %#v, want %#v", jobs[n].scalars, got.err, want[0])
			}
		}
	})
}

// One buffer holds a counter of each width, and every turn adds one to each by Swap.
func TestSwapsInAMixedBufferLoseNothing(t *testing.T) {
	const tasks, turns = 8, 1001
	const low, high = tasks * turns % 256, tasks * turns / 256
	inEveryForm(t, func(t *testing.T, s subject) {
		kinds, want := []ir.Kind{ir.Uint8, ir.Int16, ir.Uint32, ir.Int64}, []uint64{0, low, low, high, low, high, 0, 0, low, high, 0, 0, 0, 0, 0, 0}
		if s.Caps.LacksWideAtomics {
			kinds, want = kinds[:3], want[:8]
		}
		b := ir.NewBuilder("swaps")
		cells := b.Argument(ir.Mixed)
		b.Lanes(b.Index(0), b.Index(turns), func(*ir.Value) {
			for _, k := range kinds {
				seen, again := b.Var(b.LoadAs(k, cells, b.Index(1))), b.Var(b.True())
				b.While(again, func() {
					old := b.Swap(cells, b.Index(1), b.Get(seen), b.With(ir.Add, b.Get(seen), 1))
					b.Set(again, b.Op(ir.Ne, old, b.Get(seen)))
					b.Set(seen, old)
				})
			}
		})
		got := s.run(t, job{kernel: b.Kernel(), data: [][]uint64{make([]uint64, 16)}, tasks: tasks})[0]
		must(t, got.err)
		expect(t, "bytes", ir.Uint8, got.data[0], want)
	})
}

func TestUpdatesMayCollideWithinALoop(t *testing.T) {
	const n = 1100
	b := ir.NewBuilder("histogram")
	in, counts := b.Argument(ir.Int32), b.Argument(ir.Float32)
	b.Lanes(b.Index(0), b.Index(n), func(i *ir.Value) {
		b.Update(ir.Add, counts, b.Convert(b.Load(in, i), ir.Index), b.Op(ir.Sqrt, b.Cast(b.With(ir.Min, b.With(ir.Add, i, 4), 4), ir.Float32)))
	})
	inEveryForm(t, func(t *testing.T, s subject) {
		got := s.run(t, job{kernel: b.Kernel(), data: [][]uint64{counting(ir.Int32, n), make([]uint64, 11)}})[0]
		must(t, got.err)
		expect(t, "counts", ir.Float32, got.data[1], slices.Repeat([]uint64{ir.Float32.FromFloat(2 * n / 11)}, 11))
	})
}

func TestBuffersNeedOnlyTheirElementsAlignment(t *testing.T) {
	const n = 200
	b := ir.NewBuilder("unaligned")
	bytes, empty := b.Argument(ir.Uint8), b.Argument(ir.Uint8)
	b.Lanes(b.Index(0), b.Index(n), func(i *ir.Value) {
		b.If(b.With(ir.Ne, b.Load(bytes, i), 0), func() { b.Store(empty, i, b.Load(empty, i)) }, nil)
		b.Stream(bytes, i, b.Cast(i, ir.Uint8))
		b.Atomic(ir.Max, bytes, i, b.Word(ir.Scalar(ir.Uint8), 9))
	})
	onEveryDevice(t, func(t *testing.T, s subject) {
		if s.Caps.Apart {
			t.Skip("it makes all its own buffers")
		}
		memory := host.Aligned(n + 1)[1:]
		l := &device.Launch{Tasks: 1, Buffers: []device.Buffer{&host.Buffer{Bytes: memory}, &host.Buffer{}}, Stop: interrupt.Begin()}
		must(t, s.compile(t, job{kernel: b.Kernel()})[0].Launch(l, device.Bill{}))
		expect(t, "bytes", ir.Uint8, sequence(n, func(i int) uint64 { return uint64(memory[i]) }), sequence(n, func(i int) uint64 { return uint64(max(i, 9)) }))
	})
}
