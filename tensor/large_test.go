package tensor_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// smallNumbers returns whole numbers, whose sums are exact in any order, and a tensor of them.
func smallNumbers(shape ...int) ([]float64, *tensor.Tensor) {
	numbers := make([]float64, tensor.Zeros(shape...).Size())
	for i := range numbers {
		numbers[i] = float64(i%1009*i%1013%7 - 3)
	}
	return numbers, tensor.New(numbers).Cast(tensor.Float32).Reshape(shape...).Realize()
}

// onHostDevices runs a test of the loops that large stages have. Even small results are streamed, which brings in those that align stores.
func onHostDevices(t *testing.T, test func(t *testing.T, expect func(what any, got *tensor.Tensor, want func(i int) float64))) {
	defer device.Use(core.DefaultDevice())
	for _, name := range []string{"CPU", "LLVM"} {
		t.Run(name, func(t *testing.T) {
			d := devicetest.Find(t, name)
			device.Use(d)
			defer func(from int) { d.Caps.StreamsFrom = from }(d.Caps.StreamsFrom)
			d.Caps.StreamsFrom = min(d.Caps.StreamsFrom, 1<<16)
			cases := 0
			test(t, func(what any, got *tensor.Tensor, want func(int) float64) {
				t.Helper()
				if cases++; devicetest.OneIn(d) > 1 && cases%3 != 1 {
					return
				}
				for i, x := range got.Realize().Float64s() {
					if y := want(i); !(math.Abs(x-y) <= min(1e-4, 1e-6*math.Abs(y))) {
						t.Errorf("%v, element %d: got %v, want %v", what, i, x, y)
						return
					}
				}
			})
		})
	}
}

func TestLargeSumsAndRunningSums(t *testing.T) {
	onHostDevices(t, func(t *testing.T, expect func(any, *tensor.Tensor, func(int) float64)) {
		for _, s := range [][3]int{{1, 131, 9001}, {1, 1101, 1000}, {3, 50, 531}, {1, 180_001, 3}, {10_001, 7, 1}, {2, 270_001, 1}, {70, 1001, 1}, {1, 30_000, 20}} {
			numbers, x := smallNumbers(s[:]...)
			for i := range numbers {
				if i/s[2]%s[1] > 0 {
					numbers[i] += numbers[i-s[2]]
				}
			}
			expect(fmt.Sprint("running sum ", s), x.CumSum(1), func(i int) float64 { return numbers[i] })
			expect(fmt.Sprint("sum ", s), x.Sum(1), func(i int) float64 { return numbers[(i/s[2]*s[1]+s[1]-1)*s[2]+i%s[2]] })
		}
	})
}

// Each way of summing long columns must be as exact as sums of 32 terms are, which are summed in turn.
func TestLongColumnsLoseLittleToRounding(t *testing.T) {
	onHostDevices(t, func(t *testing.T, expect func(any, *tensor.Tensor, func(int) float64)) {
		const rows, columns = 1203, 900
		x := tensor.Full(0.1, rows, 2*columns).Realize()
		half, everyOther := x.Slice(1, 0, columns), x.Reshape(rows, columns, 2).Slice(2, 0, 1)
		for name, terms := range map[string]*tensor.Tensor{"in bunches": half, "in parts": half.Neg().Abs().Neg().Abs(), "scattered": everyOther} {
			expect(name, terms.Sum(0), func(int) float64 { return rows * float64(float32(0.1)) })
		}
	})
}

func TestLargeTransposesAndBroadcasts(t *testing.T) {
	onHostDevices(t, func(t *testing.T, expect func(any, *tensor.Tensor, func(int) float64)) {
		for _, c := range []struct {
			rows, columns int
			dtype         tensor.DType
		}{{141, 531, tensor.Float32}, {145, 512, tensor.Float64}, {300, 259, tensor.Int8}, {3, 30_001, tensor.Float32}, {30_001, 3, tensor.Float32}, {7001, 11, tensor.Float16}} {
			numbers, x := smallNumbers(c.rows, c.columns)
			x = brought(x.To("GO").Cast(c.dtype))
			got := x.Reshape(c.columns, c.rows).T().Add(x).Add(x.Slice(0, 1, 2)).Mul(x.Slice(1, 2, 3))
			expect(c, got, func(i int) float64 {
				row, column := i/c.columns, i%c.columns
				return (numbers[column*c.rows+row] + numbers[i] + numbers[c.columns+column]) * numbers[row*c.columns+2]
			})
		}
		numbers, x := smallNumbers(50, 33, 41)
		expect("three axes", x.Gt(0).Realize().Permute(2, 1, 0).Reshape(-1), func(i int) float64 {
			return max(0, min(1, numbers[i%50*33*41+i/50%33*41+i/(50*33)]))
		})
		for _, n := range []int{5, 531} {
			numbers, x := smallNumbers(70_000/n, n)
			expect(fmt.Sprint("softmax of ", n), x.Softmax(1), func(i int) (sum float64) {
				for _, other := range numbers[i/n*n:][:n] {
					sum += math.Exp(other - numbers[i])
				}
				return 1 / sum
			})
		}
	})
}
