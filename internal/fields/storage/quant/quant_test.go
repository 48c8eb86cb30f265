package quant

import (
	"math"
	"math/big"
	"math/rand/v2"
	"sort"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/fields/storage/internal/trial"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A model knows a format only as a ladder of exact magnitudes, and rounds by searching it.
type model struct {
	Format
	rungs   int                                 // on the side that has more
	rung    func(n int) *big.Float              // rises with n, from zero
	tie     func(n int) *big.Float              // the least that rounds to rung n
	top     func(negative bool) int             // the last rung
	code    func(negative bool, n int) uint32   // of a rung
	meaning func(code uint32) (neg bool, n int) // the reverse, for any code
}

func exact(x float64) *big.Float { return new(big.Float).SetPrec(200).SetFloat64(x) }

func midpoint(a, b *big.Float) *big.Float {
	sum := exact(0).Add(a, b)
	return sum.SetMantExp(sum, -1)
}

func mustFormat(f Format, err error) Format {
	if err != nil {
		panic(err)
	}
	return f
}

func floatModel(exp, frac int, signed bool) model {
	perOctave := 1 << frac
	if signed {
		perOctave /= 2
	}
	bias, codes := 1<<(exp-1)-1, perOctave<<exp
	// Number 0 is the last of the octave below the format's first.
	number := func(n int) *big.Float {
		n += perOctave - 1
		return exact(0).SetMantExp(exact(1+float64(n%perOctave)/float64(perOctave)), n/perOctave-bias)
	}
	last := min(codes, (128+bias)*perOctave) - perOctave
	return model{
		Format: mustFormat(Float(exp, frac, signed)), rungs: last,
		rung: func(n int) *big.Float {
			if n == 0 {
				return exact(0)
			}
			return number(n)
		},
		tie: func(n int) *big.Float { return midpoint(number(n-1), number(n)) },
		top: func(negative bool) int { return map[bool]int{true: last}[signed || !negative] },
		code: func(negative bool, n int) uint32 {
			if n == 0 {
				return 0
			}
			return uint32(n + perOctave - 1 + map[bool]int{true: codes}[negative])
		},
		meaning: func(code uint32) (bool, int) {
			return int(code) >= codes, min(last, max(0, int(code)%codes-perOctave+1))
		},
	}
}

func fixedModel(bits int, limit float64, signed bool) model {
	steps := 1 << bits
	if signed {
		steps /= 2
	}
	rung := func(n int) *big.Float {
		x := exact(limit)
		return x.Quo(x.Mul(x, exact(float64(n))), exact(float64(steps)))
	}
	return model{
		Format: mustFormat(Fixed(bits, limit, signed)), rungs: steps - 1, rung: rung,
		tie: func(n int) *big.Float { return midpoint(rung(n-1), rung(n)) },
		top: func(negative bool) int {
			if negative {
				return 1<<bits - steps
			}
			return steps - 1
		},
		code: func(negative bool, n int) uint32 {
			if negative {
				n = (1<<bits - n) % (1 << bits)
			}
			return uint32(n)
		},
		meaning: func(code uint32) (bool, int) {
			if int(code) >= steps {
				return true, 1<<bits - int(code)
			}
			return false, int(code)
		},
	}
}

func (m model) decode(code uint32) float32 {
	negative, n := m.meaning(code)
	x, _ := m.rung(n).Float64()
	if negative && n > 0 {
		x = -x
	}
	return float32(x)
}

func (m model) encode(x float32) uint32 {
	if x != x {
		return 0
	}
	size := exact(math.Abs(float64(x)))
	return m.code(x < 0, sort.Search(m.top(x < 0), func(n int) bool { return size.Cmp(m.tie(n+1)) < 0 }))
}

// codes returns every bit pattern of a format of up to 10 bits, or 16 with KILN_TEST_FULL, and a sample of a wider one's.
func codes(f Format, random *rand.Rand) (all []uint32) {
	if f.Bits() <= devicetest.Sample(10, 16) {
		for code := range uint32(1) << f.Bits() {
			all = append(all, code)
		}
		return all
	}
	all = []uint32{0, 1, Mask(f), Mask(f) / 2, Mask(f)/2 + 1}
	for range 500 {
		all = append(all, random.Uint32()&Mask(f))
	}
	return all
}

// values returns the bits of floats at and around some of the ties, beyond both ends, and anywhere.
func (m model) values(random *rand.Rand) (all []uint32) {
	for _, x := range []float64{0, math.NaN(), math.Inf(1), math.MaxFloat32, math.SmallestNonzeroFloat32, 1} {
		all = append(all, math.Float32bits(float32(x)))
	}
	for _, n := range []int{1, 2, m.rungs, m.rungs + 1, 1 + random.IntN(m.rungs+1), 1 + random.IntN(m.rungs+1), 1 + random.IntN(m.rungs+1)} {
		tie, _ := m.tie(max(1, n)).Float32()
		bits := math.Float32bits(tie)
		all = append(all, bits-1, bits, bits+1, random.Uint32(), math.Float32bits(tie*random.Float32()))
	}
	for _, bits := range all {
		all = append(all, bits^sign32)
	}
	return all
}

func models() (all []model) {
	for _, signed := range []bool{false, true} {
		for exp := 1; exp <= 8; exp++ {
			for frac := map[bool]int{true: 1}[signed]; exp+frac <= 16; frac++ {
				all = append(all, floatModel(exp, frac, signed))
			}
			all = append(all, floatModel(exp, 22, signed), floatModel(exp, 23, signed))
		}
		for bits := 1; bits <= 32; bits++ {
			all = append(all, fixedModel(bits, 4, signed), fixedModel(bits, []float64{0.4, 3, 1e-20, 1e30 / 3}[bits%4], signed))
		}
	}
	return append(all, floatModel(8, 24, true))
}

func TestFormatsAgreeWithTheModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, m := range models() {
		for _, code := range codes(m, random) {
			want := math.Float32bits(m.decode(code))
			if got := m.Decode(code); got != want {
				t.Fatalf("%v decodes %#x as %#x, want %#x", m, code, got, want)
			}
			if got := m.Encode(want); m.Bits() <= 16 && got != m.code(m.meaning(code)) {
				t.Fatalf("%v encodes the value of %#x as %#x", m, code, got)
			}
		}
		for _, bits := range m.values(random) {
			if x := math.Float32frombits(bits); m.Encode(bits) != m.encode(x) {
				t.Fatalf("%v encodes %g (%#x) as %#x, want %#x", m, x, bits, m.Encode(bits), m.encode(x))
			}
		}
	}
}

func integers() (all []Format) {
	for bits := 1; bits <= 32; bits++ {
		all = append(all, mustFormat(Int(bits, false)), mustFormat(Int(bits, true)))
	}
	return all
}

func TestIntegersWrap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i, f := range integers() {
		span := int64(1) << f.Bits()
		lowest := -span / 2 * int64(i%2)
		for _, code := range codes(f, random) {
			x := int32(int64(code) + span*random.Int64N(1000))
			want := int32(((int64(x)-lowest)%span+span)%span + lowest)
			if got := int32(f.Decode(f.Encode(uint32(x)))); got != want {
				t.Fatalf("%v stores %d as %d, want %d", f, x, got, want)
			}
		}
	}
}

func TestWidthsBeyondFloat32LoseNothing(t *testing.T) {
	f := mustFormat(Float(11, 53, true))
	for _, x := range []float32{0, -math.Pi, math.MaxFloat32, 1.2e-38} {
		if got := math.Float32frombits(f.Decode(f.Encode(math.Float32bits(x)))); got != x {
			t.Errorf("%g came back as %g", x, got)
		}
	}
}

// The Go code has been held to the model, so kernels are held to the Go code.
func TestKernelsAgreeWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var formats []Format
	var allCodes, allValues [][]uint32
	for n, m := range models() {
		formats, allCodes, allValues = append(formats, m), append(allCodes, codes(m, random)), append(allValues, m.values(random))
		if f := WithoutFloat64(m.Format); f != m.Format && (n%5 == 0 || f.Bits() == 32) {
			formats, allCodes, allValues = append(formats, f), append(allCodes, codes(m, random)), append(allValues, m.values(random))
		}
	}
	for _, f := range integers() {
		formats, allCodes, allValues = append(formats, f), append(allCodes, codes(f, random)), append(allValues, []uint32{random.Uint32(), sign32})
	}
	const batch = 48 // formats in one kernel, since each kernel costs a run of the C compiler
	trial.OnDevices(t, func(t *testing.T, d *device.Device) {
		step := 1
		if d.Name == "CPU" {
			step = devicetest.Sample(5, 1)
		}
		for first := 0; first < len(formats); first += batch * step {
			b := ir.NewBuilder("formats")
			in, out := b.Argument(ir.Uint32), b.Argument(ir.Uint32)
			var inputs, want []uint32
			var owners []Format
			add := func(f Format, words []uint32, inGo func(uint32) uint32, inKernel func(*ir.Value) *ir.Value) {
				b.Lanes(b.Index(len(inputs)), b.Index(len(inputs)+len(words)), func(i *ir.Value) { b.Store(out, i, inKernel(b.Load(in, i))) })
				for _, word := range words {
					inputs, want, owners = append(inputs, word), append(want, inGo(word)), append(owners, f)
				}
			}
			for n := first; n < min(first+batch*step, len(formats)); n += step {
				f, values := formats[n], allValues[n]
				for _, code := range allCodes[n] {
					values = append(values, f.Decode(code))
				}
				add(f, allCodes[n], f.Decode, func(x *ir.Value) *ir.Value { return b.Bitcast(f.EmitDecode(b, x), ir.Uint32) })
				add(f, values, f.Encode, func(x *ir.Value) *ir.Value { return f.EmitEncode(b, b.Bitcast(x, f.Kind())) })
			}
			got := make([]uint32, len(want))
			if err := trial.Compile(t, d, b.Kernel())(1, trial.Buffer(inputs), trial.Buffer(got)); err != nil {
				t.Fatal(err)
			}
			for i := range want {
				if got[i] != want[i] {
					t.Fatalf("%v turns %#x into %#x, want %#x", owners[i], inputs[i], got[i], want[i])
				}
			}
		}
	})
}
