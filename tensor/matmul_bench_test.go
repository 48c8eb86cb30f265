package tensor_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/kiln-nb/kiln/tensor"
)

// Each is batch, m, n, k, and which sides are transposed.
var products = []string{
	"1x64x64x64_nn", "1x100x100x100_nn", "1x256x256x256_nn", "1x1001x1003x999_nn", "1x2048x2048x2048_nn",
	"1x1024x1024x1024_nn", "1x1024x1024x1024_nt", "1x1024x1024x1024_tn",
	// Thin
	"1x4x2048x2048_nn", "1x4x2048x2048_nt", "1x16x2048x2048_nn", "1x16x2048x2048_nt", "1x33x2001x2001_nn", "1x64x2048x2048_nn",
	"1x2048x4x2048_nn", "1x2048x4x2048_tn", "1x2048x16x2048_nn", "1x16384x32x512_nn", "1x2048x64x2048_tn", "1x100000x3x3_nn",
	"1x2048x2048x4_nn", "1x2048x2048x64_nn", "1x32x32x50000_nn", "1x32x32x50000_tn", "1x32x32x50000_nt",
	// Batches
	"20000x4x4x4_nn", "4096x16x16x16_nn", "512x64x64x64_nn", "64x128x128x32_nt", "3x500x500x500_nn",
	// Vectors
	"1x256x1x256_nn", "1x1001x1x999_nn", "1x2048x1x2048_nn", "1x4096x1x4096_nn", "1x100000x1x40_nn",
	"1x1x256x256_nn", "1x1x1001x999_nn", "1x1x2048x2048_nn", "1x4001x1x4099_tn", "1x1x40x100000_nn",
	// Layers and their gradients
	"1x128x512x784_nt", "1x512x784x128_tn", "1x128x10x512_nt", "1x10x512x128_tn",
	"1x2048x512x128_nt", "1x2048x128x512_nn", "1x128x128x2048_tn", "1x512x128x2048_tn", "1x128x512x2048_tn",
}

// BenchmarkMatMul reports the quickest of its runs, which other work on the machine disturbs least.
func BenchmarkMatMul(b *testing.B) {
	for _, kind := range []tensor.DType{tensor.Float32, tensor.Float64} {
		for _, product := range products {
			b.Run(fmt.Sprint(kind, "/", product), func(b *testing.B) {
				var batch, m, n, k int
				var turns string
				if _, err := fmt.Sscanf(strings.Replace(product, "_", " ", 1), "%dx%dx%dx%d %s", &batch, &m, &n, &k, &turns); err != nil {
					b.Fatal(err)
				}
				operand := func(rows, columns int, turn byte) func() *tensor.Tensor {
					if turn == 't' {
						return tensor.Rand(batch, columns, rows).Cast(kind).Realize().T
					}
					x := tensor.Rand(batch, rows, columns).Cast(kind).Realize()
					return func() *tensor.Tensor { return x }
				}
				x, y := operand(m, k, turns[0]), operand(k, n, turns[1])
				// Results come from fresh pages until the pool has had reason to collect.
				for range min(4000, 12<<20/(batch*m*n)) {
					tensor.Full(1, batch, m, n).Cast(kind).Realize()
				}
				x().MatMul(y()).Realize()
				least := time.Duration(math.MaxInt64)
				for b.Loop() {
					start := time.Now()
					x().MatMul(y()).Realize()
					least = min(least, time.Since(start))
				}
				b.ReportMetric(float64(least.Nanoseconds())/1e3, "least-µs")
				b.ReportMetric(2*float64(batch*m*n*k)/float64(least.Nanoseconds()), "GFLOPS")
			})
		}
	}
}
