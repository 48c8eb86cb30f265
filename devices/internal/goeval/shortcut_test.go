package goeval

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A trial is a formula on vectors of one kind, and the words to try it on.
type trial struct {
	kind    ir.Kind
	word    func(*rand.Rand, ir.Kind) uint64
	formula func(b *ir.Builder, x []*ir.Value) *ir.Value
}

func anyWord(r *rand.Rand, k ir.Kind) uint64 {
	edges := []uint64{0, 1, k.Wrap(^uint64(0)), k.Lowest(), k.Highest(), k.Wrap(1 << (k.Bits() - 1)), k.FromFloat(math.NaN()), k.FromFloat(2.5)}
	switch r.IntN(3) {
	case 0:
		return edges[r.IntN(len(edges))]
	case 1:
		return k.FromFloat(100 * r.NormFloat64())
	}
	return k.Wrap(r.Uint64())
}

func modestWord(r *rand.Rand, k ir.Kind) uint64 { return k.FromFloat(1e6 * r.NormFloat64()) }

// exactWord gives sums and products that do not depend on their order.
func exactWord(r *rand.Rand, k ir.Kind) uint64 {
	if k.IsFloat() {
		return k.FromFloat([]float64{1, -1, 2, -0.5}[r.IntN(4)])
	}
	return k.Wrap(r.Uint64() | 1)
}

func opNamed(name string) (op ir.Op) {
	for op = ir.Const; op.String() != name; op++ {
	}
	return op
}

func kindNamed(name string) (k ir.Kind) {
	for k.String() != name {
		k++
	}
	return k
}

// trialsFor returns formulas that call for the loop of that name.
func trialsFor(name string) []trial {
	words := strings.Fields(name)
	k := kindNamed(words[len(words)-1])
	one := func(f func(b *ir.Builder, x []*ir.Value) *ir.Value) []trial { return []trial{{k, anyWord, f}} }
	switch work := words[0]; {
	case work == "convert":
		from, word := kindNamed(words[1]), anyWord
		if from.IsFloat() && k.IsInt() {
			word = modestWord
		}
		return []trial{{from, word, func(b *ir.Builder, x []*ir.Value) *ir.Value { return b.Convert(x[0], k) }}}
	case work == "fold":
		return foldTrials(opNamed(words[1]), k)
	case work == "splat": // the trials make some operands so
		return one(func(b *ir.Builder, x []*ir.Value) *ir.Value { return b.Select(b.Op(ir.Lt, x[0], x[1]), x[2], x[3]) })
	case work == "lesser":
		return one(func(b *ir.Builder, x []*ir.Value) *ir.Value { return b.Select(b.Op(ir.Lt, x[0], x[1]), x[0], x[1]) })
	case work == "greater":
		return one(func(b *ir.Builder, x []*ir.Value) *ir.Value { return b.Select(b.Op(ir.Lt, x[0], x[1]), x[1], x[0]) })
	case work == "horner":
		return one(func(b *ir.Builder, x []*ir.Value) *ir.Value {
			for _, c := range []float64{0.3, -7, 1e3} {
				x[0] = b.Op(ir.FMA, x[0], x[1], b.Number(x[0].Type, c))
			}
			return x[0]
		})
	case work == "select" && len(words) == 3:
		return one(func(b *ir.Builder, x []*ir.Value) *ir.Value {
			return b.Select(b.Op(opNamed(words[1]), x[0], x[1]), x[2], x[3])
		})
	case work == "select":
		return one(func(b *ir.Builder, x []*ir.Value) *ir.Value {
			return b.Select(b.Op(ir.Xor, b.Op(ir.Lt, x[0], x[1]), b.Op(ir.Lt, x[1], x[2])), x[2], x[3])
		})
	}
	op := opNamed(words[0])
	return one(func(b *ir.Builder, x []*ir.Value) *ir.Value {
		switch {
		case op == ir.Shl || op == ir.Shr:
			return b.Op(op, x[0], b.With(ir.And, x[1], int64(k.Bits()-1)))
		case op == ir.FMA:
			return b.Op(op, x[:3]...)
		case op == ir.MulAdd: // it may round twice, so the product is made exact
			return b.Op(op, b.Select(b.Op(ir.Lt, x[0], x[1]), b.Number(x[0].Type, 1), b.Number(x[0].Type, -1)), x[1], x[2])
		case op >= ir.Neg && op <= ir.Trunc:
			return b.Op(op, x[0])
		}
		return b.Op(op, x[:2]...)
	})
}

func foldTrials(op ir.Op, k ir.Kind) (all []trial) {
	for _, count := range []int{0, 1, 7, 31, 32, 33, 64, 90, 1000} {
		fold := func(b *ir.Builder, x []*ir.Value) *ir.Value {
			return b.Pure(ir.Fold, ir.Scalar(k), uint64(op), x[0], b.Index(count))
		}
		if all = append(all, trial{k, exactWord, fold}); op == ir.Min || op == ir.Max {
			all = append(all, trial{k, anyWord, fold}, trial{k, modestWord, fold})
		}
	}
	return all
}

// run returns the result's kind and words. Operand number splat, if there is one, is the same in all lanes.
func (c trial) run(t *testing.T, loops loopTable, lanes, splat int) (ir.Kind, []uint64) {
	t.Helper()
	b, r := ir.NewBuilder("trial"), rand.New(rand.NewPCG(uint64(lanes), uint64(splat)))
	b.Kernel().Tuned = true
	l := &device.Launch{Tasks: 1, Stop: interrupt.Begin()}
	buffer := func(k ir.Kind) *register {
		data := host.Aligned(k.Size() * lanes)
		l.Buffers = append(l.Buffers, &host.Buffer{Bytes: data})
		return &register{view: view{at: unsafe.Pointer(&data[0])}, shape: shape{k.Size(), lanes}}
	}
	var x []*ir.Value
	for n := range 4 {
		k := c.kind.Stored()
		data, argument := buffer(k), b.Argument(k)
		for i := range lanes {
			moversOf(k).put(data.lane(i), c.word(r, k))
		}
		v := b.LoadLanes(argument, b.Index(0), lanes)
		if n == splat {
			v = b.Splat(b.Load(argument, b.Index(0)), lanes)
		}
		if c.kind == ir.Bool {
			v = b.With(ir.Lt, v, 100)
		}
		x = append(x, b.Convert(v, c.kind))
	}
	result := c.formula(b, x)
	if t := result.Type.With(ir.Uint8); result.Type.Kind == ir.Bool {
		result = b.Select(result, b.Word(t, 3), b.Word(t, 5))
	}
	k := result.Type.Kind
	b.Store(b.Argument(k), b.Index(0), result)
	out := buffer(k)

	if err := ir.Verify(b.Kernel()); err != nil {
		t.Fatal(err)
	}
	built, err := (&backend{team: host.NewTeam(1), scratch: make([][]byte, 1), loops: loops}).Compile([]*ir.Kernel{b.Kernel()}, l.Stop)
	if err == nil {
		err = built[0].Run(l)
	}
	if err != nil {
		t.Fatal(err)
	}
	words := make([]uint64, result.Type.Lanes)
	for i := range words {
		words[i] = moversOf(k).get(out.lane(i))
	}
	return k, words
}

func TestEveryLoopAgreesWithGo(t *testing.T) {
	if hostLoops() == nil {
		t.Skip("this processor has no loops in assembly")
	}
	for name, f := range hostLoops() {
		calls := 0
		alone := loopTable{name: func(c *call) { calls++; f(c) }}
		for _, c := range trialsFor(name) {
			for _, form := range []struct{ lanes, splat int }{{2, -1}, {32, -1}, {101, -1}, {130, -1}, {75, 0}, {101, 1}, {67, 2}, {67, 3}} {
				k, want := c.run(t, nil, form.lanes, form.splat)
				_, got := c.run(t, alone, form.lanes, form.splat)
				for i := range want {
					if got[i] != want[i] && !(k.IsFloat() && math.IsNaN(k.ToFloat(got[i])) && math.IsNaN(k.ToFloat(want[i]))) {
						t.Errorf("%s, %+v, lane %d: got %#x, want %#x", name, form, i, got[i], want[i])
						break
					}
				}
			}
		}
		if calls == 0 {
			t.Errorf("%s was never called", name)
		}
	}
}
