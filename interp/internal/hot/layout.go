package hot

import (
	"go/types"
	"reflect"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// mostLeaves bounds a value that is copied whole. A larger one is used only where it lies.
const mostLeaves = 64

// A leaf is one scalar of a value.
type leaf struct {
	kind    ir.Kind
	offset  uintptr
	pointer bool
	blank   bool // == ignores it
	opaque  bool // == needs more than its bits: it is part of a string or an interface
}

var kinds = map[reflect.Kind]ir.Kind{
	reflect.Bool: ir.Bool, reflect.Float32: ir.Float32, reflect.Float64: ir.Float64,
	reflect.Int: ir.Int64, reflect.Int8: ir.Int8, reflect.Int16: ir.Int16, reflect.Int32: ir.Int32, reflect.Int64: ir.Int64,
	reflect.Uint: ir.Uint64, reflect.Uint8: ir.Uint8, reflect.Uint16: ir.Uint16, reflect.Uint32: ir.Uint32, reflect.Uint64: ir.Uint64,
	reflect.Uintptr: ir.Uint64,
}

const word = unsafe.Sizeof(uintptr(0))

// appendLeaves adds those of a t that lies where at says. It stops soon after there are too many.
func appendLeaves(leaves []leaf, t reflect.Type, at leaf) []leaf {
	add := func(k ir.Kind, offset uintptr, pointer, opaque bool) {
		leaves = append(leaves, leaf{k, at.offset + offset, pointer, at.blank, opaque})
	}
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			leaves = appendLeaves(leaves, field.Type, leaf{offset: at.offset + field.Offset, blank: at.blank || field.Name == "_"})
		}
	case reflect.Array:
		for i := 0; i < t.Len() && t.Size() > 0 && len(leaves) <= mostLeaves; i++ {
			leaves = appendLeaves(leaves, t.Elem(), leaf{offset: at.offset + uintptr(i)*t.Elem().Size(), blank: at.blank})
		}
	case reflect.Complex64, reflect.Complex128:
		k := map[uintptr]ir.Kind{8: ir.Float32, 16: ir.Float64}[t.Size()]
		add(k, 0, false, false)
		add(k, t.Size()/2, false, false)
	case reflect.String, reflect.Slice:
		for offset := uintptr(0); offset < t.Size(); offset += word {
			add(ir.Int64, offset, offset == 0, true)
		}
	case reflect.Interface:
		add(ir.Int64, 0, true, true)
		add(ir.Int64, word, true, true)
	case reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		add(ir.Int64, 0, true, false)
	default:
		add(kinds[t.Kind()], 0, false, false)
	}
	return leaves
}

// leaves returns those of a type, or of each part of a tuple in turn.
func (a *analysis) leaves(t types.Type) (leaves []leaf) {
	if tuple, ok := t.(*types.Tuple); ok {
		for v := range tuple.Variables() {
			leaves = append(leaves, a.leaves(v.Type())...)
		}
		return leaves
	}
	return appendLeaves(nil, a.Types.Of(t).Reflect(), leaf{})
}

func (a *analysis) isBulky(t types.Type) bool { return len(a.leaves(t)) > mostLeaves }

func (a *analysis) sizeOf(t types.Type) uintptr { return a.Types.Of(t).Size }

func (a *analysis) hasPointers(t types.Type) bool {
	for array, ok := t.Underlying().(*types.Array); ok; array, ok = t.Underlying().(*types.Array) {
		t = array.Elem()
	}
	leaves := a.leaves(t)
	for _, l := range leaves {
		if l.pointer {
			return true
		}
	}
	return len(leaves) > mostLeaves // the rest are not known
}

var pointee = typewalk.Pointee

func basicInfo(t types.Type) types.BasicInfo {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return basic.Info()
	}
	return 0
}

// within returns the scalars of a value that lie in size bytes from offset.
func within(scalars []*ir.Value, leaves []leaf, offset, size uintptr) (part []*ir.Value) {
	for i, l := range leaves {
		if l.offset >= offset && l.offset < offset+size {
			part = append(part, scalars[i])
		}
	}
	return part
}
