package rt

import (
	"fmt"
	"unsafe"
)

// Move copies a value.
func Move(dst, x Operand) Op {
	return func(fr *Frame) { dst.T.copy(dst.at(fr), x.at(fr)) }
}

// Alloc makes a variable of type t on the heap.
func Alloc(dst Operand, t *Type) Op {
	return func(fr *Frame) { *ref[unsafe.Pointer](dst, fr) = t.New() }
}

// AllocLocal makes a variable that does not escape, in the register cell.
func AllocLocal(dst, cell Operand) Op {
	return func(fr *Frame) {
		cell.value(fr).SetZero()
		*ref[unsafe.Pointer](dst, fr) = cell.at(fr)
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

// Load is dst = *p.
func Load(dst, p Operand) Op {
	return func(fr *Frame) { dst.T.copy(dst.at(fr), p.pointee(fr)) }
}

// Store is *p = x.
func Store(p, x Operand) Op {
	return func(fr *Frame) { x.T.copy(p.pointee(fr), x.at(fr)) }
}

// StoreZero sets *p, of type t, to its zero value.
func StoreZero(p Operand, t *Type) Op {
	return func(fr *Frame) { t.Value(p.pointee(fr)).SetZero() }
}

// CheckPointer is _ = *p.
func CheckPointer(p Operand) Op {
	return func(fr *Frame) { p.pointee(fr) }
}

// FieldAddr is the address of the field at offset in *p.
func FieldAddr(dst, p Operand, offset uintptr) Op {
	return func(fr *Frame) { *ref[unsafe.Pointer](dst, fr) = unsafe.Add(p.pointee(fr), offset) }
}

// Field copies the field at offset in the struct x.
func Field(dst, x Operand, offset uintptr) Op {
	return func(fr *Frame) { dst.T.copy(dst.at(fr), unsafe.Add(x.at(fr), offset)) }
}

// CheckReceiver copies the pointer p, through which a method with a value receiver is being called.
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
