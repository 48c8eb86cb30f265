package devices_test

import (
	"math"
	"math/big"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// What the operations should give, worked out without the code under test.

var (
	integerKinds = []ir.Kind{ir.Int8, ir.Int16, ir.Int32, ir.Int64, ir.Uint8, ir.Uint16, ir.Uint32, ir.Uint64}
	floatKinds   = []ir.Kind{ir.Float16, ir.BFloat16, ir.Float32, ir.Float64}
	everyKind    = slices.Concat([]ir.Kind{ir.Bool, ir.Index}, integerKinds, floatKinds)
)

// A format is an IEEE 754 layout.
type format struct{ fraction, exponent int }

var formats = map[ir.Kind]format{ir.Float16: {10, 5}, ir.BFloat16: {7, 8}, ir.Float32: {23, 8}, ir.Float64: {52, 11}}

func (f format) sign() uint64     { return 1 << (f.fraction + f.exponent) }
func (f format) infinity() uint64 { return f.sign() - 1<<f.fraction }
func (f format) nan() uint64      { return f.infinity() | 1<<(f.fraction-1) }
func (f format) leastPower() int  { return 2 - 1<<(f.exponent-1) - f.fraction }

func (f format) decode(word uint64) float64 {
	size, x := word&^f.sign(), math.Inf(1)
	if size > f.infinity() {
		return math.NaN()
	}
	if size < f.infinity() {
		binade := max(0, int(size>>f.fraction)-1)
		x = math.Ldexp(float64(size-uint64(binade)<<f.fraction), f.leastPower()+binade)
	}
	if size != word {
		return -x
	}
	return x
}

// encode rounds x once, to nearest even.
func (f format) encode(x *big.Float) uint64 {
	sign := truth(x.Signbit()) * f.sign()
	binade := max(0, x.MantExp(nil)-1-f.fraction-f.leastPower())
	switch {
	case x.Sign() == 0:
		return sign
	case x.IsInf() || binade >= 1<<f.exponent-2:
		return sign | f.infinity()
	}
	steps := new(big.Float).SetMantExp(x, -f.leastPower()-binade)
	whole, _ := steps.Abs(steps).Uint64()
	if c := steps.Sub(steps, new(big.Float).SetUint64(whole)).Cmp(big.NewFloat(0.5)); c > 0 || c == 0 && whole&1 == 1 {
		whole++
	}
	return sign | (uint64(binade)<<f.fraction + whole)
}

func (f format) round(x float64) uint64 {
	if math.IsNaN(x) {
		return f.nan()
	}
	return f.encode(big.NewFloat(x))
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// edges returns the words of kind k on which operations most often go wrong.
func edges(k ir.Kind) (words []uint64) {
	if k == ir.Bool {
		return []uint64{0, 1}
	}
	if f, ok := formats[k]; ok {
		one := f.round(1)
		for _, word := range []uint64{
			0, 1, 1<<f.fraction - 1, 1 << f.fraction, f.round(0.5) - 1, f.round(0.5), one, one + 1, f.round(1.5), f.round(2.5),
			f.round(math.Pi), f.round(math.Ldexp(1, f.fraction)) - 1, f.round(math.Ldexp(1, f.fraction)) + 1,
			f.infinity() - 1, f.infinity(), f.nan(),
		} {
			words = append(words, word, word|f.sign())
		}
		return words
	}
	top := uint64(1) << (k.Bits() - 1)
	for _, word := range []uint64{0, 1, 2, 7, uint64(k.Bits()) - 1, uint64(k.Bits()), 100, 0x5a3c96e1d2b4870f, top - 1, top} {
		words = append(words, k.Wrap(word), k.Wrap(-word))
	}
	return words
}

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

var integerOracles = map[ir.Kind]func(op ir.Op, x, y, z uint64) uint64{
	ir.Int8: onIntegers[int8], ir.Int16: onIntegers[int16], ir.Int32: onIntegers[int32], ir.Int64: onIntegers[int64],
	ir.Uint8: onIntegers[uint8], ir.Uint16: onIntegers[uint16], ir.Uint32: onIntegers[uint32], ir.Uint64: onIntegers[uint64],
	ir.Bool: onIntegers[uint8],
}

// oracle returns op of the words, with Go's own rules for division and shifts. Select is of x < y, y and z.
func oracle(op ir.Op, k ir.Kind, x, y, z uint64) uint64 {
	switch {
	case op == ir.Select && oracle(ir.Lt, k, x, y, 0) == 1:
		return y
	case op == ir.Select:
		return z
	case op == ir.Not && k == ir.Bool:
		return 1 - x
	case k.IsFloat():
		return onFloats(op, formats[k], x, y, z)
	}
	return integerOracles[k](op, x, y, z)
}

func compare[T integer | float64](op ir.Op, x, y T) uint64 {
	return truth([]bool{x == y, x != y, x < y, x <= y}[op-ir.Eq])
}

func onIntegers[T integer](op ir.Op, a, b, c uint64) uint64 {
	x, y, z := T(a), T(b), T(c)
	switch {
	case op.IsComparison():
		return compare(op, x, y)
	case op == ir.Div:
		return uint64(x / y)
	case op == ir.Rem:
		return uint64(x % y)
	case op == ir.Abs && x >= 0:
		return a
	}
	return uint64([]T{
		ir.Add: x + y, ir.Sub: x - y, ir.Mul: x * y, ir.Min: min(x, y), ir.Max: max(x, y), ir.And: x & y, ir.Or: x | y,
		ir.Xor: x ^ y, ir.Shl: x << uint64(y), ir.Shr: x >> uint64(y), ir.Neg: -x, ir.Abs: -x, ir.Not: ^x, ir.MulAdd: x*y + z,
	}[op])
}

// onFloats works in float64, which is so much longer than the other formats that rounding twice does no harm, FMA aside.
func onFloats(op ir.Op, f format, a, b, c uint64) uint64 {
	x, y, z := f.decode(a), f.decode(b), f.decode(c)
	switch fused := math.FMA(x, y, z); {
	case op.IsComparison():
		return compare(op, x, y)
	case op == ir.FMA && (fused == 0 || math.IsNaN(fused) || math.IsInf(fused, 0)):
		return f.round(fused)
	case op == ir.FMA:
		exact := new(big.Float).SetPrec(4400).Mul(big.NewFloat(x), big.NewFloat(y))
		if exact.Add(exact, big.NewFloat(z)); f.fraction < 23 { // a 16-bit float is by definition computed as a Float32
			return f.round(formats[ir.Float32].decode(formats[ir.Float32].encode(exact)))
		}
		return f.encode(exact)
	}
	return f.round([]float64{
		ir.Add: x + y, ir.Sub: x - y, ir.Mul: x * y, ir.Div: x / y, ir.Min: min(x, y), ir.Max: max(x, y), ir.Neg: -x,
		ir.Abs: math.Abs(x), ir.Sqrt: math.Sqrt(x), ir.Floor: math.Floor(x), ir.Ceil: math.Ceil(x),
		ir.Round: math.RoundToEven(x), ir.Trunc: math.Trunc(x),
	}[op])
}

// castOracle is Cast in exact arithmetic.
func castOracle(word uint64, from, to ir.Kind) uint64 {
	x := new(big.Float).SetUint64(word)
	switch {
	case from.IsFloat() && math.IsNaN(formats[from].decode(word)) && to.IsFloat():
		return formats[to].nan()
	case from.IsFloat() && math.IsNaN(formats[from].decode(word)):
		return truth(to == ir.Bool)
	case from.IsFloat():
		x.SetFloat64(formats[from].decode(word))
	case from.IsSigned():
		x.SetInt64(int64(word))
	}
	switch {
	case to == ir.Bool:
		return truth(x.Sign() != 0)
	case to.IsFloat():
		return formats[to].encode(x)
	case !from.IsFloat():
		return to.Wrap(word)
	case to.IsSigned():
		n, _ := x.Int64()
		return uint64(min(max(n, -1<<(to.Bits()-1)), 1<<(to.Bits()-1)-1))
	}
	n, _ := x.Uint64()
	return min(n, 1<<to.Bits()-1)
}
