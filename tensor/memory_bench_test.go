package tensor_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
)

// BenchmarkMemory times work that should go as fast as memory does. Means are at
// the mercy of other programs, so it gives the fastest and the median run too.
func BenchmarkMemory(b *testing.B) {
	type T = *tensor.Tensor
	run := func(name string, work func(x, y T) T, shapes ...[]int) {
		for _, shape := range shapes {
			b.Run(fmt.Sprint(name, shape), func(b *testing.B) {
				x, y := tensor.Rand(shape...).Realize(), tensor.Rand(shape...).Realize()
				for range 2 + min(40, 1<<25/x.Size()) { // until the pool has all the blocks that it will take
					work(x, y).Realize()
				}
				var times []time.Duration
				for b.Loop() {
					start := time.Now()
					work(x, y).Realize()
					times = append(times, time.Since(start))
				}
				slices.Sort(times)
				b.ReportMetric(float64(times[0].Microseconds()), "least-µs")
				b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
			})
		}
	}
	flat, square, odd, tall, wide := []int{1 << 22}, []int{2048, 2048}, []int{2047, 2053}, []int{1 << 19, 8}, []int{8, 1 << 19}
	large, cube, points, small := []int{6400, 6500}, []int{160, 161, 162}, []int{1_400_001, 3}, []int{500, 500}
	run("arithmetic", func(x, y T) T { return x.Mul(y).Add(x).Mul(0.5).Sub(y).ReLU() }, flat, small, large)
	run("maths", func(x, y T) T { return x.Sin().Mul(y.Exp2()).Add(x.Abs().Add(1).Log2()) }, flat)
	run("broadcast", func(x, y T) T { return x.Add(y.Slice(0, 0, 1)) }, square, odd, tall, points)
	run("mixed", func(x, y T) T { return x.Add(y.T()) }, square, []int{2047, 2047})
	run("transpose", func(x, _ T) T { return x.T().Reshape(-1).Add(1) }, square, odd, tall, wide, points, small, large)
	run("permute", func(x, _ T) T { return x.Permute(2, 1, 0).Reshape(-1).Add(1) }, cube)
	run("total", func(x, _ T) T { return x.Sum() }, flat, odd, large)
	for axis := range 3 {
		shapes := [][]int{cube}
		if axis < 2 {
			shapes = append(shapes, square, odd, tall, wide, points, small, large)
		}
		run(fmt.Sprint("sum", axis), func(x, _ T) T { return x.Sum(axis) }, shapes...)
		run(fmt.Sprint("cumsum", axis), func(x, _ T) T { return x.CumSum(axis) }, shapes...)
		run(fmt.Sprint("softmax", axis), func(x, _ T) T { return x.Softmax(axis) }, shapes...)
	}
	run("sum1", func(x, _ T) T { return x.Sum(1) }, []int{100_003, 37})
	run("cumsum", func(x, _ T) T { return x.CumSum(0) }, flat)
	for _, shape := range [][]int{{4096, 1024}, {4099, 1001}, {1 << 16, 64}, {3001, 1237}, {40960, 1024}} {
		var layer *nn.LayerNorm
		run("norm", func(x, _ T) T {
			if layer == nil {
				layer = nn.NewLayerNorm(x.Dim(1))
			}
			return layer.Forward(x).Detach()
		}, shape)
	}
}
