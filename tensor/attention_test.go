package tensor_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/nn"
)

type attention func(q, k, v *tensor.Tensor, causal bool) *tensor.Tensor

func plainAttention(q, k, v *tensor.Tensor, causal bool) *tensor.Tensor {
	scores := q.MatMul(k.T()).Div(math.Sqrt(float64(q.Dim(-1))))
	if causal {
		scores = tensor.Where(tensor.Arange(k.Dim(-2)).Le(tensor.Arange(q.Dim(-2)).Unsqueeze(1)), scores, math.Inf(-1))
	}
	return scores.Softmax(-1).MatMul(v)
}

type attentionCase struct {
	q, k, v []int
	causal  bool
	dtype   tensor.DType
	order   int // of the highest derivative
	within  float64
}

// run returns the result and its derivatives, for operands that every float holds exactly.
func (c attentionCase) run(attend attention, dtype tensor.DType) (all [][]float64) {
	count := 0
	leaf := func(shape []int) *tensor.Tensor {
		numbers := make([]float32, tensor.Zeros(shape...).Size())
		for i := range numbers {
			count++
			numbers[i] = float32(count*count%1009%61-30) / 16
		}
		return tensor.New(numbers).Reshape(shape...).Cast(dtype).RequireGrad()
	}
	q, k, v := leaf(c.q), leaf(c.k), leaf(c.v)
	results := []*tensor.Tensor{attend(q, k, v, c.causal)}
	for last := results; len(results) <= 3*c.order; results = append(results, last...) {
		loss := tensor.Zeros().Cast(dtype)
		for _, x := range last {
			loss = loss.Add(x.Mul(leaf(x.Shape())).Sum())
		}
		last = tensor.Grad(loss, q, k, v)
	}
	realize(results...)
	for _, x := range results {
		all = append(all, x.Float64s())
	}
	return all
}

func (c attentionCase) check(t *testing.T) {
	t.Helper()
	got, tested := c.run(nn.Attention, c.dtype), core.DefaultDevice()
	defer device.Use(tested)
	device.Use(devicetest.Find(t, "GO"))
	for i, want := range c.run(plainAttention, tensor.Float64) {
		largest := max(slices.Max(want), -slices.Min(want))
		for j := range want {
			if !(math.Abs(got[i][j]-want[j]) <= c.within*largest) {
				t.Errorf("%v on %s: element %d of result %d is %v, want %v", c, tested.Name, j, i, got[i][j], want[j])
				break
			}
		}
	}
}

func TestAttentionInBlocksAgreesWithStoredScores(t *testing.T) {
	odd := attentionCase{[]int{131, 5}, []int{70, 5}, []int{70, 19}, true, tensor.Float32, 1, 3e-6}
	broadcast := attentionCase{[]int{2, 1, 17, 8}, []int{3, 67, 8}, []int{67, 3}, false, tensor.Float32, 1, 3e-6}
	for _, c := range []attentionCase{
		odd, broadcast,
		{[]int{35, 7}, []int{99, 7}, []int{99, 1}, true, tensor.Float64, 1, 1e-14},
		{[]int{32, 16}, []int{32, 16}, []int{32, 16}, false, tensor.BFloat16, 0, 4e-3},
	} {
		c.check(t)
	}
	inGroups(t, func(t *testing.T) {
		core.DefaultDevice().Caps.LargestBuffer = 20 << 10 // less than the scores take
		odd.check(t)
		broadcast.check(t)
	})
	defer device.Use(core.DefaultDevice())
	device.Use(devicetest.Find(t, "GO"))
	odd.order = 2
	odd.check(t)
}

func TestAttentionTakesExtremeScores(t *testing.T) {
	// The first blocks of keys have scores of -Inf, and the last key's is far above the rest.
	keys := slices.Concat(slices.Repeat([]float32{float32(math.Inf(-1))}, 130), []float32{-1e15, 3, 1e15})
	q, v := tensor.Ones(16, 1).Mul(1e15), tensor.Arange(len(keys)).Cast(tensor.Float32).Unsqueeze(1).RequireGrad()
	out := nn.Attention(q, tensor.New(keys).Unsqueeze(1), v, false)
	slopes := tensor.Grad(out.Sum(), v)[0].Float32s()
	if got := out.Float32s(); slices.Min(got) != 132 || slices.Max(got) != 132 || slopes[132] != 16 || slices.Max(slopes[:132]) != 0 {
		t.Errorf("got %v, and the gradient %v", got, slopes)
	}
}

func TestAttentionIsNotRepeatedForEachGradient(t *testing.T) {
	leaf := func() *tensor.Tensor { return tensor.Randn(16, 2).To("GO").Realize().RequireGrad() }
	q, k, v := leaf(), leaf(), leaf()
	launches := 0
	defer events.Watch(func(e events.Event) {
		if e.Kind == events.Launch && strings.HasPrefix(e.Program.Name, "attention") {
			launches++
		}
	})()
	for _, g := range tensor.Grad(nn.Attention(q, k, v, true).Realize().Sum(), q, k, v) {
		g.Realize()
	}
	if launches != 3 { // the result, the queries' gradient, and the keys' and values'
		t.Errorf("%d launches", launches)
	}
}

func TestLongAttentionIsAFewKernels(t *testing.T) {
	check := func(t *testing.T) {
		x := tensor.Randn(2, 1<<20, 64).RequireGrad()
		var names []string
		for _, kernel := range tensor.Schedule(tensor.Grad(nn.Attention(x, x, x, true).Sum(), x)...) {
			names = append(names, kernel.Name)
		}
		if len(names) > 8 || !slices.Contains(names, "attention") || !slices.Contains(names, "attention_gradient") {
			t.Errorf("the kernels are %v", names)
		}
	}
	check(t)
	inGroups(t, check)
}
