package passes

import (
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/internal/ir"
)

// These tests are about the form that the passes give to loops as people write them.

var (
	wideVectors = Target{VectorBytes: 64}
	long        = ir.Scalar(ir.Int64)
	float       = ir.Scalar(ir.Float32)
)

func count(blk *ir.Block, op ir.Op) (n int) {
	blk.Walk(func(v *ir.Value) {
		if v.Op == op {
			n++
		}
	})
	return n
}

// inHotLoops returns the instructions of that operation which are in a loop and in no rare branch.
func inHotLoops(blk *ir.Block, op ir.Op, inLoop bool) (found []*ir.Value) {
	if blk == nil {
		return nil
	}
	for _, v := range blk.Values {
		if v.Op == op && inLoop {
			found = append(found, v)
		}
		if v.Op != ir.If || v.Imm != ir.Rare {
			found = slices.Concat(found, inHotLoops(v.Body, op, inLoop || v.Op != ir.If), inHotLoops(v.Else, op, inLoop))
		}
	}
	return found
}

func TestForwardRespectsExterns(t *testing.T) {
	b := ir.NewBuilder("externs")
	x, on := b.Param(ir.Int64), b.Param(ir.Bool)
	given, steady, unread, flag := b.Var(x), b.Var(x), b.Var(x), b.Var(b.Op(ir.Not, b.True()))
	b.If(on, func() { b.Set(flag, b.True()) }, nil)
	b.Repeat(ir.Extern, 7, nil, func() {
		b.Effect(ir.Extern, long, 8, nil, b.Get(given), b.Get(steady), b.Get(flag))
		b.Effect(ir.Extern, ir.Type{}, 9, nil, given)
		b.For(b.Index(0), b.Index(9), 1, func(*ir.Value) { b.Set(unread, b.Add(b.Get(unread), x)) })
	})
	k := Forward(b.Kernel())
	var externs []*ir.Value
	k.Body.Walk(func(v *ir.Value) {
		if v.Op == ir.Extern {
			externs = append(externs, v)
		}
	})
	if err := ir.Verify(k); err != nil || len(externs) != 3 || count(k.Body, ir.Var) != 1 || count(k.Body, ir.For)+count(k.Body, ir.If) != 0 {
		t.Fatalf("%v: want three externs, one variable and no control, in\n%v", err, k)
	}
	if read := externs[1]; read.Imm != 8 || read.Args[0].Op != ir.Get || read.Args[1].Op != ir.Param || read.Args[2].Op != ir.Param {
		t.Errorf("only the variable that an extern is given must be read again, in\n%v", k)
	}
}

func TestWhichBoundsAreDropped(t *testing.T) {
	type values struct{ i, n, any *ir.Value } // i counts up to n
	for name, c := range map[string]struct {
		write func(b *ir.Builder, v values)
		left  int
	}{
		"counter":   {func(b *ir.Builder, v values) { b.Bound(v.i, v.n, 0) }, 0},
		"one past":  {func(b *ir.Builder, v values) { b.Bound(b.With(ir.Add, v.i, 1), v.n, 0) }, 1},
		"one short": {func(b *ir.Builder, v values) { b.Bound(b.With(ir.Sub, v.i, 1), v.n, 0) }, 1},
		"guarded": {func(b *ir.Builder, v values) {
			b.If(b.With(ir.Ne, v.i, 0), func() { b.Bound(b.With(ir.Sub, v.i, 1), v.n, 0) }, nil)
		}, 0},
		"twice":     {func(b *ir.Builder, v values) { b.Bound(v.any, v.n, 0); b.Bound(v.any, v.n, 1) }, 1},
		"mask":      {func(b *ir.Builder, v values) { b.Bound(b.With(ir.And, v.any, 7), b.Word(long, 8), 0) }, 0},
		"remainder": {func(b *ir.Builder, v values) { b.Bound(b.With(ir.Rem, v.i, 9), b.Word(long, 9), 0) }, 0},
		"negative":  {func(b *ir.Builder, v values) { b.Bound(b.With(ir.Rem, v.any, 9), b.Word(long, 9), 0) }, 1},
		"byte": {func(b *ir.Builder, v values) {
			b.Bound(b.Cast(b.Cast(v.any, ir.Uint8), ir.Int64), b.Word(long, 256), 0)
		}, 0},
		"clamp": {func(b *ir.Builder, v values) {
			b.Bound(b.With(ir.Min, b.With(ir.Max, v.any, 0), 4), b.Word(long, 5), 0)
		}, 0},
	} {
		b := ir.NewBuilder(name)
		n, anything := b.Param(ir.Int64), b.Param(ir.Int64)
		b.For(b.Index(0), b.Convert(n, ir.Index), 1, func(i *ir.Value) { c.write(b, values{b.Convert(i, ir.Int64), n, anything}) })
		if k, byOp := run(t, b, Target{}); len(byOp[ir.Bound]) != c.left {
			t.Errorf("%s: want %d bounds in\n%v", name, c.left, k)
		}
	}
}

func TestAStencilChecksOutsideItsLoop(t *testing.T) {
	b := ir.NewBuilder("stencil")
	in, out, row, n := b.Argument(ir.Float32), b.Argument(ir.Float32), b.Param(ir.Int64), b.Param(ir.Int64)
	b.Lanes(b.Index(0), b.Param(ir.Index), func(j *ir.Value) {
		at := func(offset int64) *ir.Value {
			index := b.With(ir.Add, b.Add(row, b.Convert(j, ir.Int64)), offset)
			b.Bound(index, n, 0)
			return b.Convert(index, ir.Index)
		}
		sum := b.Add(b.Load(in, at(-1)), b.Load(in, at(1)))
		b.Store(out, at(0), sum)
	})
	k, byOp := run(t, b, wideVectors)
	if len(inHotLoops(k.Body, ir.Bound, false))+len(inHotLoops(k.Body, ir.If, false)) != 0 || byOp[ir.Load][0].Type.Lanes != 16 || !byOp[ir.Load][0].Args[1].Is(1) {
		t.Errorf("want whole vectors and no check in the loop, in\n%v", k)
	}
}

func TestDivergentLoopsInterleaveFullVectors(t *testing.T) {
	b := ir.NewBuilder("halvings")
	in, out := b.Argument(ir.Float32), b.Argument(ir.Int64)
	b.Lanes(b.Index(0), b.Index(1024), func(i *ir.Value) {
		x, turns, more := b.Var(b.Load(in, i)), b.Var(b.Word(long, 0)), b.Var(b.True())
		b.While(more, func() {
			b.Set(x, b.Mul(b.Get(x), b.Number(float, 0.5)))
			b.Set(turns, b.With(ir.Add, b.Get(turns), 1))
			b.Set(more, b.Op(ir.Lt, b.Number(float, 1), b.Get(x)))
		})
		b.Store(out, i, b.Get(turns))
	})
	k, byOp := run(t, b, wideVectors)
	if products := byOp[ir.Mul]; len(byOp[ir.While]) != 1 || len(products) != 4 || products[0].Type.Lanes != 16 {
		t.Errorf("want four products of 16 lanes in one loop, in\n%v", k)
	}
}

func TestASearchKeepsItsCounterScalar(t *testing.T) {
	b := ir.NewBuilder("search")
	keys, table, out, n := b.Argument(ir.Float32), b.Argument(ir.Float32), b.Argument(ir.Int64), b.Param(ir.Int64)
	b.Lanes(b.Index(0), b.Index(1024), func(i *ir.Value) {
		key, at, more := b.Load(keys, i), b.Var(b.Word(long, 0)), b.Var(b.True())
		b.While(more, func() {
			b.If(b.Op(ir.Lt, key, b.Load(table, b.Convert(b.Get(at), ir.Index))), func() { b.Set(more, b.Op(ir.Not, b.True())) }, nil)
			b.If(b.Get(more), func() {
				b.Set(at, b.With(ir.Add, b.Get(at), 1))
				b.Set(more, b.Op(ir.Lt, b.Get(at), n))
			}, nil)
		})
		b.Store(out, i, b.Get(at))
	})
	k, byOp := run(t, b, wideVectors)
	if loads := inHotLoops(byOp[ir.While][0].Body, ir.Load, true); len(loads) != 1 || loads[0].Type.IsVector() || !byOp[ir.Load][0].Type.IsVector() {
		t.Errorf("want vectors of keys, and one scalar load in each turn, in\n%v", k)
	}
}

func TestWindowsStayBetweenTheirOffsets(t *testing.T) {
	for set := 3; set < 1<<10; set += 2 {
		var offsets []int64
		for offset := range int64(10) {
			if set>>offset&1 == 1 {
				offsets = append(offsets, offset)
			}
		}
		covered := 0
		for _, n := range windows(offsets, 4) {
			covered |= (1<<n.size - 1) << n.offset // which panics below zero
		}
		if set&^covered != 0 || covered>>(offsets[len(offsets)-1]+1) != 0 {
			t.Errorf("the windows for %b cover %b", set, covered)
		}
	}
}

func TestWhatIsUniformOrInvariantLeavesTheVectors(t *testing.T) {
	b := ir.NewBuilder("series")
	buf := b.Argument(ir.Float32)
	b.Lanes(b.Index(0), b.Index(16), func(i *ir.Value) {
		sum, weight := b.Var(b.Number(float, 0)), b.Var(b.Number(float, 2))
		b.For(b.Index(0), b.Param(ir.Index), 1, func(*ir.Value) {
			b.Set(sum, b.Add(b.Mul(b.Get(sum), b.Get(weight)), b.Load(buf, i)))
			b.Set(weight, b.Op(ir.Sqrt, b.Get(weight)))
		})
		b.Store(buf, i, b.Get(sum))
	})
	if k, byOp := run(t, b, wideVectors); byOp[ir.Sqrt][0].Type.IsVector() || len(byOp[ir.Load]) != 1 || count(byOp[ir.For][0].Body, ir.Load) != 0 {
		t.Errorf("want a scalar root, and the load before the loop, in\n%v", k)
	}
}

func TestNeighbouringUpdatesGoTogether(t *testing.T) {
	b := ir.NewBuilder("deposit")
	in, grid := b.Argument(ir.Float32), b.Argument(ir.Float32)
	b.Lanes(b.Index(0), b.Index(16), func(i *ir.Value) {
		x := b.Load(in, i)
		cell := b.Cast(x, ir.Int64)
		b.For(b.Index(0), b.Index(4), 1, func(n *ir.Value) {
			at := b.Add(cell, b.Convert(n, ir.Int64))
			b.Bound(at, b.Word(long, 100), 0)
			b.Update(ir.Add, grid, b.Convert(at, ir.Index), b.Op(ir.Sqrt, b.Add(x, b.Cast(n, ir.Float32))))
		})
	})
	k, byOp := run(t, b, wideVectors)
	if stores := inHotLoops(k.Body, ir.Store, false); len(byOp[ir.If]) != 1 || len(stores) != interleaved || stores[0].Args[3].Type.Lanes != 4 {
		t.Errorf("want one test, and a store of four elements for each lane, four lanes to a turn, in\n%v", k)
	}
}

func TestLoopsThatStayScalar(t *testing.T) {
	for name, turn := range map[string]func(b *ir.Builder, i, x, limit *ir.Value){
		"histogram": func(b *ir.Builder, _, x, limit *ir.Value) {
			b.Bound(x, limit, 0)
			b.Update(ir.Add, b.Argument(ir.Int64), b.Convert(x, ir.Index), b.Word(long, 1))
		},
		"private array": func(b *ir.Builder, i, x, _ *ir.Value) {
			own := b.Scratch(ir.Int64, 256)
			b.Store(own, b.Convert(x, ir.Index), x)
			b.Store(b.Argument(ir.Float32), i, b.Op(ir.Exp, b.Cast(b.Load(own, b.Task()), ir.Float32)))
		},
	} {
		b := ir.NewBuilder(name)
		in, limit := b.Argument(ir.Uint8), b.Param(ir.Int64)
		b.Lanes(b.Index(0), b.Param(ir.Index), func(i *ir.Value) { turn(b, i, b.Cast(b.Load(in, i), ir.Int64), limit) })
		if k, byOp := run(t, b, wideVectors); byOp[ir.Load][0].Type.IsVector() || len(inHotLoops(k.Body, ir.Bound, false)) != 0 {
			t.Errorf("want scalar code with no check in the loop, in\n%v", k)
		}
	}
}
