package chart

import (
	"math"

	"github.com/kiln-nb/kiln/viz/internal/array"
)

// A Range is an interval. It is empty if Lo > Hi.
type Range struct{ Lo, Hi float64 }

var emptyRange = Range{math.Inf(1), math.Inf(-1)}

func (r Range) empty() bool { return r.Lo > r.Hi }

func (r Range) union(s Range) Range { return Range{min(r.Lo, s.Lo), max(r.Hi, s.Hi)} }

func (r *Range) include(v float64) {
	if v < r.Lo {
		r.Lo = v
	}
	if v > r.Hi {
		r.Hi = v
	}
}

// fraction returns how far v is from Lo to Hi. Halving keeps the widest range from overflowing.
func (r Range) fraction(v float64) float64 { return (v/2 - r.Lo/2) / (r.Hi/2 - r.Lo/2) }

// at is the inverse of fraction.
func (r Range) at(fraction float64) float64 { return r.Lo*(1-fraction) + r.Hi*fraction }

// widened returns r, or a range around it if it is empty or too narrow to divide.
func (r Range) widened() Range {
	const resolution, tiny = 1e-13, 1e-300
	size := max(math.Abs(r.Lo), math.Abs(r.Hi))
	switch {
	case r.empty():
		return Range{0, 1}
	case r.Hi-r.Lo > max(size*resolution, tiny):
		return r
	case size < tiny*100:
		return Range{-1, 1}
	}
	return Range{finite(r.Lo - size/10), finite(r.Hi + size/10)}
}

// drawableExtent returns the range of the values that have a place on a linear scale or a logarithmic one.
func drawableExtent(values []float64, log bool) Range {
	if !log {
		return extentOf(values)
	}
	r := emptyRange
	for _, v := range values {
		if v > 0 && array.Finite(v) {
			r.include(v)
		}
	}
	return r
}

func extentOf(values []float64) Range {
	lo, hi := array.Extent(values)
	return Range{lo, hi}
}
