package rt

import (
	"reflect"
	"unsafe"
)

// An Operand is where a step finds or leaves a value: a constant, or else a register of the frame.
type Operand struct {
	T      *Type
	Offset uintptr
	Const  unsafe.Pointer
}

func (o Operand) at(fr *Frame) unsafe.Pointer {
	if o.Const != nil {
		return o.Const
	}
	return unsafe.Add(unsafe.Pointer(fr), o.Offset)
}

func ref[T any](o Operand, fr *Frame) *T { return (*T)(o.at(fr)) }

// reg is ref for an operand that is not a constant.
func reg[T any](o Operand, fr *Frame) *T { return (*T)(unsafe.Add(unsafe.Pointer(fr), o.Offset)) }

func (o Operand) value(fr *Frame) reflect.Value { return o.T.Value(o.at(fr)) }
func (o Operand) borrow(fr *Frame) any          { return o.T.borrow(o.at(fr)) }

// present reports whether an optional operand was given.
func (o Operand) present() bool { return o.T != nil }

// int reads an index or a length of any integer type.
func (o Operand) int(fr *Frame) int {
	switch p := o.at(fr); o.T.Kind {
	case reflect.Int8:
		return int(*(*int8)(p))
	case reflect.Uint8:
		return int(*(*uint8)(p))
	case reflect.Int16:
		return int(*(*int16)(p))
	case reflect.Uint16:
		return int(*(*uint16)(p))
	case reflect.Int32:
		return int(*(*int32)(p))
	case reflect.Uint32:
		return int(*(*uint32)(p))
	default:
		return *(*int)(p)
	}
}

// plus returns the part of o that starts offset bytes in. It keeps o's type.
func (o Operand) plus(offset uintptr) Operand {
	if o.Const != nil {
		o.Const = unsafe.Add(o.Const, offset)
	} else {
		o.Offset += offset
	}
	return o
}

// as returns o, seen as the type r of the same layout.
func (o Operand) as(r reflect.Type) Operand {
	if o.present() && o.T.layout != r {
		o.T = NewType(r)
	}
	return o
}

func (o Operand) intOr(fr *Frame, absent int) int {
	if !o.present() {
		return absent
	}
	return o.int(fr)
}
