package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// A plain is an array whose operations are written in the most obvious way, to check tensors against.
type plain struct {
	shape []int
	data  []float64
}

func build(shape []int, element func(at []int) float64) plain {
	p := plain{shape: shape}
	for at := make([]int, len(shape)); !slices.Contains(shape, 0); {
		p.data = append(p.data, element(slices.Clone(at)))
		axis := len(at) - 1
		for ; axis >= 0 && at[axis] == shape[axis]-1; axis-- {
			at[axis] = 0
		}
		if axis < 0 {
			break
		}
		at[axis]++
	}
	return p
}

// at broadcasts p to the index.
func (p plain) at(index ...int) float64 {
	flat := 0
	for axis, i := range index[len(index)-len(p.shape):] {
		flat = flat*p.shape[axis] + i%p.shape[axis]
	}
	return p.data[flat]
}

func with(list []int, place, value int) []int {
	list = slices.Clone(list)
	list[place] = value
	return list
}

func (p plain) fold(axis int, first float64, f func(a, b float64) float64) plain {
	return build(slices.Delete(slices.Clone(p.shape), axis, axis+1), func(at []int) float64 {
		at = slices.Insert(at, axis, 0)
		total := first
		for at[axis] = range p.shape[axis] {
			total = f(total, p.at(at...))
		}
		return total
	})
}

func (p plain) tensor() *tensor.Tensor {
	return tensor.New(p.data).Cast(tensor.Float32).Reshape(p.shape...).Realize()
}

// expectClose allows an error of tolerance times the largest value wanted.
func expectClose(t *testing.T, what string, got *tensor.Tensor, want plain, tolerance float64) {
	t.Helper()
	if !slices.Equal(got.Shape(), want.shape) {
		t.Fatalf("%s: shape %v, want %v", what, got.Shape(), want.shape)
	}
	scale := 1.0
	for _, x := range want.data {
		scale = max(scale, math.Abs(x))
	}
	for i, x := range got.Float64s() {
		if !(math.Abs(x-want.data[i]) <= tolerance*scale) {
			t.Fatalf("%s: element %d of %v is %v, want %v", what, i, want.shape, x, want.data[i])
		}
	}
}

func expectText(t *testing.T, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func expectFailure(t *testing.T, want string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("panicked with %v, want an error containing %q", err, want)
		}
	}()
	f()
}

// oneIn is devicetest.OneIn, but a simulated GPU compiles nothing and so takes more than a real one.
func oneIn() int {
	d := core.DefaultDevice()
	if d.Name == simulated {
		return devicetest.Sample(3, 1)
	}
	return devicetest.OneIn(d)
}

// sampled returns the cases that the default device has time for: all of them, every third, or just the second.
func sampled[T any](cases []T) (taken []T) {
	for i, c := range cases {
		if i%oneIn() == 1%oneIn() {
			taken = append(taken, c)
		}
	}
	return taken
}

// brought computes x where it is, and stores it on the default device. An operand that is made on GO compiles nothing.
func brought(x *tensor.Tensor) *tensor.Tensor { return x.Realize().To(devices.Default()).Realize() }

// realize computes tensors in one plan, which compiles once.
func realize(ts ...*tensor.Tensor) {
	values := make([]core.Value, len(ts))
	for i, x := range ts {
		values[i] = (*core.Variable)(x).Value()
	}
	core.Realize(values...)
}

// onQuickDevices leaves OPENCL to the full run, as PoCL takes a third of a second for each kernel. WEBGPU has the same schedules.
func onQuickDevices(t *testing.T, test func(t *testing.T)) {
	onEachDevice(t, func(t *testing.T) {
		if devices.Default() == "OPENCL" && !devicetest.Full() {
			t.Skip("KILN_TEST_FULL is not set")
		}
		test(t)
	})
}

func onEachDevice(t *testing.T, test func(t *testing.T)) {
	defer func(earlier string) { _ = devices.Use(earlier) }(devices.Default())
	for _, name := range devices.Available() {
		if err := devices.Use(name); err != nil {
			t.Fatal(err)
		}
		t.Run(name, test)
	}
}
