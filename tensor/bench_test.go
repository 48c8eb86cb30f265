package tensor_test

import (
	"testing"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/tensor/optim"
)

// These are for profiling. tests/bench has the comparisons with peers.
func BenchmarkWork(b *testing.B) {
	x, y, tiny := tensor.Randn(1024, 1024).Realize(), tensor.Randn(1024, 1024).Realize(), tensor.Ones(4).Realize()
	halves := x.Cast(tensor.Float16).Realize()
	images, labels := tensor.Rand(128, 784), tensor.RandInt(10, 128)
	l1, l2 := nn.NewLinear(784, 512), nn.NewLinear(512, 10)
	opt := optim.Adam(nn.Params(l1, l2), 1e-5)
	for name, work := range map[string]func(){
		"tiny":    func() { tiny.Add(1).Realize() },
		"chain":   func() { x.Sin().Mul(y.Exp2()).Add(x.Abs().Add(1).Log2()).Realize() },
		"float16": func() { halves.Add(halves).Mul(halves).Realize() },
		"sum":     func() { x.Sum().Realize() },
		"columns": func() { x.Sum(0).Realize() },
		"softmax": func() { x.Softmax(1).Realize() },
		"matmul":  func() { x.MatMul(y).Realize() },
		"step":    func() { opt.Step(nn.CrossEntropy(l2.Forward(l1.Forward(images).ReLU()), labels)) },
	} {
		b.Run(name, func(b *testing.B) {
			work()
			for b.Loop() {
				work()
			}
		})
	}
}
