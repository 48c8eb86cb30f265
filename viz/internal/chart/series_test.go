package chart

import (
	"math"
	"slices"
	"testing"
)

func TestHistogramCounts(t *testing.T) {
	l, err := NewHistogram([][]float64{{0, 0.1, 0.2, 0.3, 0.4}, {0.5, 0.5, math.NaN(), math.Inf(1), 0.05}}, 5)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := l.series.y, []float64{2, 1, 1, 1, 3}; !slices.Equal(got, want) {
		t.Errorf("counts %v, want %v", got, want)
	}
	if got, want := l.series.String(), "histogram of 5 bins from 0 to 0.5, 2 not finite"; got != want {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestCategoriesAreMatchedByName(t *testing.T) {
	first, _ := NewBars([]string{"a", "b", "a"}, []int{1, 2, 3})
	second, _ := NewBars([]string{"c", "b"}, []int{4, 5})
	placed, names := placeCategories(slices.Concat(first, second))
	if !slices.Equal(names, []string{"a", "b", "a", "c"}) || !slices.Equal(placed[1].series.x, []float64{3, 1}) {
		t.Errorf("names %v, second series at %v", names, placed[1].series.x)
	}
}

func TestHeightsAreThoseSeenWithinTheLimits(t *testing.T) {
	for name, c := range map[string]struct {
		series series
		log    bool
		limits Range
		want   Range
	}{
		"between points": {series{x: []float64{0, 8}, y: []float64{100, 180}}, false, Range{2, 6}, Range{120, 160}},
		"backwards":      {series{x: []float64{8, 4, 0}, y: []float64{0, 1, 9}}, false, Range{2, math.Inf(1)}, Range{0, 5}},
		"logarithmic":    {series{x: []float64{1, 1e4}, y: []float64{1, 1e8}}, true, Range{10, 100}, Range{1e2, 1e4}},
		"a gap":          {series{y: []float64{math.Inf(1), 1, 2, math.NaN()}}, false, Range{0.5, 2.5}, Range{1, 2}},
		"marks":          {series{kind: scatter, y: []float64{9, 1, 2, 9}}, false, Range{0.5, 2.5}, Range{1, 2}},
		"part of a bar":  {series{kind: histogram, width: 1, y: []float64{9, 3, 9}}, false, Range{0.5, 0.75}, Range{0, 3}},
	} {
		_, got := c.series.extent(Axis{Log: c.log, Limits: &c.limits}, Axis{Log: c.log})
		if !(math.Abs(got.Lo-c.want.Lo)+math.Abs(got.Hi-c.want.Hi) < 1e-9) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
