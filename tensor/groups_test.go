package tensor_test

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/passes"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

var (
	largeGPU = device.Caps{Target: passes.Target{Group: 256, SharedBytes: 48 << 10, VectorBytes: 16}, Threads: 4}
	leastGPU = device.Caps{Target: passes.Target{Group: 64, SharedBytes: 4 << 10}, Threads: 64, MostBuffers: 8, Lacks: []ir.Kind{ir.Float64}}
)

const simulated = "GROUPS"

func simulate(t *testing.T, caps device.Caps) {
	earlier := core.DefaultDevice()
	t.Cleanup(func() { device.Use(earlier) })
	device.Use(device.New(simulated, devicetest.OpenGrouped(caps)))
}

// inGroups runs a test on simulated GPUs, which fail on races and on limits exceeded.
func inGroups(t *testing.T, test func(t *testing.T)) {
	for name, caps := range map[string]device.Caps{"large GPU": largeGPU, "least GPU": leastGPU} {
		t.Run(name, func(t *testing.T) {
			simulate(t, caps)
			test(t)
		})
	}
}

func onEachDeviceAndInGroups(t *testing.T, test func(t *testing.T)) {
	onEachDevice(t, test)
	inGroups(t, test)
}

func layerNorm(x, weight, bias *tensor.Tensor) *tensor.Tensor {
	centred := x.Sub(x.Mean(-1).Unsqueeze(-1))
	return centred.Div(centred.Pow(2).Mean(-1).Add(1e-5).Sqrt().Unsqueeze(-1)).Mul(weight).Add(bias)
}

// Each shape is chosen to take another way through the schedule.
func TestSchedulesForGroupsAgreeWithTheHost(t *testing.T) {
	type T = *tensor.Tensor
	type work func(leaf func(shape ...int) T) T
	works := map[string]work{
		"many operands": func(leaf func(...int) T) T {
			sum, pieces := leaf(40), []T{}
			for range 30 {
				sum, pieces = sum.Mul(leaf(40).Abs().Minimum(1)).Add(leaf(40)), append(pieces, leaf(40))
			}
			return tensor.Concat(0, append(pieces, sum)...)
		},
		"a convolution": func(leaf func(...int) T) T { return leaf(2, 3, 12, 9).Conv2D(leaf(5, 3, 3, 3), 1, 1).ReLU() },
		"a total past infinity": func(leaf func(...int) T) T {
			return tensor.Concat(0, leaf(300), tensor.Full(math.Inf(1), 1), leaf(300)).CumSum(0).Minimum(1e6)
		},
	}
	for _, shape := range [][]int{{70, 10}, {5, 64}, {3, 770}, {3, 2048}, {2, 8192}, {1, 33_001}} {
		works[fmt.Sprint("softmax", shape)] = func(leaf func(...int) T) T { return leaf(shape...).Softmax(1).Mul(100) }
		works[fmt.Sprint("layer norm", shape)] = func(leaf func(...int) T) T { return layerNorm(leaf(shape...), leaf(shape[1]), leaf(shape[1])) }
	}
	for _, shape := range [][]int{{2, 300, 3}, {40, 33, 20}, {1, 5001, 1}, {3, 64, 64}} {
		works[fmt.Sprint("sum", shape)] = func(leaf func(...int) T) T { return leaf(shape...).Sum(1) }
		works[fmt.Sprint("scan", shape)] = func(leaf func(...int) T) T { return leaf(shape...).CumSum(1) }
		works[fmt.Sprint("transpose", shape)] = func(leaf func(...int) T) T { return leaf(shape...).Permute(2, 0, 1).Reshape(-1).Add(1) }
	}
	for _, shape := range [][]int{{3, 5, 2}, {2, 400, 3}, {1, 17_000, 1}} {
		works[fmt.Sprint("scatter", shape)] = func(leaf func(...int) T) T {
			return leaf(shape[0], 7, shape[2]).ScatterAdd(1, leaf(shape...).Abs().Cast(tensor.Int32), leaf(shape...))
		}
	}
	for _, s := range [][3]int{{1, 1, 1}, {7, 65, 3}, {133, 140, 19}, {1, 300, 40}, {300, 1, 33}, {3, 2, 4100}} {
		works[fmt.Sprint("product", s)] = func(leaf func(...int) T) T {
			return leaf(2, s[0], s[2]).MatMul(leaf(s[2], s[1])).Add(leaf(s[1])).ReLU()
		}
		works[fmt.Sprint("turned product", s)] = func(leaf func(...int) T) T { return leaf(s[2], s[0]).T().MatMul(leaf(s[1], s[2]).T()) }
	}
	run := func(w work) []float32 {
		count := 0
		return w(func(shape ...int) T {
			numbers := make([]float32, tensor.Zeros(shape...).Size())
			for i := range numbers {
				count++
				numbers[i] = float32(count*count%1009%13 - 6)
			}
			return tensor.New(numbers).Reshape(shape...)
		}).Float32s()
	}
	wants := map[string][]float32{}
	earlier := core.DefaultDevice()
	defer device.Use(earlier)
	device.Use(devicetest.Find(t, "GO"))
	for name, w := range works {
		wants[name] = run(w)
	}
	inGroups(t, func(t *testing.T) {
		for name, w := range works {
			for i, got := range run(w) {
				if want := float64(wants[name][i]); !(math.Abs(float64(got)-want) <= 1e-5*max(1, math.Abs(want))) {
					t.Errorf("%s, element %d: got %v, want %v", name, i, got, want)
					break
				}
			}
		}
	})
}

// These have a GPU's memory as their limit, so each element must be moved once, sixteen bytes at a time.
func TestKernelsForGroupsMoveNoMoreThanTheyMust(t *testing.T) {
	caps := largeGPU
	caps.Threads = 512
	simulate(t, caps)
	const n = 8192
	held := func(shape ...int) *tensor.Tensor {
		return tensor.New(make([]float32, tensor.Zeros(shape...).Size())).Reshape(shape...)
	}
	x, row := held(256, n), held(n)
	for name, c := range map[string]struct {
		t                            *tensor.Tensor
		kernels, wideLoads, barriers int
	}{
		"a chain":    {x.Sin().Mul(x.Exp2()).Add(row), 1, 2, 0},
		"a sum":      {x.Sum(), 2, 8, 2},
		"softmax":    {x.Softmax(1), 1, 8, 6},
		"layer norm": {layerNorm(x, row, row.Add(1).Realize()), 1, 24, 6},
	} {
		kernels := tensor.Schedule(c.t)
		source := kernels[0].Source
		wide, barriers := len(regexp.MustCompile(`float32x4 = load`).FindAllString(source, -1)), strings.Count(source, "barrier")
		if len(kernels) != c.kernels || wide != c.wideLoads || barriers != c.barriers || strings.Contains(source, "[]uint32") {
			t.Errorf("%s: %d kernels, the first with %d wide loads and %d barriers:\n%s", name, len(kernels), wide, barriers, source)
		}
	}
}
