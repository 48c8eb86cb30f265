package ints

import (
	"math"
	"math/big"
	"testing"
)

func TestAgainstDefinitions(t *testing.T) {
	for n := -20; n <= 20; n++ {
		for d := 1; d <= 9; d++ {
			if up := RoundUp(n, d); up%d != 0 || up < n || up >= n+d {
				t.Errorf("RoundUp(%d, %d) = %d", n, d, up)
			}
		}
		for m := -20; m <= 20; m++ {
			if got, want := GCD(n, m), new(big.Int).GCD(nil, nil, big.NewInt(int64(n)), big.NewInt(int64(m))); int64(got) != want.Int64() {
				t.Errorf("GCD(%d, %d) = %d, want %v", n, m, got, want)
			}
		}
	}
	if got := CeilDiv(math.MaxInt, 2); got != math.MaxInt/2+1 {
		t.Errorf("CeilDiv(MaxInt, 2) = %d", got)
	}
}
