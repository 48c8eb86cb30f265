package core

import (
	"reflect"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/schedule"
)

// RoomToLoad returns the most bytes that a file may put on d, if the host needs that many copies of them.
func RoomToLoad(d *device.Device, copies int) int {
	return min(d.Caps.Memory, host.MemoryLimit()/copies)
}

// FromGo copies a Go number, or nested slices or arrays of them, onto the default device.
func FromGo(data any) Value {
	v := reflect.ValueOf(data)
	if !v.IsValid() {
		Fail("cannot make a tensor from nil")
	}
	var shape []int
	elem := v.Type()
	for first := v; isList(elem); elem = elem.Elem() {
		length := 0
		if first.IsValid() {
			length = first.Len()
		} else if elem.Kind() == reflect.Array {
			length = elem.Len()
		}
		if shape = append(shape, length); length > 0 && first.IsValid() {
			first = first.Index(0)
		} else {
			first = reflect.Value{}
		}
		Count(shape)
	}
	k, ok := KindOf(elem)
	if !ok {
		Fail("cannot make a tensor from %T: it takes a number or a bool, or slices or arrays of them", data)
	}
	var elements []byte
	if v.Kind() == reflect.Slice && len(shape) == 1 {
		elements = BytesOf(v)
	} else {
		checkLengths(v, shape, nil)
		flat := reflect.MakeSlice(reflect.SliceOf(elem), Count(shape), Count(shape))
		flatten(flat, v)
		elements = BytesOf(flat)
	}
	value, err := FromBytes(DefaultDevice(), k, elements, shape...)
	must(err)
	return value
}

func isList(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }

func checkLengths(v reflect.Value, shape, path []int) {
	if len(shape) == 0 {
		return
	}
	if v.Len() != shape[0] {
		Fail("cannot make a tensor from ragged data: the row at %v has length %d, but the first has %d", path, v.Len(), shape[0])
	}
	for i := 0; i < v.Len() && len(shape) > 1; i++ {
		checkLengths(v.Index(i), shape[1:], append(path, i))
	}
}

func flatten(dst, v reflect.Value) {
	switch {
	case !isList(v.Type()):
		dst.Index(0).Set(v)
	case !isList(v.Type().Elem()):
		reflect.Copy(dst, v)
	default:
		for i := range v.Len() {
			row := dst.Len() / v.Len()
			flatten(dst.Slice(i*row, (i+1)*row), v.Index(i))
		}
	}
}

// Realize computes the values together.
func Realize(values ...Value) {
	if values = realizeFiles(values); len(values) == 0 {
		return
	}
	if len(values) == 1 && values[0].history != nil && values[0].Size() == 1 {
		must(schedule.RealizeForGradient(values[0].node))
		return
	}
	must(schedule.Realize(appendNodes(make([]*graph.Node, 0, 4), values)...))
}

func nodesOf(values []Value) []*graph.Node {
	return appendNodes(make([]*graph.Node, 0, len(values)), values)
}

// appendNodes lets a short list stay on the stack.
func appendNodes(nodes []*graph.Node, values []Value) []*graph.Node {
	for i := range values {
		nodes = append(nodes, values[i].node)
	}
	return nodes
}

// Programs returns what Realize would launch.
func Programs(values ...Value) []*device.Program {
	programs, err := schedule.Programs(nodesOf(values)...)
	must(err)
	return programs
}

// Discard frees computed values that nothing else refers to, without waiting for the collector.
func Discard(values ...Value) { schedule.Discard(appendNodes(make([]*graph.Node, 0, 4), values)...) }

// Pin asks that v be stored by itself when it is first needed, so that the kernels that
// read it are the same then as they will be later, when it has already been computed.
func (v Value) Pin() { v.node.Pinned.Store(true) }

// ReadAt computes v, and fills dst with its elements from number first on, as kind k.
func (v Value) ReadAt(dst []byte, k ir.Kind, first int) {
	Realize(v)
	from := v.Kind()
	if k == from {
		must(v.read(dst, first*k.Size()))
		return
	}
	const batch = 1 << 14
	raw := make([]byte, min(batch, len(dst)/k.Size())*from.Size())
	for part := range slices.Chunk(dst, batch*k.Size()) {
		n := len(part) / k.Size()
		must(v.read(raw[:n*from.Size()], first*from.Size()))
		Recast(part, k, raw[:n*from.Size()], from)
		first += n
	}
}

// Bytes returns a copy of v's elements.
func (v Value) Bytes() []byte {
	Realize(v)
	elements := make([]byte, v.node.Bytes())
	v.ReadAt(elements, v.Kind(), 0)
	return elements
}

// Slice returns v's elements as a new []elem.
func (v Value) Slice(elem reflect.Type) any {
	k, ok := KindOf(elem)
	if !ok {
		Fail("cannot read a tensor as %v: it needs a number type or bool", elem)
	}
	Realize(v) // which refuses a size that would exhaust Go's heap too
	if bytes := v.Size() * k.Size(); bytes >= 16<<20 && host.MakeRoom(bytes) != nil {
		Fail("out of memory: a []%v of this tensor would take %d bytes, which is more than is left", elem, bytes)
	}
	out := reflect.MakeSlice(reflect.SliceOf(elem), v.Size(), v.Size())
	v.ReadAt(BytesOf(out), k, 0)
	return out.Interface()
}

// Item returns v's first element.
func (v Value) Item() float64 {
	Realize(v)
	var word [8]byte
	k := v.Kind()
	must(v.read(word[:k.Size()], 0))
	return k.ToFloat(wordAt(word[:], k, 0))
}

// Values is Slice for compiled callers.
func Values[T any](v Value) []T { return v.Slice(reflect.TypeFor[T]()).([]T) }

// OnHost is an operation that f computes in Go, when its result is needed, from the bytes of the inputs. It has no history.
func OnHost(k ir.Kind, shape []int, f graph.HostFunc, inputs ...Value) Value {
	return Value{node: graph.NewHost(inputs[0].Device(), k, Count(shape), f, nodesOf(inputs)...), shape: slices.Clone(shape)}
}

// To returns v on another device. Its gradient comes back.
func (v Value) To(d *device.Device) Value {
	if v.OnDisk() {
		return v.fromDisk(d)
	}
	if d == v.Device() {
		return v
	}
	from := v.Device()
	return Record(v.like(graph.Move(v.node, d), v.shape), func(g, _ Value, _ int) Value { return g.To(from) }, v)
}

// PinData pins those operands of one operation that are data to a gradient: the ones with no history, if any has.
func PinData(operands ...Value) {
	if !slices.ContainsFunc(operands, Value.RequiresGrad) {
		return
	}
	for _, v := range operands {
		if v.history == nil {
			v.Pin()
		}
	}
}
