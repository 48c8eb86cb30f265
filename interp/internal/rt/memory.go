package rt

import (
	"fmt"
	"unsafe"
)

// Alloc makes a variable of type t on the heap.
//
//go:noinline
func Alloc(dst Operand, t *Type) Op {
	return func(fr *Frame) { *ref[unsafe.Pointer](dst, fr) = t.New() }
}

// AllocLocal makes a variable that does not escape, in the register cell. Its first value may be absent.
//
//go:noinline
func AllocLocal(dst, cell, first Operand) Op {
	return func(fr *Frame) {
		p := cell.at(fr)
		if *reg[unsafe.Pointer](dst, fr) = p; first.present() {
			cell.T.copy(p, first.at(fr))
		} else {
			cell.T.clear(p)
		}
	}
}

// pointee returns the address in a pointer operand, which must not be nil.
func (o Operand) pointee(fr *Frame) unsafe.Pointer {
	p := *ref[unsafe.Pointer](o, fr)
	if p == nil {
		nonNil[byte](nil)
	}
	return p
}

// CheckPointer is _ = *p.
func CheckPointer(p Operand) Op {
	return func(fr *Frame) { p.pointee(fr) }
}

// Field copies the field at offset in the struct x.
func Field(dst, x Operand, offset uintptr) Op {
	if dst.T.Size > 0 { // an empty last field may lie past its struct
		x = x.plus(offset)
	}
	return Move(dst, x)
}

// CheckReceiver copies the pointer p, through which a method with a value receiver is being called.
//
//go:noinline
func CheckReceiver(dst, p Operand, typeName, method string) Op {
	return func(fr *Frame) {
		if *ref[unsafe.Pointer](p, fr) == nil {
			panic(runtimeError(fmt.Sprintf("value method %s.%s called using nil %v pointer", typeName, method, "*"+p.T.layout.Elem().Name())))
		}
		dst.T.copy(dst.at(fr), p.at(fr))
	}
}

// UnsafeAdd is unsafe.Add.
func UnsafeAdd(dst, p, n Operand) Op {
	return func(fr *Frame) { *ref[unsafe.Pointer](dst, fr) = unsafe.Add(*ref[unsafe.Pointer](p, fr), n.int(fr)) }
}
