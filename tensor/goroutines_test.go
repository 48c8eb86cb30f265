package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/field"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/tensor/optim"
)

// These tests are most of use under the race detector.

const crowd, visits = 8, 10

func together(visit func(who int)) {
	var group sync.WaitGroup
	for who := range crowd {
		group.Go(func() {
			for range visits {
				visit(who)
			}
		})
	}
	group.Wait()
}

func TestGoroutinesShareAPendingGraph(t *testing.T) {
	x := tensor.Arange(6000).Cast(tensor.Float64).Reshape(60, 100).RequireGrad()
	pending := x.Mul(x)
	state := tensor.Zeros(5000)
	together(func(who int) {
		expectText(t, fmt.Sprint(2*5999*who), tensor.Grad(pending.Mul(who).Sum(), x)[0].Max().Item())
		expectText(t, "5999", pending.Sqrt().To("GO").Max().Item())
		state.Assign(tensor.Full(float64(who), 5000))
		if all := state.Float32s(); slices.Min(all) != slices.Max(all) {
			t.Error("an assignment was seen half done")
		}
		if text := fmt.Sprint(tensor.Rand(3), pending); strings.Contains(text, "PANIC") {
			t.Error(text)
		}
	})
}

func TestGoroutinesShareAnOptimiser(t *testing.T) {
	w := tensor.Zeros(5000).RequireGrad()
	sgd := optim.SGD([]*tensor.Tensor{w}, 1)
	together(func(int) { sgd.Step(w.Sum()) })
	expectText(t, fmt.Sprint(-crowd*visits, -crowd*visits), w.Min().Item(), w.Max().Item())
}

func TestGoroutinesTrainAsIfAlone(t *testing.T) {
	inputs := tensor.Linspace(-1, 1, 64).Reshape(16, 4)
	targets := inputs.Sin()
	learner := func() (step func() float64) {
		model := &nn.Linear{W: tensor.Full(0.1, 4, 4).RequireGrad()}
		adam := optim.Adam(nn.Params(model), 0.05)
		return func() float64 {
			loss := nn.MSE(model.Forward(inputs), targets)
			adam.Step(loss)
			return loss.Item()
		}
	}
	var steps [crowd]func() float64
	var losses [crowd]float64
	for who := range steps {
		steps[who] = learner()
	}
	together(func(who int) { losses[who] = steps[who]() })
	alone, want := learner(), 0.0
	for range visits {
		want = alone()
	}
	if math.Abs(slices.Min(losses[:])-want) > 1e-6 || math.Abs(slices.Max(losses[:])-want) > 1e-6 {
		t.Errorf("got %v, want %v", losses, want)
	}
}

func TestGoroutinesShareFields(t *testing.T) {
	source, sparse := field.New[float32](5000), field.Declare[int32]()
	field.Root().Pointer(16).Dense(64).Place(sparse)
	source.Fill(1)
	together(func(who int) {
		own := field.FromTensor[float32](source.Tensor().Mul(who))
		before := own.Tensor()
		own.Set(-1, who)
		expectText(t, fmt.Sprint(5000*who, -1), before.Sum().Item(), own.Tensor().Min().Item())
		for i := range 16 {
			sparse.AtomicAdd(1, 64*i)
		}
	})
	expectText(t, fmt.Sprint(16*crowd*visits), sparse.Tensor().Sum().Item())
}

func TestANaNStopsOnlyItsOwnGoroutine(t *testing.T) {
	stopOnNaN(t)
	w := list(1, 4).RequireGrad()
	shared := w.Sqrt()
	together(func(who int) {
		if who%2 == 0 {
			shared.Mul(4).Sum().Backward()
		} else {
			expectFailure(t, "Log made -Inf at [0]", func() { shared.Sub(1).Log() })
		}
	})
	expectText(t, fmt.Sprint([]int{crowd * visits, crowd * visits / 2}), w.Grad().Float32s())

	// The mode may also change in the middle of another goroutine's work.
	w.ZeroGrad()
	together(func(who int) {
		tensor.StopOnNaN(who%2 == 0)
		w.Sqrt().Mul(4).Sum().Backward()
	})
	expectText(t, fmt.Sprint([]int{2 * crowd * visits, crowd * visits}), w.Grad().Float32s())
}
