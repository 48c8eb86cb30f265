package viz

import (
	"fmt"
	"reflect"
)

// arguments converts args to the types of f's parameters, as Go would if they were constants. If blank is set they are zeros.
func arguments(f reflect.Type, args []any, blank bool) ([]reflect.Value, error) {
	fixed := f.NumIn()
	if f.IsVariadic() {
		fixed--
	}
	if len(args) < fixed || len(args) > fixed && !f.IsVariadic() {
		return nil, fmt.Errorf("the function is a %v, and %d of its arguments follow it; pass them all, or a func() that calls it", f, len(args))
	}
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		want := f.In(min(i, fixed))
		if i >= fixed {
			want = want.Elem()
		}
		switch v := reflect.ValueOf(arg); {
		case blank || arg == nil && (want.Kind() == reflect.Pointer || want.Kind() == reflect.Slice):
			in[i] = reflect.Zero(want)
		case arg != nil && (v.Type().AssignableTo(want) || fitsNumber(v, want)):
			in[i] = v.Convert(want)
		default:
			return nil, fmt.Errorf("the function's argument %d must be of type %v, not %T", i+1, want, arg)
		}
	}
	return in, nil
}

// fitsNumber reports whether v is a real number that a numeric type can hold, apart from a float's rounding.
func fitsNumber(v reflect.Value, want reflect.Type) bool {
	zero := reflect.Zero(want)
	isWhole := func(v reflect.Value) bool { return v.CanInt() || v.CanUint() }
	isNegative := func(v reflect.Value) bool { return v.CanInt() && v.Int() < 0 || v.CanFloat() && v.Float() < 0 }
	if !isWhole(v) && !v.CanFloat() {
		return false
	}
	if !isWhole(zero) {
		return zero.CanFloat()
	}
	converted := v.Convert(want)
	return converted.Convert(v.Type()).Equal(v) && isNegative(converted) == isNegative(v)
}
