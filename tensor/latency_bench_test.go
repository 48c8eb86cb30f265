package tensor_test

import (
	"testing"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/nn"
	"github.com/kiln-nb/kiln/tensor/optim"
)

// BenchmarkOverhead times work whose kernels take next to no time. Somebody is watching, as in a cell.
func BenchmarkOverhead(b *testing.B) {
	defer events.Tally(func(events.Event) {})()
	tiny, x, y := tensor.Ones(4).Realize(), tensor.Randn(32, 8).Realize(), tensor.Randn(32, 1).Realize()
	l1, l2, l3 := nn.NewLinear(8, 32), nn.NewLinear(32, 32), nn.NewLinear(32, 1)
	opt := optim.Adam(nn.Params(l1, l2, l3), 1e-5)
	for name, work := range map[string]func(){
		"number": func() { tiny.Add(1).Realize() },
		"tensor": func() { tiny.Mul(tiny).Realize() },
		"item":   func() { tiny.Sum().Item() },
		"step":   func() { opt.Step(nn.MSE(l3.Forward(l2.Forward(l1.Forward(x).ReLU()).ReLU()), y)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			work()
			for b.Loop() {
				work()
			}
		})
	}
}

// BenchmarkFirst times first results. Run each in a process of its own, with -benchtime 1x and a KILN_CACHE that is empty or warm.
func BenchmarkFirst(b *testing.B) {
	x := tensor.Randn(1024).Realize()
	for name, prepare := range map[string]func() func(){
		"chain":       func() func() { return func() { x.Sin().Mul(x.Exp2()).Add(x.Abs().Add(1).Log2()).Realize() } },
		"transformer": transformerStep,
	} {
		b.Run(name, func(b *testing.B) {
			work := prepare()
			for b.Loop() {
				work()
			}
		})
	}
}

func transformerStep() func() {
	type block struct {
		Norm1, Norm2                     *nn.LayerNorm
		Query, Key, Value, Mix, Up, Down *nn.Linear
	}
	const batch, length, width, heads = 32, 64, 128, 4
	square := func() *nn.Linear { return nn.NewLinear(width, width) }
	blocks := make([]block, 3)
	for i := range blocks {
		blocks[i] = block{
			nn.NewLayerNorm(width), nn.NewLayerNorm(width), square(), square(), square(), square(),
			nn.NewLinear(width, 4*width), nn.NewLinear(4*width, width),
		}
	}
	symbols, norm, out := nn.NewEmbedding(width, width), nn.NewLayerNorm(width), square()
	text := tensor.RandInt(width, batch, length+1).Realize()
	opt := optim.AdamW(nn.Params(symbols, blocks, norm, out), 1e-3)
	opt.Clip = 1
	return func() {
		x := symbols.Forward(text.Slice(1, 0, length))
		for _, b := range blocks {
			normed := b.Norm1.Forward(x)
			byHead := func(l *nn.Linear) *tensor.Tensor {
				return l.Forward(normed).Reshape(batch, length, heads, -1).Transpose(1, 2)
			}
			seen := nn.Attention(byHead(b.Query), byHead(b.Key), byHead(b.Value), true)
			x = x.Add(b.Mix.Forward(seen.Transpose(1, 2).Reshape(batch, length, width)))
			x = x.Add(b.Down.Forward(b.Up.Forward(b.Norm2.Forward(x)).GELU()))
		}
		opt.Step(nn.CrossEntropy(out.Forward(norm.Forward(x)), text.Slice(1, 1, length+1)))
	}
}
