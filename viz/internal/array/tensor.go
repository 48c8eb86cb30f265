package array

import (
	"fmt"
	"reflect"
)

type tensorMethods interface {
	Shape() []int
	Float64s() []float64
	Int64s() []int64
	Device() string
	String() string
}

// A Tensor is a user's tensor, which has not been read yet.
type Tensor struct{ tensorMethods }

// AsTensor reports whether v is a tensor.
func AsTensor(v any) (Tensor, bool) {
	t, ok := v.(tensorMethods)
	return Tensor{t}, ok
}

func (t Tensor) call(method string, args ...int) any {
	var in []reflect.Value
	for _, arg := range args {
		in = append(in, reflect.ValueOf(arg))
	}
	return reflect.ValueOf(t.tensorMethods).MethodByName(method).Call(in)[0].Interface()
}

// DType names the type of the elements.
func (t Tensor) DType() string { return fmt.Sprint(t.call("DType")) }

// First returns at most n entries of the first axis.
func (t Tensor) First(n int) Tensor {
	if shape := t.Shape(); len(shape) > 0 && shape[0] > n {
		t, _ = AsTensor(t.call("Slice", 0, 0, n))
	}
	return t
}
