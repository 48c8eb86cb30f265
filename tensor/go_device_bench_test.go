package tensor_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
)

type besideOperands struct {
	x, y *tensor.Tensor
	norm *nn.LayerNorm
}

var besideWorks = []struct {
	name string
	f    func(besideOperands) *tensor.Tensor
}{
	{"add", func(o besideOperands) *tensor.Tensor { return o.x.Add(o.y) }},
	{"chain", func(o besideOperands) *tensor.Tensor { return o.x.Mul(o.y).Add(o.x.Mul(3)).Sub(o.y).ReLU() }},
	{"maths", func(o besideOperands) *tensor.Tensor { return o.x.Sin().Mul(o.y.Exp2()).Add(o.x.Abs().Add(1).Log2()) }},
	{"gelu", func(o besideOperands) *tensor.Tensor { return o.x.GELU() }},
	{"tanh", func(o besideOperands) *tensor.Tensor { return o.x.Tanh().Mul(o.y.Sigmoid()) }},
	{"sum", func(o besideOperands) *tensor.Tensor { return o.x.Sum() }},
	{"columns", func(o besideOperands) *tensor.Tensor { return o.x.Sum(0) }},
	{"rows", func(o besideOperands) *tensor.Tensor { return o.x.Sum(1) }},
	{"max", func(o besideOperands) *tensor.Tensor { return o.x.Max(1) }},
	{"softmax", func(o besideOperands) *tensor.Tensor { return o.x.Softmax(1) }},
	{"norm", func(o besideOperands) *tensor.Tensor { return o.norm.Forward(o.x) }},
}

// BenchmarkGoBesideCPU takes turns between the two devices, and reports the best time of each and their ratio.
func BenchmarkGoBesideCPU(b *testing.B) {
	if !slices.Contains(devices.Available(), "CPU") {
		b.Skip("there is no CPU device")
	}
	for _, c := range []struct {
		dtype         tensor.DType
		rows, columns int
	}{
		{tensor.Float32, 4096, 1024}, {tensor.Float32, 1001, 1003}, {tensor.Float32, 257, 777},
		{tensor.Float32, 10007, 100}, {tensor.Float32, 20011, 47}, {tensor.Float32, 50021, 10}, {tensor.Float64, 1001, 1003},
	} {
		b.Run(fmt.Sprintf("%v_%dx%d", c.dtype, c.rows, c.columns), func(b *testing.B) {
			on := func(device string) besideOperands {
				random := func(shape ...int) *tensor.Tensor { return tensor.Randn(shape...).Cast(c.dtype).To(device).Realize() }
				return besideOperands{random(c.rows, c.columns), random(c.rows, c.columns), &nn.LayerNorm{W: random(c.columns), B: random(c.columns), Eps: 1e-5}}
			}
			cpu, reference := on("CPU"), on("GO")
			for range 3 { // a new size first touches fresh memory
				besideWorks[0].f(reference).Realize()
				runtime.GC()
			}
			for _, work := range besideWorks {
				b.Run(work.name, func(b *testing.B) {
					best := [2]time.Duration{time.Hour, time.Hour}
					for b.Loop() {
						for i, o := range []besideOperands{cpu, reference} {
							runtime.GC()  // so that results reuse memory
							for range 4 { // the other device's threads spin for a while
								start := time.Now()
								work.f(o).Realize()
								best[i] = min(best[i], time.Since(start))
							}
						}
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(float64(best[0].Microseconds()), "µs-CPU")
					b.ReportMetric(float64(best[1].Microseconds()), "µs-GO")
					b.ReportMetric(float64(best[1])/float64(best[0]), "ratio")
				})
			}
		})
	}
}
