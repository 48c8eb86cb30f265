package core

import (
	"encoding/binary"
	"math"
	"reflect"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A Number is a Go number or bool, held exactly.
type Number struct {
	kind ir.Kind // Bool, Int64, Uint64 or Float64
	word uint64
}

// Float returns x as a Number.
func Float(x float64) Number { return Number{ir.Float64, math.Float64bits(x)} }

// Int returns n as a Number.
func Int(n int) Number { return Number{ir.Int64, uint64(n)} }

// NumberOf accepts any Go number or bool, of a declared type too.
func NumberOf(x any) (n Number, ok bool) {
	switch v := reflect.ValueOf(x); {
	case v.CanFloat():
		return Float(v.Float()), true
	case v.CanInt():
		return Number{ir.Int64, uint64(v.Int())}, true
	case v.CanUint():
		return Number{ir.Uint64, v.Uint()}, true
	case v.Kind() == reflect.Bool && v.Bool():
		return Number{ir.Bool, 1}, true
	case v.Kind() == reflect.Bool:
		return Number{ir.Bool, 0}, true
	}
	return Number{}, false
}

// Float returns the nearest float64.
func (n Number) Float() float64 { return n.kind.ToFloat(n.word) }

func (n Number) as(k ir.Kind) uint64 { return ir.CastWord(n.word, n.kind, k) }

// Beside returns the kind in which an element of kind k and n are combined.
func (n Number) Beside(k ir.Kind) ir.Kind {
	switch {
	case n.kind.IsFloat() && !k.IsFloat():
		return ir.Float32
	case k == ir.Bool && n.kind != ir.Bool:
		return ir.Int64
	}
	return k
}

// fits reports whether the integer n is one that kind k has.
func (n Number) fits(k ir.Kind) bool {
	return n.as(k) == n.word && (int64(n.word) >= 0 || k.IsSigned() == n.kind.IsSigned())
}

// MustFit fails for an integer that the integer kind k does not have.
func (n Number) MustFit(k ir.Kind) {
	if k.IsInt() && !n.fits(k) {
		Fail("%v is out of range for %v; Cast the tensor first", n.Float(), k)
	}
}

var goKinds = map[reflect.Kind]ir.Kind{
	reflect.Bool: ir.Bool, reflect.Float32: ir.Float32, reflect.Float64: ir.Float64,
	reflect.Int: ir.Int64, reflect.Int8: ir.Int8, reflect.Int16: ir.Int16, reflect.Int32: ir.Int32, reflect.Int64: ir.Int64,
	reflect.Uint: ir.Uint64, reflect.Uint8: ir.Uint8, reflect.Uint16: ir.Uint16, reflect.Uint32: ir.Uint32, reflect.Uint64: ir.Uint64,
}

// KindOf returns the kind whose elements are laid out as Go lays out t.
func KindOf(t reflect.Type) (k ir.Kind, ok bool) {
	k, ok = goKinds[t.Kind()]
	return k, ok && k.Size() == int(t.Size())
}

// BytesOf returns the memory of a slice of numbers.
func BytesOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

// bitsAt returns element i of raw, whose elements have that size.
func bitsAt(raw []byte, size, i int) uint64 {
	switch size {
	case 1:
		return uint64(raw[i])
	case 2:
		return uint64(binary.LittleEndian.Uint16(raw[2*i:]))
	case 4:
		return uint64(binary.LittleEndian.Uint32(raw[4*i:]))
	}
	return binary.LittleEndian.Uint64(raw[8*i:])
}

// wordAt returns element i of raw as the IR holds it, with any sign extended.
func wordAt(raw []byte, k ir.Kind, i int) uint64 { return k.Wrap(bitsAt(raw, k.Size(), i)) }

// Recast converts elements on the host, by the rules of Cast.
func Recast(dst []byte, to ir.Kind, src []byte, from ir.Kind) {
	var word [8]byte
	for i := range len(src) / from.Size() {
		binary.LittleEndian.PutUint64(word[:], ir.CastWord(wordAt(src, from, i), from, to))
		copy(dst[i*to.Size():][:to.Size()], word[:])
	}
}
