package maths_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/maths"
	"github.com/kiln-nb/kiln/internal/passes"
)

var (
	examples = flag.Int("examples", 2000, "how many seeded inputs to try for each function and type")
	stride   = flag.Uint64("stride", 4099, "try every nth float32; 1 is exhaustive")
)

// A worst is the greatest error so far.
type worst struct {
	ulps, got float64
	in        input
}

func (w *worst) note(ulps float64, in input, got float64) {
	if ulps > w.ulps {
		*w = worst{ulps, got, in}
	}
}

func (w *worst) check(t *testing.T, bound float64) {
	t.Helper()
	t.Logf("%.3f ULP at %x, which gives %x", w.ulps, w.in, w.got)
	if w.ulps > bound {
		t.Errorf("the bound is %v ULP", bound)
	}
}

var kinds = []ir.Kind{ir.Float16, ir.BFloat16, ir.Float32, ir.Float64}

// forms returns the kernels for op that d is held to, by name.
func forms(d *device.Device, isBest bool, op ir.Op, k ir.Kind) map[string]*ir.Kernel {
	all := map[string]*ir.Kernel{}
	if lacks(d, k) || op == ir.Pow && d.Caps.Only32Bits { // TestPowInOwnType has the latter
		return all
	}
	// Where compiling is slow, every function is tried in Float32, and the other forms with those that use the most kinds of instruction.
	isThorough := devicetest.OneIn(d) == 1 || op == ir.Exp || !k.IsNarrow() && (op == ir.Sin || op == ir.Pow)
	if isThorough || isBest || k == ir.Float32 {
		all[d.Name] = elementwise(call(op), k, true)
	}
	if isThorough && d.Caps.Group == 0 && !k.IsNarrow() {
		all["scalar "+d.Name] = elementwise(call(op), k, false)
	}
	return all
}

// TestAccuracy measures the best device, and holds every device, in vectors and in scalars, to the same bits.
func TestAccuracy(t *testing.T) {
	devices := availableDevices(t)
	for n, d := range devices {
		var kernels []*ir.Kernel
		for _, f := range functions {
			for _, k := range kinds {
				kernels = slices.AppendSeq(kernels, maps.Values(forms(d, n == 0, f.op, k)))
			}
		}
		compile(t, d, kernels...) // together, since starting a compiler costs more than one kernel does
	}
	for _, f := range functions {
		for _, k := range kinds {
			t.Run(fmt.Sprintf("%v/%v", f.op, k), func(t *testing.T) {
				t.Parallel()
				all := inputs(f.op, k, *examples)
				results := evaluate(t, devices[0], elementwise(call(f.op), k, true), all)
				var w worst
				for i, in := range all {
					w.note(f.ulps(k, in, results[i]), in, results[i])
				}
				w.check(t, f.bound(k))
				for n, d := range devices {
					for name, kernel := range forms(d, n == 0, f.op, k) {
						expect(t, name, all, evaluate(t, d, kernel, all), results)
					}
				}
			})
		}
	}
}

func lacks(d *device.Device, k ir.Kind) bool { return slices.Contains(d.Caps.Lacks, k) }

func expect(t *testing.T, where string, all []input, got, want []float64) {
	t.Helper()
	for i, in := range all {
		if !same(got[i], want[i]) {
			t.Errorf("%s: %v gives %v, want %v", where, in, got[i], want[i])
			return
		}
	}
}

func TestFloat32Sweep(t *testing.T) {
	d := availableDevices(t)[0]
	for _, f := range functions {
		if f.op != ir.Pow {
			t.Run(f.op.String(), func(t *testing.T) {
				t.Parallel()
				sweep(t, d, f, 0, 1<<31, *stride).check(t, f.single)
			})
		}
	}
}

// sweep tries, with both signs, the float32s whose bits run from first to at least end.
func sweep(t *testing.T, d *device.Device, f function, first, end, step uint64) *worst {
	const batch = 1 << 14
	r := newRunner[uint32](t, d, elementwise(call(f.op), ir.Float32, true), 2*batch)
	xs, out := make([]uint32, 2*batch), make([]uint32, 2*batch)
	monotonic := f.op != ir.Sin && f.op != ir.Cos && f.op != ir.Tan
	value := func(word uint32) float64 { return float64(math.Float32frombits(word)) }
	w := new(worst)
	for word := first; word < end; {
		for i := range batch {
			xs[i], xs[batch+i] = uint32(word), uint32(word)^1<<31
			word += step
		}
		r.run(out, xs)
		// The oracle takes most of the time, so it is spared where another input's error is at least as
		// great: within a run of equal results of a monotonic function, and for an exact mirror image.
		for i, x := range xs {
			if monotonic && i%batch > 0 && i%batch < batch-1 && out[i-1] == out[i] && out[i+1] == out[i] {
				continue
			}
			got := value(out[i])
			if i >= batch && f.parity != 0 && same(got, f.parity*value(out[i-batch])) {
				continue
			}
			w.note(roughUlps(ir.Float32, got, f.rough(value(x))), input{x: value(x)}, got)
		}
	}
	return w
}

// testExact checks the cases that add is given, in both wide types on every device.
func testExact(t *testing.T, op ir.Op, cases func(k ir.Kind, add func(in input, want float64))) {
	for _, k := range []ir.Kind{ir.Float32, ir.Float64} {
		var all []input
		var want []float64
		cases(k, func(in input, y float64) { all, want = append(all, in), append(want, y) })
		for _, d := range availableDevices(t) {
			if !lacks(d, k) {
				expect(t, fmt.Sprint(d.Name, " ", op, " ", k), all, evaluate(t, d, elementwise(call(op), k, true), all), want)
			}
		}
	}
}

func TestPowersOfTwoAreExact(t *testing.T) {
	for op, example := range map[ir.Op]func(n, power float64) (input, float64){
		ir.Exp2: func(n, power float64) (input, float64) { return input{x: n}, power },
		ir.Log2: func(n, power float64) (input, float64) { return input{x: power}, n },
		ir.Pow:  func(n, power float64) (input, float64) { return input{2, n}, power },
	} {
		testExact(t, op, func(k ir.Kind, add func(input, float64)) {
			f := formats[k]
			for n := f.least - f.fraction; n <= 1-f.least; n++ {
				add(example(float64(n), math.Ldexp(1, n)))
			}
		})
	}
}

func TestFamiliarValuesAreExact(t *testing.T) {
	for op, cases := range map[ir.Op][][2]float64{
		ir.Exp:  {{0, 1}, {-1e9, 0}, {math.Inf(-1), 0}},
		ir.Log:  {{1, 0}},
		ir.Sin:  {{math.Pi / 2, 1}, {0x1p-140, 0x1p-140}},
		ir.Cos:  {{0, 1}, {1e-9, 1}, {math.Pi, -1}},
		ir.Tanh: {{25, 1}, {math.Inf(-1), -1}, {0x1p-140, 0x1p-140}},
		ir.Erf:  {{7, 1}, {math.Inf(-1), -1}},
	} {
		testExact(t, op, func(_ ir.Kind, add func(input, float64)) {
			for _, c := range cases {
				add(input{x: c[0]}, c[1])
			}
		})
	}
}

func TestPowIsExactWhereItCanBe(t *testing.T) {
	testExact(t, ir.Pow, func(k ir.Kind, add func(input, float64)) {
		f := formats[k]
		for _, in := range inputs(ir.Exp, k, *examples) {
			add(input{in.x, 1}, in.x)
		}
		for base := 2.0; base < 1<<27; base = math.Ceil(base * 1.003) {
			for _, scale := range []int{0, -7, f.least / 3, -f.least / 4} {
				x := math.Ldexp(base, scale)
				power := new(big.Float).SetPrec(128).SetFloat64(-x)
				for n := 2.0; n <= 64 && round(k, x) == x; n++ {
					want, accuracy := power.Mul(power, big.NewFloat(-x)).Float64()
					if accuracy != big.Exact || round(k, want) != want {
						break
					}
					add(input{-x, n}, want)
					if n == 2 {
						add(input{want, 0.5}, x)
					}
				}
			}
		}
	})
}

// A wider lane would halve the loop's vectors, and a table would be gathered from.
func TestFloat32KeepsFullVectors(t *testing.T) {
	for _, f := range functions {
		if f.op == ir.Pow {
			continue
		}
		k, err := passes.Run(elementwise(call(f.op), ir.Float32, true), passes.Target{VectorBytes: 64})
		must(t, err)
		k.Body.Walk(func(v *ir.Value) {
			if v.Op == ir.Load && v.Buffer.Space == ir.Table && v.Type.IsVector() {
				t.Errorf("%v gathers from a table", f.op)
			}
			if v.Op == ir.Store && v.Buffer.Space == ir.Argument && v.Args[3].Type.Lanes != 16 {
				t.Errorf("%v stores a %v", f.op, v.Args[3].Type)
			}
		})
	}
}

// BenchmarkFunctions times one thread of the best device, on data that stays in the cache.
func BenchmarkFunctions(b *testing.B) {
	d := availableDevices(b)[0]
	for _, f := range functions {
		b.Run(f.op.String()+"/float32", func(b *testing.B) { benchmark[float32](b, d, f.op, ir.Float32) })
		b.Run(f.op.String()+"/float64", func(b *testing.B) { benchmark[float64](b, d, f.op, ir.Float64) })
	}
}

func benchmark[T float32 | float64](b *testing.B, d *device.Device, op ir.Op, k ir.Kind) {
	const n = 1 << 14
	xs := make([]T, n)
	for i := range xs {
		xs[i] = 8 * T(i+1) / n
	}
	r := newRunner[T](b, d, elementwise(call(op), k, true), n)
	r.run(make([]T, n), xs, xs)
	fastest := time.Hour
	for b.Loop() {
		start := time.Now()
		must(b, r.program.Launch(&r.launch, device.Bill{}))
		fastest = min(fastest, time.Since(start))
	}
	b.ReportMetric(float64(fastest)/n, "least-ns/element")
}

func TestPowInOwnType(t *testing.T) {
	f := functions[slices.IndexFunc(functions, func(f function) bool { return f.op == ir.Pow })]
	all := inputs(ir.Pow, ir.Float32, *examples)
	devices := availableDevices(t)
	results := evaluate(t, devices[0], elementwise(maths.PowInOwnType, ir.Float32, true), all)
	var w worst
	for i, got := range results {
		w.note(f.ulps(ir.Float32, all[i], got), all[i], got)
	}
	w.check(t, 1)
	for _, d := range devices {
		if d.Caps.Only32Bits {
			expect(t, d.Name, all, evaluate(t, d, elementwise(call(ir.Pow), ir.Float32, true), all), results)
		}
	}
}
