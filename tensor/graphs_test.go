package tensor_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/tensor"
)

var graphCount = flag.Int("graphs", devicetest.Sample(24, 120), "how many random graphs to try on each device, or to sample from")

// A twin is one expression, both as a lazy tensor and worked out plainly.
type twin struct {
	lazy *tensor.Tensor
	plain
	story string
}

type grower struct {
	*rand.Rand
	made []twin
}

func (g *grower) leaf(shape ...int) twin {
	p := build(shape, func([]int) float64 { return float64(g.IntN(33)-16) / 8 })
	return twin{p.tensor(), p, fmt.Sprint(shape)}
}

func (g *grower) length() int {
	return []int{1, 2, 3, 4, 5, 8, 16, 17, 24, 33, 64, 130}[g.IntN(12)]
}

// partner returns something that broadcasts to x: if possible a part of the same graph, so that nodes are shared.
func (g *grower) partner(x twin) twin {
	for _, i := range g.Perm(len(g.made)) {
		if y := g.made[i]; slices.Equal(y.shape, x.shape) && g.IntN(3) > 0 {
			return y
		}
	}
	shape := slices.Clone(x.shape[g.IntN(len(x.shape)):])
	return g.leaf(with(shape, g.IntN(len(shape)), 1)...)
}

func (g *grower) grow(x twin) twin {
	axis := g.IntN(len(x.shape))
	n, last := x.shape[axis], len(x.shape)-1
	next := func(step string, lazy *tensor.Tensor, element func(at []int) float64) twin {
		return twin{lazy, build(lazy.Shape(), element), fmt.Sprintf("%s.%s@%d→%v", x.story, step, axis, lazy.Shape())}
	}
	switch g.IntN(15) {
	case 0:
		return next("sin", x.lazy.Sin(), func(at []int) float64 { return math.Sin(x.at(at...)) })
	case 1, 2:
		y := g.partner(x)
		return next("add("+y.story+")", x.lazy.Mul(0.5).Add(y.lazy), func(at []int) float64 { return x.at(at...)/2 + y.at(at...) })
	case 3:
		y := g.partner(x)
		return next("max("+y.story+")", x.lazy.Maximum(y.lazy), func(at []int) float64 { return max(x.at(at...), y.at(at...)) })
	case 4:
		return next("transpose", x.lazy.Transpose(axis, last), func(at []int) float64 {
			at[axis], at[last] = at[last], at[axis]
			return x.at(at...)
		})
	case 5:
		rows := 1 + g.IntN(min(len(x.data), 40))
		for len(x.data)%rows != 0 {
			rows--
		}
		return next("reshape", x.lazy.Reshape(rows, -1), func(at []int) float64 { return x.data[at[0]*(len(x.data)/rows)+at[1]] })
	case 6:
		lo := g.IntN(n)
		return next(fmt.Sprint("slice", lo), x.lazy.Slice(axis, lo, lo+1+g.IntN(n-lo)), func(at []int) float64 { return x.at(with(at, axis, at[axis]+lo)...) })
	case 7:
		before := g.IntN(4)
		return next(fmt.Sprint("pad", before), x.lazy.Pad(axis, before, g.IntN(4), 0.25), func(at []int) float64 {
			if at[axis] -= before; at[axis] < 0 || at[axis] >= n {
				return 0.25
			}
			return x.at(at...)
		})
	case 8:
		return next("flip", x.lazy.Flip(axis), func(at []int) float64 { return x.at(with(at, axis, n-1-at[axis])...) })
	case 9:
		sums := x.fold(axis, 0, func(a, b float64) float64 { return a + b })
		return next("mean", x.lazy.Mean(axis).Unsqueeze(0), func(at []int) float64 { return sums.at(at...) / float64(n) })
	case 10:
		tops := x.fold(axis, math.Inf(-1), math.Max)
		return next("lessmax", x.lazy.Sub(x.lazy.Max(axis).Unsqueeze(axis)), func(at []int) float64 {
			return x.at(at...) - tops.at(slices.Delete(slices.Clone(at), axis, axis+1)...)
		})
	case 11:
		depth := x.shape[last]
		w := g.leaf(g.length(), depth)
		return next("matmul", x.lazy.MatMul(w.lazy.T()).Div(depth), func(at []int) (sum float64) {
			for k := range depth {
				sum += x.at(with(at, last, k)...) * w.at(at[last], k)
			}
			return sum / float64(depth)
		})
	case 12:
		picks := make([]int, g.length())
		for i := range picks {
			picks[i] = g.IntN(n)
		}
		return next("take", x.lazy.Take(axis, tensor.New(picks)), func(at []int) float64 { return x.at(with(at, axis, picks[at[axis]])...) })
	case 13:
		y := g.leaf(with(x.shape, axis, g.length())...)
		return next("concat", tensor.Concat(axis, x.lazy, y.lazy.Neg()), func(at []int) float64 {
			if at[axis] >= n {
				return -y.at(with(at, axis, at[axis]-n)...)
			}
			return x.at(at...)
		})
	}
	return next("cumsum", x.lazy.CumSum(axis).Div(n), func(at []int) (sum float64) {
		for i := range at[axis] + 1 {
			sum += x.at(with(at, axis, i)...)
		}
		return sum / float64(n)
	})
}

func TestRandomGraphsAgreeWithPlainLoops(t *testing.T) {
	onEachDeviceAndInGroups(t, checkRandomGraphs)
}

func checkRandomGraphs(t *testing.T) {
	for seed := range *graphCount / oneIn() {
		g := &grower{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		x := g.leaf([]int{g.length(), g.length(), 1 + g.IntN(6)}[:1+g.IntN(3)]...)
		for range 2 + g.IntN(8) {
			if g.made = append(g.made, x); len(x.data) < 60_000 && slices.Max(x.shape) < 3000 && len(x.data)/slices.Min(x.shape) < 20_000 {
				x = g.grow(x)
			}
		}
		expectClose(t, fmt.Sprint("seed ", seed, ": ", x.story), x.lazy, x.plain, 2e-5)
	}
}

func TestMatMulAtEveryEdgeOfItsTiles(t *testing.T) {
	onEachDevice(t, func(t *testing.T) {
		g := &grower{Rand: rand.New(rand.NewPCG(2, 2))}
		for i, size := range sampled([][3]int{{2, 2, 2}, {64, 530, 70}, {13, 10, 300}, {270, 81, 259}, {7, 65, 3}, {1, 40, 3000}, {300, 1, 33}, {5, 7, 1}, {3, 2, 20_001}}) {
			m, n, k := size[0], size[1], size[2]
			a, b, bias := g.leaf(2, m, k), g.leaf(2, k, n), g.leaf(n)
			want := build([]int{2, m, n}, func(at []int) (sum float64) {
				for j := range k {
					sum += a.at(at[0], at[1], j) * b.at(at[0], j, at[2])
				}
				return max(0, sum+bias.at(at[2]))
			})
			kind := []tensor.DType{tensor.Float32, tensor.Float64}[i%2]
			if !tensor.Supports(devices.Default(), kind) {
				kind = tensor.Float32
			}
			turned := func(x twin) *tensor.Tensor { return brought(x.lazy.To("GO").Cast(kind).T()).T() }
			x, y := a.lazy.Cast(kind), b.lazy.Cast(kind)
			straight, transposed := x.MatMul(y).Add(bias.lazy).ReLU(), turned(a).MatMul(turned(b)).Add(bias.lazy).ReLU()
			realize(straight, transposed)
			expectClose(t, fmt.Sprint(size), straight, want, 0)
			expectClose(t, fmt.Sprint(size, " transposed"), transposed, want, 0)
		}
	})
}

func TestLongReductionsAlongEachAxis(t *testing.T) {
	onQuickDevices(t, func(t *testing.T) {
		g := &grower{Rand: rand.New(rand.NewPCG(3, 3))}
		for _, shape := range sampled([][]int{{3, 5001}, {5001, 3}, {131, 70}, {2, 4097, 17}, {70_001}}) {
			x := g.leaf(shape...)
			for axis := range shape {
				expectClose(t, fmt.Sprint("sum ", shape, axis), x.lazy.Sum(axis), x.fold(axis, 0, func(a, b float64) float64 { return a + b }), 0)
			}
		}
		long := tensor.Full(0.25, 2, 1<<21).Add(0x1p-12).Realize()
		if got, want := long.MatMul(long.T()).Max().Item(), (0.25+0x1p-12)*(0.25+0x1p-12)*(1<<21); math.Abs(got/want-1) > 5e-6 {
			t.Errorf("a long product is %v, want %v", got, want)
		}
		sum := tensor.Full(0.1, 1<<23).Realize().Sum().Item()
		if want := float64(float32(0.1)) * (1 << 23); math.Abs(sum/want-1) > 2e-6 {
			t.Errorf("a long sum is %v, want %v", sum, want)
		}
	})
}

// Central differences in Float64 check each gradient, and the gradient of its square checks the second derivative.
func TestGradientsAgreeWithDifferences(t *testing.T) {
	type T = *tensor.Tensor
	picks := tensor.New([][]int{{2, 0, 2}, {1, 1, 3}})
	for name, f := range map[string]func(x T) T{
		"arithmetic":  func(x T) T { return x.Mul(x).Sub(x.Neg()).Div(x.Abs().Add(1)).Maximum(x.Sum(0)) },
		"maths":       func(x T) T { return x.Exp().Log2().Sin().Add(x.Cos().Tan()).Mul(x.Tanh().Erf().Exp2()) },
		"powers":      func(x T) T { return x.Abs().Add(0.5).Pow(x.Mean(0)).Add(x.Pow(3)).Add(x.Abs().Sqrt().Log()) },
		"activations": func(x T) T { return x.Sigmoid().Add(x.GELU()).Mul(x.SiLU()).Add(x.ReLU()) },
		"softmax":     func(x T) T { return x.Softmax(0).Mul(x.LogSoftmax(-1)) },
		"reductions":  func(x T) T { return x.Prod(1).Add(x.Std(1)).Mul(x.Max(1)).Add(x.Var()).Sub(x.Min()) },
		"views": func(x T) T {
			return tensor.Concat(1, x.T().Flip(0), x.Reshape(4, 3).Slice(1, 1, 3).Pad(1, 1, 2, 3)).CumSum(1)
		},
		"images": func(x T) T {
			return x.Reshape(1, 3, 4).Conv2D(x.Reshape(3, 1, 2, 2), 2, 2).Sin().MaxPool2D(2, 1).AvgPool2D(2, 1)
		},
		"matmul":  func(x T) T { return x.MatMul(x.T()).MatMul(x).MatMul(x.Sum(0)) },
		"indices": func(x T) T { return x.ScatterAdd(1, picks, x.Gather(1, picks).Sin()).Take(1, picks) },
	} {
		tensor.Seed(4)
		x := tensor.Randn(3, 4).Cast(tensor.Float64).Realize()
		direction := tensor.Randn(3, 4).Cast(tensor.Float64).Realize()
		first := func(x T) T { return f(x).Sin().Sum() }
		second := func(x T) T { return tensor.Grad(first(x), x)[0].Pow(2).Sum() }
		for order, loss := range []func(T) T{first, second} {
			const h = 1e-6
			at := func(step float64) T { return x.Add(direction.Mul(step)).To("GO").Realize().RequireGrad() }
			picks = picks.To("GO").Realize()
			want := (loss(at(h)).Item() - loss(at(-h)).Item()) / (2 * h)
			here := at(0)
			loss(here).Backward()
			if got := here.Grad().Mul(direction.To("GO")).Sum().Item(); !(math.Abs(got-want) <= 1e-5*max(1, math.Abs(want))) {
				t.Errorf("%s, derivative %d: got %v, want %v", name, order+1, got, want)
			}
		}
	}
}

// Large results are stored past the caches where they are aligned, and as usual where they are not.
func TestLargeResultsArriveWhole(t *testing.T) {
	for _, columns := range []int{1024, 1001} {
		const rows = 2100
		x := tensor.Arange(rows*columns).Cast(tensor.Float32).Reshape(rows, columns).Realize()
		want := build([]int{rows, columns}, func(at []int) float64 { return float64(at[1]) })
		expectClose(t, fmt.Sprint(columns, " columns"), x.Sub(x.Min(1).Unsqueeze(1)), want, 0)
	}
}
