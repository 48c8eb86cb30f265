package devices_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/ir"
)

var seeds = flag.Int("seeds", devicetest.Sample(20, 64), "how many random loops to try")

const (
	loopTasks = 3
	mostTurns = 671 // in one task
	span      = 2048
)

// A writer makes up a Lanes loop whose results do not depend on the order of its turns.
type writer struct {
	*ir.Builder
	*rand.Rand
	job
	kinds           []ir.Kind
	inputs, outputs map[ir.Kind]*ir.Buffer
	places          map[ir.Kind]*ir.Value // the element of each output that is this turn's own
	counts, tallies *ir.Buffer            // the first is shared, and the second has a part for each task
	totals          []total
	i, step, victim *ir.Value
	values          []*ir.Value // variables too
	budget          int
}

type total struct {
	op       ir.Op
	variable *ir.Value
}

func oneOf[T any](w *writer, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *writer) buffer(k ir.Kind, n int) *ir.Buffer {
	w.data = append(w.data, sequence(n, func(int) uint64 { return w.word(k) }))
	return w.Argument(k)
}

func (w *writer) word(k ir.Kind) uint64 {
	if w.IntN(8) == 0 {
		return oneOf(w, edges(k)...)
	}
	return k.FromFloat(float64(w.IntN(60)-20) / 2)
}

// randomLoop returns a job whose parameters are the turns in a task, a stride, and the turn that may fault.
func randomLoop(seed uint64) job {
	w := &writer{
		Builder: ir.NewBuilder(fmt.Sprint("seed_", seed)), Rand: rand.New(rand.NewPCG(seed, 0)),
		inputs: map[ir.Kind]*ir.Buffer{}, outputs: map[ir.Kind]*ir.Buffer{}, places: map[ir.Kind]*ir.Value{},
	}
	w.kinds = []ir.Kind{ir.Int32, oneOf(w, ir.Float32, ir.Float32, ir.Float64, ir.BFloat16), oneOf(w, integerKinds...), ir.Bool}
	w.budget = oneOf(w, 3, 6, 16)
	for _, k := range w.kinds {
		w.inputs[k], w.outputs[k] = w.buffer(k, 3*span), w.buffer(k, 3*span)
	}
	w.counts, w.tallies = w.buffer(ir.Int32, 8), w.buffer(ir.Int32, 16*loopTasks)
	turns := w.Param(ir.Index)
	w.step, w.victim = w.Param(ir.Index), w.Param(ir.Index)
	for _, op := range []ir.Op{ir.Add, oneOf(w, ir.Min, ir.Max, ir.Mul, ir.And, ir.Or, ir.Xor)} {
		w.totals = append(w.totals, total{op, w.Var(w.Word(ir.Scalar(oneOf(w, w.kinds[0], w.kinds[2])), 5))})
	}
	lo := w.Mul(w.Task(), turns)
	hi := w.Add(lo, turns)
	if w.tasks = loopTasks; w.IntN(3) == 0 {
		lo, hi, w.tasks = w.Index(w.IntN(2)), w.Index(oneOf(w, 3, 7, 16, 32, 65, 512, 600)), 1
	}
	w.Lanes(lo, hi, func(i *ir.Value) {
		w.i = i
		for _, k := range w.kinds {
			w.places[k] = oneOf(w, i, i, w.Mul(i, w.step), w.With(ir.Mul, i, 2+w.Int64N(2)), w.Sub(w.Index(span), i), w.With(ir.Xor, i, 5))
		}
		for range 2 {
			w.values = append(w.values, w.Var(w.expression(oneOf(w, w.kinds...), 1)))
		}
		for w.budget > 0 {
			w.statement(3)
		}
		for _, variable := range w.values[:2] {
			w.Store(w.buffer(variable.Type.Kind, span), i, w.Get(variable))
		}
	})
	for _, total := range w.totals {
		w.Store(w.buffer(total.variable.Type.Kind, loopTasks), w.Task(), w.Get(total.variable))
	}
	w.kernel = w.Kernel()
	return w.job
}

func (w *writer) block(depth int) func() {
	return func() {
		outer := len(w.values)
		for range 1 + w.IntN(3) {
			w.statement(depth - 1)
		}
		w.values = w.values[:outer]
	}
}

func (w *writer) statement(depth int) {
	w.budget--
	k := oneOf(w, w.kinds...)
	variable := oneOf(w, slices.DeleteFunc(slices.Clone(w.values), func(v *ir.Value) bool { return v.Op != ir.Var })...)
	loop := func(j *ir.Value) {
		w.values = append(w.values, w.Cast(j, ir.Int32))
		w.block(depth)()
		w.values = w.values[:len(w.values)-1]
	}
	choices := 22
	if depth == 0 || w.budget < 0 {
		choices = 14
	}
	switch w.IntN(choices) - 5 {
	case -5: // neighbours, as in a struct or a stencil
		first, sum := oneOf(w, w.below(span), w.With(ir.Mul, w.i, 2), w.With(ir.Mul, w.With(ir.And, w.i, 511), 9), w.linear()), w.leaf(k)
		for _, offset := range w.Perm(2 + w.IntN(6)) {
			sum = w.Select(w.leaf(ir.Bool), sum, w.Load(w.inputs[k], w.With(ir.Add, first, int64(offset))))
		}
		w.Set(variable, w.Cast(sum, variable.Type.Kind))
	case -4:
		width := oneOf(w, 2, 3, 4, 4, 7, 9)
		cells, first := w.buffer(k, width*span), w.With(ir.Mul, oneOf(w, w.i, w.i, w.With(ir.Xor, w.i, 3)), int64(width))
		fields := w.Perm(width)[w.IntN(2):]
		var old []*ir.Value
		for _, field := range fields {
			old = append(old, w.Load(cells, w.With(ir.Add, first, int64(field))))
		}
		for n, field := range append(fields, fields[:w.IntN(2)]...) {
			w.Store(cells, w.With(ir.Add, first, int64(field)), oneOf(w, old[(n+1)%len(old)], w.Cast(w.i, k)))
		}
	case -3:
		first := w.Add(w.With(ir.Mul, w.Task(), 16), w.below(8))
		for _, offset := range w.Perm(1 + w.IntN(7)) {
			w.Update(ir.Add, w.tallies, w.With(ir.Add, first, int64(offset)), w.expression(ir.Int32, 0))
		}
		if k.IsInt() {
			w.values = append(w.values, w.Update(ir.Max, w.outputs[k], w.places[k], w.expression(k, 0)))
		}
	case -2: // only the victim's turn fails
		at, huge := w.Convert(w.i, ir.Int64), w.Word(ir.Scalar(ir.Int64), 1<<63-1)
		limit := w.Convert(w.Select(w.Op(ir.Eq, w.i, w.victim), w.i, w.Index(span)), ir.Int64)
		w.Bound(at, oneOf(w, limit, huge), w.IntN(100))
	case -1:
		w.values = append(w.values, w.Var(w.Cast(oneOf(w, w.step, w.Index(1), w.Index(0)), k)))
		w.Set(variable, w.Cast(oneOf(w, w.step, w.Index(1), w.Index(0)), variable.Type.Kind))
	case 15:
		left, more := w.Var(oneOf(w, w.step, w.below(8))), w.Var(oneOf(w, w.True(), w.expression(ir.Bool, 0)))
		w.While(more, func() {
			w.Poll()
			w.Set(left, w.With(ir.Sub, w.Get(left), 1))
			w.Set(more, w.Op(ir.Lt, w.Index(0), w.Get(left)))
			switch w.IntN(3) {
			case 0:
				w.If(w.expression(ir.Bool, 1), func() { w.Set(more, w.Op(ir.Not, w.True())) }, w.block(depth))
			case 1:
				loop(w.Get(left))
			default:
				stays := w.Op(ir.And, w.Get(more), w.Op(ir.Not, w.leaf(ir.Bool)))
				w.Set(more, stays)
				w.If(stays, func() {
					w.Set(variable, w.Cast(w.Get(left), variable.Type.Kind))
					w.Set(left, w.With(ir.Sub, w.Get(left), w.Int64N(2)))
					w.block(depth)()
					w.If(w.leaf(ir.Bool), func() { w.Set(more, w.Op(ir.Not, w.True())) }, nil)
				}, nil)
				return
			}
			if w.IntN(4) == 0 {
				w.Swap(w.outputs[ir.Int32], w.places[ir.Int32], w.expression(ir.Int32, 0), w.expression(ir.Int32, 0))
			}
		})
	case 16:
		lo := oneOf(w, w.i, w.Index(2))
		w.For(lo, w.With(ir.Add, lo, 3), 1, loop)
	case 0:
		w.values = append(w.values, w.expression(k, 1))
	case 1:
		w.values = append(w.values, w.Var(w.expression(k, 1)))
	case 2, 3:
		w.Set(variable, w.expression(variable.Type.Kind, 2))
	case 4, 5:
		w.Store(w.outputs[k], w.places[k], w.expression(k, 2))
	case 6:
		total := oneOf(w, w.totals...)
		w.Accumulate(total.op, total.variable, w.expression(total.variable.Type.Kind, 1))
	case 7:
		w.Atomic(ir.Add, w.counts, w.below(8), w.expression(ir.Int32, 1))
		w.values = append(w.values, w.Atomic(ir.Xor, w.outputs[ir.Int32], w.places[ir.Int32], w.expression(ir.Int32, 0)))
	case 8:
		w.Check(w.Op(ir.Ne, w.i, w.victim), w.IntN(100), w.expression(ir.Int32, 0))
	case 9, 10:
		w.If(w.expression(ir.Bool, 1), w.block(depth), nil)
	case 11:
		w.If(w.expression(ir.Bool, 2), w.block(depth), w.block(depth))
	case 12:
		w.Rarely(w.expression(ir.Bool, 1), w.block(depth))
	case 13:
		w.For(oneOf(w, w.Index(0), w.below(2)), oneOf(w, w.step, w.below(8)), 1+w.IntN(2), loop)
	case 14:
		if variable.Type.IsInt() {
			x := w.expression(variable.Type.Kind, 1)
			w.Lanes(w.Index(0), oneOf(w, w.step, w.below(4)), func(j *ir.Value) {
				w.Accumulate(ir.Add, variable, w.Mul(x, w.Cast(j, x.Type.Kind)))
			})
		}
	}
}

// below returns an Index from 0 to n-1, n being a power of two.
func (w *writer) below(n int64) *ir.Value {
	return w.Cast(w.With(ir.And, w.expression(ir.Int32, 0), n-1), ir.Index)
}

// linear returns an Index into an input.
func (w *writer) linear() *ir.Value {
	long := w.Convert(w.i, ir.Int64)
	wrapped := w.Convert(w.Add(w.With(ir.Mul, w.With(ir.Add, long, 1<<62), 4), w.Op(ir.Neg, w.With(ir.Shl, long, 1))), ir.Index)
	return oneOf(w, wrapped, w.With(ir.Mul, w.i, 3), w.i, w.i, w.Add(w.i, w.step), w.Mul(w.step, w.i), w.With(ir.Add, w.Op(ir.Neg, w.i), span), w.step, w.Index(w.IntN(span)))
}

func (w *writer) expression(k ir.Kind, depth int) *ir.Value {
	if depth == 0 {
		return w.leaf(k)
	}
	operand := func(k ir.Kind) *ir.Value { return w.expression(k, w.IntN(depth)) }
	comparison := oneOf(w, ir.Lt, ir.Lt, ir.Le, ir.Le, ir.Eq, ir.Ne)
	switch other, choice := oneOf(w, w.kinds...), w.IntN(8); {
	case choice == 0:
		return w.Cast(operand(other), k)
	case choice == 1:
		return w.Select(w.expression(ir.Bool, depth-1), operand(k), operand(k))
	case choice == 2:
		return w.Load(w.inputs[k], w.below(span))
	case k == ir.Bool && choice < 5:
		return w.Op(comparison, operand(other), operand(other))
	case k == ir.Bool && choice < 7:
		return w.Op(comparison, w.linear(), w.linear())
	}
	op := oneOf(w, opsOf(k)[4:]...)
	result := apply(w.Builder, op, operand(k), operand(k), operand(k))
	if op == ir.Min || op == ir.Max {
		return w.With(ir.Add, result, 0) // settles the sign of a zero
	}
	return result
}

func (w *writer) leaf(k ir.Kind) *ir.Value {
	switch choice := w.IntN(9); {
	case choice == 0:
		return w.Word(ir.Scalar(k), w.word(k))
	case choice == 1:
		return w.Cast(w.linear(), k)
	case choice == 2:
		return w.Load(w.outputs[k], w.places[k])
	case choice < 5 || len(w.values) == 0:
		return w.Load(w.inputs[k], w.linear())
	}
	v := oneOf(w, w.values...)
	if v.Op == ir.Var {
		v = w.Get(v)
	}
	return w.Cast(v, k)
}

func TestRandomLoopsAgree(t *testing.T) {
	var jobs []job
	for seed := range uint64(*seeds) {
		j := randomLoop(seed)
		j.kernel.Tuned = seed%4 == 3 // which settles its lanes in another way
		for _, j.scalars = range [][]uint64{{0, 1, span}, {1, 2, span}, {19, 1, span}, {256, 1, span}, {mostTurns, 3, span}, {37, 2, 5 + seed%100}} {
			jobs = append(jobs, j)
		}
	}
	agreeWithTheReference(t, jobs, inEveryForm)
}

// agreeWithTheReference compares jobs with what GO makes of them as they are written, without vectors.
func agreeWithTheReference(t *testing.T, jobs []job, onSubjects func(*testing.T, func(*testing.T, subject))) {
	written, copies := slices.Clone(jobs), map[*ir.Kernel]*ir.Kernel{}
	for n, j := range jobs {
		if copies[j.kernel] == nil {
			k := *j.kernel
			k.Tuned, copies[j.kernel] = true, &k
		}
		written[n].kernel = copies[j.kernel]
	}
	wants := scalar(find(t, "GO")).run(t, written...)
	faults := 0
	for _, want := range wants {
		if errors.As(want.err, new(*device.Fault)) {
			faults++
		} else {
			must(t, want.err)
		}
	}
	if faults == 0 {
		t.Error("no loop faults, so faults are not being tested")
	}
	onSubjects(t, func(t *testing.T, s subject) {
		for n, got := range s.runInTurns(t, jobs, 7) {
			what, want := fmt.Sprint(jobs[n].kernel.Name, jobs[n].scalars), wants[n]
			if !reflect.DeepEqual(got.err, want.err) {
				t.Errorf("%s: got error %v, want %v", what, got.err, want.err)
			}
			for c, k := range jobs[n].kinds() {
				if want.err == nil {
					expect(t, fmt.Sprint(what, " data", c), k, got.data[c], want.data[c])
				}
			}
			if t.Failed() {
				t.Fatal(jobs[n].kernel)
			}
		}
	})
}
