// These tests run the pass "narrow" on a device. Beside that pass they would have Go compile every device again.
package words_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	_ "github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/internal/passes"
)

var (
	wordsOnly    = passes.Target{Only32Bits: true}
	integerKinds = []ir.Kind{ir.Int8, ir.Uint8, ir.Int16, ir.Uint16, ir.Int32, ir.Uint32, ir.Int64, ir.Uint64}
	integerOps   = []ir.Op{
		ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Rem, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr,
		ir.Neg, ir.Abs, ir.Not, ir.MulAdd, ir.Eq, ir.Ne, ir.Lt, ir.Le,
	}
)

// A trial is a kernel whose tasks each have one row of every buffer.
type trial struct {
	*ir.Builder
	random  *rand.Rand
	rows    int
	data    [][]byte
	scalars []uint64
	names   []string // of the buffers
}

func newTrial(seed uint64, rows int) *trial {
	return &trial{Builder: ir.NewBuilder("trial"), random: rand.New(rand.NewPCG(seed, 1)), rows: rows}
}

// word favours runs of ones and zeros, where carries, ties and special floats are.
func (tr *trial) word(k ir.Kind) uint64 {
	r := tr.random
	word := []uint64{0, r.Uint64(), r.Uint64() >> r.IntN(64)}[r.IntN(3)]
	for range r.IntN(3) {
		word ^= math.MaxUint64 << r.IntN(k.Bits())
	}
	switch {
	case k == ir.Bool:
		return word & 1
	case k.IsFloat() && r.IntN(2) == 0:
		return k.Wrap(k.FromFloat(math.Ldexp(float64(int64(word)), []int{0, -20, -170, 100}[r.IntN(4)])) + r.Uint64N(3) - 1)
	}
	return k.Wrap(word)
}

func (tr *trial) buffer(k ir.Kind, name string) *ir.Buffer {
	var raw []byte
	for range (tr.rows + 3) &^ 3 {
		raw = binary.LittleEndian.AppendUint64(raw, tr.word(k))[:len(raw)+k.Size()]
	}
	tr.data, tr.names = append(tr.data, raw), append(tr.names, name)
	return tr.Argument(k)
}

func (tr *trial) input(k ir.Kind) *ir.Value { return tr.Load(tr.buffer(k, "input"), tr.Task()) }

func (tr *trial) param(k ir.Kind, word uint64) *ir.Value {
	tr.scalars = append(tr.scalars, word)
	return tr.Param(k)
}

func (tr *trial) output(x *ir.Value, name ...any) {
	tr.Store(tr.buffer(x.Type.Kind, fmt.Sprintln(name...)), tr.Task(), x)
}

// apply keeps to the conditions of division and shifts.
func (tr *trial) apply(op ir.Op, x, y *ir.Value) *ir.Value {
	switch op {
	case ir.Div, ir.Rem:
		y = tr.Select(tr.Op(ir.Or, tr.With(ir.Eq, y, 0), tr.With(ir.Eq, y, -1)), tr.Word(y.Type, 3), y)
	case ir.Shl, ir.Shr:
		y = tr.With(ir.And, y, int64(y.Type.Bits()-1))
	case ir.Neg, ir.Abs, ir.Not:
		return tr.Op(op, x)
	case ir.MulAdd:
		return tr.Op(op, x, y, x)
	}
	return tr.Op(op, x, y)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (tr *trial) run(t *testing.T, k *ir.Kernel, scalars []uint64) (after [][]byte) {
	t.Helper()
	d, err := device.Find("GO")
	check(t, err)
	p, err := d.Program(k)
	check(t, err)
	check(t, d.Compile([]*device.Program{p}, make([]origin.Pos, 1), interrupt.Begin()))
	l := &device.Launch{Tasks: tr.rows, Scalars: scalars, Work: 1 << 24, Stop: interrupt.Begin()}
	for _, raw := range tr.data {
		block, err := d.Alloc(len(raw))
		check(t, err)
		defer block.Release()
		check(t, block.Write(raw, 0))
		l.Buffers = append(l.Buffers, block.Buffer)
	}
	check(t, p.Launch(l, device.Bill{}))
	for i, buf := range l.Buffers {
		after = append(after, make([]byte, len(tr.data[i])))
		check(t, buf.Read(after[i], 0))
	}
	return after
}

// narrowed returns the kernel in words, and makes sure that it has nothing else.
func (tr *trial) narrowed(t *testing.T) *ir.Kernel {
	t.Helper()
	k, err := passes.Run(tr.Kernel(), wordsOnly)
	check(t, err)
	k.Body.Walk(func(v *ir.Value) {
		isName := v.Type.Kind == ir.Index && slices.Contains([]ir.Op{ir.Const, ir.Task, ir.For, ir.Convert}, v.Op)
		if v.Type.IsVector() || !isName && !slices.Contains([]ir.Kind{ir.Void, ir.Bool, ir.Int32, ir.Uint32, ir.Float32}, v.Type.Kind) {
			t.Fatalf("%v of %v is left", v.Op, v.Type)
		}
	})
	return k
}

// compare runs the kernel as it is and narrowed.
func (tr *trial) compare(t *testing.T) {
	t.Helper()
	var halves []uint64
	for _, word := range tr.scalars {
		halves = append(halves, word&math.MaxUint32, word>>32)
	}
	want, got := tr.run(t, tr.Kernel(), tr.scalars), tr.run(t, tr.narrowed(t), halves)
	arguments := slices.DeleteFunc(slices.Clone(tr.Kernel().Buffers), func(buf *ir.Buffer) bool { return buf.Space != ir.Argument })
	at := func(data [][]byte, i, row int) uint64 {
		var word [8]byte
		size := arguments[i].Elem.Size()
		copy(word[:size], data[i][row*size:])
		return binary.LittleEndian.Uint64(word[:])
	}
	for i, buf := range arguments {
		for row := range tr.rows {
			x, y := at(got, i, row), at(want, i, row)
			if x != y && (!math.IsNaN(buf.Elem.ToFloat(x)) || !math.IsNaN(buf.Elem.ToFloat(y))) {
				t.Errorf("%v %s row %d, first input %#x: got %#x, want %#x", buf.Elem, tr.names[i], row, at(want, 0, row), x, y)
				break
			}
		}
	}
}

func TestNarrowedOperations(t *testing.T) {
	for _, k := range integerKinds {
		tr := newTrial(1, 20_000*k.Size()/8)
		x, y := tr.input(k), tr.input(k)
		for _, op := range integerOps {
			tr.output(tr.apply(op, x, y), op)
			for _, constant := range []uint64{1, 32, 1000, 1<<33 + 1} {
				tr.output(tr.apply(op, x, tr.Word(x.Type, constant)), op, constant)
			}
		}
		tr.compare(t)
	}
}

func TestNarrowedCasts(t *testing.T) {
	kinds := append([]ir.Kind{ir.Bool, ir.Float16, ir.BFloat16, ir.Float32, ir.Float64}, integerKinds...)
	for _, from := range kinds {
		tr := newTrial(2, 20_000*from.Size()/8)
		x := tr.input(from)
		for _, to := range kinds {
			tr.output(tr.Cast(x, to), "from", from)
		}
		words := []uint64{tr.word(from), tr.word(from), tr.word(from), tr.word(from)}
		tr.output(tr.Load(tr.Table(from, words), tr.With(ir.And, tr.Task(), 3)), "table")
		tr.output(tr.Select(tr.Op(ir.Le, x, tr.input(from)), x, tr.param(from, tr.word(from))), "select")
		tr.Kernel().Tuned = from.IsFloat() // which stores short elements another way
		tr.compare(t)
	}
}

// Casts from short integers, masks and branches give the values ranges, so that they take the short ways.
func TestNarrowedRandomKernels(t *testing.T) {
	for seed := range devicetest.Sample[uint64](60, 300) {
		tr := newTrial(seed, 200)
		r, k := tr.random, []ir.Kind{ir.Int64, ir.Uint64}[seed%2]
		values := []*ir.Value{tr.input(k), tr.Cast(tr.Task(), k), tr.param(k, tr.word(k))}
		pick := func() *ir.Value { return values[r.IntN(len(values))] }
		var write func(steps int)
		write = func(steps int) {
			defer func(n int) { values = values[:n] }(len(values))
			for range steps {
				x, short := pick(), integerKinds[r.IntN(6)]
				switch r.IntN(8) {
				case 0:
					x = tr.Cast(tr.input(short), k)
				case 1:
					x = tr.Word(x.Type, tr.word(short))
				case 2:
					tr.If(tr.Op(ir.Eq+ir.Op(r.IntN(4)), x, pick()), func() { write(steps / 4) }, func() { write(steps / 4) })
				case 3:
					tr.output(tr.Cast(x, ir.Float32), "seed", seed)
				default:
					x = tr.Cast(tr.apply(integerOps[r.IntN(len(integerOps))], x, pick()), k)
				}
				values = append(values, x)
				tr.output(x, "seed", seed)
			}
		}
		write(20)
		tr.compare(t)
	}
}

func TestNarrowedLoops(t *testing.T) {
	for _, start := range []int64{0, -9, math.MaxInt32 - 20, math.MaxUint32 - 5, -1 << 40, math.MaxInt64 - 200} {
		tr := newTrial(3, 32)
		for _, first := range []*ir.Value{tr.Index(int(start)), tr.param(ir.Index, uint64(start))} {
			// The later tasks start beyond the end.
			for _, stride := range []int64{0, 1, 1 << 31}[:min(3, uint64(math.MaxInt64-start)>>8+2)] {
				sum := tr.Var(tr.Word(ir.Scalar(ir.Int64), 0))
				end := tr.Op(ir.Min, tr.With(ir.Add, first, 19), tr.Add(tr.param(ir.Index, uint64(start-4)), tr.Task()))
				tr.For(tr.Add(first, tr.With(ir.Mul, tr.Task(), stride)), end, 3, func(i *ir.Value) {
					tr.Set(sum, tr.Add(tr.Get(sum), tr.Cast(tr.With(ir.Div, i, 7), ir.Int64)))
				})
				tr.output(tr.Get(sum), "from", start, "by", stride)
			}
		}
		tr.compare(t)
	}
}

// All tasks meet in the first elements of a buffer, and each has the neighbours of others in a second one and in its scratch.
func TestNarrowedAtomics(t *testing.T) {
	for _, k := range append([]ir.Kind{ir.Float32}, integerKinds...) {
		tr := newTrial(4, 3000)
		x, y := tr.input(k), tr.input(k)
		for _, op := range []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor} {
			if k.IsFloat() && op >= ir.And {
				continue
			}
			own := tr.Scratch(k, 3)
			tr.Store(own, tr.Index(1), y)
			tr.output(tr.Atomic(op, own, tr.Index(1), x), "old scratch", op)
			tr.output(tr.Load(own, tr.Index(1)), "scratch", op)
			if k.Size() < 8 {
				tr.output(tr.Atomic(op, tr.buffer(k, "own "+op.String()), tr.Task(), x), "old", op)
			}
			if k.IsInt() && (k.Size() < 8 || op < ir.Mul || op >= ir.And) {
				tr.Atomic(op, tr.buffer(k, "shared "+op.String()), tr.With(ir.Rem, tr.Task(), 7), x)
			}
		}
		if k.IsInt() && k.Size() < 8 {
			cells := tr.buffer(k, "swapped")
			tr.output(tr.Swap(cells, tr.Task(), tr.Select(tr.Op(ir.Lt, x, y), tr.Load(cells, tr.Task()), y), x), "swap")
		}
		tr.compare(t)
	}
}

func TestNarrowedVectorsMoveWholeWords(t *testing.T) {
	for _, k := range integerKinds {
		for _, lanes := range []int{2, 4} {
			tr := newTrial(5, 64)
			from, to := tr.buffer(k, "input"), tr.buffer(k, "copy")
			tr.If(tr.With(ir.Lt, tr.Task(), 8), func() {
				at := tr.With(ir.Mul, tr.Task(), int64(lanes))
				tr.Store(to, tr.With(ir.Add, at, 4), tr.LoadLanes(from, at, lanes))
			}, nil)
			tr.compare(t)
			if got, want := strings.Contains(tr.narrowed(t).String(), "swap"), k.Size()*lanes < 4; got != want {
				t.Errorf("%d of %v: swaps is %v", lanes, k, got)
			}
		}
	}
}

func TestIndicesInKnownRangesTakeOneWord(t *testing.T) {
	tr := newTrial(6, 10)
	from, to := tr.buffer(ir.Float32, "input"), tr.buffer(ir.Float32, "transposed")
	tr.For(tr.Task(), tr.Index(10), 10, func(i *ir.Value) {
		tr.Store(to, i, tr.Load(from, tr.Add(tr.With(ir.Mul, tr.With(ir.Rem, i, 5), 2), tr.With(ir.Div, i, 5))))
	})
	tr.compare(t)
	if text := tr.narrowed(t).String(); strings.Contains(text, "select") || strings.Contains(text, "while") || strings.Contains(text, "shr") {
		t.Errorf("high words are left:\n%s", text)
	}
}

func TestWhatWordsCannotDoIsAPlainError(t *testing.T) {
	for want, write := range map[string]func(tr *trial){
		"computes in float64, which this device lacks": func(tr *trial) { tr.output(tr.Op(ir.Exp, tr.input(ir.Float64))) },
		"atomic update on int64":                       func(tr *trial) { tr.Atomic(ir.Max, tr.buffer(ir.Int64, ""), tr.Task(), tr.input(ir.Int64)) },
		"result of an atomic update on uint64": func(tr *trial) {
			tr.output(tr.Atomic(ir.Add, tr.buffer(ir.Uint64, ""), tr.Task(), tr.input(ir.Uint64)))
		},
	} {
		tr := newTrial(7, 1)
		write(tr)
		if _, err := passes.Run(tr.Kernel(), wordsOnly); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "bug") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSingleMathsNeedsNoFloat64(t *testing.T) {
	tr := newTrial(8, 2000)
	x := tr.input(ir.Float32)
	for op := ir.Exp; op < ir.Pow; op++ {
		tr.output(tr.Op(op, x), op)
	}
	tr.compare(t)
}
