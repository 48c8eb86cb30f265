package tensor_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
)

// Vectors are fitted to rows, go down short ones, and leave the end of a long loop to shorter vectors.
func TestRowsOfEveryLengthOnGo(t *testing.T) {
	for _, shape := range [][2]int{{301, 7}, {2503, 10}, {81, 39}, {79, 41}, {7, 777}, {3, 1025}, {2, 2049}, {3, 4999}} {
		rows, columns := shape[0], shape[1]
		data := make([]float64, rows*columns)
		across, down := make([]float64, rows), make([]float64, columns)
		peaks, twice, shifted := slices.Repeat([]float64{math.Inf(-1)}, rows), slices.Clone(data), slices.Clone(data)
		for i := range data {
			data[i] = float64(i*i%1009 - 1100) // all below zero, which a spare lane may hold
			across[i/columns] += data[i]
			down[i%columns] += data[i]
			peaks[i/columns] = max(peaks[i/columns], data[i])
		}
		for i, x := range data {
			twice[i], shifted[i] = 2*x, x-peaks[i/columns]
		}
		x := tensor.New(data).To("GO").Cast(tensor.Float32).Reshape(rows, columns).Realize()
		for name, c := range map[string]struct {
			got  *tensor.Tensor
			want []float64
		}{
			"sum of rows":    {x.Sum(1), across},
			"sum of columns": {x.Sum(0), down},
			"twice":          {x.Add(x), twice},
			"less its peak":  {x.Sub(x.Max(1).Reshape(rows, 1)), shifted},
		} {
			if !slices.Equal(c.got.Float64s(), c.want) {
				t.Errorf("%s is wrong for %v", name, shape)
			}
		}
	}
}
