package tests

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/tensor/optim"
)

// The losses with which the run that wrote the checkpoint went on.
const savedLosses = "saved/checkpoint-losses.json"

// everyLayer has a layer of each kind, held in each way that gives a tensor its name.
type everyLayer struct {
	Embedding *nn.Embedding
	Images    struct {
		Conv *nn.Conv2D
		norm *nn.BatchNorm
	}
	Norms map[string]any
	Heads []*nn.Linear
}

// A resumable is a model and an optimiser of each kind.
type resumable struct {
	model            *everyLayer
	sgd, adam, adamW *optim.Optimizer
}

func newResumable() resumable {
	m := &everyLayer{
		Embedding: nn.NewEmbedding(5, 4),
		Norms:     map[string]any{"layer": nn.NewLayerNorm(8), "rms": nn.NewRMSNorm(4)},
		Heads:     []*nn.Linear{nn.NewLinear(8, 4), nn.NewLinear(4, 3)},
	}
	m.Images.Conv, m.Images.norm = nn.NewConv2D(1, 2, 3, 1, 0), nn.NewBatchNorm(2)
	// The batch norm would leave this bias a gradient of rounding errors alone.
	m.Images.Conv.B = m.Images.Conv.B.Detach()
	return resumable{m, optim.SGD(nn.Params(m.Embedding, m.Images), 1), optim.Adam(nn.Params(m.Norms), 1), optim.AdamW(nn.Params(m.Heads), 1)}
}

func (r resumable) state() []any { return []any{r.model, r.sgd, r.adam, r.adamW} }

// loss draws its batch and its dropout, so it depends on the state of the random numbers too.
func (m *everyLayer) loss(train bool) *tensor.Tensor {
	ids := tensor.RandInt(5, 6, 4)
	x := m.Images.Conv.Forward(m.Embedding.Forward(ids).Unsqueeze(1))
	x = m.Norms["layer"].(*nn.LayerNorm).Forward(m.Images.norm.Forward(x, train).Flatten(1))
	x = m.Norms["rms"].(*nn.RMSNorm).Forward(m.Heads[0].Forward(nn.Dropout(x, 0.25, train)).Tanh())
	return nn.CrossEntropy(m.Heads[1].Forward(x), ids.Index(1, 0).Rem(3))
}

// train returns the losses of three steps, and then one from the running averages.
func (r resumable) train() (losses []float64) {
	for range 3 {
		loss := r.model.loss(true)
		r.sgd.Step(loss)
		r.adam.Step(loss)
		r.adamW.Step(loss)
		losses = append(losses, loss.Item())
	}
	return append(losses, r.model.loss(false).Item())
}

func writeCheckpoint(path string) {
	tensor.Seed(1)
	r := newResumable()
	r.sgd.Rate, r.sgd.Momentum = 0.1, 0.9
	r.adam.Rate, r.adam.Beta1, r.adam.Beta2 = 0.05, 0.8, 0.9
	r.adamW.Rate, r.adamW.Decay, r.adamW.Clip = 0.05, 0.2, 0.5
	r.train()
	must(0, nn.Save(path, r.state()...))
	must(0, os.WriteFile(savedLosses, append(must(json.Marshal(r.train())), '\n'), 0o644))
}

func checkCheckpoint(t *testing.T, path string) {
	var want []float64
	must(0, json.Unmarshal(must(os.ReadFile(savedLosses)), &want))
	tensor.Seed(2)
	r := newResumable()
	succeed(t, nn.Load(path, r.state()...))
	if diff := cmp.Diff(want, r.train(), cmpopts.EquateApprox(1e-4, 0)); diff != "" {
		t.Errorf("training resumes with other losses:\n%s", diff)
	}
}
