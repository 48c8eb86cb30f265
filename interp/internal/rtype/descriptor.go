package rtype

import (
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"slices"
	"unsafe"

	"github.com/goplus/reflectx"
)

// This file mends the type descriptors that reflectx makes. The layouts are those of Go's internal/abi.

type descriptor struct {
	_, _    uintptr
	hash    uint32
	flags   uint8
	_       [3]uint8
	_, _    unsafe.Pointer
	text, _ int32
}

const (
	extraStarFlag = 1 << 1 // the text starts with a star, which only the pointer type shows
	namedFlag     = 1 << 2
)

type structDescriptor struct {
	_      descriptor
	path   *byte
	fields []fieldDescriptor
}

type fieldDescriptor struct {
	name *byte
	_    unsafe.Pointer
	_    uintptr
}

type methodDescriptor struct{ _, _, viaInterface, direct int32 }

func describe[D any](r reflect.Type) *D { return (*D)(reflect.ValueOf(r).UnsafePointer()) }

// rehash gives a new type a hash of its own. reflectx takes it from the name, and the tables
// of reflect and of Go's runtime would search through every earlier declaration of that name.
func rehash(r reflect.Type) { describe[descriptor](r).hash = rand.Uint32() }

// unname makes a type that reflectx made an unnamed one, whose String is text.
func unname(r reflect.Type, text string) {
	d := describe[descriptor](r)
	d.text = describe[descriptor](reflectx.NamedTypeOf("", text, unsafePointer)).text
	d.flags = d.flags&^namedFlag | extraStarFlag
}

// structOf is reflect.StructOf for any fields. reflectx would mark embedded ones in the
// shared descriptor of the struct that has them as named fields, so they are marked in a copy.
func structOf(fields []reflect.StructField) reflect.Type {
	named := slices.Clone(fields)
	for i := range named {
		named[i].Anonymous = false
	}
	shared, text := reflectx.NewContext().StructOf(named), spellStruct(fields)
	if text == shared.String() {
		return shared
	}
	r := reflectx.NamedTypeOf("", "struct", shared)
	rehash(r)
	unname(r, text)
	d := describe[structDescriptor](r)
	d.path, d.fields = describe[structDescriptor](shared).path, slices.Clone(d.fields)
	for i, f := range fields {
		if f.Anonymous {
			d.fields[i].name = embeddedName(f)
		}
	}
	return r
}

func embeddedName(f reflect.StructField) *byte {
	const exported, tagged, embedded = 1 << 0, 1 << 1, 1 << 3
	name := []byte{embedded}
	add := func(text string) { name = append(binary.AppendUvarint(name, uint64(len(text))), text...) }
	add(f.Name)
	if f.IsExported() {
		name[0] |= exported
	}
	if f.Tag != "" {
		name[0] |= tagged
		add(string(f.Tag))
	}
	return &name[0]
}

// exportedMethods returns the entries of r's method table that reflect shows.
func exportedMethods(r reflect.Type) []methodDescriptor {
	abiType := reflect.TypeOf(r).Elem().Field(0).Type
	table := reflect.NewAt(abiType, reflect.ValueOf(r).UnsafePointer()).MethodByName("ExportedMethods").Call(nil)[0]
	return unsafe.Slice((*methodDescriptor)(table.UnsafePointer()), table.Len())
}

//go:linkname addReflectOff reflect.addReflectOff
func addReflectOff(p unsafe.Pointer) int32

// exposeMethods lets compiled code, such as net/rpc, call the Func of a reflect.Method.
// reflectx leaves the address of data there, where reflect expects code.
func exposeMethods(r reflect.Type) {
	pointer := exportedMethods(reflect.PointerTo(r))
	for i := range pointer { // an interface passes a pointer as a direct call does
		pointer[i].direct = pointer[i].viaInterface
	}
	value := exportedMethods(r)
	for i := range value {
		code := entryPoint(reflectx.MethodByIndex(r, i).Func)
		if code == nil {
			code = reflect.ValueOf(refuseMethod).UnsafePointer()
		}
		value[i].direct = addReflectOff(code)
	}
}

func refuseMethod() {
	panic("on this platform, compiled code can call a cell's reflect.Method only if its receiver is a pointer")
}
