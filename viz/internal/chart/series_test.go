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
