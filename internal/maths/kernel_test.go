package maths_test

import (
	"testing"
	"unsafe"

	_ "github.com/kiln-nb/kiln/devices"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// availableDevices lists the best first.
func availableDevices(t testing.TB) []*device.Device {
	var all []*device.Device
	for _, status := range device.Report() {
		if d, err := device.Find(status.Name); err == nil {
			all = append(all, d)
		}
	}
	if len(all) == 0 {
		t.Fatal("no device works")
	}
	return all
}

// An expression is the work on one element of each operand.
type expression func(b *ir.Builder, x, y *ir.Value) *ir.Value

func call(op ir.Op) expression {
	return func(b *ir.Builder, x, y *ir.Value) *ir.Value {
		if op == ir.Pow {
			return b.Op(op, x, y)
		}
		return b.Op(op, x)
	}
}

// elementwise builds out[i] = e(x[i], y[i]), as a loop for the vectoriser or as one that stays scalar.
func elementwise(e expression, k ir.Kind, vector bool) *ir.Kernel {
	b := ir.NewBuilder("maths")
	out, x, y, n := b.Argument(k), b.Argument(k), b.Argument(k), b.Param(ir.Index)
	body := func(i *ir.Value) { b.Store(out, i, e(b, b.Load(x, i), b.Load(y, i))) }
	if vector {
		b.Lanes(b.Index(0), n, body)
	} else {
		b.For(b.Index(0), n, 1, body)
	}
	return b.Kernel()
}

// A runner is a compiled elementwise kernel, with buffers for n elements held as T.
type runner[T any] struct {
	t       testing.TB
	program *device.Program
	launch  device.Launch
}

func compile(t testing.TB, d *device.Device, kernels ...*ir.Kernel) (programs []*device.Program) {
	for _, k := range kernels {
		program, err := d.Program(k)
		must(t, err)
		programs = append(programs, program)
	}
	must(t, d.Compile(programs, make([]origin.Pos, len(programs)), interrupt.Begin()))
	return programs
}

func newRunner[T any](t testing.TB, d *device.Device, k *ir.Kernel, n int) *runner[T] {
	program := compile(t, d, k)[0]
	r := &runner[T]{t: t, program: program, launch: device.Launch{Tasks: 1, Scalars: []uint64{uint64(n)}, Work: n, Stop: interrupt.Begin()}}
	for _, buf := range k.Buffers {
		block, err := d.Alloc(n * buf.Elem.Size())
		must(t, err)
		t.Cleanup(block.Release)
		r.launch.Buffers = append(r.launch.Buffers, block.Buffer)
	}
	return r
}

// run fills out from the operands, of which a unary function needs only the first.
func (r *runner[T]) run(out []T, operands ...[]T) {
	for i, operand := range operands {
		must(r.t, r.launch.Buffers[1+i].Write(bytesOf(operand), 0))
	}
	must(r.t, r.program.Launch(&r.launch, device.Bill{}))
	must(r.t, r.launch.Buffers[0].Read(bytesOf(out), 0))
}

func bytesOf[T any](xs []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&xs[0])), len(xs)*int(unsafe.Sizeof(xs[0])))
}

// An input is the operands of one call. A unary function ignores y.
type input struct{ x, y float64 }

// evaluate runs an elementwise kernel on inputs that its kind can hold.
func evaluate(t testing.TB, d *device.Device, k *ir.Kernel, inputs []input) []float64 {
	switch k.Buffers[0].Elem.Size() {
	case 2:
		return evaluateAs[uint16](t, d, k, inputs)
	case 4:
		return evaluateAs[uint32](t, d, k, inputs)
	}
	return evaluateAs[uint64](t, d, k, inputs)
}

func evaluateAs[T uint16 | uint32 | uint64](t testing.TB, d *device.Device, k *ir.Kernel, inputs []input) []float64 {
	kind, n := k.Buffers[0].Elem, len(inputs)
	out, xs, ys := make([]T, n), make([]T, n), make([]T, n)
	for i, in := range inputs {
		xs[i], ys[i] = T(kind.FromFloat(in.x)), T(kind.FromFloat(in.y))
	}
	newRunner[T](t, d, k, n).run(out, xs, ys)
	results := make([]float64, n)
	for i, word := range out {
		results[i] = kind.ToFloat(uint64(word))
	}
	return results
}

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}
