package parity

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

type T = *tensor.Tensor

var (
	floats = []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64}
	dtypes = append([]tensor.DType{
		tensor.Bool, tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64, tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64,
	}, floats...)
)

// A family says what an operation is tried on. Each layout lists operands, with spaces between:
//
//	3x4     values of that shape, with ties and zeros; "." has no axes
//	w:3x3   values that make well-conditioned matrices
//	i5:2x3  indices below 5;  d5:2x3 the same, but distinct along each axis
//	m:3x4   a mask
//	=2.5    a Go number
//
// In the full run every layout meets every dtype. The first also meets every pair of dtypes, and the special values.
type family struct {
	layouts []string
	dtypes  []tensor.DType
	special fill
	mixed   bool
}

type fill int

const (
	ordinary  fill = iota
	sprinkled      // with NaN and infinities
	extreme        // every special value in turn
)

func on(layouts ...string) family { return family{layouts, dtypes, sprinkled, true} }

func (f family) with(special fill) family { return family{f.layouts, f.dtypes, special, f.mixed} }

func (f family) only(ds ...tensor.DType) family { return family{f.layouts, ds, f.special, f.mixed} }

func (f family) upTo(n int) family { return family{f.layouts[:n], f.dtypes, f.special, f.mixed} }

func (f family) unmixed() family { return family{f.layouts, f.dtypes, f.special, false} }

// An operand stands in a row's arguments for one that the family supplies.
type operand int

const (
	a operand = iota
	b
	c
)

// A row is one call, in Python and in Go.
type row struct {
	family
	python   string
	function any
	args     []any
}

func op(f family, python string, function any, args ...any) row {
	return row{f, python, function, args}
}

func (r row) name() string {
	full := runtime.FuncForPC(reflect.ValueOf(r.function).Pointer()).Name()
	return full[strings.LastIndex(full, ".")+1:]
}

func (r row) call(operands []any) (outs []T) {
	args := make([]reflect.Value, len(r.args))
	for i, arg := range r.args {
		if which, ok := arg.(operand); ok {
			arg = operands[which]
		}
		args[i] = reflect.ValueOf(arg)
	}
	for _, result := range reflect.ValueOf(r.function).Call(args) {
		switch out := result.Interface().(type) {
		case T:
			outs = append(outs, out)
		case []T:
			outs = append(outs, out...)
		default:
			outs = append(outs, tensor.New(out))
		}
	}
	return outs
}

// refusal returns the error that f panics with, if any. A panic from Go's runtime is a bug, and goes on.
func refusal(f func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			var isError bool
			if err, isError = cause.(error); !isError || strings.HasPrefix(err.Error(), "runtime error") {
				panic(cause)
			}
		}
	}()
	f()
	return nil
}

// A trial is one choice from a family. The first value has one dtype, and any others the other.
type trial struct {
	layout       string
	first, other tensor.DType
	fill         fill
}

func (tr trial) String() string {
	return fmt.Sprintf("%q, %v and %v, %s", tr.layout, tr.first, tr.other, [...]string{"ordinary", "sprinkled", "extreme"}[tr.fill])
}

func (tr trial) isSupported() bool {
	return tensor.Supports(devices.Default(), tr.first) && tensor.Supports(devices.Default(), tr.other)
}

// widest returns the finest float that the default device computes with.
func widest() tensor.DType {
	if tensor.Supports(devices.Default(), tensor.Float64) {
		return tensor.Float64
	}
	return tensor.Float32
}

func (f family) trials() (all []trial) {
	for _, d := range f.dtypes {
		for _, layout := range f.layouts {
			all = append(all, trial{layout, d, d, ordinary})
		}
		if f.special != ordinary {
			all = append(all, trial{f.layouts[0], d, d, f.special})
		}
		for _, other := range f.dtypes {
			if f.mixed && other != d && len(valuesIn(f.layouts[0])) > 1 {
				all = append(all, trial{f.layouts[0], d, other, ordinary})
			}
		}
	}
	return all
}

// valuesIn returns which operands of a layout take the trial's dtypes.
func valuesIn(layout string) (places []int) {
	for i, text := range strings.Fields(layout) {
		if !strings.ContainsAny(text[:1], "idm=") {
			places = append(places, i)
		}
	}
	return places
}

func (tr trial) operands(random *rand.Rand) (operands []any) {
	d := tr.first
	for i, text := range strings.Fields(tr.layout) {
		if number, ok := strings.CutPrefix(text, "="); ok {
			operands = append(operands, goNumber(number))
			continue
		}
		operands = append(operands, filled(random, text, d, tr.fill))
		if slices.Contains(valuesIn(tr.layout), i) {
			d = tr.other
		}
	}
	return operands
}

func goNumber(text string) any {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return x
	}
	return text == "true"
}

var (
	extremeFloats = []float64{
		math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1, -1, 0.5, -2.5, 2, 3, 1e-4, -1e-9, 1e-40, 30, -120, 6e4, -3e30,
	}
	extremeInts = []int64{0, 1, -1, 2, 7, 8, 63, 64, 127, -128, 255, 32767, -32768, 1<<24 + 1, math.MaxInt32, math.MinInt32, math.MaxInt64, math.MinInt64}
)

func filled(random *rand.Rand, text string, d tensor.DType, how fill) T {
	role, lengths, hasRole := strings.Cut(text, ":")
	if !hasRole {
		role, lengths = "v", text
	}
	shape, size := []int{}, 1
	for length := range strings.SplitSeq(lengths, "x") {
		if n, err := strconv.Atoi(length); err == nil {
			shape, size = append(shape, n), size*n
		}
	}
	bound, _ := strconv.Atoi(role[1:])
	if fixed, ok := map[byte]tensor.DType{'i': tensor.Int64, 'd': tensor.Int64, 'm': tensor.Bool}[role[0]]; ok {
		d = fixed
	}
	reals, ints := make([]float64, size), make([]int64, size)
	for i := range size {
		n := random.IntN(25) - 12
		if n < 0 && strings.HasPrefix(d.String(), "u") {
			n = -n
		}
		switch role[0] {
		case 'w':
			if last := shape[len(shape)-1]; i%last == i/last%shape[len(shape)-2] {
				n = 40
			}
		case 'i':
			n = random.IntN(bound)
		case 'd':
			n = 0
			for axis, rest := len(shape)-1, i; axis >= 0; axis, rest = axis-1, rest/shape[axis] {
				n = (n + bound - 1 - rest%shape[axis]%bound) % bound
			}
		}
		if d == tensor.Bool {
			n &= 1
		}
		reals[i], ints[i] = float64(n)/8, int64(n)
		if how == extreme && role == "v" {
			reals[i], ints[i] = extremeFloats[i%len(extremeFloats)], extremeInts[i%len(extremeInts)]
		} else if how == sprinkled && random.IntN(12) == 0 {
			reals[i] = extremeFloats[random.IntN(3)]
		}
	}
	if d == tensor.Uint64 { // PyTorch works these out as Int64, so they stay within it
		for i := range ints {
			ints[i] &= math.MaxInt64
		}
	}
	if isFloat(d) {
		return tensor.New(reals).Cast(d).Reshape(shape...).Realize()
	}
	return tensor.New(ints).Cast(d).Reshape(shape...).Realize()
}

func disguise(random *rand.Rand, operands []any) []any {
	operands = slices.Clone(operands)
	for i, operand := range operands {
		if x, ok := operand.(T); ok {
			operands[i] = disguised(random, x)
		}
	}
	return operands
}

// disguised returns x's elements, either plainly or as a view of memory that is laid out otherwise.
func disguised(random *rand.Rand, x T) T {
	if x.Rank() == 0 {
		return x
	}
	here, axis := x.Device(), random.IntN(x.Rank())
	store := func(x T) T { return x.Realize().To(here).Realize() }
	switch x := x.To("GO"); random.IntN(4) {
	case 0:
		return store(x.Transpose(0, -1)).Transpose(0, -1)
	case 1:
		return store(x.Pad(axis, 1, 2, 1)).Slice(axis, 1, 1+x.Dim(axis))
	case 2:
		return store(x.Flip(axis)).Flip(axis)
	}
	return x
}

// onEachDevice tells test to take one in how many of its cases: all on GO, which compiles nothing, and a sample elsewhere.
func onEachDevice(t *testing.T, sample int, test func(t *testing.T, oneIn int)) {
	defer func(earlier string) { _ = devices.Use(earlier) }(devices.Default())
	for _, name := range devices.Available() {
		if err := devices.Use(name); err != nil {
			t.Fatal(err)
		}
		oneIn := sample * devicetest.OneIn(core.DefaultDevice())
		if name == "GO" {
			oneIn = 1
		} else if *sampleFlag > 0 {
			oneIn = *sampleFlag
		}
		t.Run(name, func(t *testing.T) { test(t, oneIn) })
	}
}

// differ describes the first difference between two arrays, or returns "". Floats are judged by near.
func differ(got, want array, near func(got, want float64) bool) string {
	if got.DType != want.DType || !slices.Equal(got.Shape, want.Shape) {
		return fmt.Sprintf("got %s %v, want %s %v", got.DType, got.Shape, want.DType, want.Shape)
	}
	for i := range len(got.Words) / 8 {
		x, y := got.word(i), want.word(i)
		switch {
		case x == y:
		case !strings.Contains(got.DType, "float"):
			return fmt.Sprintf("element %d is %d, want %d", i, int64(x), int64(y))
		case !near(math.Float64frombits(x), math.Float64frombits(y)):
			return fmt.Sprintf("element %d is %v, want %v", i, math.Float64frombits(x), math.Float64frombits(y))
		}
	}
	return ""
}

func bothNaN(x, y float64) bool { return math.IsNaN(x) && math.IsNaN(y) }

var tolerances = map[tensor.DType]float64{tensor.Float16: 4e-3, tensor.BFloat16: 3e-2, tensor.Float32: 1e-5, tensor.Float64: 1e-12}

// within allows an error of tolerance times the sum of the value wanted and floor.
func within(tolerance, floor float64) func(got, want float64) bool {
	return func(got, want float64) bool {
		return got == want || bothNaN(got, want) || !math.IsInf(want, 0) && math.Abs(got-want) <= tolerance*(math.Abs(want)+floor)
	}
}

// scale is the size of a float array's largest finite element, or 1 if that is more.
func (a array) scale() float64 {
	largest := 1.0
	for i := range len(a.Words) / 8 {
		if x := math.Abs(math.Float64frombits(a.word(i))); x < math.Inf(1) {
			largest = max(largest, x)
		}
	}
	return largest
}
