package nn_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
)

func Example() {
	layer := nn.NewLinear(4, 3)
	logits := layer.Forward(tensor.Ones(8, 4))
	fmt.Println(logits.Shape(), len(nn.Params(layer)))
	// Output: [8 3] 2
}

func TestParamsAreFoundOnceAndInOrder(t *testing.T) {
	type model struct {
		layers []*nn.Linear
		named  map[string]any
		frozen *tensor.Tensor
		self   *model
	}
	a, b, c := nn.NewLinear(1, 1), nn.NewLinear(1, 1), nn.NewLinear(1, 1)
	m := &model{layers: []*nn.Linear{a, nil, a}, named: map[string]any{"z": b, "y": *c, "x": a.W.Add(1)}, frozen: tensor.Ones(1)}
	m.self = m
	if got, want := nn.Params(m, b), []*tensor.Tensor{a.W, a.B, c.W, c.B, b.W, b.B}; !slices.Equal(got, want) {
		t.Errorf("found %d parameters, or in the wrong order", len(got))
	}
}

func TestCrossEntropy(t *testing.T) {
	logits := tensor.New([][]float64{{0, math.Log(3)}, {1000, math.Inf(-1)}}).RequireGrad()
	loss := nn.CrossEntropy(logits, tensor.New([]uint8{0, 0}))
	loss.Backward()
	got := append(logits.Grad().Float64s(), loss.Item())
	for i, want := range []float64{-0.375, 0.375, 0, 0, math.Log(4) / 2} {
		if !(math.Abs(got[i]-want) < 1e-12) {
			t.Errorf("gradient and loss are %v; number %d should be %v", got, i, want)
		}
	}

	defer func() {
		if err := fmt.Sprint(recover()); !strings.Contains(err, "index 2 is out of range") {
			t.Errorf("a bad label gave %s", err)
		}
	}()
	tensor.Grad(nn.CrossEntropy(logits, tensor.New([]int{0, 2})), logits)[0].Realize()
}
