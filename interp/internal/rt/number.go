package rt

import (
	"cmp"
	"reflect"
	"unicode/utf8"
	"unsafe"
)

// realOps holds the operations that are compiled for each type of real number.
type realOps struct {
	convert func(dst, x Operand) Op
	extreme func(dst, x, y Operand, largest bool) Op
}

func opsOf[T number]() realOps { return realOps{convertFrom[T], extreme[T]} }

var reals = map[reflect.Kind]realOps{
	reflect.Int: opsOf[int](), reflect.Int8: opsOf[int8](), reflect.Int16: opsOf[int16](),
	reflect.Int32: opsOf[int32](), reflect.Int64: opsOf[int64](),
	reflect.Uint: opsOf[uint](), reflect.Uint8: opsOf[uint8](), reflect.Uint16: opsOf[uint16](),
	reflect.Uint32: opsOf[uint32](), reflect.Uint64: opsOf[uint64](), reflect.Uintptr: opsOf[uintptr](),
	reflect.Float32: opsOf[float32](), reflect.Float64: opsOf[float64](),
}

//go:noinline
func unary[X, D any](dst, x Operand, f func(X) D) Op {
	return func(fr *Frame) { *ref[D](dst, fr) = f(*ref[X](x, fr)) }
}

//go:noinline
func convert[X, D number](dst, x Operand) Op {
	return func(fr *Frame) { *ref[D](dst, fr) = D(*ref[X](x, fr)) }
}

func convertFrom[X number](dst, x Operand) Op {
	return map[reflect.Kind]func(dst, x Operand) Op{
		reflect.Int: convert[X, int], reflect.Int8: convert[X, int8], reflect.Int16: convert[X, int16],
		reflect.Int32: convert[X, int32], reflect.Int64: convert[X, int64],
		reflect.Uint: convert[X, uint], reflect.Uint8: convert[X, uint8], reflect.Uint16: convert[X, uint16],
		reflect.Uint32: convert[X, uint32], reflect.Uint64: convert[X, uint64], reflect.Uintptr: convert[X, uintptr],
		reflect.Float32: convert[X, float32], reflect.Float64: convert[X, float64],
	}[dst.T.Kind](dst, x)
}

// Convert is a conversion that changes how a value is represented.
func Convert(dst, x Operand) Op {
	from, to := x.T.Kind, dst.T.Kind
	switch {
	case from == to || from == reflect.UnsafePointer || to == reflect.UnsafePointer:
		return Move(dst, x)
	case from == reflect.Complex64:
		return unary(dst, x, func(c complex64) complex128 { return complex128(c) })
	case from == reflect.Complex128:
		return unary(dst, x, func(c complex128) complex64 { return complex64(c) })
	case from == reflect.String && dst.T.layout.Elem().Kind() == reflect.Uint8:
		return unary(dst, x, func(s string) []byte { return []byte(s) })
	case from == reflect.String:
		return unary(dst, x, func(s string) []rune { return []rune(s) })
	case from == reflect.Slice && x.T.layout.Elem().Kind() == reflect.Uint8:
		return unary(dst, x, func(b []byte) string { return string(b) })
	case from == reflect.Slice:
		return unary(dst, x, func(r []rune) string { return string(r) })
	case to == reflect.String:
		return func(fr *Frame) {
			n := x.int(fr)
			if n < 0 || n > utf8.MaxRune {
				n = utf8.RuneError
			}
			*ref[string](dst, fr) = string(rune(n))
		}
	}
	return reals[from].convert(dst, x)
}

//go:noinline
func extreme[T cmp.Ordered](dst, x, y Operand, largest bool) Op {
	if largest {
		return func(fr *Frame) { *ref[T](dst, fr) = max(*ref[T](x, fr), *ref[T](y, fr)) }
	}
	return func(fr *Frame) { *ref[T](dst, fr) = min(*ref[T](x, fr), *ref[T](y, fr)) }
}

// Extreme is the built-in max, or min, of two values.
func Extreme(dst, x, y Operand, largest bool) Op {
	if dst.T.Kind == reflect.String {
		return extreme[string](dst, x, y, largest)
	}
	return reals[dst.T.Kind].extreme(dst, x, y, largest)
}

// Complex is the built-in complex.
func Complex(dst, re, im Operand) Op {
	return func(fr *Frame) {
		re.T.copy(dst.at(fr), re.at(fr))
		im.T.copy(unsafe.Add(dst.at(fr), re.T.Size), im.at(fr))
	}
}
