package style

import (
	"fmt"
	"math"
	"strconv"
)

// Count formats a number that is not negative as 1,234,567.
func Count[T int | int64](n T) string {
	if n < 1000 {
		return strconv.Itoa(int(n))
	}
	return fmt.Sprintf("%s,%03d", Count(n/1000), n%1000)
}

// Plural returns "1 kernel" or "2 kernels".
func Plural[T int | int64](n T, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Count(n) + " " + many
}

// Number formats a measurement to three figures, or to a whole number if it is larger.
func Number(v float64) string {
	switch {
	case v >= 99.95:
		return Count(int64(math.Round(v)))
	case v >= 9.995:
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.2f", v)
}

// Seconds formats a length of time in the unit that suits it.
func Seconds(s float64) string {
	whole := int64(math.Round(min(s, 1e15)))
	switch {
	case whole >= 3600:
		return fmt.Sprintf("%s h %02d min", Count(whole/3600), whole/60%60)
	case whole >= 60:
		return fmt.Sprintf("%d min %02d s", whole/60, whole%60)
	case s >= 0.9995:
		return Number(s) + " s"
	case s >= 0.9995e-3:
		return Number(s*1e3) + " ms"
	case s >= 0.9995e-6:
		return Number(s*1e6) + " µs"
	}
	return fmt.Sprintf("%.0f ns", s*1e9)
}

// Figures returns how many significant figures tell the ends of a range apart, or least if that is more.
func Figures(lo, hi float64, least int) int {
	const most = 17
	if lo >= hi {
		return least
	}
	needed := math.Floor(math.Log10(max(-lo, hi))) - math.Floor(math.Log10(hi-lo)) + 1
	return int(min(max(needed, float64(least)), most))
}
