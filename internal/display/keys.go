package display

import (
	"cmp"
	"reflect"
)

// CompareKeys orders a map's keys as fmt does, except that the types in an interface go by their names.
func CompareKeys(a, b reflect.Value) (order int) {
	switch a.Kind() {
	case reflect.String:
		return cmp.Compare(a.String(), b.String())
	case reflect.Bool:
		return compareBools(a.Bool(), b.Bool())
	case reflect.Float32, reflect.Float64:
		return cmp.Compare(a.Float(), b.Float())
	case reflect.Complex64, reflect.Complex128:
		return cmp.Or(cmp.Compare(real(a.Complex()), real(b.Complex())), cmp.Compare(imag(a.Complex()), imag(b.Complex())))
	case reflect.Pointer, reflect.UnsafePointer, reflect.Chan:
		return cmp.Compare(a.Pointer(), b.Pointer())
	case reflect.Array:
		for i := 0; i < a.Len() && order == 0; i++ {
			order = CompareKeys(a.Index(i), b.Index(i))
		}
		return order
	case reflect.Struct:
		for i := 0; i < a.NumField() && order == 0; i++ {
			order = CompareKeys(a.Field(i), b.Field(i))
		}
		return order
	case reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return compareBools(!a.IsNil(), !b.IsNil())
		}
		if a, b = a.Elem(), b.Elem(); a.Type() != b.Type() {
			return cmp.Compare(a.Type().String(), b.Type().String())
		}
		return CompareKeys(a, b)
	}
	if a.CanUint() {
		return cmp.Compare(a.Uint(), b.Uint())
	}
	return cmp.Compare(a.Int(), b.Int())
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
