package nn

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/kiln-nb/kiln/internal/device"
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

// To moves the tensors that the models lead to (as Params finds them, but running state too) to
// the named device, in place and with their gradients. An optimiser follows at its next step.
// Tensors on disk stay there. If it fails, nothing has moved.
func To(name string, model ...any) {
	d, err := device.Find(name)
	if err != nil {
		panic(err)
	}
	var moving []*core.Variable
	found := false
	eachState(model, func(_ string, t *tensor.Tensor) {
		found = true
		if v := (*core.Variable)(t).Stored(); !v.OnDisk() && v.Device() != d {
			moving = append(moving, (*core.Variable)(t))
		}
	}, func(string, *optim.Optimizer) {})
	if !found {
		core.Fail("there are no tensors to move to %s; give To a model, or a pointer to one", d.Name)
	}
	core.Move(d, moving...)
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
		if v.Type() == reflect.TypeFor[tensor.Tensor]() {
			core.Fail("%s is a tensor.Tensor, which cannot be updated in place; make it a *tensor.Tensor", path)
		}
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
