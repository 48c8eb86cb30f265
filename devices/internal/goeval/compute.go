package goeval

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
)

type (
	unsigned interface {
		uint8 | uint16 | uint32 | uint64
	}
	integer interface {
		unsigned | int8 | int16 | int32 | int64
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
)

// A numeric is the lanewise operations on one Go type.
type numeric struct {
	arithmetic func(op ir.Op, d, x, y, z *register) step
	convert    func(to ir.Kind, d, x *register) step
}

var numerics = map[ir.Kind]numeric{
	ir.Int8: integers[int8](), ir.Int16: integers[int16](), ir.Int32: integers[int32](), ir.Int64: integers[int64](),
	ir.Uint8: integers[uint8](), ir.Uint16: integers[uint16](), ir.Uint32: integers[uint32](), ir.Uint64: integers[uint64](),
	ir.Index: integers[int64](), ir.Bool: integers[uint8](),
	ir.Float32: {floatOp[float32], convert[float32]}, ir.Float64: {floatOp[float64], convert[float64]},
}

func integers[T integer]() numeric { return numeric{integerOp[T], convert[T]} }

// compute returns the step for a lanewise instruction. d may be one of the operands.
func compute(v *ir.Value, d, x, y, z *register) step {
	switch k := v.Args[0].Type.Kind; v.Op {
	case ir.Select:
		return moversOf(v.Type.Kind).choose(d, x, y, z)
	case ir.Convert:
		return numerics[k].convert(v.Type.Kind, d, x)
	default:
		return arithmetic(v.Op, k, d, x, y, z)
	}
}

func arithmetic(op ir.Op, k ir.Kind, d, x, y, z *register) step {
	words := d.size*d.lanes >= line // bitwise operations then go 64 bits at a time
	switch {
	case op == ir.Not && k == ir.Bool && words:
		return func() { unary(d, x, func(x uint64) uint64 { return x ^ 0x0101010101010101 }) }
	case op == ir.Not && k == ir.Bool:
		return func() { unary(d, x, func(x uint8) uint8 { return x ^ 1 }) }
	case words && (op == ir.And || op == ir.Or || op == ir.Xor || op == ir.Not):
		return integerOp[uint64](op, d, x, y, z)
	case op == ir.Abs && k == ir.Float32:
		return func() { unary(d, x, func(x uint32) uint32 { return x &^ (1 << 31) }) }
	case op == ir.FMA && k == ir.Float32:
		return func() {
			ternary(d, x, y, z, func(x, y, z float32) float32 {
				product := float64(x) * float64(y) // exact
				sum := product + float64(z)
				if math.Float64bits(sum)<<36 == 0 { // short enough to be a tie between two float32s
					sum = roundToOdd(sum, product, float64(z))
				}
				return float32(sum)
			})
		}
	}
	return numerics[k].arithmetic(op, d, x, y, z)
}

// roundToOdd moves sum, which is x+y rounded to an even float64, one step towards
// the true sum if it is not exact. A second rounding then gives what a single one would.
func roundToOdd(sum, x, y float64) float64 {
	part := sum - x
	lost := (x - (sum - part)) + (y - part)
	if lost == 0 || math.IsNaN(lost) {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}

func numberOp[T number](op ir.Op, d, x, y, z *register) step {
	switch op {
	case ir.Add:
		return func() { binary(d, x, y, func(x, y T) T { return x + y }) }
	case ir.Sub:
		return func() { binary(d, x, y, func(x, y T) T { return x - y }) }
	case ir.Mul:
		return func() { binary(d, x, y, func(x, y T) T { return x * y }) }
	case ir.Min:
		return func() { binary(d, x, y, func(x, y T) T { return min(x, y) }) }
	case ir.Max:
		return func() { binary(d, x, y, func(x, y T) T { return max(x, y) }) }
	case ir.Neg:
		return func() { unary(d, x, func(x T) T { return -x }) }
	case ir.MulAdd:
		return func() { ternary(d, x, y, z, func(x, y, z T) T { return x*y + z }) }
	case ir.Eq:
		return func() { binary(d, x, y, func(x, y T) bool { return x == y }) }
	case ir.Ne:
		return func() { binary(d, x, y, func(x, y T) bool { return x != y }) }
	case ir.Lt:
		return func() { binary(d, x, y, func(x, y T) bool { return x < y }) }
	case ir.Le:
		return func() { binary(d, x, y, func(x, y T) bool { return x <= y }) }
	}
	return unsupported(op)
}

func integerOp[T integer](op ir.Op, d, x, y, z *register) step {
	switch op {
	case ir.Div:
		return func() { binary(d, x, y, func(x, y T) T { return x / nonzero(y) }) }
	case ir.Rem:
		return func() { binary(d, x, y, func(x, y T) T { return x % nonzero(y) }) }
	case ir.And:
		return func() { binary(d, x, y, func(x, y T) T { return x & y }) }
	case ir.Or:
		return func() { binary(d, x, y, func(x, y T) T { return x | y }) }
	case ir.Xor:
		return func() { binary(d, x, y, func(x, y T) T { return x ^ y }) }
	case ir.Not:
		return func() { unary(d, x, func(x T) T { return ^x }) }
	case ir.Shl:
		return func() { binary(d, x, y, func(x, y T) T { return T(uint64(x) << (y & 63)) }) }
	case ir.Shr:
		return func() { binary(d, x, y, func(x, y T) T { return x >> (y & 63) }) }
	case ir.Abs:
		return func() {
			unary(d, x, func(x T) T {
				if x < 0 {
					return -x
				}
				return x
			})
		}
	}
	return numberOp[T](op, d, x, y, z)
}

// nonzero keeps the spare lanes of a short vector from dividing by zero.
func nonzero[T integer](x T) T {
	if x == 0 {
		return 1
	}
	return x
}

func floatOp[T float](op ir.Op, d, x, y, z *register) step {
	switch op {
	case ir.Div:
		return func() { binary(d, x, y, func(x, y T) T { return x / y }) }
	case ir.Abs:
		return func() { unary(d, x, func(x T) T { return T(math.Abs(float64(x))) }) }
	case ir.Sqrt:
		return func() { unary(d, x, func(x T) T { return T(math.Sqrt(float64(x))) }) }
	case ir.Floor:
		return func() { unary(d, x, func(x T) T { return T(math.Floor(float64(x))) }) }
	case ir.Ceil:
		return func() { unary(d, x, func(x T) T { return T(math.Ceil(float64(x))) }) }
	case ir.Round:
		return func() { unary(d, x, func(x T) T { return T(math.RoundToEven(float64(x))) }) }
	case ir.Trunc:
		return func() { unary(d, x, func(x T) T { return T(math.Trunc(float64(x))) }) }
	case ir.FMA:
		return func() {
			ternary(d, x, y, z, func(x, y, z T) T { return T(math.FMA(float64(x), float64(y), float64(z))) })
		}
	case ir.Pow:
		return func() { binary(d, x, y, func(x, y T) T { return T(math.Pow(float64(x), float64(y))) }) }
	}
	if f := library[op]; f != nil {
		return func() { unary(d, x, func(x T) T { return T(f(float64(x))) }) }
	}
	return numberOp[T](op, d, x, y, z)
}

var library = map[ir.Op]func(float64) float64{
	ir.Exp: exp, ir.Exp2: math.Exp2, ir.Log: log, ir.Log2: log2,
	ir.Sin: math.Sin, ir.Cos: math.Cos, ir.Tan: math.Tan, ir.Tanh: math.Tanh, ir.Erf: math.Erf,
}

// exp mends math.Exp, which on amd64 overflows before the result does.
func exp(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// log mends math.Log, which on amd64 takes every subnormal for about the least normal number.
func log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// log2 mends math.Log2, which loses its digits to cancellation just above 1.
func log2(x float64) float64 {
	if x > 1 && x < 2 {
		return math.Log(x) * math.Log2E
	}
	return math.Log2(x)
}

func convert[T number](to ir.Kind, d, x *register) step {
	switch to {
	case ir.Int8:
		return func() { unary(d, x, func(x T) int8 { return int8(x) }) }
	case ir.Int16:
		return func() { unary(d, x, func(x T) int16 { return int16(x) }) }
	case ir.Int32:
		return func() { unary(d, x, func(x T) int32 { return int32(x) }) }
	case ir.Uint8:
		return func() { unary(d, x, func(x T) uint8 { return uint8(x) }) }
	case ir.Uint16:
		return func() { unary(d, x, func(x T) uint16 { return uint16(x) }) }
	case ir.Uint32:
		return func() { unary(d, x, func(x T) uint32 { return uint32(x) }) }
	case ir.Uint64:
		return func() { unary(d, x, func(x T) uint64 { return uint64(x) }) }
	case ir.Float32:
		return func() { unary(d, x, func(x T) float32 { return float32(x) }) }
	case ir.Float64:
		return func() { unary(d, x, func(x T) float64 { return float64(x) }) }
	}
	return func() { unary(d, x, func(x T) int64 { return int64(x) }) }
}
