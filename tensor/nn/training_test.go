package nn_test

import (
	"runtime"
	"testing"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/tensor/optim"
)

func liveObjects() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only queues the cleanups
	runtime.ReadMemStats(&stats)
	return int(stats.HeapObjects)
}

func TestObviousLoopsNeitherCompileAgainNorGrow(t *testing.T) {
	useDevice(t, "GO")
	byHand := func(loss *tensor.Tensor, params []*tensor.Tensor, rate float64) {
		loss.Backward()
		for _, p := range params {
			p.Assign(p.Sub(p.Grad().Mul(rate)))
			p.ZeroGrad()
		}
	}
	for name, update := range map[string]func(*tensor.Tensor, []*tensor.Tensor, *optim.Optimizer){
		"never read":  func(loss *tensor.Tensor, _ []*tensor.Tensor, o *optim.Optimizer) { o.Step(loss) },
		"read before": func(loss *tensor.Tensor, _ []*tensor.Tensor, o *optim.Optimizer) { loss.Item(); o.Step(loss) },
		"read after":  func(loss *tensor.Tensor, _ []*tensor.Tensor, o *optim.Optimizer) { o.Step(loss); loss.Item() },
		"by hand":     func(loss *tensor.Tensor, p []*tensor.Tensor, o *optim.Optimizer) { byHand(loss, p, o.Rate) },
		"by hand, read after": func(loss *tensor.Tensor, p []*tensor.Tensor, o *optim.Optimizer) {
			byHand(loss, p, o.Rate)
			loss.Item()
		},
	} {
		t.Run(name, func(t *testing.T) {
			tensor.Seed(1)
			x := tensor.RandInt(6, 50)
			y := x.Rem(3)
			table, norm, rows, out := nn.NewEmbedding(6, 8), nn.NewBatchNorm(8), nn.NewLayerNorm(8), nn.NewLinear(8, 3)
			loss := func(x, y *tensor.Tensor, train bool) *tensor.Tensor {
				return nn.CrossEntropy(out.Forward(rows.Forward(nn.Dropout(norm.Forward(table.Forward(x), train), 0.1, train))), y)
			}
			params := nn.Params(table, norm, rows, out)
			opt, step := optim.AdamW(params, 0), 0
			train := func(epochs int) {
				for range epochs {
					for picks := range nn.Batches(50, 16) {
						opt.Rate = 0.1 * optim.Warmup(step, 5) * optim.Cosine(step, 400)
						update(loss(x.Take(0, picks), y.Take(0, picks), true), params, opt)
						step++
					}
				}
			}
			train(2)
			stop := events.Watch(func(e events.Event) {
				if e.Kind == events.Compile {
					t.Errorf("%s was compiled at step %d", e.Program.Name, step)
				}
			})
			train(10)
			before := liveObjects()
			train(100)
			if grown := liveObjects() - before; grown > 600 {
				t.Errorf("300 steps left %d more objects", grown)
			}
			stop()
			if last := loss(x, y, false).Item(); !(last < 0.1) {
				t.Errorf("the loss ended at %v", last)
			}
		})
	}
}
