// Package tensor is n-dimensional arrays that are computed lazily, by fused and compiled kernels.
//
// A tensor is a value: an expression keeps what its operands held when it was written. Nothing
// runs until a result is needed, but a wrong shape, axis, dtype or device panics with an error at
// the call that made it. Axes may be negative, and then count from the end; indices may not.
// Tensors may be used from several goroutines. Values and gradients follow PyTorch.
package tensor

import (
	"reflect"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/erased"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// A Tensor is an array of numbers on one device.
type Tensor core.Variable

func (t *Tensor) variable() *core.Variable { return (*core.Variable)(t) }

func (t *Tensor) value() core.Value { return t.variable().Value() }

func wrap(v core.Value) *Tensor { return (*Tensor)(core.NewVariable(v)) }

// values returns what the operands of one operation hold. Data that meets a
// gradient is pinned, so that a training loop's first step plans what the later ones run.
func values(ts ...*Tensor) []core.Value {
	vs := make([]core.Value, len(ts))
	for i, t := range ts {
		vs[i] = t.value()
	}
	core.PinData(vs...)
	return vs
}

// operands is values for two tensors.
func operands(t, u *Tensor) (core.Value, core.Value) {
	a, b := t.value(), u.value()
	core.PinData(a, b)
	return a, b
}

// Shape returns the length of each axis.
func (t *Tensor) Shape() []int { return append([]int{}, t.stored().Shape()...) }

// Dim returns the length of one axis.
func (t *Tensor) Dim(axis int) int { return t.stored().Dim(axis) }

// Rank returns the number of axes.
func (t *Tensor) Rank() int { return t.stored().Rank() }

// Size returns the number of elements.
func (t *Tensor) Size() int { return core.Count(t.stored().Shape()) }

// Device returns the name of t's device, in upper case, or "disk:PATH".
func (t *Tensor) Device() string { return t.stored().DeviceName() }

// To returns t on the named device. Gradients flow back through the move.
// On "disk:PATH" it is a file as Open maps, which is written when the result is realised or first used.
func (t *Tensor) To(name string) *Tensor {
	if path, ok := diskPath(name); ok {
		return wrap(t.stored().ToDisk(path))
	}
	d, err := device.Find(name)
	if err != nil {
		panic(err)
	}
	return wrap(t.stored().To(d))
}

// Realize computes t now, and returns it.
func (t *Tensor) Realize() *Tensor {
	core.Realize(t.stored())
	return t
}

// Assign replaces t's contents with v's, broadcast to t's shape and cast to its dtype. It drops
// their history, and changes no other tensor: not even the one that t was sliced from.
// A disk tensor is the exception: it takes v from any device, and writes to its file in place.
func (t *Tensor) Assign(v *Tensor) {
	if from := v.stored(); from.OnDisk() && t.stored().OnDisk() {
		v = wrap(from.To(from.Device())) // the two may overlap
	}
	t.variable().Assign(v.value())
}

// Item returns the value of a tensor that has one element.
func (t *Tensor) Item() float64 {
	v := t.stored()
	if v.Size() != 1 {
		core.Fail("Item needs a tensor of one number, not %v of shape %v; use Float64s", t.DType(), v.Shape())
	}
	return v.Item()
}

// Float64s returns a row-major copy of the elements.
func (t *Tensor) Float64s() []float64 { return Values[float64](t) }

// Float32s returns a row-major copy of the elements.
func (t *Tensor) Float32s() []float32 { return Values[float32](t) }

// Int64s returns a row-major copy of the elements.
func (t *Tensor) Int64s() []int64 { return Values[int64](t) }

// Values returns a row-major copy of the elements as any Go number type or bool.
// They are converted as by Cast, so every value that T can hold arrives exactly.
func Values[T any](t *Tensor) []T { return core.Values[T](t.stored()) }

func init() {
	erased.TensorValues = func(t, like any) any { return t.(*Tensor).stored().Slice(reflect.TypeOf(like).Elem()) }
	erased.TensorComputed = func(t any) bool { return t.(*Tensor).stored().Computed() }
}

// String computes t, and returns its elements and then its dtype and shape. A long axis shows only its ends.
func (t *Tensor) String() string {
	if t == nil {
		return "<nil>"
	}
	return t.describe(t.stored().Text())
}

// A Kernel is one launch of generated code.
type Kernel struct{ Name, Device, Source string }

// Schedule returns the kernels that realising ts would launch, and launches none.
func Schedule(ts ...*Tensor) []Kernel {
	vs := make([]core.Value, len(ts))
	for i, t := range ts {
		vs[i] = t.value()
	}
	var kernels []Kernel
	for _, p := range core.Programs(vs...) {
		kernels = append(kernels, Kernel{p.Name, p.Device, p.Source})
	}
	return kernels
}
