package magic

import (
	"fmt"
	"go/types"
	"reflect"

	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/tensor"
)

func who(r *run, _ string) error {
	names := r.host.Names()
	if len(names) == 0 {
		fmt.Println("Nothing is declared.")
	}
	var w columns
	for _, n := range names {
		kind, t, detail := "var", n.Type(), ""
		switch obj := n.Object.(type) {
		case *types.Const:
			kind, detail = "const", obj.Val().String()
		case *types.Func:
			kind = "func"
		case *types.TypeName:
			kind, t = "type", t.Underlying()
		default:
			detail = describe(n.Value)
		}
		w.row(kind, n.Name(), shorten(types.TypeString(t, check.Qualify)), detail)
	}
	return w.print()
}

// describe says what is cheap to know of a value. It calls none of the user's code, and computes nothing.
func describe(v reflect.Value) string {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		if v.IsNil() {
			return "nil"
		}
		if t, ok := v.Interface().(*tensor.Tensor); ok && !v.Elem().IsZero() {
			return fmt.Sprintf("%v %v on %s", t.Shape(), t.DType(), t.Device())
		}
	case kind == reflect.Slice || kind == reflect.Map:
		return fmt.Sprint("len ", v.Len())
	case kind == reflect.String:
		return shorten(fmt.Sprintf("%.*q", widest, v.String()))
	case kind <= reflect.Complex128:
		return fmt.Sprint(v.Convert(plain[kind]))
	}
	return ""
}

// plain has the predeclared type of each kind of number, which has no String method.
var plain = func() map[reflect.Kind]reflect.Type {
	all := map[reflect.Kind]reflect.Type{}
	for _, v := range []any{false, 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0), float32(0), 0.0, complex64(0), 0i} {
		all[reflect.TypeOf(v).Kind()] = reflect.TypeOf(v)
	}
	return all
}()

const widest = 60

func shorten(s string) string {
	if runes := []rune(s); len(runes) > widest {
		return string(runes[:widest-1]) + "…"
	}
	return s
}
