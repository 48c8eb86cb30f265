package nn

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/optim"
)

// Params finds the tensors that require gradients through structs (unexported
// fields too), slices, maps and pointers: each once, in a stable order.
func Params(model ...any) []*tensor.Tensor {
	var params []*tensor.Tensor
	eachState(model, func(_ string, t *tensor.Tensor) {
		if (*core.Variable)(t).IsLeaf() {
			params = append(params, t)
		}
	}, func(string, *optim.Optimizer) {})
	return params
}

// eachState visits each tensor that the roots lead to once, with a path such as "0.Layers.2.W".
// It visits their optimisers too, and does not look inside those.
func eachState(roots []any, visit func(path string, t *tensor.Tensor), visitOptimizer func(path string, o *optim.Optimizer)) {
	w := walker{visit: visit, visitOptimizer: visitOptimizer, seen: map[reference]bool{}}
	for i, root := range roots {
		w.walk(strconv.Itoa(i), reflect.ValueOf(root))
	}
}

type walker struct {
	visit          func(path string, t *tensor.Tensor)
	visitOptimizer func(path string, o *optim.Optimizer)
	seen           map[reference]bool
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
		if v.Type() == reflect.TypeFor[optim.Optimizer]() {
			if v.CanAddr() {
				w.visitOptimizer(path, (*optim.Optimizer)(v.Addr().UnsafePointer()))
			}
			return
		}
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
