package tensor_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/tensor"
)

var productCount = flag.Int("products", 0, "how many products of random shapes to try, beside the chosen ones")

// A productCase has a letter for how each side lies: n as it is, t transposed, s sliced, f flipped, w widened from 16 bits.
type productCase struct {
	batch, m, n, k int
	lie            string
	kind           tensor.DType
	epilogue       bool
}

// lying returns x's values on the default device, held as the letter says.
func lying(x *tensor.Tensor, how byte) *tensor.Tensor {
	switch how {
	case 't':
		return brought(x.T()).T()
	case 's':
		return brought(tensor.Concat(2, x, x, x)).Slice(2, x.Shape()[2], 2*x.Shape()[2])
	case 'f':
		return brought(x.Flip(1)).Flip(1)
	case 'w':
		return brought(x.Cast(tensor.Float16)).Cast(x.DType())
	}
	return brought(x)
}

func TestMatMulHoweverItsSidesLie(t *testing.T) {
	single, double := tensor.Float32, tensor.Float64
	cases := []productCase{
		{1, 131, 203, 301, "nn", single, false}, // tiles that overlap both ways, and a short last slab
		{2, 70, 43, 270, "tt", single, true},    // both sides packed
		{1, 9, 1030, 300, "sf", double, true},   // the right side read as it lies
		{1, 7, 301, 130, "ns", single, false},
		{1, 301, 7, 130, "tw", single, true}, // swapped
		{1, 10, 130, 700, "nt", single, false},
		{2, 131, 3, 3000, "nn", single, true}, // dot products, in slabs
		{1, 1, 203, 301, "wt", double, false},
		{9, 5, 3, 3, "fn", single, false},
		{1, 1027, 1024, 2, "nn", double, false}, // stored past the caches
	}
	random := rand.New(rand.NewPCG(4, 4))
	length := func() int { return 1 + random.IntN([]int{2, 6, 20, 70, 300, 1200}[random.IntN(6)]) }
	letter := func() string { return string("nnnttsfw"[random.IntN(8)]) }
	for range *productCount {
		c := productCase{1 + random.IntN(2), length(), length(), length(), letter() + letter(), single, random.IntN(2) == 0}
		if c.m*c.n*c.k > 1<<24 {
			continue
		}
		c.kind = []tensor.DType{single, double}[random.IntN(2)]
		cases = append(cases, c)
	}
	onEachDevice(t, func(t *testing.T) {
		if name := devices.Default(); name != "CPU" && name != "LLVM" && name != "GO" {
			t.Skip("its products have another schedule")
		}
		g := &grower{Rand: rand.New(rand.NewPCG(5, 5))}
		for _, c := range sampled(cases) {
			a, b, bias := g.leaf(c.batch, c.m, c.k), g.leaf(c.batch, c.k, c.n), g.leaf(c.n)
			want := build([]int{c.batch, c.m, c.n}, func(at []int) (sum float64) {
				row, column := a.data[(at[0]*c.m+at[1])*c.k:], b.data[at[0]*c.k*c.n+at[2]:]
				for j := range c.k {
					sum += row[j] * column[j*c.n]
				}
				if c.epilogue {
					sum += bias.data[at[2]]
				}
				return sum
			})
			if !tensor.Supports(devices.Default(), c.kind) {
				c.kind = single
			}
			got := lying(a.lazy.To("GO").Cast(c.kind), c.lie[0]).MatMul(lying(b.lazy.To("GO").Cast(c.kind), c.lie[1]))
			if c.epilogue {
				got = got.Add(bias.lazy)
			}
			expectClose(t, fmt.Sprint(c), got, want, 0)
		}
	})
}
