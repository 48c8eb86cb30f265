package style

import (
	"fmt"
	"math"
	"testing"
)

func TestSeconds(t *testing.T) {
	for s, want := range map[float64]string{
		0: "0 ns", 45e-9: "45 ns", 999.9e-9: "1.00 µs", 12.34e-6: "12.3 µs", 0.09996: "100 ms", 0.9999: "1.00 s",
		59.9: "1 min 00 s", 125: "2 min 05 s", 3600*1200 + 60: "1,200 h 01 min",
	} {
		if got := Seconds(s); got != want {
			t.Errorf("Seconds(%v) = %q, want %q", s, got, want)
		}
	}
}

func TestFiguresTellEndsApart(t *testing.T) {
	for want, r := range map[string][2]float64{
		"0.1235 3": {0.123456, 3}, "7 7": {7, 7}, "1000.1 1000.4": {1000.1, 1000.4}, "1.7e+09 1.70000006e+09": {1.7e9, 1.7e9 + 60},
		"-1.0000002 -1": {-1.0000002, -1}, "1 1.0000000000000002": {1, math.Nextafter(1, 2)}, "-1.798e+308 1.798e+308": {-math.MaxFloat64, math.MaxFloat64},
	} {
		if got := fmt.Sprintf("%.[1]*[2]g %.[1]*[3]g", Figures(r[0], r[1], 4), r[0], r[1]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
