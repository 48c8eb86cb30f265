//go:build linux && !cuda

package cuda_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/native"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/optim"
)

// data returns small whole numbers, whose sums of products are exact in any order.
func data(shape ...int) *tensor.Tensor {
	size := 1
	for _, length := range shape {
		size *= length
	}
	values := make([]float32, size)
	for i := range values {
		values[i] = float32((i*i/3+size)%7 - 3)
	}
	return tensor.New(values).Reshape(shape...)
}

// agree computes f on GO and on the mock.
func agree(t *testing.T, tolerance float64, f func() *tensor.Tensor) {
	t.Helper()
	if err := devices.Use("GO"); err != nil {
		t.Fatal(err)
	}
	want := f().Float64s()
	onMock(t)
	got := f().Float64s()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			t.Fatalf("element %d of %d is %v, want %v", i, len(want), got[i], want[i])
		}
	}
}

// failure returns what f panics with, as text.
func failure(f func()) (text string) {
	defer func() {
		if err, ok := recover().(error); ok {
			text = err.Error()
		}
	}()
	f()
	return ""
}

type T = *tensor.Tensor

func TestProducts(t *testing.T) {
	needToolkit(t)
	as := func(d tensor.DType, shape ...int) T { return data(shape...).Cast(d).Realize() }
	bf16, f16, f64 := tensor.BFloat16, tensor.Float16, tensor.Float64
	for _, c := range []struct {
		name    string
		f       func() T
		kernels int    // in all
		tally   string // that the mock must count once
	}{
		{"plain", func() T { return data(64, 80).MatMul(data(80, 72)) }, 1, ""},
		{"left transposed", func() T { return data(80, 64).T().MatMul(data(80, 72)) }, 1, ""},
		{"right transposed", func() T { return data(64, 80).MatMul(data(72, 80).T()) }, 1, ""},
		{"batched", func() T { return data(3, 40, 50).MatMul(data(3, 60, 50).T()) }, 1, ""},
		{"one left for the batch", func() T { return data(40, 50).MatMul(data(3, 50, 60)) }, 1, ""},
		{"slices", func() T { return data(99, 80).Slice(0, 7, 71).MatMul(data(80, 75).Slice(1, 1, 73)) }, 1, ""},
		{"a slice of a slice", func() T { return data(99, 90).Slice(0, 7, 71).Slice(1, 3, 83).MatMul(data(80, 72)) }, 2, ""},
		{"heads", func() T {
			return data(50, 3, 40).Transpose(0, 1).MatMul(data(60, 3, 40).Permute(1, 2, 0))
		}, 0, ""},
		{"two batch axes", func() T { return data(2, 30, 3, 40).Transpose(1, 2).MatMul(data(2, 3, 40, 50)) }, 0, ""},
		{"work before and after", func() T { return data(64, 80).ReLU().MatMul(data(80, 72)).Add(data(72)) }, 3, ""},
		{"a square", func() T { x := data(72, 72).Abs(); return x.MatMul(x.T()) }, 2, ""},
		{"constants", func() T { return tensor.Ones(64, 80).MatMul(data(80, 72)) }, 2, ""},
		{"float64", func() T { return as(f64, 64, 80).MatMul(as(f64, 80, 72)) }, 1, ""},
		{"bfloat16", func() T { return as(bf16, 64, 80).MatMul(as(bf16, 72, 80).T()) }, 1, "16 to 16 bits"},
		{"float16", func() T { return as(f16, 3, 40, 50).MatMul(as(f16, 3, 50, 60)) }, 1, "16 to 16 bits"},
		{"bfloat16 and more", func() T { return as(bf16, 64, 80).MatMul(as(bf16, 80, 72)).ReLU() }, 2, ""},
		{"widened by hand", func() T {
			return as(bf16, 64, 80).Cast(tensor.Float32).MatMul(as(bf16, 80, 72).Cast(tensor.Float32))
		}, 1, "16 to 32 bits"},
		{"mixed", func() T { return as(bf16, 64, 80).MatMul(data(80, 72)) }, 2, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			onMock(t)
			calls, tallied := counter("cublasGemmStridedBatchedEx"), counter(c.tally)
			agree(t, 0, c.f)
			kernels := tensor.Schedule(c.f())
			if calls() != 1 || c.tally != "" && tallied() != 1 || c.kernels > 0 && len(kernels) != c.kernels {
				t.Errorf("%d calls of cuBLAS, %d of them %q, among %d kernels", calls(), tallied(), c.tally, len(kernels))
			}
		})
	}
}

func TestProductsThatAreNotPlainAreOurOwn(t *testing.T) {
	onMock(t)
	calls := counter("cublasGemmStridedBatchedEx")
	agree(t, 0, func() T { return data(8, 9).MatMul(data(9, 7)) })
	agree(t, 0, func() T { return data(64, 80).Cast(tensor.Int32).MatMul(data(80, 72).Cast(tensor.Int32)) })
	agree(t, 0, func() T { return data(2, 8, 20, 20).Conv2D(data(16, 8, 3, 3), 1, 1) })
	if calls() != 0 {
		t.Errorf("%d calls of cuBLAS", calls())
	}
}

func TestTensorWork(t *testing.T) {
	needToolkit(t)
	agree(t, 1e-5, func() T {
		tensor.Seed(1)
		x := tensor.Randn(37, 300)
		index := tensor.RandInt(37, 50)
		var flat []T
		for _, y := range []T{
			x.Sin().Mul(x.Exp2()).Add(x.Abs().Add(1).Log2()), x.Softmax(1), x.Sum(), x.Mean(0), x.Var(1), x.ArgMax(1), x.CumSum(1).Div(10),
			x.T().Tanh(), x.Take(0, index), tensor.Zeros(37).ScatterAdd(0, index, tensor.Ones(50)), x.Reshape(1, 1, 37, 300).MaxPool2D(2, 2),
			x.Cast(tensor.Float16).Mul(3), x.Mul(50).Cast(tensor.Int8).Quo(3), x.Cast(tensor.Float64).Erf(),
		} {
			flat = append(flat, y.Cast(tensor.Float32).Reshape(-1))
		}
		return tensor.Concat(0, flat...)
	})
}

// train takes steps on batches that are at another offset each time, and returns the weights.
func train(steps int, each func(step int)) T {
	inputs, labels := data(64+steps, 64).Div(3).Realize(), data(64+steps, 1).Abs().Cast(tensor.Int64).Realize()
	w := []T{data(64, 64).Div(40).Realize().RequireGrad(), data(64, 66).Div(40).Realize().RequireGrad()}
	adam := optim.Adam(w, 1e-3)
	for step := range steps {
		scores := inputs.Slice(0, step, step+64).MatMul(w[0]).Tanh().MatMul(w[1]).Softmax(1)
		adam.Step(scores.Gather(1, labels.Slice(0, step, step+64)).Log().Mean().Neg())
		each(step)
	}
	return tensor.Concat(1, w...)
}

func TestTrainingIsOneLaunchAStep(t *testing.T) {
	needToolkit(t)
	const warm, steps = 10, 20
	var graphs, others, products, reads func() int
	reported, kinds := 0, map[*events.Program]int{}
	stop := func() {}
	agree(t, 1e-4, func() T {
		return train(steps, func(step int) {
			switch {
			case devices.Default() != "CUDA":
			case step == warm-1:
				devices.Sync()
				graphs, others, products = counter("cuGraphLaunch"), counter("cuLaunchKernel"), counter("cublasGemmStridedBatchedEx")
				reads = counter("cuMemcpyDtoHAsync_v2")
				stop = events.Watch(func(e events.Event) {
					if kinds[e.Program]++; e.Duration > 0 {
						reported++
					}
				})
			case step == steps-1:
				devices.Sync()
				stop()
				if got := fmt.Sprint(graphs(), others(), products(), reads()); got != "10 0 0 10" {
					t.Errorf("graphs, other launches, products and reads: got %s", got)
				}
			}
		})
	})
	if reported < 8*(steps-warm) || reported%(steps-warm) != 0 {
		t.Errorf("%d launches of %d kernels were reported in %d steps", reported, len(kinds), steps-warm)
	}
}

func TestAFaultInAGraphIsBlamedAndPasses(t *testing.T) {
	onMock(t)
	x, graphs := data(3000, 40), counter("cuGraphLaunch")
	run := func(index, divisor int) float64 {
		row := x.Take(0, tensor.New([]int{index})).Cast(tensor.Int32)
		return x.Mul(row.Sum()).Sum().Cast(tensor.Int32).Quo(tensor.New(int32(divisor))).Item()
	}
	want := run(5, 1)
	for range 5 {
		run(6, 2)
	}
	expectText(t, failure(func() { run(3001, 1) }), "index 3001 is out of range for an axis of length 3000")
	expectText(t, failure(func() { run(5, 0) }), "integer division by zero")
	if got := run(5, 1); got != want || graphs() < 4 {
		t.Errorf("got %v, want %v, after %d graphs", got, want, graphs())
	}
}

func TestMovesBetweenGPUs(t *testing.T) {
	onMock(t)
	peers, x := counter("cuMemcpyPeerAsync"), data(1000).RequireGrad()
	y := x.Mul(2).To("cuda:1").Mul(x.To("cuda:1"))
	y.Sum().Backward()
	want := data(1000).To("GO")
	if !slices.Equal(y.To("GO").Float64s(), want.Mul(want).Mul(2).Float64s()) || !slices.Equal(x.Grad().Float64s(), want.Mul(4).Float64s()) {
		t.Error("the values or the gradient are wrong")
	}
	if y.Device() != "CUDA:1" || peers() < 4 {
		t.Errorf("it is on %s after %d copies between peers", y.Device(), peers())
	}
	expectText(t, failure(func() { x.Add(y) }), "CUDA", "CUDA:1")
}

func TestAFaultThatCuBLASMeetsIsExplained(t *testing.T) {
	onMock(t)
	if !isAlone(t) {
		return
	}
	a, b := data(64, 80).Realize(), data(80, 72).Realize()
	native.Call(control("mockFault"), 700)
	expectText(t, failure(func() { a.MatMul(b).Realize() }), "illegal address", "restart the kernel")
}
