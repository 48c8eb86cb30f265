package passes

import (
	"testing"

	"github.com/kiln-nb/kiln/internal/ir"
)

var gpu = Target{Group: 256, SharedBytes: 16 << 10, VectorBytes: 16}

// A groupForm is what can be told of a grouped kernel without running it.
type groupForm struct {
	threads, barriers, wide, atomics, shared int
	status                                   bool
}

func TestTheFormOfGroupedKernels(t *testing.T) {
	type V = *ir.Value
	over := func(b *ir.Builder, n int, body func(i V)) { b.Lanes(b.Index(0), b.Index(n), body) }
	twice := func(n int, second func(b *ir.Builder, i V) V) func(*ir.Builder, *ir.Buffer, *ir.Buffer) {
		return func(b *ir.Builder, x, y *ir.Buffer) {
			between := b.Scratch(ir.Int32, n)
			over(b, n, func(i V) { b.Store(between, i, b.Load(x, i)) })
			over(b, n, func(i V) { b.Store(y, i, b.Load(between, second(b, i))) })
		}
	}
	rows := func(width, step int) func(*ir.Builder, *ir.Buffer, *ir.Buffer) {
		return func(b *ir.Builder, x, y *ir.Buffer) {
			b.For(b.Index(0), b.Param(ir.Index), 1, func(row V) {
				over(b, width, func(i V) { b.Store(y, b.Add(b.With(ir.Mul, row, int64(step)), i), b.Load(x, row)) })
			})
		}
	}
	same := func(_ *ir.Builder, i V) V { return i }
	mirrored := func(b *ir.Builder, i V) V { return b.Op(ir.Xor, i, b.Index(63)) }
	for name, c := range map[string]struct {
		write func(b *ir.Builder, x, y *ir.Buffer)
		want  groupForm
	}{
		"no Lanes loop":             {func(b *ir.Builder, x, y *ir.Buffer) { b.Store(y, b.Task(), b.Load(x, b.Task())) }, groupForm{threads: 1}},
		"a row stays in registers":  {twice(2048, same), groupForm{threads: 256, wide: 4}},
		"turns that swap elements":  {twice(64, mirrored), groupForm{threads: 64, barriers: 1, shared: 1}},
		"scratch that does not fit": {twice(1<<13, mirrored), groupForm{threads: 1}},
		"short rows collapse":       {rows(3, 3), groupForm{threads: 256}},
		"long rows do not wait":     {rows(1024, 1024), groupForm{threads: 256, wide: 1}},
		"rows that overlap":         {rows(3, 2), groupForm{threads: 32, barriers: 1}},
		"a sum over rows is reduced once": {func(b *ir.Builder, x, y *ir.Buffer) {
			sum := b.Var(b.Word(ir.Scalar(ir.Int32), 0))
			b.For(b.Index(0), b.Index(9), 1, func(V) {
				b.Poll()
				over(b, 1024, func(i V) { b.Accumulate(ir.Add, sum, b.Load(x, i)) })
			})
			b.Store(y, b.Task(), b.Get(sum))
		}, groupForm{threads: 256, barriers: 2, wide: 1, shared: 1}},
		"a stencil's quads follow its store": {func(b *ir.Builder, x, y *ir.Buffer) {
			first := b.Param(ir.Index)
			over(b, 1000, func(i V) {
				at := b.Add(first, i)
				b.Store(y, at, b.Add(b.Load(x, b.With(ir.Add, at, 1)), b.Load(x, b.With(ir.Add, at, 4096))))
			})
		}, groupForm{threads: 256, wide: 2}},
		"a private histogram": {func(b *ir.Builder, x, y *ir.Buffer) {
			bins, one := b.Scratch(ir.Int32, 64), b.Word(ir.Scalar(ir.Int32), 1)
			over(b, 64, func(i V) { b.Store(bins, i, b.Sub(one, one)) })
			over(b, 256, func(i V) { b.Update(ir.Add, bins, b.Convert(b.Load(x, i), ir.Index), one) })
			over(b, 64, func(i V) { b.Atomic(ir.Add, y, i, b.Load(bins, i)) })
		}, groupForm{threads: 256, barriers: 2, atomics: 2, shared: 1}},
		"a turn's own array": {func(b *ir.Builder, x, y *ir.Buffer) {
			own := b.Scratch(ir.Int32, 8)
			over(b, 100, func(i V) {
				over(b, 8, func(j V) { b.Store(own, j, b.Load(x, j)) })
				b.Store(y, i, b.Load(own, b.With(ir.And, i, 7)))
			})
		}, groupForm{threads: 128}},
		"a check needs no barrier": {func(b *ir.Builder, x, y *ir.Buffer) {
			over(b, 100, func(i V) { b.Check(b.With(ir.Ne, b.Load(x, i), 0), 0, i) })
		}, groupForm{threads: 128, atomics: 1, status: true}},
	} {
		b := ir.NewBuilder(name)
		c.write(b, b.Argument(ir.Int32), b.Argument(ir.Int32))
		k, byOp := run(t, b, gpu)
		got := groupForm{threads: k.Group, barriers: len(byOp[ir.Barrier]), atomics: len(byOp[ir.Atomic]), shared: k.Count(ir.Shared), status: k.Status != nil}
		for _, v := range append(byOp[ir.Load], byOp[ir.Store]...) {
			if v.Type.IsVector() || v.Op == ir.Store && v.Args[3].Type.IsVector() {
				got.wide++
			}
		}
		if got != c.want {
			t.Errorf("got %+v, want %+v, in\n%v", got, c.want, k)
		}
	}
}

func TestPlainBarriersStayOutOfLoopsThatMayBeSkipped(t *testing.T) {
	target := gpu
	target.PlainBarriers = true
	for name, c := range map[string]struct {
		turns    func(b *ir.Builder) *ir.Value
		barriers int
	}{
		"fixed":   {func(b *ir.Builder) *ir.Value { return b.Index(50) }, 1},
		"unknown": {func(b *ir.Builder) *ir.Value { return b.Param(ir.Index) }, 0},
	} {
		b := ir.NewBuilder(name)
		x, y := b.Argument(ir.Int32), b.Argument(ir.Int32)
		b.For(b.Index(0), c.turns(b), 1, func(row *ir.Value) { // the rows overlap
			b.Lanes(b.Index(0), b.Index(3), func(i *ir.Value) { b.Store(y, b.Add(b.With(ir.Mul, row, 2), i), b.Load(x, row)) })
		})
		if k, byOp := run(t, b, target); len(byOp[ir.Barrier]) != c.barriers {
			t.Errorf("want %d barriers in\n%v", c.barriers, k)
		}
	}
}
