package rt

import (
	"reflect"
	"unsafe"
)

// Print is the built-in print, or println.
func Print(args []Operand, line bool) Op {
	return func(fr *Frame) {
		for i, arg := range args {
			if line && i > 0 {
				print(" ")
			}
			printValue(arg, fr)
		}
		if line {
			println()
		}
	}
}

func printValue(x Operand, fr *Frame) {
	switch v := x.value(fr); {
	case v.CanInt():
		print(v.Int())
	case v.CanUint():
		print(v.Uint())
	case v.Kind() == reflect.Float32:
		print(float32(v.Float()))
	case v.CanFloat():
		print(v.Float())
	case v.Kind() == reflect.Complex64:
		print(complex64(v.Complex()))
	case v.CanComplex():
		print(v.Complex())
	case v.Kind() == reflect.Bool:
		print(v.Bool())
	case v.Kind() == reflect.String:
		print(v.String())
	case v.Kind() == reflect.Slice:
		print(x.elements(fr).bounds())
	case v.Kind() == reflect.Interface:
		print(x.borrow(fr))
	default:
		print(*ref[unsafe.Pointer](x, fr))
	}
}
