package nn_test

import (
	"bytes"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/tensor/optim"
)

type trainee struct {
	layer *nn.Linear
	mean  *tensor.Tensor
}

func newTrainee() *trainee { return &trainee{nn.NewLinear(3, 2), tensor.Zeros()} }

func (m *trainee) train(o *optim.Optimizer, steps int) {
	for range steps {
		loss := m.layer.Forward(tensor.Randn(4, 3)).Pow(2).Mean()
		m.mean.Assign(m.mean.Mul(0.9).Add(loss))
		o.Step(loss)
		o.Rate *= 0.9
	}
}

func (m *trainee) numbers() []float64 {
	return slices.Concat(m.layer.W.Float64s(), m.layer.B.Float64s(), m.mean.Float64s())
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestResumingIsExact(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, newOptimizer := range map[string]func([]*tensor.Tensor, float64) *optim.Optimizer{"SGD": optim.SGD, "Adam": optim.Adam} {
		for _, before := range []int{0, 3} {
			m := newTrainee()
			o := newOptimizer(nn.Params(m), 0.1)
			o.Momentum, o.Decay, o.Clip = 0.9, 0.01, math.Inf(1)
			m.train(o, before)
			succeed(t, nn.Save("c.safetensors", m, o))
			saved := m.numbers()
			m.train(o, 3)
			want := m.numbers()

			fresh := newTrainee()
			succeed(t, nn.Load("c.safetensors", fresh))
			if !slices.Equal(fresh.numbers(), saved) {
				t.Errorf("%s: the model alone is %v, want %v", name, fresh.numbers(), saved)
			}
			for m, o := range map[*trainee]*optim.Optimizer{m: o, fresh: newOptimizer(nn.Params(fresh), 5)} {
				succeed(t, nn.Load("c.safetensors", m, o))
				if m.train(o, 3); !slices.Equal(m.numbers(), want) {
					t.Errorf("%s after %d steps: resumed to %v, want %v", name, before, m.numbers(), want)
				}
			}
		}
	}
}

func TestLoadIsAllOrNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	saved := newTrainee()
	succeed(t, nn.Save("c", saved, optim.Adam(nn.Params(saved), 0.5)))
	file, err := os.ReadFile("c")
	succeed(t, err)
	succeed(t, os.WriteFile("cut", file[:len(file)-1], 0o600))
	succeed(t, os.WriteFile("newer", bytes.Replace(file, []byte(`checkpoint":"1"`), []byte(`checkpoint":"2"`), 1), 0o600))
	succeed(t, os.WriteFile("seedless", bytes.Replace(file, []byte("kiln.random"), []byte("kiln.rAndom"), 1), 0o600))

	m := newTrainee()
	adam, before := optim.Adam(nn.Params(m), 1), m.numbers()
	for want, err := range map[string]error{
		"cut: it is cut off":     nn.Load("cut", m, adam),
		`version "2"`:            nn.Load("newer", m, adam),
		"random numbers":         nn.Load("seedless", m, adam),
		`tensor "2" is missing`:  nn.Load("c", m, adam, tensor.Ones(1)),
		`extra tensor "0.mean"`:  nn.Load("c", &trainee{layer: m.layer}),
		`"optimizer.1.0.moment2`: nn.Load("c", m, optim.SGD(nn.Params(m), 1)),
		"leads to no tensor":     nn.Load("c", m, new(int)),
		"no model":               nn.Save("c"),
		`named "0.a.0"`:          nn.Save("c", map[string]any{"a": []any{m.mean}, "a.0": m.layer.W}),
		`"0.mean" is float32 [] in the file, but float32 [2] here`: nn.Load("c", &trainee{m.layer, tensor.Ones(2)}, adam),
		`"0.mean" is float32 [] in the file, but int64 [] here`:    nn.Load("c", &trainee{m.layer, tensor.New(1)}, adam),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if !slices.Equal(m.numbers(), before) || adam.Rate != 1 {
		t.Errorf("failed loads changed %v to %v, or the rate to %v", before, m.numbers(), adam.Rate)
	}
}

func TestCheckpointFindsNestedState(t *testing.T) {
	t.Chdir(t.TempDir())
	type trainer struct {
		opt         *optim.Optimizer
		lanes, data *tensor.Tensor
	}
	build := func(x float64) trainer {
		w := tensor.Full(x, 2, 4).Cast(tensor.BFloat16.Vec(4)).To("GO")
		return trainer{optim.SGD([]*tensor.Tensor{tensor.Ones(2).RequireGrad()}, x), w, tensor.Ones(2).To("disk:data")}
	}
	from, to := build(3), build(4)
	succeed(t, nn.Save("c", from))
	succeed(t, nn.Load("c", to))
	if to.opt.Rate != 3 || to.lanes.String() != from.lanes.String() || to.lanes.Device() != "GO" || len(nn.Params(to)) > 0 {
		t.Errorf("rate %v, lanes %v on %s, parameters %v", to.opt.Rate, to.lanes, to.lanes.Device(), nn.Params(to))
	}
}
