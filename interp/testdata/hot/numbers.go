// Every operator and conversion on edge values, in functions that can be compiled whole.
package main

import (
	"fmt"
	"math"
	"math/bits"
	"math/cmplx"
	"math/rand/v2"
)

type integer interface {
	int8 | int16 | int32 | int | uint8 | uint16 | uint32 | uint64
}

func hotIntegers[T integer](x, y T) (a [15]T, c [6]bool, f [2]float64) {
	a = [15]T{x + y, x - y, x * y, x & y, x | y, x ^ y, x &^ y, -x, ^x, min(x, y), max(x, y, 3), x << uint(y), x >> uint8(y), x / 7, x << 9}
	c = [6]bool{x == y, x != y, x < y, x <= y, x > y, x >= y}
	if y != 0 {
		a[13] += x/y + x%y
	}
	return a, c, [2]float64{float64(x), float64(float32(x))}
}

func integers[T integer]() {
	top := T(1)
	for top<<1 != 0 {
		top <<= 1
	}
	values := []T{0, 1, 2, 7, 64, ^T(0), ^T(0) - 6, top, top - 1}
	for _, x := range values {
		for _, y := range values {
			fmt.Println(hotIntegers(x, y))
		}
	}
}

func hotFloats[T float32 | float64](x, y T) ([7]T, [6]bool, [8]uint64) {
	return [7]T{x + y, x - y, x * y, x / y, -x, min(x, y), max(x, y)},
		[6]bool{x == y, x != y, x < y, x <= y, x > y, x >= y},
		[8]uint64{uint64(int8(x)), uint64(int16(x)), uint64(int32(x)), uint64(int(x)), uint64(uint8(x)), uint64(uint16(x)), uint64(uint32(x)), uint64(x)}
}

var reals = []float64{0, 1, -2.5, 0.1, -0.7, 300, 3e9, 1e19, 3e38, 1e-45, math.Copysign(0, -1), math.Inf(1), math.NaN()}

func floats[T float32 | float64]() {
	for _, x := range reals {
		for _, y := range reals {
			fmt.Println(hotFloats(T(x), T(y)))
		}
	}
}

func hotComplex(x, y complex128) ([6]complex128, [2]complex64, bool, float64) {
	a, b := complex64(x), complex64(y)
	return [6]complex128{x + y, x - y, x * y, x / y, -x, cmplx.Exp(complex(imag(x), real(y)))}, [2]complex64{a * b, a / b}, x == y, cmplx.Abs(x)
}

func hotLibrary(x, y float64) (r [16]float64, n [4]int, nan bool) {
	r = [16]float64{math.Sqrt(x), math.Abs(x), math.Floor(x), math.Ceil(x), math.Trunc(x), math.RoundToEven(x), math.Round(x),
		math.Sin(x), math.Exp(x), math.Log(x), math.Pow(x, y), math.Hypot(x, y), math.FMA(x, y, 0.1), math.Ldexp(x, -3)}
	r[14], r[15] = math.Sincos(y)
	_, n[0] = math.Frexp(x)
	high, low := bits.Mul64(math.Float64bits(y), 12345)
	n[1], n[2], n[3] = bits.OnesCount64(high^low), int(bits.RotateLeft8(uint8(low>>40), -3)), int(math.Float32bits(float32(y)))
	return r, n, math.IsNaN(x) || math.IsInf(y, 1)
}

func hotRandom(n int) (mean float64, greatest int) {
	for range n {
		mean, greatest = mean+rand.Float64()/float64(n), max(greatest, rand.IntN(6))
	}
	return math.Round(mean*10) / 10, greatest
}

func main() {
	integers[int8]()
	integers[int16]()
	integers[int32]()
	integers[int]()
	integers[uint8]()
	integers[uint16]()
	integers[uint32]()
	integers[uint64]()
	floats[float32]()
	floats[float64]()
	for _, x := range reals {
		for _, y := range reals {
			fmt.Println(hotLibrary(x, y))
		}
		fmt.Println(hotComplex(complex(x, 0.3), complex(-1.7, x)))
	}
	fmt.Println(hotRandom(100000))
}
