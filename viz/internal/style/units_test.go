package style

import "testing"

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
