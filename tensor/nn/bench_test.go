package nn_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/nn"
)

// fastest reports the least time that work takes, which a busy machine disturbs less than the mean.
func fastest(b *testing.B, name string, flops int, work func() []*tensor.Tensor) {
	run := func() {
		var values []core.Value
		for _, x := range work() {
			values = append(values, (*core.Variable)(x).Value())
		}
		core.Realize(values...)
	}
	b.Run(name, func(b *testing.B) {
		run()
		least := time.Hour
		for b.Loop() {
			start := time.Now()
			run()
			least = min(least, time.Since(start))
		}
		b.ReportMetric(least.Seconds()*1e3, "least-ms")
		b.ReportMetric(float64(flops)/float64(least), "GFLOPS")
	})
}

func BenchmarkAttention(b *testing.B) {
	for _, shape := range [][]int{{32, 4, 64, 32}, {4, 8, 256, 64}, {1, 8, 1024, 64}, {2, 3, 777, 40}, {1, 1, 4096, 128}} {
		input := func() *tensor.Tensor { return tensor.Randn(shape...).Realize() }
		q, k, v, g := input().RequireGrad(), input().RequireGrad(), input().RequireGrad(), input()
		for _, causal := range []bool{false, true} {
			name, flops := fmt.Sprint(shape, causal), 4*q.Size()*shape[2]
			if causal {
				flops /= 2
			}
			fastest(b, name+"/forward", flops, func() []*tensor.Tensor {
				return []*tensor.Tensor{nn.Attention(q.Detach(), k.Detach(), v.Detach(), causal)}
			})
			fastest(b, name+"/both", flops*7/2, func() []*tensor.Tensor {
				return tensor.Grad(nn.Attention(q, k, v, causal).Mul(g).Sum(), q, k, v)
			})
		}
	}
}

// The channels lie last in memory, as they do between a network's layers, and then second, as a user makes them.
func BenchmarkConv2D(b *testing.B) {
	for _, c := range []struct{ batch, in, side, out, size, stride int }{
		{16, 3, 64, 64, 3, 1}, {4, 3, 224, 64, 7, 2}, {32, 64, 28, 64, 3, 1}, {8, 128, 28, 128, 3, 1}, {8, 256, 14, 256, 3, 1},
		{8, 256, 28, 64, 1, 1}, {8, 64, 56, 128, 3, 2}, {8, 128, 28, 256, 1, 2}, {8, 32, 32, 64, 5, 1}, {8, 64, 32, 128, 4, 2}, {17, 19, 53, 45, 5, 2},
	} {
		layer, down := nn.NewConv2D(c.in, c.out, c.size, c.stride, c.size/2), (c.side-c.size%2)/c.stride+1
		for _, last := range []bool{true, false} {
			x, g := tensor.Randn(c.batch, c.in, c.side, c.side).Realize(), tensor.Randn(c.batch, c.out, down, down).Realize()
			apply := func() *tensor.Tensor { return layer.Forward(x) }
			if last {
				x, g = x.Permute(0, 2, 3, 1).Realize(), g.Permute(0, 2, 3, 1).Realize()
				apply = func() *tensor.Tensor { return layer.Forward(x.Permute(0, 3, 1, 2)).Permute(0, 2, 3, 1) }
			}
			x.RequireGrad()
			name, flops := fmt.Sprint(c, last), 2*g.Size()*c.in*c.size*c.size
			fastest(b, name+"/forward", flops, func() []*tensor.Tensor { return []*tensor.Tensor{apply()} })
			fastest(b, name+"/images", flops, func() []*tensor.Tensor { return tensor.Grad(apply().Mul(g).Sum(), x) })
			fastest(b, name+"/weights", flops, func() []*tensor.Tensor { return tensor.Grad(apply().Mul(g).Sum(), layer.W, layer.B) })
		}
	}
}
