package devices_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/passes"
)

// simulated returns strict stand-ins for GPUs: one with wide loads, and one with a tiny group.
func simulated() (all []subject) {
	for _, target := range []passes.Target{{Group: 64, SharedBytes: 16 << 10, VectorBytes: 16}, {Group: 4, SharedBytes: 2100}} {
		name := fmt.Sprint("groups of ", target.Group)
		all = append(all, subject{Device: device.New(name, devicetest.OpenGrouped(device.Caps{Target: target, Threads: 4})), name: name})
	}
	return all
}

func withGroups(t *testing.T) []subject {
	return slices.DeleteFunc(available(t), func(s subject) bool { return s.Caps.Group == 0 })
}

// agreeInGroups compares the simulated devices, and any others, with GO. Where GO faults, they may report any fault.
func agreeInGroups(t *testing.T, jobs []job, others ...subject) {
	wants := scalar(find(t, "GO")).run(t, jobs...)
	onEach(t, append(simulated(), others...), func(t *testing.T, s subject) {
		for n, got := range s.runSample(t, jobs, 25) {
			what, want := fmt.Sprint(jobs[n].kernel.Name, jobs[n].scalars), wants[n]
			if want.err != nil && errors.As(got.err, new(*device.Fault)) {
				continue
			}
			if got.err != nil || want.err != nil {
				t.Errorf("%s: got error %v, want %v", what, got.err, want.err)
			}
			for c, k := range jobs[n].kinds() {
				expect(t, fmt.Sprint(what, " data", c), k, got.data[c], want.data[c])
			}
			if t.Failed() {
				t.Fatal(jobs[n].kernel)
			}
		}
	})
}

// A thread that takes four turns at a time moves their elements at once, in a way that depends on their kind.
func TestEveryKindMovesInQuads(t *testing.T) {
	const n = 1003
	var jobs []job
	for kinds := range slices.Chunk(everyKind, len(everyKind)/2) { // few kernels, within lavapipe's limit on buffers
		b := ir.NewBuilder("quads")
		j := job{kernel: b.Kernel(), scalars: []uint64{n}}
		b.Lanes(b.Index(0), b.Param(ir.Index), func(i *ir.Value) {
			for _, k := range kinds {
				words := edges(k)
				j.data = append(j.data, sequence(n, func(i int) uint64 { return words[i*i/3%len(words)] }), make([]uint64, n))
				x := b.Load(b.Argument(k), i)
				b.Store(b.Argument(k), i, b.Select(b.With(ir.Eq, i, 5), b.Word(x.Type, 1), x))
			}
		})
		jobs = append(jobs, j)
	}
	onEach(t, append(simulated()[:1], withGroups(t)...), func(t *testing.T, s subject) {
		for n, out := range s.run(t, jobs...) {
			must(t, out.err)
			for c := 0; c < len(out.data); c += 2 {
				k, want := jobs[n].kinds()[c], slices.Clone(jobs[n].data[c])
				want[5] = 1
				expect(t, k.String(), k, out.data[c+1], want)
			}
			prepared, err := passes.Run(jobs[n].kernel, s.Caps.Target)
			must(t, err)
			wide := 0
			prepared.Body.Walk(func(v *ir.Value) {
				if v.Op == ir.Load && v.Type.Lanes > 1 {
					wide++
				}
			})
			if s.Caps.VectorBytes > 0 && wide < len(out.data)/2 {
				t.Errorf("only %d loads are wide in\n%v", wide, prepared)
			}
		}
	})
}

func TestRandomLoopsAgreeInGroups(t *testing.T) {
	var jobs []job
	for seed := range uint64(*seeds) {
		j := randomLoop(seed)
		j.kernel.Tuned = seed%4 == 3
		for _, j.scalars = range [][]uint64{{0, 1, span}, {19, 1, span}, {mostTurns, 3, span}, {37, 2, 5 + seed%100}} {
			jobs = append(jobs, j)
		}
	}
	agreeInGroups(t, jobs)
}

// cells is how many elements a task has of each array.
const cells = 256

// A phaser makes up a task of several loops that hand data to each other, with serial code between and around them.
type phaser struct {
	*ir.Builder
	*rand.Rand
	arrays    []*ir.Buffer
	variables []*ir.Value
	values    []*ir.Value
	length    *ir.Value
	victim    *ir.Value
	checks    bool
}

func randomPhases(seed uint64) job {
	const tasks = 2
	p := &phaser{Builder: ir.NewBuilder(fmt.Sprint("phases_", seed)), Rand: rand.New(rand.NewPCG(seed, 1)), checks: seed%2 == 0}
	j := job{kernel: p.Kernel(), tasks: tasks}
	argument := func() *ir.Buffer {
		j.data = append(j.data, sequence(tasks*cells, func(int) uint64 { return p.Uint64N(1000) }))
		return p.Argument(ir.Int32)
	}
	j.kernel.Tuned = seed%3 == 0
	p.length, p.victim = p.Param(ir.Index), p.Param(ir.Index)
	p.arrays = []*ir.Buffer{argument(), argument(), p.Scratch(ir.Int32, cells), p.Scratch(ir.Int32, cells)}
	for _, buf := range p.arrays[2:] {
		p.Lanes(p.Index(0), p.Index(cells), func(i *ir.Value) { p.Store(buf, i, p.Cast(i, ir.Int32)) })
	}
	p.variables = []*ir.Value{p.Var(p.int32(1)), p.Var(p.int32(2))}
	p.values = []*ir.Value{p.Cast(p.Task(), ir.Int32)}
	for range 3 {
		p.block(2)
	}
	out := argument()
	p.Lanes(p.Index(0), p.Index(cells), func(i *ir.Value) {
		sum := p.Add(p.Get(p.variables[0]), p.Get(p.variables[1]))
		p.Store(out, p.at(out, i), p.Add(sum, p.Add(p.Load(p.arrays[2], i), p.Load(p.arrays[3], i))))
	})
	return j
}

func pick[T any](p *phaser, choices ...T) T { return choices[p.IntN(len(choices))] }

func (p *phaser) int32(n uint64) *ir.Value { return p.Word(ir.Scalar(ir.Int32), n) }

func (p *phaser) at(buf *ir.Buffer, i *ir.Value) *ir.Value {
	if buf.Space == ir.Scratch {
		return i
	}
	return p.Add(p.With(ir.Mul, p.Task(), cells), i)
}

func (p *phaser) below(n int64, x *ir.Value) *ir.Value {
	return p.Cast(p.With(ir.And, x, n-1), ir.Index)
}

func (p *phaser) value() *ir.Value {
	return p.Add(pick(p, p.values...), pick(p, p.Get(pick(p, p.variables...)), p.int32(p.Uint64N(9))))
}

func (p *phaser) block(depth int) {
	values, variables := len(p.values), len(p.variables)
	for range 1 + p.IntN(4) {
		p.statement(depth)
	}
	p.values, p.variables = p.values[:values], p.variables[:variables]
}

func (p *phaser) statement(depth int) {
	buf, inner := pick(p, p.arrays...), func() { p.block(depth - 1) }
	counted := func(i *ir.Value) {
		p.values = append(p.values, p.Cast(i, ir.Int32))
		inner()
		p.values = p.values[:len(p.values)-1]
	}
	switch p.IntN(12 + 4*min(depth, 1)) {
	case 0:
		p.Store(buf, p.at(buf, p.below(cells, p.value())), p.value())
	case 1:
		p.values = append(p.values, p.Load(buf, p.at(buf, p.below(cells, p.value()))))
	case 2:
		p.values = append(p.values, p.Effect(pick(p, ir.Atomic, ir.Update), ir.Scalar(ir.Int32), uint64(ir.Add), buf, p.at(buf, p.below(4, p.value())), p.value()))
	case 3:
		p.Set(pick(p, p.variables...), p.value())
	case 4:
		p.variables = append(p.variables, p.Var(p.value()))
	case 5:
		if p.checks { // what follows is out of range unless the check holds
			i := p.Select(p.Op(ir.Eq, p.below(8, p.value()), p.victim), p.Index(-9), p.Index(3))
			p.Bound(p.Convert(i, ir.Int64), p.Word(ir.Scalar(ir.Int64), cells), 1)
			p.Lanes(p.Index(0), p.Index(40), func(*ir.Value) { p.Accumulate(ir.Add, p.variables[0], p.Load(buf, p.at(buf, i))) })
		}
	case 12:
		p.If(p.With(ir.Lt, p.below(4, p.value()), 2), inner, pick(p, inner, nil))
	case 13:
		p.For(p.Index(0), pick(p, p.Index(2), p.Index(5), p.below(4, p.value())), 1, counted)
	case 14:
		left, more := p.Var(p.below(4, p.value())), p.Var(p.True())
		p.While(more, func() {
			p.Poll()
			counted(p.Get(left))
			p.Set(left, p.With(ir.Sub, p.Get(left), 1))
			p.Set(more, p.Op(ir.Lt, p.Index(0), p.Get(left)))
		})
	case 15: // rows, which overlap unless the step is their length
		width, step, x := pick(p, 3, 8, 12), pick[int64](p, 3, 8, 12, 12), p.value()
		p.For(p.Index(p.IntN(2)), pick(p, p.Index(20), p.below(16, x)), 1+p.IntN(2), func(row *ir.Value) {
			p.Lanes(p.Index(0), p.Index(width), func(i *ir.Value) {
				at := p.at(buf, p.Add(p.With(ir.Mul, row, step), i))
				p.Store(buf, at, p.Add(p.With(ir.Mul, p.Load(buf, at), 3), p.Add(x, p.Cast(row, ir.Int32))))
			})
		})
	default:
		p.loop(buf)
	}
}

// loop writes a Lanes loop that changes one array, and reads the others anywhere.
func (p *phaser) loop(buf *ir.Buffer) {
	lo, hi := p.Index(pick(p, 0, 0, 0, 1, 4)), pick(p, p.Index(cells-8), p.Index(cells-8), p.Index(131), p.Index(6), p.length)
	others := slices.DeleteFunc(slices.Clone(p.arrays), func(b *ir.Buffer) bool { return b == buf })
	x, total, shift := p.value(), pick(p, p.variables...), p.below(8, p.value())
	p.Lanes(lo, hi, func(i *ir.Value) {
		place := func() *ir.Value {
			return pick(p, i, i, i, p.With(ir.Add, i, 1), p.With(ir.Add, i, 4), p.Add(i, shift), p.Sub(p.Index(cells-1), i))
		}
		from := pick(p, others...)
		x = p.Add(x, p.Load(from, p.at(from, pick(p, place(), place(), p.With(ir.Rem, i, 8), p.With(ir.Div, i, 4)))))
		if p.checks && p.IntN(3) == 0 {
			p.Check(p.Op(ir.Ne, i, p.victim), 2, x)
		}
		if !p.Kernel().Tuned && p.IntN(6) == 0 {
			own := p.Scratch(ir.Int32, 8)
			p.Lanes(p.Index(0), p.Index(8), func(j *ir.Value) { p.Store(own, j, x) })
			p.Update(ir.Add, own, p.below(8, x), x)
			x = p.Load(own, p.With(ir.And, i, 7))
		}
		switch at := p.at(buf, place()); p.IntN(6) {
		case 0:
			p.Accumulate(pick(p, ir.Add, ir.Max, ir.Xor), total, x)
		case 1:
			p.Update(pick(p, ir.Add, ir.Xor), buf, p.at(buf, p.below(16, x)), x)
		case 2:
			p.Store(buf, at, p.Add(x, p.Load(buf, at)))
		default:
			p.Store(buf, at, x)
		}
	})
}

func TestRandomPhasesAgreeInGroups(t *testing.T) {
	var jobs []job
	for seed := range 6 * uint64(*seeds) {
		j := randomPhases(seed)
		for _, j.scalars = range [][]uint64{{cells - 9, cells}, {seed % 7, seed % 9}} {
			jobs = append(jobs, j)
		}
	}
	agreeInGroups(t, jobs, withGroups(t)...)
}
