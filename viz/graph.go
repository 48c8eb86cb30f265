package viz

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/lazy"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/flow"
)

// Graph draws the work that the tensors are waiting for, and does none of it: the operations, the kernels
// that they would be fused into, and the lines that they came from. A large graph is folded to fit.
// Tensors may also be given in slices, maps and structs, whose keys and fields then name them.
func Graph(tensors ...any) *View {
	if len(tensors) == 0 {
		check("Graph", errors.New("give it one or more tensors"))
	}
	f := tensorFinder{seen: map[visited]bool{}}
	names := flow.Arguments(origin.Current(), "Graph")
	if len(names) != len(tensors) {
		names = make([]string, len(tensors))
	}
	for i, v := range tensors {
		if _, isField := v.(interface{ Tensor() *tensor.Tensor }); isField {
			check("Graph", fmt.Errorf("argument %d is a field, which is never lazy; use viz.Layout, or pass its Tensor()", i+1))
		}
		if t, isTensor := v.(*tensor.Tensor); isTensor && t == nil {
			check("Graph", fmt.Errorf("argument %d is a nil tensor, as Grad gives before Backward", i+1))
		}
		before := len(f.found)
		if f.search(names[i], reflect.ValueOf(v)); len(f.found) == before {
			check("Graph", fmt.Errorf("argument %d (%T) has no tensor; it takes tensors, and slices, maps and structs of them", i+1, v))
		}
	}
	markup, text := flow.Show(lazy.Describe(f.found), f.results)
	return richView(markup, text)
}

// A tensorFinder collects the tensors that values lead to.
type tensorFinder struct {
	found   []any
	results []flow.Result
	seen    map[visited]bool
}

// A visited identifies a pointer, slice or map, so that cycles end.
type visited struct {
	typ     reflect.Type
	address uintptr
	length  int
}

// A namedValue's name is its path from the argument, such as "Layers[2].W".
type namedValue struct {
	name  string
	value reflect.Value
}

func (f *tensorFinder) search(name string, root reflect.Value) {
	clear(f.seen)
	if root.Kind() == reflect.Map || strings.Contains(name, "{") {
		name = "" // the keys or fields say enough
	}
	for stack := []namedValue{{name, root}}; len(stack) > 0; {
		top := stack[len(stack)-1]
		parts := f.open(top.name, top.value)
		slices.Reverse(parts)
		stack = append(stack[:len(stack)-1], parts...)
	}
}

// open notes v if it is a tensor, and otherwise returns its parts.
func (f *tensorFinder) open(name string, v reflect.Value) (parts []namedValue) {
	const longestName = 200
	name = name[max(0, len(name)-longestName):]
	if k := v.Kind(); k == reflect.Pointer || k == reflect.Slice || k == reflect.Map {
		at := visited{typ: v.Type(), address: v.Pointer()}
		if k == reflect.Slice {
			at.length = v.Len()
		}
		if v.IsNil() || f.seen[at] {
			return nil
		}
		f.seen[at] = true
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.Type() != reflect.TypeFor[*tensor.Tensor]() {
			return []namedValue{{name, v.Elem()}}
		}
		t := (*tensor.Tensor)(v.UnsafePointer()) // Interface would refuse an unexported field
		if name = strings.ToValidUTF8(strings.TrimPrefix(name, "."), ""); strings.HasPrefix(name, "[") {
			name = "result" + name
		}
		f.found, f.results = append(f.found, t), append(f.results, flow.Result{Name: name, Type: fmt.Sprintf("%v %v", t.DType(), t.Shape())})
	case reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, namedValue{name + "." + v.Type().Field(i).Name, v.Field(i)})
		}
	case reflect.Slice, reflect.Array:
		if k := v.Type().Elem().Kind(); k <= reflect.Complex128 || k == reflect.String {
			return nil
		}
		for i := range v.Len() {
			parts = append(parts, namedValue{fmt.Sprintf("%s[%d]", name, i), v.Index(i)})
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, namedValue{name + "." + fmt.Sprint(key), value})
		}
		slices.SortFunc(parts, func(a, b namedValue) int { return cmp.Compare(a.name, b.name) })
	}
	return parts
}
