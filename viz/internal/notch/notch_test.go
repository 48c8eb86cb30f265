package notch

import (
	"math"
	"testing"
)

func TestTheStartAndTheEndsAreSteps(t *testing.T) {
	for _, c := range []struct {
		lo, hi, start, step float64
		format              string
	}{
		{0, 1, 0.5, 0.01, ".2f"},
		{0, 20, 9.8, 0.1, ".1f"},
		{0, 20, 9.81, 0.01, ".2f"},
		{0, 1, 3e-4, 1e-4, ".4f"},
		{-0.3, 0.7, 0, 0.01, ".2f"},
		{1, 1000, 10, 1, ".0f"},
		{0, 1e6, 5e5, 1e4, ".0f"},
		{0, 1e-12, 0, 1e-14, ".4g"},
		{0, 2 * math.Pi, 1, 0, ".4g"},
	} {
		if s, err := New(c.lo, c.hi, c.start); err != nil || s.Step != c.step || s.Format != c.format {
			t.Errorf("%v: got %+v, %v", c, s, err)
		}
	}
}

func TestClean(t *testing.T) {
	s, _ := New(-1, 1, 0.5)
	for sent, want := range map[float64]float64{0.30000000000000004: 0.3, -1e-17: 0, 1.0000000000000002: 1, 0.1234: 0.1234} {
		if got, ok := s.Clean(sent); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("%v became %v, %v", sent, got, ok)
		}
	}
	for _, sent := range []float64{1.01, -2, 1e308, math.NaN()} {
		if _, ok := s.Clean(sent); ok {
			t.Errorf("%v was taken", sent)
		}
	}
}
