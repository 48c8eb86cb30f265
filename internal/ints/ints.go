// Package ints has the integer arithmetic that Go's library lacks.
package ints

// CeilDiv returns n/d, rounded up. d must be positive. It never overflows.
func CeilDiv(n, d int) int {
	if n%d > 0 {
		return n/d + 1
	}
	return n / d
}

// RoundUp returns the least multiple of a positive unit that is not below n.
func RoundUp(n, unit int) int { return CeilDiv(n, unit) * unit }

// GCD returns the greatest common divisor, which is never negative. That of n and 0 is n's magnitude.
func GCD[T int | int64](a, b T) T {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
