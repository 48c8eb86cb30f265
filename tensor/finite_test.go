package tensor_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/tensor/optim"
)

var inf, nan = float32(math.Inf(1)), float32(math.NaN())

func list(xs ...float32) *tensor.Tensor { return tensor.New(xs) }

// stopOnNaN switches the mode on for a test, which runs where nothing need be compiled.
func stopOnNaN(t *testing.T) {
	device, earlier := devices.Default(), tensor.StopOnNaN(true)
	t.Cleanup(func() {
		tensor.StopOnNaN(earlier)
		_ = devices.Use(device)
	})
	if err := devices.Use("GO"); err != nil {
		t.Fatal(err)
	}
}

var placeInTest, lineBreak = regexp.MustCompile(`finite_test\.go:\d+`), regexp.MustCompile(`\n +`)

func expectStop(t *testing.T, want string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		err, _ := recover().(error)
		if got := lineBreak.ReplaceAllString(placeInTest.ReplaceAllString(fmt.Sprint(err), "HERE"), "; "); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}()
	f()
}

const cameWithData = "the NaN came in with the data, or was made while the check was off"

func TestStopOnNaNNamesTheOperationAndItsOperands(t *testing.T) {
	stopOnNaN(t)
	for want, f := range map[string]func(){
		"Log made -Inf at [1]; operand: float32 [2], 0 at [1]":                            func() { list(1, 0).Log() },
		"Pow made +Inf at [0]; left operand: float32 [1], 1e+30 at [0]; right operand: 2": func() { list(1e30).Pow(2) },
		"Cast made +Inf at [1]; operand: float32 [2], 70000 at [1]":                       func() { list(nan, 7e4).Cast(tensor.Float16) },
		"Assign made +Inf at [0]; operand: float32 [1], 70000 at [0]":                     func() { list(0).Cast(tensor.Float16).Assign(list(7e4)) },
		"Sum made +Inf; operand: float32 [2], from 2e+38 to 3e+38":                        func() { list(2e38, 3e38).Sum() },
		"Mean made NaN; operand: float32 [0], empty":                                      func() { list().Mean() },
		"Softmax made NaN at [0]; operand: float32 [2], with 2 -Inf (the first at [0])":   func() { list(-inf, -inf).Softmax(0) },
		"Exp made +Inf at [1]; operand: float32 [2], 100 at [1]":                          func() { list(inf, 100).Exp() },
		"Sqrt made NaN at [1 0]; operand: float32 [2 2], -1 at [1 0]":                     func() { list(1, 1, -1, 1).Reshape(2, 2).Cast(tensor.Float32.Vec(2)).Sqrt() },
		"Exp met NaN at [0]; operand: float32 [2], NaN at [0]; " + cameWithData:           func() { list(1, nan).Flip(0).Exp() },
		"Mul made NaN at [0]; left operand: float32 [1], -Inf at [0]; right operand: 0":   func() { list(-inf).Mul(0) },
		"Div made +Inf at [1 0]; left operand: float32 [2], 1 at [0]; right operand: int64 [2 1], 0 at [1 0]": func() {
			list(1, 2).Div(tensor.New([][]int{{1}, {0}}))
		},
		"MatMul in Linear.Forward made +Inf at [0]; left operand: float32 [2], from 1 to 1e+30; right operand: float32 [2 1], from 1e+30 to 1e+30": func() {
			(&nn.Linear{W: tensor.Full(1e30, 2, 1)}).Forward(list(1, 1e30))
		},
		"nn.CrossEntropy came to +Inf; logits: float32 [2], from 1 to 1, with 1 -Inf (the first at [1]); labels: int64 [], 1": func() {
			nn.CrossEntropy(list(1, -inf), tensor.New(1))
		},
		"in tensor.Grad, the gradient of Div at HERE by its right operand is -Inf; left operand: float32 [2], from 1 to 2; " +
			"right operand: float32 [], 1e-30; incoming gradient: float32 [2], from 1 to 1": func() {
			x := tensor.Full(1e-30).RequireGrad()
			tensor.Grad(list(1, 2).Div(x).Sum(), x)
		},
	} {
		expectStop(t, "HERE: "+want, f)
	}
}

func TestStopOnNaNOnDevicesThatCompile(t *testing.T) {
	stopOnNaN(t)
	onQuickDevices(t, func(t *testing.T) {
		x := list(4, 0).RequireGrad()
		expectStop(t, "HERE: in Backward, the gradient of Sqrt at HERE by its operand is +Inf at [1]; operand: float32 [2], 0 at [1]; incoming gradient: float32 [2], 1 at [1]",
			func() { x.Sqrt().Sum().Backward() })
		if x.Grad() != nil {
			t.Error("the stop left a gradient")
		}
	})
}

func TestStopOnNaNFindsAGradientOfEarlierWork(t *testing.T) {
	stopOnNaN(t)
	tensor.StopOnNaN(false)
	x := list(4, 0).RequireGrad()
	bad, harmless := x.Sqrt().Sum(), x.ReLU().Sqrt().Sum()
	if tensor.StopOnNaN(true) {
		t.Error("the earlier setting was off")
	}
	expectFailure(t, "is +Inf at [1]", bad.Backward)
	harmless.Backward()
	expectText(t, "[0.25 0]", x.Grad().Float32s())
}

func TestStopOnNaNLetsMasksThroughAndChangesNothing(t *testing.T) {
	stopOnNaN(t)
	train := func(stopping bool) []float64 {
		tensor.StopOnNaN(stopping)
		tensor.Seed(1)
		layer, norm, batchNorm := nn.NewLinear(4, 4), nn.NewLayerNorm(4), nn.NewBatchNorm(4)
		opt, data := optim.Adam(nn.Params(layer, norm), 0.01), tensor.Randn(4, 4).Pad(0, 0, 1, math.NaN())
		mask := tensor.Full(math.Inf(-1), 5, 4).Triu(1)
		for range 3 {
			x := norm.Forward(batchNorm.Forward(layer.Forward(tensor.Where(data.IsNaN(), 0, data)), true))
			scores := nn.Dropout(nn.Attention(x, x, x, true), 0.1, true).Clamp(-3, math.Inf(1)).Add(mask).Div(2)
			rest := scores.Softmax(1).Mul(x).Sum().Add(scores.LogSumExp(1).Sum()).Add(scores.LogSoftmax(1).Max())
			opt.Step(nn.CrossEntropy(scores, tensor.Zeros(5).Cast(tensor.Int64)).Add(rest).Add(x.Mul(0).Norm()))
		}
		return slices.Concat(layer.W.Float64s(), batchNorm.Var.Float64s())
	}
	if got, want := train(true), train(false); !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAStopLeavesTheModelAsItWas(t *testing.T) {
	stopOnNaN(t)
	w := list(1, 2).RequireGrad()
	opt := optim.Adam([]*tensor.Tensor{w}, 0.5)
	opt.Step(w.Sum())
	expectFailure(t, "Optimizer.Step, for moment 2 of parameter 0, made +Inf at [1]", func() { opt.Step(w.Mul(list(1, 1e30)).Sum()) })
	expectFailure(t, "Optimizer.Apply, for the gradient of parameter 0, met NaN at [0]", func() { opt.Apply(list(nan, 1)) })
	expectFailure(t, "Optimizer.Apply, for the gradient of parameter 0, came to +Inf at [0]", func() { opt.Apply(list(inf, 1)) })
	opt.Step(w.Sum())
	if !w.AllClose(list(0, 1), 0, 1e-5) {
		t.Errorf("two good steps gave %v", w)
	}

	norm := nn.NewBatchNorm(1)
	expectFailure(t, "BatchNorm.Forward met NaN", func() { norm.Forward(list(1, nan).Reshape(2, 1), true) })
	expectFailure(t, "BatchNorm.Forward, for the variance, made +Inf", func() { norm.Forward(list(1e30, -1e30).Reshape(2, 1), true) })
	expectText(t, "[0] [1]", norm.Mean.Float32s(), norm.Var.Float32s())
}
