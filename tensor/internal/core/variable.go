package core

import (
	"maps"
	"slices"
	"sync"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/finite"
	"github.com/kiln-nb/kiln/tensor/internal/schedule"
)

// A Variable holds a Value that can be replaced. A tensor.Tensor is one.
type Variable struct {
	mutex sync.Mutex
	value Value
	grad  *Value // nil until it has collected one
}

// NewVariable holds v, with a history that no other variable has. An operation with nothing to do
// returns its operand, and the gradient by such a result must leave out the operand's other uses.
func NewVariable(v Value) *Variable {
	if h := v.history; h != nil && (h.leaf != nil || h.held.Swap(true)) {
		return NewVariable(v.WithGradientOf(v))
	}
	return &Variable{value: v}
}

// Value returns what x holds now, to compute with.
func (x *Variable) Value() Value {
	v := x.Stored()
	if v.OnDisk() {
		Fail("the tensor is on %s, which only stores; move it first with To(devices.Default())", v.DeviceName())
	}
	return v
}

// Stored returns what x holds now, which may be on disk.
func (x *Variable) Stored() Value {
	if x == nil {
		Fail("the tensor is nil")
	}
	x.mutex.Lock()
	v := x.value
	x.mutex.Unlock()
	if v.node == nil {
		Fail("the tensor is a zero Tensor; make one with tensor.New, tensor.Zeros or their kin")
	}
	return v
}

// IsLeaf reports whether RequireGrad was called on x itself.
func (x *Variable) IsLeaf() bool {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	return x.isLeaf()
}

func (x *Variable) isLeaf() bool { return x.value.history != nil && x.value.history.leaf == x }

// RequireGrad makes x collect gradients.
func (x *Variable) RequireGrad() {
	if k := x.Value().Kind(); !k.IsFloat() {
		Fail("only floats have gradients, not %v; Cast first", k)
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.isLeaf() {
		return
	}
	x.value.Pin()
	if x.value = x.value.WithGradientOf(x.value); x.value.history == nil {
		x.value.history = &history{serial: serials.Add(1)}
	}
	x.value.history.leaf = x
}

// Set replaces x's contents with v, of the same shape and dtype, and drops their history. A leaf stays one.
func (x *Variable) Set(v Value) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	switch v = v.Detach(); {
	case x.isLeaf() && len(x.value.history.inputs) == 0:
		v.history = x.value.history
	case x.isLeaf():
		v.history = &history{leaf: x, serial: serials.Add(1)}
	}
	x.value = v
}

// Assign is Set for any v that can be broadcast and cast to x. It sees to it that no graph builds up.
func (x *Variable) Assign(v Value) {
	old := x.Stored()
	if !old.OnDisk() {
		sameDevice(old, v)
	}
	if shape, ok := broadcast(old.shape, v.shape); !ok || !slices.Equal(shape, old.shape) || v.lanes != old.lanes && v.lanes != 0 {
		Fail("cannot assign shape %v to a tensor of shape %v", v.shape, old.shape)
	}
	cast := v.Detach().Cast(old.Kind())
	if finite.On() && v.Kind() != old.Kind() {
		Check(cast, Converted, Operand{Name: "operand", Value: v})
	}
	v = cast.spread(old.shape, old.lanes)
	if old.OnDisk() {
		must(old.disk.Fill(v))
		return
	}
	must(schedule.Replace(old.node, v.node))
	x.Set(v)
}

// Grad returns the gradient that x has collected, if any.
func (x *Variable) Grad() (g Value, ok bool) {
	x.Value()
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.grad == nil {
		return Value{}, false
	}
	return *x.grad, true
}

// ZeroGrad makes the collected gradient zero.
func (x *Variable) ZeroGrad() {
	zero := x.Value().Literal(0)
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.grad != nil {
		x.grad = &zero
	}
}

func (x *Variable) addGrad(g Value) {
	old, sum := x.collect(g)
	must(schedule.Replace(old.node, sum.node))
}

func (x *Variable) collect(g Value) (old, sum Value) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	sum = g.To(x.value.Device()) // x may have moved since it was used
	if x.grad != nil {
		old, sum = *x.grad, x.grad.Add(sum)
	}
	x.grad = new(sum)
	return old, sum
}

// Move takes the variables and their gradients to a device. If it fails, none of them has moved.
func Move(d *device.Device, xs ...*Variable) {
	values, grads := make([]Value, len(xs)), map[*Variable]Value{}
	for i, x := range xs {
		values[i] = x.Value().Detach().To(d)
		if g, ok := x.Grad(); ok {
			grads[x] = g.To(d)
		}
	}
	Realize(slices.AppendSeq(slices.Clone(values), maps.Values(grads))...)
	for i, x := range xs {
		x.Set(values[i])
		x.mutex.Lock()
		if g, ok := grads[x]; ok {
			x.grad = &g
		}
		x.mutex.Unlock()
	}
}
