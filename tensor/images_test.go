package tensor_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
)

// The gradients are checked too: a sum of products gives each factor the other.
func TestConvolutionAgreesWithPlainLoops(t *testing.T) {
	onEachDeviceAndInGroups(t, func(t *testing.T) {
		g := &grower{Rand: rand.New(rand.NewPCG(5, 5))}
		for _, c := range sampled([]struct{ batch, in, out, height, width, rows, columns, stride, pad int }{
			{2, 1, 5, 6, 7, 3, 3, 1, 1}, {3, 32, 17, 5, 5, 3, 3, 1, 0}, {1, 3, 1, 9, 8, 5, 4, 2, 1}, {8, 2, 3, 7, 7, 1, 1, 3, 2}, {2, 5, 4, 3, 3, 3, 3, 5, 0},
			{1, 90, 2, 3, 4, 2, 3, 1, 3},
		}) {
			x, w := g.leaf(c.batch, c.in, c.height, c.width), g.leaf(c.out, c.in, c.rows, c.columns)
			y := x.lazy.RequireGrad().Conv2D(w.lazy.RequireGrad(), c.stride, c.pad)
			slope := g.leaf(y.Shape()...)
			dx, dw := plain{x.shape, make([]float64, len(x.data))}, plain{w.shape, make([]float64, len(w.data))}
			want := build(y.Shape(), func(at []int) (sum float64) {
				for tap := range c.in * c.rows * c.columns {
					row, column := at[2]*c.stride+tap/c.columns%c.rows-c.pad, at[3]*c.stride+tap%c.columns-c.pad
					if row >= 0 && row < c.height && column >= 0 && column < c.width {
						i, j := ((at[0]*c.in+tap/(c.rows*c.columns))*c.height+row)*c.width+column, at[1]*c.in*c.rows*c.columns+tap
						sum += x.data[i] * w.data[j]
						dx.data[i] += slope.at(at...) * w.data[j]
						dw.data[j] += slope.at(at...) * x.data[i]
					}
				}
				return sum
			})
			grads := tensor.Grad(y.Mul(slope.lazy).Sum(), x.lazy, w.lazy)
			realize(y, grads[0], grads[1])
			expectClose(t, fmt.Sprint(c), y, want, 0)
			expectClose(t, fmt.Sprint(c, " by the images"), grads[0], dx, 0)
			expectClose(t, fmt.Sprint(c, " by the weights"), grads[1], dw, 0)
		}
	})
}

// A convolution is linear in the images, so their gradient is its transpose, and that one's gradient is the convolution again.
func TestEachWayToAConvolutionsGradientIsItsTranspose(t *testing.T) {
	g := &grower{Rand: rand.New(rand.NewPCG(7, 7))}
	leaf := func(shape ...int) *tensor.Tensor {
		return g.leaf(shape...).lazy.To("GO").Cast(tensor.Float64).RequireGrad()
	}
	for range 40 {
		in, out, stride, pad := 1+g.IntN(1+g.IntN(30)), 1+g.IntN(1+g.IntN(30)), 1+g.IntN(1+g.IntN(12)), g.IntN(4)
		x, w := leaf(2, in, 5+g.IntN(5), 5+g.IntN(5)), leaf(out, in, 1+g.IntN(5), 1+g.IntN(5))
		y := x.Conv2D(w, stride, pad)
		slope := leaf(y.Shape()...)
		forth := y.Mul(slope).Sum()
		back := tensor.Grad(forth, x)[0].Mul(x).Sum()
		if off := tensor.Grad(back, slope)[0].Sub(y).Abs().Max().Item(); off != 0 || back.Item() != forth.Item() {
			t.Errorf("%v by %v, stride %d, padding %d: %v != %v, or off by %v", x.Shape(), w.Shape(), stride, pad, back, forth, off)
		}
	}
}

func TestMaxPoolGivesItsGradientToTheFirstGreatest(t *testing.T) {
	onEachDeviceAndInGroups(t, func(t *testing.T) {
		g := &grower{Rand: rand.New(rand.NewPCG(6, 6))}
		for _, c := range sampled([]struct{ size, stride int }{{2, 2}, {3, 2}, {2, 3}, {1, 1}}) {
			x := g.leaf(2, 5, 7, 8)
			y := x.lazy.RequireGrad().MaxPool2D(c.size, c.stride)
			dx := plain{x.shape, make([]float64, len(x.data))}
			want := build(y.Shape(), func(at []int) float64 {
				best, place := math.Inf(-1), 0
				for tap := range c.size * c.size {
					if i := ((at[0]*5+at[1])*7+at[2]*c.stride+tap/c.size)*8 + at[3]*c.stride + tap%c.size; x.data[i] > best {
						best, place = x.data[i], i
					}
				}
				dx.data[place]++
				return best
			})
			slopes := tensor.Grad(y.Sum(), x.lazy)[0]
			realize(y, slopes)
			expectClose(t, fmt.Sprint(c), y, want, 0)
			expectClose(t, fmt.Sprint(c, " gradient"), slopes, dx, 0)
		}
	})
	expectFailure(t, "window does not fit", func() { tensor.Ones(1, 1, 2, 2).MaxPool2D(3, 1) })
	expectFailure(t, "must be [out channels height width]", func() { tensor.Ones(1, 2, 4, 4).Conv2D(tensor.Ones(1, 3, 2, 2), 1, 0) })
}
