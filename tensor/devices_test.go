package tensor_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// useNarrow makes the default, for this test, a device that is apart from the host and lacks Float64.
func useNarrow(t *testing.T) {
	earlier := core.DefaultDevice()
	t.Cleanup(func() { device.Use(earlier) })
	device.Use(devicetest.Apart("NARROW", ir.Float64))
}

func TestTensorsAndGradientsMoveBetweenAnyTwoDevices(t *testing.T) {
	all := devices.Available()
	for _, from := range all {
		for _, to := range all {
			x := tensor.New([]float32{1, 2, 3}).To(from).RequireGrad()
			y := x.Mul(x).To(to)
			y.Mul(y).Sum().Backward()
			expectText(t, to+" [1 4 9] "+from+" [4 32 108]", y.Device(), y.Float32s(), x.Grad().Device(), x.Grad().Float32s())
			for _, d := range []tensor.DType{tensor.Bool, tensor.Int8, tensor.BFloat16, tensor.Uint64, tensor.Float64} {
				moved := tensor.New([]int{1, 0, 1}).Cast(d).To(from).To(to)
				expectText(t, d.String()+" [1 0 1]", moved.DType(), moved.Int64s())
			}
			if normal := tensor.Randn(1000).To(from); !slices.Equal(normal.To(to).Float32s(), normal.Float32s()) {
				t.Errorf("moving random numbers from %s to %s changed them", from, to)
			}
			if from != to {
				expectFailure(t, "on "+from+" and another on "+to, func() { x.Add(y) })
				expectFailure(t, "on "+from+" and another on "+to, func() { x.Assign(y) })
			}
		}
	}
}

func TestSupportsSaysWhatADeviceComputesWith(t *testing.T) {
	onQuickDevices(t, func(t *testing.T) {
		for _, d := range []tensor.DType{tensor.Int8, tensor.BFloat16, tensor.Float64} {
			x := tensor.New([]int{3, 4}).Cast(d)
			if tensor.Supports(devices.Default(), d) {
				expectText(t, "[6 8] true", x.Add(x).Int64s(), tensor.Supports(devices.Default(), d.Vec(4)))
			} else {
				expectFailure(t, devices.Default()+" cannot compute with "+d.String(), func() { x.Add(x) })
			}
		}
	})
}

func TestALackedDTypeIsHeldButNotComputedWith(t *testing.T) {
	useNarrow(t)
	x := tensor.New([][]float64{{0.1, 1e300}, {3, 4}})
	expectText(t, "NARROW [0.1 3 1e+300 4] [3 4 3 4] [0.1 +Inf] [0.1 1e+300 3 4]", x.Device(), x.T().Float64s(),
		tensor.Concat(0, x.Index(0, 1), x.Take(0, tensor.New(1))).Float64s(), x.Index(0, 0).Cast(tensor.Float32).Float32s(), x.To("go").Float64s())
	for _, use := range []func(){
		func() { x.Add(1) }, func() { x.Sum() }, func() { x.MatMul(x) }, func() { x.CumSum(0) }, func() { x.Exp() },
		func() { tensor.Ones(2).Mul(x) }, func() { tensor.Ones(2).Cast(tensor.Float64).Lt(0) },
	} {
		expectFailure(t, `NARROW cannot compute with float64; Cast the tensor to Float32, or move it with To("CPU")`, use)
	}
}

func TestACastAfterNewOrLoadNeedsNoKernel(t *testing.T) {
	useNarrow(t)
	for _, n := range []int{3, 100_000} {
		thirds, path := slices.Repeat([]float64{1.0 / 3}, n), filepath.Join(t.TempDir(), "thirds.npy")
		if err := tensor.Save(path, tensor.New(thirds)); err != nil {
			t.Fatal(err)
		}
		loaded, err := tensor.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, x := range []*tensor.Tensor{tensor.New(thirds), loaded} {
			x = x.Cast(tensor.Float32)
			expectText(t, "0 NARROW 0.33333334", len(tensor.Schedule(x)), x.Device(), x.Min().Float32s()[0])
		}
	}
}

func TestWhatIsWorkedInFloat64StillWorksWithoutIt(t *testing.T) {
	work := func() []float64 {
		tensor.Seed(3)
		return slices.Concat(tensor.Linspace(-1e6, 0.1, 999).Float64s(), tensor.New([]float32{1, 5, 2}).Multinomial(99).Float64s(),
			tensor.Full(0.1, 100_000).CumSum(0).Float64s(), tensor.New([]float32{1, float32(math.Inf(1)), 2}).CumSum(0).Float64s(),
			tensor.New([]uint64{math.MaxUint64}).Gt(tensor.New([]int{-1})).Float64s(), tensor.Rand(99).Float64s(), tensor.RandPerm(99).Float64s())
	}
	want := work()
	useNarrow(t)
	if !slices.Equal(work(), want) {
		t.Error("the answers differ")
	}
}

func TestAFileStreamsToAndFromADeviceApart(t *testing.T) {
	useNarrow(t)
	const n = 700_001 // several pieces, and a short one
	file := tensor.Arange(n).Cast(tensor.Int32).To("disk:" + filepath.Join(t.TempDir(), "count.bin")).Realize()
	back := wrapOnDefault(file.Slice(0, 1, n))
	expectText(t, "NARROW true", back.Device(), back.Eq(tensor.Arange(n-1).Add(1)).All().Item() == 1)
}

func wrapOnDefault(x *tensor.Tensor) *tensor.Tensor {
	return (*tensor.Tensor)(core.NewVariable((*core.Variable)(x).Stored().To(core.DefaultDevice())))
}
