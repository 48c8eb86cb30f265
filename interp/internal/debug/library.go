package debug

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/erased"
	"github.com/kiln-nb/kiln/internal/fields/untyped"
	"github.com/kiln-nb/kiln/tensor"
)

// Tensors and fields are shown as their users think of them, and not by their insides.

var dtypeType = reflect.TypeFor[tensor.DType]()

func asTensor(v reflect.Value) *tensor.Tensor {
	t, _ := reflect.TypeAssert[*tensor.Tensor](v)
	return t
}

// asField finds the core of a *field.Field, of which cells have their own instances.
func asField(v reflect.Value) *untyped.Field {
	if v.Kind() != reflect.Pointer || v.IsNil() || v.Elem().Kind() != reflect.Struct || v.Elem().NumField() != 1 {
		return nil
	}
	f, _ := reflect.TypeAssert[*untyped.Field](open(v.Elem().Field(0)))
	return f
}

func librarySummary(v reflect.Value) string {
	switch t, f := asTensor(v), asField(v); {
	case t != nil && reflect.ValueOf(t).Elem().IsZero():
		return "an empty Tensor"
	case t != nil:
		return fmt.Sprintf("%v %v on %s, %s", t.DType(), t.Shape(), t.Device(), state(t))
	case f != nil:
		return f.Summary()
	case slices.Contains(plainStringers, v.Type()):
		return fmt.Sprint(v.Interface())
	}
	return ""
}

func state(t *tensor.Tensor) string {
	if erased.TensorComputed(t) {
		return "computed"
	}
	return "not computed"
}

func libraryParts(v reflect.Value) []cell.Variable {
	if f := asField(v); f != nil {
		return []cell.Variable{onRequest("cells", "open to read", func() cell.Variable { return cell.Variable{Name: "first", Value: f.String()} })}
	}
	t := asTensor(v)
	if t == nil || reflect.ValueOf(t).Elem().IsZero() {
		return nil
	}
	fact := func(name string, value any) cell.Variable { return cell.Variable{Name: name, Value: fmt.Sprint(value)} }
	values, hint := elementsOf(t), "open to compute"
	if erased.TensorComputed(t) {
		hint = "open to read"
	}
	values.Name, values.Value = "values", hint
	return []cell.Variable{fact("shape", t.Shape()), fact("dtype", t.DType()), fact("device", t.Device()), fact("computed", erased.TensorComputed(t)), values}
}

func onRequest(name, hint string, part func() cell.Variable) cell.Variable {
	return cell.Variable{Name: name, Value: hint, Count: 1, Parts: each(func(int) cell.Variable { return part() })}
}

// elementsOf returns a variable whose parts are t's along its first axis. Only those that are asked for are read.
func elementsOf(t *tensor.Tensor) cell.Variable {
	if t.Rank() == 0 {
		return onRequest("", "", func() cell.Variable { return cell.Variable{Name: "value", Value: inALine(t)} })
	}
	return cell.Variable{Count: t.Dim(0), Indexed: true, Parts: each(func(i int) cell.Variable {
		row := t.Realize().Detach().Slice(0, i, i+1).Reshape(t.Shape()[1:]...)
		var part cell.Variable
		if row.Rank() > 0 {
			part = elementsOf(row)
		}
		part.Name, part.Value = fmt.Sprintf("[%d]", i), inALine(row)
		return part
	})}
}

func inALine(t *tensor.Tensor) string {
	text := strings.TrimSuffix(t.String(), fmt.Sprintf(" %v %v", t.DType(), t.Shape()))
	return fmt.Sprintf("%.*s", previewBytes, strings.Join(strings.Fields(text), " "))
}

// Contents returns the elements of a tensor or a field, which it computes, and "" for any other value.
func Contents(v reflect.Value) string {
	if t := asTensor(open(v)); t != nil {
		return t.String()
	} else if f := asField(open(v)); f != nil {
		return f.String()
	}
	return ""
}
