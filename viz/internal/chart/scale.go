package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/kiln-nb/kiln/viz/internal/array"
)

// A scale maps data onto an axis that runs from 0 to 1. It stands in for
// gonum/plot's scales and ticks, which panic or hang on extreme data.
type scale struct {
	Range   // of the logarithms, if log
	log     bool
	flipped bool
	whole   bool // ticks fall on whole numbers
}

func clamp(v, lo, hi float64) float64 { return min(max(v, lo), hi) }

func finite(v float64) float64 { return clamp(v, -math.MaxFloat64, math.MaxFloat64) }

// fit returns a scale for the data, with a margin at each end that is not
// fixed by limits or, if grounded, by bars that stand on zero.
func fit(data Range, a Axis, margin float64, grounded bool) scale {
	s := scale{Range: data, log: a.Log}
	if !data.empty() {
		s.Range = Range{s.transform(data.Lo), s.transform(data.Hi)}
	}
	s.Range = s.widened()
	pad := (s.Hi/2 - s.Lo/2) * (2 * margin)
	s.Range = Range{finite(s.Lo - pad), finite(s.Hi + pad)}
	if grounded && data.Lo == 0 {
		s.Lo = 0
	} else if grounded && data.Hi == 0 {
		s.Hi = 0
	}
	if a.Limits != nil {
		span := s.Hi - s.Lo
		if lo := s.transform(a.Limits.Lo); array.Finite(lo) {
			if s.Lo = lo; s.Hi <= lo {
				s.Hi = finite(lo + span)
			}
		}
		if hi := s.transform(a.Limits.Hi); array.Finite(hi) {
			if s.Hi = hi; s.Lo >= hi {
				s.Lo = finite(hi - span)
			}
		}
		s.Range = s.widened()
	}
	return s
}

// fitCells returns a scale for those of n cells that are within limits, and the first and last of them.
func fitCells(n int, limits *Range) (s scale, first, last int) {
	last = n - 1
	if limits != nil {
		first, last = int(math.Round(clamp(limits.Lo, 0, float64(last)))), int(math.Round(clamp(limits.Hi, 0, float64(last))))
	}
	return scale{Range: Range{float64(first) - 0.5, float64(last) + 0.5}, whole: true}, first, last
}

func (s scale) transform(v float64) float64 {
	if s.log {
		return math.Log10(v)
	}
	return v
}

// restore is the inverse of transform.
func (s scale) restore(transformed float64) float64 {
	if s.log {
		return clamp(math.Pow(10, transformed), math.SmallestNonzeroFloat64, math.MaxFloat64)
	}
	return transformed
}

// stretch widens the scale about its middle.
func (s *scale) stretch(factor float64) {
	if factor > 1 && array.Finite(factor) {
		middle, half := s.at(0.5), finite((s.Hi/2-s.Lo/2)*factor)
		s.Range = Range{finite(middle - half), finite(middle + half)}
	}
}

// position returns v's place on the axis, or NaN if it has none.
func (s scale) position(v float64) float64 {
	const far = 1e9 // beyond any picture, yet safe to compute with
	if v = s.transform(v); !array.Finite(v) {
		return math.NaN()
	}
	at := clamp(s.fraction(v), -far, far)
	if s.flipped {
		return 1 - at
	}
	return at
}

// ticks returns about n round values, or the named positions if there are any.
func (s scale) ticks(n int, names []string) []plot.Tick {
	ticks := s.roughTicks(n, names)
	if len(ticks) < 2 { // one number does not give a scale
		return s.roughTicks(2*n, names)
	}
	return ticks
}

func (s scale) roughTicks(n int, names []string) []plot.Tick {
	var values []float64
	var labels []string
	switch {
	case len(names) > 0:
		first, last := int(math.Ceil(clamp(s.Lo, 0, float64(len(names))))), int(math.Floor(clamp(s.Hi, -1, float64(len(names)-1))))
		for i := first; i <= last; i += (last-first)/n + 1 {
			values, labels = append(values, float64(i)), append(labels, names[i])
		}
	case s.log && s.Hi-s.Lo >= 1:
		values = s.powers(n)
		for _, v := range values {
			labels = append(labels, shortExponent(strconv.FormatFloat(v, 'g', 6, 64)))
		}
	case s.log:
		values, labels = roundValues(Range{math.Pow(10, s.Lo), finite(math.Pow(10, s.Hi))}.widened(), n, false)
	default:
		values, labels = roundValues(s.Range, n, s.whole)
	}
	var ticks []plot.Tick
	for i, v := range values {
		const rounding = 1e-9
		if at := s.position(v); at >= -rounding && at <= 1+rounding {
			ticks = append(ticks, plot.Tick{Value: clamp(at, 0, 1), Label: labels[i]})
		}
	}
	return ticks
}

// powers returns powers of ten around a logarithmic scale, and 2 and 5 times each if they are few.
func (s scale) powers(n int) []float64 {
	var values []float64
	step := math.Ceil((s.Hi - s.Lo) / float64(n+2))
	for e := math.Floor(s.Lo/step) * step; e <= s.Hi; e += step {
		power := math.Pow10(int(e))
		if values = append(values, power); s.Hi-s.Lo < 2.5 {
			values = append(values, 2*power, 5*power)
		}
	}
	return values
}

// roundValues returns about n multiples of 1, 2 or 5 times a power of ten, with labels that tell them apart.
func roundValues(r Range, n int, whole bool) (values []float64, labels []string) {
	rough := r.Hi/float64(n) - r.Lo/float64(n)
	if whole {
		rough = max(rough, 1)
	}
	exponent := int(math.Floor(math.Log10(rough)))
	step := math.Pow10(exponent)
	switch ratio := rough / step; {
	case ratio > 7:
		step, exponent = step*10, exponent+1
	case ratio > 3:
		step *= 5
	case ratio > 1.4:
		step *= 2
	}
	magnitude := int(math.Floor(math.Log10(max(math.Abs(r.Lo), math.Abs(r.Hi)))))
	for i := range 3 * n {
		v := (math.Floor(r.Lo/step) + float64(i)) * step
		label := strconv.FormatFloat(v, 'f', max(0, -exponent), 64)
		if v == 0 {
			label = "0"
		} else if exponent > 5 || magnitude < -4 {
			label = shortExponent(strconv.FormatFloat(v, 'e', max(0, magnitude-exponent), 64))
		}
		values, labels = append(values, v), append(labels, label)
	}
	return values, labels
}

// shortExponent turns 1e+06 into 1e6.
var shortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace
