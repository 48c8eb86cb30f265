package rtype

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/goplus/reflectx"
)

var unsafePointer = reflect.TypeFor[unsafe.Pointer]()

var basics = map[types.BasicKind]any{
	types.Bool: false, types.String: "",
	types.Int: 0, types.Int8: int8(0), types.Int16: int16(0), types.Int32: int32(0), types.Int64: int64(0),
	types.Uint: uint(0), types.Uint8: uint8(0), types.Uint16: uint16(0), types.Uint32: uint32(0), types.Uint64: uint64(0),
	types.Uintptr: uintptr(0), types.Float32: float32(0), types.Float64: 0.0,
	types.Complex64: complex64(0), types.Complex128: 0i,
	types.UnsafePointer: unsafe.Pointer(nil), types.UntypedNil: unsafe.Pointer(nil),
}

var chanDirs = map[types.ChanDir]reflect.ChanDir{types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir}

func (tab *Table) build(e *entry) {
	switch t := e.goType.(type) {
	case *types.Named:
		if r := tab.existing(t); r != nil {
			tab.set(e, r)
		} else {
			tab.declare(e, t.Obj().Pkg().Path(), tab.nameOf(e))
		}
	case *types.Struct:
		if r := tab.literal(t, tab.reflect); types.NewMethodSet(types.NewPointer(t)).Len() == 0 {
			tab.set(e, r)
		} else {
			tab.declare(e, "", r.String()) // only a named reflect type has room for methods
		}
	default:
		tab.set(e, tab.literal(t, tab.reflect))
	}
}

// existing returns the reflect type of a named type that need not be made, or nil.
func (tab *Table) existing(t *types.Named) reflect.Type {
	obj := t.Obj()
	if obj.Pkg() != nil && obj.Pkg().Path() == "$ssa" {
		return unsafePointer // an iterator or a defer stack
	}
	if t.TypeArgs() != nil || !tab.lib.Compiled(obj) {
		return nil
	}
	return tab.compiled(obj)
}

func (tab *Table) compiled(obj *types.TypeName) reflect.Type {
	r, err := tab.lib.Type(obj)
	if err != nil {
		panic(err)
	}
	return r
}

// declare makes a named type. It may mention itself, so it starts out over a
// stand-in of the same layout, and gets its real underlying type afterwards.
func (tab *Table) declare(e *entry, path, name string) {
	t := current(e.goType)
	r := reflectx.NamedTypeOf(path, name, tab.standIn(t.Underlying()))
	rehash(r)
	all := types.NewMethodSet(types.NewPointer(t)).Len()
	if all > 0 {
		r = reflectx.NewContext().NewMethodSet(r, types.NewMethodSet(t).Len(), all)
		rehash(reflect.PointerTo(r))
		if path == "" { // reflectx has taken the text for a qualified name
			unname(r, name)
		}
	}
	if !tab.set(e, r) {
		return
	}
	reflectx.SetUnderlying(r, tab.literal(t.Underlying(), tab.reflect))
	if path == "" {
		unname(r, name)
	}
	if all > 0 {
		tab.pending = append(tab.pending, e)
	}
}

// current returns t with the methods that it has now: an instance of a generic type remembers earlier ones.
func current(t types.Type) types.Type {
	if named, ok := t.(*types.Named); ok && named.TypeArgs() != nil {
		t, _ = types.Instantiate(nil, named.Origin(), slices.Collect(named.TypeArgs().Types()), false)
	}
	return t
}

// standIn returns a type laid out like t that mentions no declared type.
func (tab *Table) standIn(t types.Type) reflect.Type {
	opaque := func(types.Type) reflect.Type { return unsafePointer }
	switch t := t.Underlying().(type) {
	case *types.Interface:
		if t.NumMethods() > 0 {
			return reflect.TypeFor[error]()
		}
	case *types.Struct:
		if owner := tab.lib.StructOwner(t); owner != nil {
			return tab.compiled(owner)
		}
		fields := make([]reflect.StructField, t.NumFields())
		for i := range fields {
			fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: tab.partStandIn(t.Field(i).Type())}
		}
		return reflect.StructOf(fields)
	case *types.Array:
		return tab.literal(t, tab.partStandIn)
	case *types.Signature:
		return tab.literal(types.NewSignatureType(nil, nil, nil, t.Params(), t.Results(), false), opaque)
	}
	return tab.literal(t.Underlying(), opaque)
}

// partStandIn is standIn for a field or an element. That of a declared struct is made once
// and named, or the cost and the spelling of a type would double with each level of pairs.
func (tab *Table) partStandIn(t types.Type) reflect.Type {
	named, _ := types.Unalias(t).(*types.Named)
	if _, isStruct := t.Underlying().(*types.Struct); named == nil || !isStruct || tab.lib.Compiled(named.Obj()) {
		return tab.standIn(t)
	}
	if tab.standIns[named] == nil {
		r := reflectx.NamedTypeOf("main", "standIn", tab.standIn(t))
		rehash(r)
		tab.standIns[named] = r
	}
	return tab.standIns[named]
}

// literal builds a type that is not named, taking its parts from part.
func (tab *Table) literal(t types.Type, part func(types.Type) reflect.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Basic:
		return reflect.TypeOf(basics[t.Kind()])
	case *types.Pointer:
		return reflect.PointerTo(part(t.Elem()))
	case *types.Slice:
		return reflect.SliceOf(part(t.Elem()))
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), part(t.Elem()))
	case *types.Map:
		return reflect.MapOf(part(t.Key()), part(t.Elem()))
	case *types.Chan:
		return reflect.ChanOf(chanDirs[t.Dir()], part(t.Elem()))
	case *types.Signature:
		list := func(tuple *types.Tuple) (all []reflect.Type) {
			for v := range tuple.Variables() {
				all = append(all, part(v.Type()))
			}
			return all
		}
		return reflect.FuncOf(list(t.Params()), list(t.Results()), t.Variadic())
	case *types.Struct:
		if owner := tab.lib.StructOwner(t); owner != nil {
			return tab.compiled(owner)
		}
		var fields []reflect.StructField
		for i := range t.NumFields() {
			f := t.Field(i)
			fields = append(fields, reflect.StructField{Name: f.Name(), PkgPath: pathOf(f), Type: part(f.Type()), Tag: reflect.StructTag(t.Tag(i)), Anonymous: f.Embedded()})
		}
		return structOf(fields)
	case *types.Interface:
		if t.NumMethods() == 0 {
			return reflect.TypeFor[any]()
		}
		var methods []reflect.Method
		for m := range t.Methods() {
			methods = append(methods, reflect.Method{Name: m.Name(), PkgPath: pathOf(m), Type: part(m.Type())})
		}
		// A context caches by name, and a name may be declared again.
		r := reflectx.NewContext().InterfaceOf(nil, methods)
		if text := spellInterface(r); text != r.String() {
			unname(r, text)
		}
		return r
	}
	panic(fmt.Errorf("type %v has no values", t))
}

// pathOf returns the package path that qualifies an unexported name.
func pathOf(obj types.Object) string {
	if obj.Exported() {
		return ""
	}
	return obj.Pkg().Path()
}
