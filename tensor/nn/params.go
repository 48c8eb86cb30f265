package nn

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// Params finds the tensors that require gradients through structs (unexported
// fields too), slices, maps and pointers: each once, in a stable order.
func Params(model ...any) []*tensor.Tensor {
	var params []*tensor.Tensor
	eachTensor(model, func(_ string, t *tensor.Tensor) {
		if (*core.Variable)(t).IsLeaf() {
			params = append(params, t)
		}
	})
	return params
}

// eachTensor calls visit once for each tensor that the roots lead to, with a path such as "0.Layers.2.W".
func eachTensor(roots []any, visit func(path string, t *tensor.Tensor)) {
	w := walker{visit: visit, seen: map[reference]bool{}}
	for i, root := range roots {
		w.walk(strconv.Itoa(i), reflect.ValueOf(root))
	}
}

type walker struct {
	visit func(path string, t *tensor.Tensor)
	seen  map[reference]bool
}

// A reference identifies what a pointer, slice or map leads to, so that cycles end.
type reference struct {
	typ     reflect.Type
	address uintptr
	length  int
}

func (w *walker) isNew(v reflect.Value) bool {
	r := reference{typ: v.Type(), address: v.Pointer()}
	if v.Kind() == reflect.Slice {
		r.length = v.Len()
	}
	isNew := !v.IsNil() && !w.seen[r]
	w.seen[r] = true
	return isNew
}

func (w *walker) walk(path string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !w.isNew(v) {
			return
		}
		if v.Type() == reflect.TypeFor[*tensor.Tensor]() {
			w.visit(path, (*tensor.Tensor)(v.UnsafePointer())) // Interface would refuse an unexported field
			return
		}
		w.walk(path, v.Elem())
	case reflect.Interface:
		w.walk(path, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			w.walk(path+"."+v.Type().Field(i).Name, v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		if _, isNumber := core.KindOf(v.Type().Elem()); isNumber || v.Kind() == reflect.Slice && !w.isNew(v) {
			return
		}
		for i := range v.Len() {
			w.walk(path+"."+strconv.Itoa(i), v.Index(i))
		}
	case reflect.Map:
		if w.isNew(v) {
			w.walkMap(path, v)
		}
	}
}

func (w *walker) walkMap(path string, v reflect.Value) {
	type entry struct {
		key   string
		value reflect.Value
	}
	var entries []entry
	for key, value := range v.Seq2() {
		entries = append(entries, entry{fmt.Sprint(key), value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	for _, e := range entries {
		w.walk(path+"."+e.key, e.value)
	}
}
