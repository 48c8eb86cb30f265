package flat

import (
	"reflect"
	"unsafe"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// A Reg is a register or a constant. The zero Reg is an absent operand.
type Reg struct {
	T    *rt.Type
	home *home
}

type home struct {
	constant unsafe.Pointer
	offset   uintptr // in the frame, or zero
}

// NewReg returns a register of type t.
func NewReg(t *rt.Type) Reg { return Reg{t, new(home)} }

// Const returns the constant of type t that lies at p.
func Const(t *rt.Type, p unsafe.Pointer) Reg { return Reg{t, &home{constant: p}} }

// As returns the same register, seen as a type of the same layout.
func (r Reg) As(t *rt.Type) Reg { return Reg{t, r.home} }

// Is reports whether r and other are the same register.
func (r Reg) Is(other Reg) bool { return r.home == other.home }

// Constant returns r's value, which is invalid unless r is a constant.
func (r Reg) Constant() reflect.Value {
	if r.home.constant == nil {
		return reflect.Value{}
	}
	return r.T.Value(r.home.constant)
}

// Basic reports whether r may appear in an expression.
func (r Reg) Basic() bool { return basicTypes[r.T.Kind] != nil }

var basicTypes = func() map[reflect.Kind]reflect.Type {
	all := map[reflect.Kind]reflect.Type{}
	for _, v := range []any{false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0),
		uint32(0), uint64(0), uintptr(0), float32(0), 0.0, complex64(0), 0i} {
		all[reflect.TypeOf(v).Kind()] = reflect.TypeOf(v)
	}
	return all
}()
