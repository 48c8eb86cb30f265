package rt

import (
	"reflect"
	"runtime"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/origin"
)

// reflect.Call takes hundreds of nanoseconds. But Go's calling convention takes values apart
// and deals the pieces out in order to integer and floating-point registers, whatever their
// types. So any function whose pieces fit can be called as if it were a registerFunc.
const (
	intRegisters   = 9
	floatRegisters = 6
)

type registerFunc func(_, _, _, _, _, _, _, _, _ uint64, _, _, _, _, _, _ float64) (_, _, _, _, _, _, _, _, _ uint64, _, _, _, _, _, _ float64)

// A piece is the part of an operand that goes in one register.
type piece struct {
	Operand
	size     uint8
	register uint8 // the floating-point ones come after the others
	pointer  bool
}

// A directCall is how one call site passes its operands in registers.
type directCall struct{ in, out []piece }

// planCall returns nil if a function of type t needs the stack for its arguments or results.
func planCall(t reflect.Type, results, args []Operand) *directCall {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" || t.NumIn() != len(args) || t.NumOut() != len(results) {
		return nil
	}
	var in, out dealer
	for i, arg := range args {
		in.deal(t.In(i), arg)
	}
	for i, result := range results {
		out.deal(t.Out(i), result)
	}
	if !in.fits() || !out.fits() {
		return nil
	}
	return &directCall{in.pieces, out.pieces}
}

// A dealer gives out registers as Go does.
type dealer struct {
	pieces       []piece
	ints, floats int
	onStack      bool
}

func (d *dealer) fits() bool {
	return !d.onStack && d.ints <= intRegisters && d.floats <= floatRegisters
}

func (d *dealer) deal(t reflect.Type, o Operand) {
	const word = unsafe.Sizeof(uintptr(0))
	if t.Size() == 0 || t.Size() > (intRegisters+floatRegisters)*word {
		d.onStack = true
		return
	}
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			d.deal(field.Type, o.plus(field.Offset))
		}
	case reflect.Array:
		d.onStack = d.onStack || t.Len() > 1
		d.deal(t.Elem(), o)
	case reflect.Float32, reflect.Float64:
		d.float(o, t.Size())
	case reflect.Complex64, reflect.Complex128:
		d.float(o, t.Size()/2)
		d.float(o.plus(t.Size()/2), t.Size()/2)
	case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan, reflect.Func, reflect.String, reflect.Slice, reflect.Interface:
		for at := uintptr(0); at < t.Size(); at += word {
			d.integer(o.plus(at), word, at == 0 || t.Kind() == reflect.Interface)
		}
	default:
		d.integer(o, t.Size(), false)
	}
}

func (d *dealer) integer(o Operand, size uintptr, pointer bool) {
	d.pieces = append(d.pieces, piece{o, uint8(size), uint8(d.ints), pointer})
	d.ints++
}

func (d *dealer) float(o Operand, size uintptr) {
	d.pieces = append(d.pieces, piece{o, uint8(size), uint8(intRegisters + d.floats), false})
	d.floats++
}

// run calls the func value f.
func (d *directCall) run(fr *Frame, f unsafe.Pointer) {
	origin.Set(fr.UserPos())
	d.exchange(fr, *(*registerFunc)(unsafe.Pointer(&f)))
	fr.returnFromCompiled()
}

// exchange hides pointers from the collector. The frame keeps the arguments alive. The results
// are safe because nothing is called until they are stored: the collector can then only stop
// this goroutine by a signal, after which it takes every word here for a pointer.
//
//go:norace
//go:nocheckptr
func (d *directCall) exchange(fr *Frame, f registerFunc) {
	var r [intRegisters + floatRegisters]uint64
	x := (*[floatRegisters]float64)(unsafe.Pointer(&r[intRegisters]))
	for i := range d.in {
		p := &d.in[i]
		switch src := p.at(fr); p.size {
		case 8:
			r[p.register] = *(*uint64)(src)
		case 4:
			r[p.register] = uint64(*(*uint32)(src))
		case 2:
			r[p.register] = uint64(*(*uint16)(src))
		default:
			r[p.register] = uint64(*(*uint8)(src))
		}
	}
	r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], x[0], x[1], x[2], x[3], x[4], x[5] =
		f(r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], x[0], x[1], x[2], x[3], x[4], x[5])
	for i := range d.out {
		p := &d.out[i]
		switch dst, value := unsafe.Add(unsafe.Pointer(fr), p.Offset), &r[p.register]; {
		case p.pointer:
			*(*unsafe.Pointer)(dst) = *(*unsafe.Pointer)(unsafe.Pointer(value))
		case p.size == 8:
			*(*uint64)(dst) = *value
		case p.size == 4:
			*(*uint32)(dst) = uint32(*value)
		case p.size == 2:
			*(*uint16)(dst) = uint16(*value)
		default:
			*(*uint8)(dst) = uint8(*value)
		}
	}
}

// CallInPlace calls compiled code with the addresses of three operands, which suits operands of any type.
//
//go:noinline
func CallInPlace(f func(a, b, c unsafe.Pointer), operands []Operand) Op {
	a, b, c := operands[0], operands[1], operands[2]
	return func(fr *Frame) {
		origin.Set(fr.UserPos())
		f(a.at(fr), b.at(fr), c.at(fr))
		fr.returnFromCompiled()
	}
}
