package nn_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
)

func useDevice(t *testing.T, name string) {
	old := devices.Default()
	if err := devices.Use(name); err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = devices.Use(old) })
}

func normal(shape ...int) *tensor.Tensor {
	return tensor.Randn(shape...).Cast(tensor.Float64).RequireGrad()
}

// withSlopes returns y, and the first three derivatives of a function of it by each x.
func withSlopes(y *tensor.Tensor, xs ...*tensor.Tensor) []float64 {
	all, total := y.Float64s(), y.Add(1).Sin().Sum()
	for range 3 {
		grads := tensor.Grad(total, xs...)
		total = tensor.Zeros()
		for _, g := range grads {
			all, total = append(all, g.Float64s()...), total.Add(g.Sin().Sum())
		}
	}
	return all
}

func isClose(a, b float64) bool { return math.Abs(a-b) <= 1e-7*(1+math.Abs(b)) }

func TestLayersAndTheirGradientsFollowTheirFormulas(t *testing.T) {
	useDevice(t, "GO")
	tensor.Seed(1)
	x, y, w, b := normal(2, 3, 3), normal(2, 3, 3), normal(3), normal(3)
	centred := func(mean func(*tensor.Tensor) *tensor.Tensor) *tensor.Tensor {
		d := x.Sub(mean(x))
		return d.Div(mean(d.Mul(d)).Add(0.1).Sqrt())
	}
	rowMean := func(t *tensor.Tensor) *tensor.Tensor { return t.Mean(-1).Unsqueeze(-1) }
	channelMean := func(t *tensor.Tensor) *tensor.Tensor { return t.Mean(0, 2).Unsqueeze(-1) }
	batchNorm := nn.NewBatchNorm(3)
	batchNorm.W, batchNorm.B, batchNorm.Eps = w, b, 0.1
	future := tensor.Arange(3).Gt(tensor.Arange(3).Unsqueeze(1))
	miss, chance := x.Sub(y).Abs(), x.Sigmoid()
	for name, pair := range map[string][2]*tensor.Tensor{
		"LayerNorm": {(&nn.LayerNorm{W: w, B: b, Eps: 0.1}).Forward(x), centred(rowMean).Mul(w).Add(b)},
		"RMSNorm":   {(&nn.RMSNorm{W: w, Eps: 0.1}).Forward(x), x.Div(rowMean(x.Mul(x)).Add(0.1).Sqrt()).Mul(w)},
		"BatchNorm": {batchNorm.Forward(x, true), centred(channelMean).Mul(w.Unsqueeze(1)).Add(b.Unsqueeze(1))},
		"Attention": {nn.Attention(x, y, x, true), tensor.Where(future, math.Inf(-1), x.MatMul(y.T()).Div(math.Sqrt(3))).Softmax(-1).MatMul(x)},
		"MSE":       {nn.MSE(x, y), miss.Pow(2).Mean()},
		"L1":        {nn.L1(x, y), miss.Mean()},
		"Huber":     {nn.Huber(x, y, 0.7), tensor.Where(miss.Lt(0.7), miss.Pow(2).Div(2), miss.Sub(0.35).Mul(0.7)).Mean()},
		"Binary":    {nn.BinaryCrossEntropy(x, y), y.Sub(1).Mul(chance.Neg().Add(1).Log()).Sub(y.Mul(chance.Log())).Mean()},
	} {
		if got, want := withSlopes(pair[0], x, y, w, b), withSlopes(pair[1], x, y, w, b); !slices.EqualFunc(got, want, isClose) {
			t.Errorf("%s gives\n%v, not\n%v", name, got, want)
		}
	}
}

func ExampleBatchNorm() {
	layer := nn.NewBatchNorm(1)
	x := tensor.New([][]float32{{8}, {12}})
	fmt.Printf("%.2f\n", layer.Forward(x, true).Float64s())
	fmt.Printf("%.2f %.2f %.2f\n", layer.Mean.Item(), layer.Var.Item(), layer.Forward(x, false).Float64s())
	// Output:
	// [-1.00 1.00]
	// 1.00 1.70 [5.37 8.44]
}

func TestASureAndRightAnswerKeepsItsTinyLoss(t *testing.T) {
	for _, logit := range []float64{12, 40} {
		for target, x := range []float64{-logit, logit} {
			got, want := nn.BinaryCrossEntropy(tensor.Full(x), tensor.Full(float64(target))).Item(), math.Log1p(math.Exp(-logit))
			if !(math.Abs(got/want-1) < 1e-6) {
				t.Errorf("the loss at %v is %v, not %v", x, got, want)
			}
		}
	}
}

func TestDropoutKeepsTheMeanAndItsMask(t *testing.T) {
	tensor.Seed(1)
	x := tensor.Ones(10000).RequireGrad()
	y := nn.Dropout(x, 0.75, true)
	if mean, most := y.Mean().Item(), y.Max().Item(); math.Abs(mean-1) > 0.05 || most != 4 {
		t.Errorf("the mean is %v, and the greatest %v", mean, most)
	}
	if !slices.Equal(tensor.Grad(y.Sum(), x)[0].Float32s(), y.Float32s()) {
		t.Error("the gradient has another mask")
	}
	if nn.Dropout(x, 0.75, false).Min().Item() != 1 || nn.Dropout(x, 1, true).Max().Item() != 0 {
		t.Error("it should keep all outside training, and nothing at a probability of 1")
	}
}

func TestBatchesAreWholeSeededAndShuffledAnew(t *testing.T) {
	batches := nn.Batches(23, 5)
	pass := func() (all []int64) {
		for picks := range batches {
			all = append(all, picks.Int64s()...)
		}
		return all
	}
	tensor.Seed(1)
	first, second := pass(), pass()
	tensor.Seed(1)
	if again := pass(); !slices.Equal(first, again) || slices.Equal(first, second) || len(slices.Compact(slices.Sorted(slices.Values(first)))) != 20 {
		t.Errorf("passes gave %v and %v, and after the same seed %v", first, second, again)
	}
}

func TestMisuseNamesItsCause(t *testing.T) {
	x := tensor.Ones(4, 1)
	for want, misuse := range map[string]func(){
		"one shape, not [4 1] and [4]":     func() { nn.MSE(x, tensor.Ones(4)) },
		"positive delta":                   func() { nn.Huber(x, x, 0) },
		"LayerNorm of size [3]":            func() { nn.NewLayerNorm(3).Forward(x) },
		"axis 1 of its input":              func() { nn.NewBatchNorm(4).Forward(tensor.Ones(4), true) },
		"one value in a channel":           func() { nn.NewBatchNorm(4).Forward(x.T(), true) },
		"from 0 to 1, not 50":              func() { nn.Dropout(x, 50, false) },
		"not [4 1], [4 1] and [1 4]":       func() { nn.Attention(x, x, x.T(), false) },
		"must hold integers":               func() { nn.NewEmbedding(2, 2).Forward(x) },
		"index 2 is out of range":          func() { nn.NewEmbedding(2, 2).Forward(tensor.Arange(3)).Realize() },
		"0.W is a tensor.Tensor":           func() { nn.Params(&struct{ W tensor.Tensor }{}) },
		"batches of 128 from 100 examples": func() { nn.Batches(100, 128) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s", got)
				}
			}()
			misuse()
		})
	}
}
