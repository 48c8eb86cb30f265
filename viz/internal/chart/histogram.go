package chart

import (
	"fmt"
	"math"

	"github.com/kiln-nb/kiln/viz/internal/array"
)

const maxBins = 1 << 20

// NewHistogram counts values in bins of equal width. The last bin includes its upper edge.
func NewHistogram(values any, bins int) (Layer, error) {
	if bins < 1 || bins > maxBins {
		return Layer{}, fmt.Errorf("want from 1 to %d bins, not %d", maxBins, bins)
	}
	a, err := array.Read(values)
	if err != nil {
		return Layer{}, err
	}
	return Layer{series: count(a.Values, bins, false)}, nil
}

// count makes a histogram whose bins look equally wide on a linear axis or a logarithmic one.
func count(values []float64, bins int, log bool) *series {
	s := &series{kind: histogram, counted: values, geometric: log, skipped: len(values)}
	extent := drawableExtent(values, log)
	if extent.empty() {
		return s
	}
	axis := fit(extent, Axis{Log: log}, 0, false)
	s.x, s.y = make([]float64, bins), make([]float64, bins)
	s.width = min(axis.Hi/float64(bins)-axis.Lo/float64(bins), math.MaxFloat64)
	for i := range s.x {
		s.x[i] = axis.restore(axis.at((float64(i) + 0.5) / float64(bins)))
	}
	for _, v := range values {
		if v = axis.transform(v); array.Finite(v) {
			const rounding = 1e-9 // a value on an edge belongs to the bin above
			s.y[min(int(axis.fraction(v)*float64(bins)+rounding), bins-1)]++
			s.skipped--
		}
	}
	return s
}
