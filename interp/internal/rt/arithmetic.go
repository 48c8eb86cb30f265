package rt

import (
	"cmp"
	"go/token"
	"reflect"
)

type (
	integer interface {
		int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | uintptr
	}
	number  interface{ integer | float32 | float64 }
	numeric interface {
		number | complex64 | complex128
	}
)

// operators holds Go's operators, compiled for one basic type.
type operators struct {
	unary   func(dst Operand, op token.Token, x Operand) Op
	binary  func(dst, x Operand, op token.Token, y Operand) Op
	compare func(x Operand, op token.Token, y Operand) Test
}

func integerOperators[T integer]() operators {
	return operators{integerUnary[T], integerBinary[T], order[T]}
}

var operatorsOf = map[reflect.Kind]operators{
	reflect.Int: integerOperators[int](), reflect.Int8: integerOperators[int8](), reflect.Int16: integerOperators[int16](),
	reflect.Int32: integerOperators[int32](), reflect.Int64: integerOperators[int64](),
	reflect.Uint: integerOperators[uint](), reflect.Uint8: integerOperators[uint8](), reflect.Uint16: integerOperators[uint16](),
	reflect.Uint32: integerOperators[uint32](), reflect.Uint64: integerOperators[uint64](), reflect.Uintptr: integerOperators[uintptr](),
	reflect.Float32:    {negate[float32], arithmetic[float32], order[float32]},
	reflect.Float64:    {negate[float64], arithmetic[float64], order[float64]},
	reflect.Complex64:  {negate[complex64], arithmetic[complex64], equality[complex64]},
	reflect.Complex128: {negate[complex128], complexArithmetic, equality[complex128]},
	reflect.String:     {nil, concatenate, order[string]},
	reflect.Bool:       {not, nil, equality[bool]},
}

// Unary is dst = op x, for a basic type.
func Unary(dst Operand, op token.Token, x Operand) Op { return operatorsOf[x.T.Kind].unary(dst, op, x) }

// Binary is dst = x op y, for basic types. A shift count must not be negative.
func Binary(dst, x Operand, op token.Token, y Operand) Op {
	if op.Precedence() != token.EQL.Precedence() {
		return operatorsOf[x.T.Kind].binary(dst, x, op, y)
	}
	test := Compare(x, op, y)
	return func(fr *Frame) { *reg[bool](dst, fr) = test(fr) }
}

// Compare tests x op y, for a basic type.
func Compare(x Operand, op token.Token, y Operand) Test {
	return operatorsOf[x.T.Kind].compare(x, op, y)
}

// IsTrue tests a boolean.
//
//go:noinline
func IsTrue(x Operand) Test {
	return func(fr *Frame) bool { return *ref[bool](x, fr) }
}

func not(dst Operand, _ token.Token, x Operand) Op {
	return func(fr *Frame) { *reg[bool](dst, fr) = !*ref[bool](x, fr) }
}

//go:noinline
func negate[T numeric](dst Operand, _ token.Token, x Operand) Op {
	return func(fr *Frame) { *reg[T](dst, fr) = -*ref[T](x, fr) }
}

func integerUnary[T integer](dst Operand, op token.Token, x Operand) Op {
	if op == token.XOR {
		return func(fr *Frame) { *reg[T](dst, fr) = ^*ref[T](x, fr) }
	}
	return negate[T](dst, op, x)
}

func concatenate(dst, x Operand, _ token.Token, y Operand) Op {
	return func(fr *Frame) { *reg[string](dst, fr) = *ref[string](x, fr) + *ref[string](y, fr) }
}

//go:noinline
func arithmetic[T numeric](dst, x Operand, op token.Token, y Operand) Op {
	switch op {
	case token.ADD:
		return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) + *ref[T](y, fr) }
	case token.SUB:
		return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) - *ref[T](y, fr) }
	case token.MUL:
		return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) * *ref[T](y, fr) }
	}
	return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) / *ref[T](y, fr) }
}

// complexArithmetic rounds each part of a product, which Go would fuse on arm64. Code that has become hot
// fuses nothing, and must give the same bits. Those of a complex64 are worked in float64, where they are exact.
func complexArithmetic(dst, x Operand, op token.Token, y Operand) Op {
	if op != token.MUL {
		return arithmetic[complex128](dst, x, op, y)
	}
	return func(fr *Frame) {
		p, q := *ref[complex128](x, fr), *ref[complex128](y, fr)
		a, b, c, d := real(p), imag(p), real(q), imag(q)
		*reg[complex128](dst, fr) = complex(float64(a*c)-float64(b*d), float64(a*d)+float64(b*c))
	}
}

func integerBinary[T integer](dst, x Operand, op token.Token, y Operand) Op {
	switch op {
	case token.REM:
		return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) % *ref[T](y, fr) }
	case token.AND:
		return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) & *ref[T](y, fr) }
	case token.OR:
		return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) | *ref[T](y, fr) }
	case token.XOR:
		return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) ^ *ref[T](y, fr) }
	case token.AND_NOT:
		return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) &^ *ref[T](y, fr) }
	case token.SHL:
		return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) << uint(y.int(fr)) }
	case token.SHR:
		return func(fr *Frame) { *reg[T](dst, fr) = *ref[T](x, fr) >> uint(y.int(fr)) }
	}
	return arithmetic[T](dst, x, op, y)
}

//go:noinline
func equality[T comparable](x Operand, op token.Token, y Operand) Test {
	if op == token.EQL {
		return func(fr *Frame) bool { return *ref[T](x, fr) == *ref[T](y, fr) }
	}
	return func(fr *Frame) bool { return *ref[T](x, fr) != *ref[T](y, fr) }
}

func order[T cmp.Ordered](x Operand, op token.Token, y Operand) Test {
	switch op {
	case token.LSS:
		return func(fr *Frame) bool { return *ref[T](x, fr) < *ref[T](y, fr) }
	case token.LEQ:
		return func(fr *Frame) bool { return *ref[T](x, fr) <= *ref[T](y, fr) }
	case token.GTR:
		return order[T](y, token.LSS, x)
	case token.GEQ:
		return order[T](y, token.LEQ, x)
	}
	return equality[T](x, op, y)
}
