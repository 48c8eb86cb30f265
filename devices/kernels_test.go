package devices_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

func counting(k ir.Kind, n int) []uint64 {
	return sequence(n, func(i int) uint64 { return k.FromFloat(float64(i % 11)) })
}

// Every task combines words into three neighbouring elements, which for short kinds share a machine word.
func TestAtomicsUnderContention(t *testing.T) {
	const tasks, turns = 16, 600
	r := rand.New(rand.NewPCG(5, 6))
	var jobs []job
	var wants [][]uint64
	for _, k := range slices.Concat(integerKinds, floatKinds[2:]) {
		ops := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor}
		if k.IsFloat() {
			ops = ops[:5]
		}
		b := ir.NewBuilder("atomics_" + k.String())
		cells := b.Argument(k)
		first := sequence(4*len(ops), func(i int) uint64 { return k.FromFloat(float64(85 + 2*i)) })
		j, want := job{kernel: b.Kernel(), data: [][]uint64{first}, tasks: tasks}, slices.Clone(first)
		b.Lanes(b.Index(0), b.Index(turns), func(i *ir.Value) {
			for c, op := range ops {
				// Floats stay whole and small, and products odd, so that the order cannot matter but every turn does.
				words := sequence(turns, func(int) uint64 { return k.Wrap(r.Uint64() | 1) })
				for at := range words {
					if k.IsFloat() && op == ir.Mul {
						words[at] = k.FromFloat(-1)
					} else if k.IsFloat() {
						words[at] = k.FromFloat(float64(r.IntN(200) - 50))
					}
					for task := range tasks {
						cell := &want[4*c+(at+task)%3]
						*cell = oracle(op, k, *cell, words[at], 0)
					}
				}
				j.data = append(j.data, words)
				b.Atomic(op, cells, b.With(ir.Add, b.With(ir.Rem, b.Add(i, b.Task()), 3), int64(4*c)), b.Load(b.Argument(k), i))
			}
		})
		jobs, wants = append(jobs, j), append(wants, want)
	}
	onEveryDevice(t, func(t *testing.T, s subject) {
		for n, out := range s.runEach(t, jobs) {
			must(t, out.err)
			expect(t, jobs[n].kernel.Name, jobs[n].kinds()[0], out.data[0], wants[n])
		}
	})
}

func TestAtomicsGiveTheOldValueAndKeepNaN(t *testing.T) {
	const tasks, turns = 8, 5001
	b := ir.NewBuilder("tickets")
	counter, tickets, extremes := b.Argument(ir.Int32), b.Argument(ir.Int32), b.Argument(ir.Float32)
	b.Lanes(b.Index(0), b.Index(turns), func(i *ir.Value) {
		ticket := b.Atomic(ir.Add, counter, b.Index(0), b.Word(ir.Scalar(ir.Int32), 1))
		b.Store(tickets, b.Add(b.With(ir.Mul, b.Task(), turns), i), ticket)
		x := b.Cast(b.With(ir.Sub, ticket, 100), ir.Float32)
		b.Atomic(ir.Min, extremes, b.Index(0), b.Op(ir.Div, x, x))
		b.Atomic(ir.Max, extremes, b.Index(1), b.Op(ir.Div, x, x))
	})
	inEveryForm(t, func(t *testing.T, s subject) {
		out := s.run(t, job{kernel: b.Kernel(), data: [][]uint64{{0}, make([]uint64, tasks*turns), {0, 0}}, tasks: tasks})[0]
		must(t, out.err)
		slices.Sort(out.data[1])
		expect(t, "tickets", ir.Int32, out.data[1], sequence(tasks*turns, func(i int) uint64 { return uint64(i) }))
		expect(t, "extremes", ir.Float32, out.data[2], slices.Repeat([]uint64{formats[ir.Float32].nan()}, 2))
	})
}

// Each task reverses its own numbers through two scratch buffers.
func TestScratchIsPrivate(t *testing.T) {
	const tasks, n = 64, 777
	b := ir.NewBuilder("reverse")
	out, bytes, longs := b.Argument(ir.Index), b.Scratch(ir.Uint8, n), b.Scratch(ir.Index, n)
	first := b.With(ir.Mul, b.Task(), n)
	b.Lanes(b.Index(0), b.Index(n), func(i *ir.Value) {
		b.Store(longs, i, b.Add(first, i))
		b.Store(bytes, i, b.Cast(b.Task(), ir.Uint8))
	})
	b.Lanes(b.Index(0), b.Index(n), func(i *ir.Value) {
		b.Store(out, b.Add(first, i), b.Add(b.Load(longs, b.Sub(b.Index(n-1), i)), b.Cast(b.Load(bytes, i), ir.Index)))
	})
	inEveryForm(t, func(t *testing.T, s subject) {
		got := s.run(t, job{kernel: b.Kernel(), data: [][]uint64{make([]uint64, tasks*n)}, tasks: tasks})[0]
		must(t, got.err)
		expect(t, "reversed", ir.Index, got.data[0], sequence(tasks*n, func(i int) uint64 { return uint64(i/n*(n+1) + n - 1 - i%n) }))
	})
}

// The lanes that a branch turns off point before the buffer, after it, and far away.
func TestMaskedLanesTouchNoMemory(t *testing.T) {
	const n, margin = 16, 21
	b := ir.NewBuilder("pad")
	in, out, copied := b.Argument(ir.Int32), b.Argument(ir.Int32), b.Argument(ir.Int32)
	b.Lanes(b.Index(0), b.Index(n+2*margin), func(i *ir.Value) {
		at := b.With(ir.Sub, i, margin)
		inside := b.Op(ir.And, b.Op(ir.Le, b.Index(0), at), b.With(ir.Lt, at, n))
		far := b.Select(inside, at, b.Index(1<<44))
		b.If(inside, func() {
			b.Store(out, i, b.Add(b.Load(in, at), b.Load(in, far)))
			b.Store(copied, far, b.Load(in, at))
		}, nil)
		b.If(b.With(ir.Eq, at, 0), func() {
			b.Store(out, b.With(ir.Mul, at, 1<<40), b.Load(in, b.Sub(b.Index(3), b.With(ir.Mul, at, 1<<40))))
		}, nil)
	})
	want := slices.Repeat([]uint64{99}, n+2*margin)
	j := job{kernel: b.Kernel(), data: [][]uint64{counting(ir.Int32, n), slices.Clone(want), make([]uint64, n)}}
	for i, x := range j.data[0] {
		want[margin+i] = 2 * x
	}
	want[0] = 3
	inEveryForm(t, func(t *testing.T, s subject) {
		got := s.run(t, j)[0]
		must(t, got.err)
		expect(t, "padded", ir.Int32, got.data[1], want)
		expect(t, "scattered", ir.Int32, got.data[2], j.data[0])
	})
}

// What was read from memory or a variable must not change when that is written.
func TestValuesOutliveTheirSources(t *testing.T) {
	const n = 700
	b := ir.NewBuilder("swap")
	x, y := b.Argument(ir.Int32), b.Argument(ir.Int32)
	b.Lanes(b.Index(0), b.Param(ir.Index), func(i *ir.Value) {
		oldX, oldY := b.Load(x, i), b.Bitcast(b.Load(y, i), ir.Uint32)
		b.Store(y, i, oldX)
		p, q := b.Var(oldX), b.Var(b.Bitcast(oldY, ir.Int32))
		before := b.Get(q)
		b.For(b.Index(0), b.Index(5), 1, func(*ir.Value) {
			oldP, oldQ := b.Get(p), b.Get(q)
			b.Set(p, b.Add(oldP, oldQ))
			b.Set(q, oldP)
		})
		b.Store(x, i, b.Add(b.Get(p), before))
	})
	xs, ys := counting(ir.Int32, n), sequence(n, func(i int) uint64 { return uint64(1000 * i) })
	inEveryForm(t, func(t *testing.T, s subject) {
		got := s.run(t, job{kernel: b.Kernel(), data: [][]uint64{xs, ys}, scalars: []uint64{n}})[0]
		must(t, got.err)
		expect(t, "x", ir.Int32, got.data[0], sequence(n, func(i int) uint64 { return 8*xs[i] + 6*ys[i] }))
		expect(t, "y", ir.Int32, got.data[1], xs)
	})
}

// tile multiplies [rows, depth] by [depth, lanes] with explicit vectors, as a matmul's innermost loop does.
func tile(k ir.Kind, rows, depth, lanes int) job {
	b := ir.NewBuilder(fmt.Sprint("tile_", k, "_", lanes))
	left, right, out := b.Argument(k), b.Argument(k), b.Argument(k)
	var sums []*ir.Value
	for range rows {
		sums = append(sums, b.Var(b.Word(ir.Type{Kind: k, Lanes: lanes}, 0)))
	}
	b.For(b.Index(0), b.Index(depth), 1, func(i *ir.Value) {
		y := b.LoadLanes(right, b.With(ir.Mul, i, int64(lanes)), lanes)
		for row, sum := range sums {
			b.Set(sum, b.Op(ir.MulAdd, b.Splat(b.Load(left, b.With(ir.Add, i, int64(row*depth))), lanes), y, b.Get(sum)))
		}
	})
	for row, sum := range sums {
		b.Store(out, b.Index(row*lanes), b.Get(sum))
	}
	return job{kernel: b.Kernel(), data: [][]uint64{counting(k, rows*depth), counting(k, depth*lanes), make([]uint64, rows*lanes)}}
}

func TestExplicitVectorsOfEveryWidth(t *testing.T) {
	const rows, depth = 6, 9
	onEveryDevice(t, func(t *testing.T, s subject) {
		var jobs []job
		for _, k := range []ir.Kind{ir.Float32, ir.Float64, ir.Int32, ir.Uint8} {
			for lanes := 1; lanes <= max(1, s.Caps.VectorBytes/k.Size()); lanes *= 2 {
				jobs = append(jobs, tile(k, rows, depth, lanes))
			}
		}
		for n, out := range s.runSample(t, jobs, 3) {
			must(t, out.err)
			k, lanes := jobs[n].kinds()[0], len(out.data[2])/rows
			expect(t, jobs[n].kernel.Name, k, out.data[2], sequence(rows*lanes, func(at int) (sum uint64) {
				for i := range depth {
					sum += uint64((at/lanes*depth + i) % 11 * ((i*lanes + at%lanes) % 11))
				}
				return castOracle(sum, ir.Int64, k)
			}))
		}
	})
}

// A device may fit its vectors to a loop whose length is known.
func TestLoopsOfEveryKnownLength(t *testing.T) {
	var jobs []job
	for _, k := range []ir.Kind{ir.Uint8, ir.Int16, ir.Int32, ir.Int64} {
		for n := 4; n <= 128; n *= 2 {
			b := ir.NewBuilder(fmt.Sprint("quotients_", k, "_", n))
			buf := b.Argument(k)
			b.Lanes(b.Index(0), b.Index(n), func(i *ir.Value) { b.Store(buf, i, b.With(ir.Div, b.Load(buf, i), 3)) })
			jobs = append(jobs, job{kernel: b.Kernel(), data: [][]uint64{counting(k, n)}})
		}
	}
	onEveryDevice(t, func(t *testing.T, s subject) {
		for n, out := range s.runSample(t, jobs, 5) {
			must(t, out.err)
			want := sequence(len(out.data[0]), func(i int) uint64 { return uint64(i % 11 / 3) })
			expect(t, jobs[n].kernel.Name, jobs[n].kinds()[0], out.data[0], want)
		}
	})
}

func TestFloatReductions(t *testing.T) {
	const n = 1237
	ops := []ir.Op{ir.Add, ir.Min, ir.Max}
	var jobs []job
	for _, k := range floatKinds[2:] {
		b := ir.NewBuilder("reduce")
		in, out, count := b.Argument(k), b.Argument(k), b.Param(ir.Index)
		for c, op := range ops {
			total := b.Var(b.Word(ir.Scalar(k), op.Identity(k)))
			b.Lanes(b.Index(0), count, func(i *ir.Value) { b.Accumulate(op, total, b.Load(in, i)) })
			b.Store(out, b.Index(c), b.Get(total))
		}
		words := sequence(n, func(i int) uint64 { return k.FromFloat(float64(-1 - i*7%100)) })
		words[n-2] = formats[k].nan()
		for _, count := range []uint64{0, 1, 300, n - 2, n} {
			jobs = append(jobs, job{kernel: b.Kernel(), data: [][]uint64{words, make([]uint64, len(ops))}, scalars: []uint64{count}})
		}
	}
	inEveryForm(t, func(t *testing.T, s subject) {
		for n, out := range s.runEach(t, jobs) {
			must(t, out.err)
			k, words := jobs[n].kinds()[0], out.data[0][:jobs[n].scalars[0]]
			expect(t, fmt.Sprint("sum, min and max of ", len(words)), k, out.data[1], sequence(len(ops), func(c int) uint64 {
				total := ops[c].Identity(k)
				for _, word := range words {
					total = oracle(ops[c], k, total, word, 0)
				}
				return total
			}))
		}
	})
}

func TestALaunchOfManyTasksCanBeInterrupted(t *testing.T) {
	b := ir.NewBuilder("endless")
	out := b.Argument(ir.Int32)
	b.Atomic(ir.Add, out, b.Index(0), b.Convert(b.Task(), ir.Int32))
	j := job{kernel: b.Kernel(), data: [][]uint64{{0}}, tasks: 1<<31 - 1}
	onEveryDevice(t, func(t *testing.T, s subject) {
		p, l := s.compile(t, j)[0], s.upload(t, j)
		l.Work = l.Tasks * 100
		time.AfterFunc(10*time.Millisecond, interrupt.Raise)
		err := p.Launch(l, device.Bill{})
		if err == nil {
			err = device.Drain(l.Stop)
		}
		if !errors.Is(err, interrupt.Err) {
			t.Errorf("got %v, want an interrupt", err)
		}
		stillWorks(t, s)
	})
}
