package optim_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/tensor/optim"
)

func Example() {
	x := tensor.Zeros().RequireGrad()
	opt := optim.SGD([]*tensor.Tensor{x}, 0.25)
	for range 30 {
		opt.Step(x.Sub(3).Pow(2))
	}
	fmt.Printf("%.4f\n", x.Item())
	// Output: 3.0000
}

func TestUpdatesFollowTheirFormulas(t *testing.T) {
	for _, adam := range []bool{false, true} {
		p, unused := tensor.New([]float64{3, -4}).RequireGrad(), tensor.Ones(1).RequireGrad()
		opt := optim.SGD([]*tensor.Tensor{p, unused}, 0.1)
		if adam {
			opt = optim.Adam([]*tensor.Tensor{p, unused}, 0.1)
		}
		opt.Momentum, opt.Decay, opt.Clip = 0.5, 0.2, 9
		x, mean, square := []float64{3, -4}, make([]float64, 2), make([]float64, 2)
		for step := 1.0; step <= 5; step++ {
			opt.Step(p.Pow(2).Sum())
			scale := min(1, 9/(2*math.Hypot(x[0], x[1])+1e-6))
			for i := range x {
				g := 2 * x[i] * scale
				if x[i] *= 1 - 0.1*0.2; adam {
					mean[i], square[i] = 0.9*mean[i]+0.1*g, 0.999*square[i]+0.001*g*g
					x[i] -= 0.1 * mean[i] / (1 - math.Pow(0.9, step)) / (math.Sqrt(square[i]/(1-math.Pow(0.999, step))) + 1e-8)
				} else {
					mean[i] = 0.5*mean[i] + g
					x[i] -= 0.1 * mean[i]
				}
			}
		}
		if got := p.Float64s(); !(math.Abs(got[0]-x[0])+math.Abs(got[1]-x[1]) < 1e-12) || unused.Item() != 1 {
			t.Errorf("adam=%v: got %v and %v, want %v and 1", adam, got, unused.Item(), x)
		}
	}
}

func TestLaterStepsCompileNothingAndHoldNoMoreMemory(t *testing.T) {
	x, y := tensor.Randn(64, 300).Mul(2), tensor.RandInt(10, 64)
	l1, l2 := nn.NewLinear(300, 256), nn.NewLinear(256, 10)
	l2.B = tensor.Zeros(10).RequireGrad()
	opt := optim.Adam(nn.Params(l1, l2), 0.01)
	step := func(i int) float64 {
		lo := i % 2 * 32
		loss := nn.CrossEntropy(l2.Forward(l1.Forward(x.Slice(0, lo, lo+32)).ReLU()), y.Slice(0, lo, lo+32))
		opt.Step(loss)
		return loss.Item()
	}
	first := step(0)
	defer events.Watch(func(e events.Event) {
		if e.Kind == events.Compile {
			t.Errorf("%s was compiled after the first step", e.Program.Name)
		}
	})()
	opt.Rate, opt.Decay, opt.Clip, opt.Beta1 = 0.005, 0.01, 1, 0.8
	var last float64
	for i := range 1000 {
		last = step(i)
	}
	if !(last < first/100) {
		t.Errorf("the loss went from %v to %v", first, last)
	}
	// Each step leaves 300 kB of old weights behind.
	d, _ := device.Default()
	if lent, idle := d.MemoryHeld(); lent+idle > 64<<20 {
		t.Errorf("the pool holds %d bytes", lent+idle)
	}
}

func TestAFailedStepChangesNothing(t *testing.T) {
	layer := nn.NewLinear(2, 2)
	opt := optim.Adam(nn.Params(layer), 0.1)
	step := func(label int) { opt.Step(nn.CrossEntropy(layer.Forward(tensor.Ones(1, 2)), tensor.New([]int{label}))) }
	step(0)
	before := layer.W.Detach()
	func() {
		defer func() {
			if recover() == nil {
				t.Error("a bad label was accepted")
			}
		}()
		step(2)
	}()
	if !slices.Equal(layer.W.Float32s(), before.Float32s()) {
		t.Error("the failed step changed the weights")
	}
	if step(0); slices.Equal(layer.W.Float32s(), before.Float32s()) {
		t.Error("the next step changed nothing, or changed an earlier tensor too")
	}
}

// The update's graph is written once, so everything that may change between steps is changed here.
func TestAnUpdateFollowsWhatChanges(t *testing.T) {
	a, b := tensor.Zeros(2, 2).RequireGrad(), tensor.Zeros(2).RequireGrad()
	opt := optim.SGD([]*tensor.Tensor{a, b}, 1)
	g, ones := tensor.New([][]float32{{1, 2}, {3, 4}}), tensor.Ones(2)
	opt.Apply(g, ones)
	earlier := a.Add(0)
	opt.Rate = 2
	opt.Apply(g, ones)
	opt.Apply(g.T(), nil)
	opt.Apply(nil, ones)
	func() {
		defer func() {
			if recover() == nil {
				t.Error("an index out of range went unnoticed")
			}
		}()
		opt.Apply(nil, ones.Take(0, tensor.Arange(2).Add(1)))
	}()
	opt.Decay = 0.25
	opt.Apply(nil, ones)
	if got := fmt.Sprint(earlier.Float32s(), a.Float32s(), b.Float32s()); got != "[-1 -2 -3 -4] [-5 -12 -13 -20] [-4.5 -4.5]" {
		t.Errorf("got %s", got)
	}
}

func TestPlainSGDRemembersNoInfinity(t *testing.T) {
	w := tensor.Ones().To("GO").RequireGrad()
	opt := optim.SGD([]*tensor.Tensor{w}, 0.5)
	opt.Step(w.Mul(math.Inf(1)))
	w.Assign(tensor.Ones().To("GO"))
	if opt.Step(w); w.Item() != 0.5 {
		t.Errorf("a step after the weights were put right gave %v", w)
	}
}

func TestAGradientCannotChangeItsParametersDType(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); got != "gradient 0 is float32x4, but its parameter is float32" {
			t.Errorf("got %s", got)
		}
	}()
	optim.SGD([]*tensor.Tensor{tensor.Ones(2).RequireGrad()}, 1).Apply(tensor.Ones(2, 4).Cast(tensor.Float32.Vec(4)))
}
