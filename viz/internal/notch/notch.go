// Package notch chooses where a slider may stop.
package notch

import (
	"fmt"
	"math"
	"strconv"
)

// A Scale is a slider's range and its steps.
type Scale struct {
	Step   float64 // a power of ten, or 0 if the slider moves freely
	Format string  // for its readout, in the notation of d3-format

	lo, hi, start float64
	decimals      int // of Step
}

// New returns a scale of 100 steps or more. A browser moves a slider to the
// nearest step as it draws it, so start and both ends are steps, or there are none.
func New(lo, hi, start float64) (Scale, error) {
	if span := hi - lo; !(span >= 1e-300 && span <= 1e300) {
		return Scale{}, fmt.Errorf("want finite ends with lo below hi, not %v and %v", lo, hi)
	}
	if !(start >= lo && start <= hi) {
		return Scale{}, fmt.Errorf("the start, %v, is not between %v and %v; the order is name, lo, hi, start", start, lo, hi)
	}
	const refinements, mostDecimals = 4, 8
	s := Scale{lo: lo, hi: hi, start: start}
	coarsest := 2 - int(math.Floor(math.Log10(hi-lo)+1e-9))
	s.decimals = coarsest + 1
	for decimals := coarsest; decimals <= coarsest+refinements; decimals++ {
		if round(lo, decimals) == lo && round(hi, decimals) == hi && round(start, decimals) == start {
			s.Step, s.decimals = math.Pow10(-decimals), decimals
			break
		}
	}
	s.Format = fmt.Sprintf(".%df", max(s.decimals, 0))
	if s.decimals > mostDecimals || s.decimals < -mostDecimals || s.Step == 0 {
		s.Format = ".4g"
	}
	return s, nil
}

// round returns the number that a person would write with so many decimals.
func round(v float64, decimals int) float64 {
	steps := strconv.FormatFloat(math.Round(v*math.Pow10(decimals)), 'f', 0, 64)
	rounded, _ := strconv.ParseFloat(steps+"e"+strconv.Itoa(-decimals), 64) // an overflow matches nothing
	return rounded
}

// Clean takes the browser's rounding errors out of v, and reports whether it is in range.
func (s Scale) Clean(v float64) (float64, bool) {
	slack := (s.hi - s.lo) * 1e-9
	for _, exact := range []float64{s.start, s.lo, s.hi, round(v, s.decimals)} {
		if math.Abs(v-exact) <= slack {
			v = exact
			break
		}
	}
	if v == 0 {
		v = 0 // not -0
	}
	return v, v >= s.lo && v <= s.hi
}
