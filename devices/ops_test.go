package devices_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
)

func opsOf(k ir.Kind) []ir.Op {
	ops := []ir.Op{ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Select}
	if !k.IsFloat() {
		ops = append(ops, ir.And, ir.Or, ir.Xor, ir.Not)
	}
	if k != ir.Bool {
		ops = append(ops, ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Min, ir.Max, ir.Neg, ir.Abs)
	}
	if k.IsInt() {
		ops = append(ops, ir.Rem, ir.Shl, ir.Shr, ir.MulAdd)
	}
	if k.IsFloat() {
		ops = append(ops, ir.Sqrt, ir.Floor, ir.Ceil, ir.Round, ir.Trunc, ir.FMA)
	}
	return ops
}

// apply writes op as the oracle understands it. A zero divisor is taken for one.
func apply(b *ir.Builder, op ir.Op, x, y, z *ir.Value) *ir.Value {
	switch {
	case (op == ir.Div || op == ir.Rem) && x.Type.IsInt():
		return b.Quotient(op, x, b.Select(b.With(ir.Eq, y, 0), b.Word(y.Type, 1), y), 0)
	case op == ir.Shl || op == ir.Shr:
		return b.Shift(op, x, y)
	case op == ir.Select:
		return b.Select(b.Op(ir.Lt, x, y), y, z)
	case op == ir.FMA || op == ir.MulAdd:
		return b.Op(op, x, y, z)
	case op >= ir.Neg && op <= ir.Trunc:
		return b.Op(op, x)
	}
	return b.Op(op, x, y)
}

func TestEveryOperationOnEdgeValues(t *testing.T) {
	kinds := slices.Concat([]ir.Kind{ir.Bool}, integerKinds, floatKinds)
	var jobs []job
	wants := map[ir.Kind][][]uint64{}
	for _, k := range kinds {
		in := tuples(edges(k), 3)
		jobs = append(jobs, elementwise("ops_"+k.String(), k, in, func(b *ir.Builder, x []*ir.Value) (results []*ir.Value) {
			for _, op := range opsOf(k) {
				results = append(results, apply(b, op, x[0], x[1], x[2]))
			}
			return results
		}))
		for _, op := range opsOf(k) {
			rows := len(in[0])
			if op != ir.Select && op != ir.FMA && op != ir.MulAdd {
				rows /= len(edges(k)) // the rest differ only in the third operand
			}
			wants[k] = append(wants[k], sequence(rows, func(i int) uint64 {
				y := in[1][i]
				if (op == ir.Div || op == ir.Rem) && k.IsInt() {
					y = max(y, 1)
				}
				return oracle(op, k, in[0][i], y, in[2][i])
			}))
		}
	}
	forArithmetic(t, func(t *testing.T, s subject) {
		for n, out := range s.runEach(t, jobs) {
			must(t, out.err)
			k, in := kinds[n], out.data[:3]
			for c, op := range opsOf(k) {
				got, want := out.data[3+c], wants[k][c]
				for i := range want {
					// Which of two zeros is the lesser is left open.
					if (op == ir.Min || op == ir.Max) && k.ToFloat(in[0][i]) == 0 && k.ToFloat(in[1][i]) == 0 && k.ToFloat(got[i]) == 0 {
						got[i] = want[i]
					}
				}
				expect(t, fmt.Sprint(op, " ", k), jobs[n].kinds()[3+c], got, want, in...)
			}
		}
	})
}

// Products that fall on a tie, with an addend too small for a float64 to notice, show whether FMA rounds
// twice. Sums that cancel a rounded product show whether a compiler has fused Mul and Add.
func TestWhatIsFusedAndWhatIsNot(t *testing.T) {
	kinds, r := []ir.Kind{ir.Float32, ir.Float64}, rand.New(rand.NewPCG(1, 2))
	var jobs []job
	for _, k := range kinds {
		f, in := formats[k], make([][]uint64, 3)
		for i := range 3001 {
			x, y := f.round(1+r.Float64()), f.round(1+r.Float64())
			z := oracle(ir.Mul, k, x, y, 0) ^ f.sign()
			switch sign := r.Uint64() & f.sign(); i % 3 {
			case 0:
				x, y, z = f.round(1+r.Float64()/4)|1, f.round(1.5), f.round(0x1p-120)|sign
			case 1: // a tie between subnormals, missed by a hair
				x = f.round(math.Ldexp(1+math.Ldexp(1, -f.fraction), -60)) | sign
				y, z = f.round(math.Ldexp(1-math.Ldexp(1, -f.fraction), f.leastPower()+59)), r.Uint64N(1<<f.fraction)
			}
			in[0], in[1], in[2] = append(in[0], x), append(in[1], y), append(in[2], z)
		}
		jobs = append(jobs, elementwise("fused", k, in, func(b *ir.Builder, x []*ir.Value) []*ir.Value {
			return []*ir.Value{b.Op(ir.FMA, x...), b.Add(b.Mul(x[0], x[1]), x[2]), b.Op(ir.MulAdd, x...)}
		}))
	}
	inEveryForm(t, func(t *testing.T, s subject) {
		for n, out := range s.runEach(t, jobs) {
			must(t, out.err)
			k, x, y, z := kinds[n], out.data[0], out.data[1], out.data[2]
			once := sequence(len(x), func(i int) uint64 { return oracle(ir.FMA, k, x[i], y[i], z[i]) })
			twice := sequence(len(x), func(i int) uint64 { return oracle(ir.Add, k, oracle(ir.Mul, k, x[i], y[i], 0), z[i], 0) })
			expect(t, "fma", k, out.data[3], once, x, y, z)
			expect(t, "mul, then add", k, out.data[4], twice, x, y, z)
			for i, got := range out.data[5] {
				if got != once[i] && got != twice[i] {
					t.Fatalf("muladd %v, element %d: got %#x, want %#x or %#x", k, i, got, once[i], twice[i])
				}
			}
		}
	})
}

func TestNativeMaths(t *testing.T) {
	library := []func(float64) float64{math.Exp, math.Exp2, math.Log, math.Log2, math.Sin, math.Cos, math.Tan, math.Tanh, math.Erf,
		func(x float64) float64 { return math.Pow(x, x) }}
	kinds := []ir.Kind{ir.Float32, ir.Float64}
	inputs := []float64{0, math.Copysign(0, -1), 0.125, 0.75, 1, -1, 2.5, -3, -7.25, 20, math.Inf(1), math.Inf(-1), math.NaN()}
	var jobs []job
	for _, k := range kinds {
		in := sequence(len(inputs), func(i int) uint64 { return formats[k].round(inputs[i]) })
		jobs = append(jobs, elementwise("native", k, [][]uint64{in}, func(b *ir.Builder, x []*ir.Value) (results []*ir.Value) {
			for op := ir.Exp; op < ir.Pow; op++ {
				results = append(results, b.Pure(op, x[0].Type, ir.Native, x[0]))
			}
			return append(results, b.Pure(ir.Pow, x[0].Type, ir.Native, x[0], x[0]))
		}))
	}
	forArithmetic(t, func(t *testing.T, s subject) {
		for n, out := range s.runEach(t, jobs) {
			must(t, out.err)
			for c, f := range library {
				for i, got := range out.data[1+c] {
					k, want := kinds[n], formats[kinds[n]].round(f(inputs[i]))
					if !same(k, got, want) && max(got, want)-min(got, want) > 8 {
						t.Errorf("%v of %v(%v): got %v, want %v", ir.Exp+ir.Op(c), k, inputs[i], k.ToFloat(got), k.ToFloat(want))
					}
				}
			}
		}
	})
}

func TestDividingByZeroIsAFault(t *testing.T) {
	var jobs []job
	for _, k := range integerKinds {
		in := [][]uint64{sequence(100, func(i int) uint64 { return uint64(i) }), sequence(100, func(i int) uint64 { return truth(i != 77) })}
		jobs = append(jobs, elementwise("divide", k, in, func(b *ir.Builder, x []*ir.Value) []*ir.Value {
			return []*ir.Value{b.Quotient(ir.Rem, x[0], x[1], 3)}
		}))
	}
	forArithmetic(t, func(t *testing.T, s subject) {
		for n, out := range s.runInTurns(t, jobs, 3) {
			if fault, ok := errors.AsType[*device.Fault](out.err); !ok || *fault != (device.Fault{Number: 3, Detail: 77}) {
				t.Errorf("%v: got %v, want fault 3 on 77", integerKinds[n], out.err)
			}
		}
	})
}

// castInputs returns all of an 8-bit kind's words, and with -full of a 16-bit one's. Otherwise it returns the edges,
// the integers' bounds, and the ties of each shorter float with their neighbours, where rounding twice shows.
func castInputs(k ir.Kind) []uint64 {
	if k != ir.Bool && (k.Size() == 1 || k.Size() == 2 && *full) {
		return sequence(1<<k.Bits(), func(i int) uint64 { return k.Wrap(uint64(i)) })
	}
	words, r := edges(k), rand.New(rand.NewPCG(3, 4))
	if k.Size() == 2 {
		const step = 31
		words = append(words, sequence(1<<16/step, func(i int) uint64 { return k.Wrap(uint64(i * step)) })...)
	}
	around := func(word uint64) {
		for _, near := range []uint64{word - 1, word, word + 1} {
			opposite := -near
			if k.IsFloat() {
				opposite = near ^ formats[k].sign()
			}
			words = append(words, k.Wrap(near), k.Wrap(opposite))
		}
	}
	for power := 0; k != ir.Bool && power <= 64; power++ {
		around(castOracle(math.Float64bits(math.Ldexp(1, power)), ir.Float64, k))
		for _, short := range floatKinds[:3] {
			f := formats[short]
			belows := []uint64{0, 1, 2, 1<<f.fraction - 1, f.infinity() - 1}[:5*truth(power == 0)]
			for range 4 {
				belows = append(belows, r.Uint64N(f.infinity()), min(f.round(math.Ldexp(1+r.Float64(), power)), f.infinity()-1))
			}
			for _, below := range belows {
				halfStep := math.Ldexp(0.5, f.leastPower()+max(0, int(below>>f.fraction)-1))
				around(castOracle(math.Float64bits(f.decode(below)+halfStep), ir.Float64, k))
			}
		}
	}
	return words
}

func TestEveryCast(t *testing.T) {
	var jobs []job
	wants := map[[2]ir.Kind][]uint64{}
	for _, from := range everyKind {
		in := castInputs(from)
		jobs = append(jobs, elementwise("cast_"+from.String(), from, [][]uint64{in}, func(b *ir.Builder, x []*ir.Value) (results []*ir.Value) {
			for _, to := range everyKind {
				results = append(results, b.Cast(x[0], to))
			}
			return results
		}))
		for _, to := range everyKind {
			want := sequence(len(in), func(i int) uint64 { return castOracle(in[i], from, to) })
			wants[[2]ir.Kind{from, to}] = want
			onHost := sequence(len(in), func(i int) uint64 { return ir.CastWord(in[i], from, to) })
			expect(t, fmt.Sprint("CastWord from ", from, " to ", to), to, onHost, want, in)
		}
	}
	forArithmetic(t, func(t *testing.T, s subject) {
		if s.name == "WEBGPU scalar" {
			t.Skip("lavapipe gives one thread fewer turns than there are 16-bit words")
		}
		for n, out := range s.runEach(t, jobs) {
			must(t, out.err)
			for c, to := range everyKind {
				expect(t, fmt.Sprint(everyKind[n], " to ", to), to, out.data[1+c], wants[[2]ir.Kind{everyKind[n], to}], out.data[0])
			}
		}
	})
}

// A word must arrive whole as a parameter, a constant, a table's entry, and through a Bitcast.
func TestWordsKeepTheirBits(t *testing.T) {
	var jobs []job
	for _, k := range everyKind {
		words, b := edges(k), ir.NewBuilder("words")
		params, constants, entries := b.Argument(k), b.Argument(k), b.Argument(k)
		bits := b.Argument(k.Signed())
		for i, word := range words {
			b.Store(params, b.Index(i), b.Param(k))
			b.Store(constants, b.Index(i), b.Word(ir.Scalar(k), word))
		}
		b.Lanes(b.Index(0), b.Index(len(words)), func(i *ir.Value) {
			entry := b.Load(b.Table(k, words), i)
			b.Store(entries, i, entry)
			if k == ir.Bool {
				entry = b.Cast(entry, ir.Uint8)
			}
			b.Store(bits, i, b.Bitcast(entry, k.Signed()))
		})
		jobs = append(jobs, job{kernel: b.Kernel(), data: slices.Repeat([][]uint64{make([]uint64, len(words))}, 4), scalars: words})
	}
	forArithmetic(t, func(t *testing.T, s subject) {
		for n, out := range s.runInTurns(t, jobs, 1) {
			must(t, out.err)
			k := everyKind[n]
			for c, what := range []string{"parameter", "constant", "table", "bitcast"} {
				got := sequence(len(out.data[c]), func(i int) uint64 { return k.Wrap(out.data[c][i]) })
				expect(t, fmt.Sprint(k, " ", what), k.Unsigned(), got, edges(k))
			}
		}
	})
}
