package flow

import (
	"slices"
	"testing"
)

func TestRepeatsAreFoundAndKept(t *testing.T) {
	runs := findRepeats([]int{7, 8, 1, 1, 2, 1, 1, 2, 1, 1, 2, 1, 9, 9})
	if want := []run{{0, 1, 0}, {1, 2, 0}, {2, 11, 3}, {11, 12, 0}, {12, 13, 0}, {13, 14, 0}}; !slices.Equal(runs, want) {
		t.Fatalf("found %v, want %v", runs, want)
	}
	if got, want := shorten(runs, 3), []run{{0, 2, 0}, {2, 11, 3}, {11, 14, 0}}; !slices.Equal(got, want) {
		t.Errorf("shortened to %v, want %v", got, want)
	}
}
