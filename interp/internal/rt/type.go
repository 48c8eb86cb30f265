// Package rt is the compiled runtime under interpreted functions: frames, calls,
// panics, and a step for each operation that yaegi cannot be trusted with.
//
// Values lie in memory exactly as compiled Go lays them out, so they pass to and
// from compiled code without conversion. Steps reach them through an Operand.
package rt

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Type is a Go type at run time.
//
// Go's runtime remembers for good which interfaces a reflect type satisfies. So
// when a later cell changes a type's methods, the Type stays and is given a new
// reflect type of the same layout.
type Type struct {
	Size uintptr
	Kind reflect.Kind

	layout  reflect.Type   // the first reflect type
	word    unsafe.Pointer // layout, as an interface holds it
	pointer unsafe.Pointer // likewise, a pointer to layout
	direct  bool           // an interface holds the value itself, not its address
	itab    bool           // an interface type with methods
	class   class
	current atomic.Pointer[reflect.Type]
	methods sync.Map // of MethodKey to *Func
}

// A MethodKey names a method. A method declared again with another signature is
// another method, since earlier code still calls it in the old way.
type MethodKey struct {
	Name      string
	Signature *Type
}

var (
	declared sync.Map      // the Type of each reflect type's word, for types that cells made
	renewals atomic.Uint64 // caches of dynamic types are stale once this changes
)

// eface is the layout of an empty interface.
type eface struct{ typ, data unsafe.Pointer }

func unpack(v any) eface  { return *(*eface)(unsafe.Pointer(&v)) }
func (e eface) pack() any { return *(*any)(unsafe.Pointer(&e)) }

func wordOf(t reflect.Type) unsafe.Pointer { return unpack(t).data }

// NewType returns a Type for t.
func NewType(t reflect.Type) *Type {
	typ := &Type{Size: t.Size(), Kind: t.Kind(), layout: t, word: wordOf(t), pointer: wordOf(reflect.PointerTo(t))}
	typ.direct = t.Size() == unsafe.Sizeof(uintptr(0)) && unpack(reflect.Zero(t).Interface()).data == nil
	typ.itab = t.Kind() == reflect.Interface && t.NumMethod() > 0
	typ.class = classOf(typ)
	typ.current.Store(&t)
	return typ
}

// Reflect returns the reflect type that values of t now get.
func (t *Type) Reflect() reflect.Type { return *t.current.Load() }

// Direct reports whether an interface holds a value of t in its data word.
func (t *Type) Direct() bool { return t.direct }

// Renew gives t another reflect type. Values that hold the earlier one are still of type t.
func (t *Type) Renew(r reflect.Type) {
	declared.Store(wordOf(t.Reflect()), t)
	declared.Store(wordOf(r), t)
	t.current.Store(&r)
	renewals.Add(1)
}

// SetMethod makes f the target of calls through interfaces. Its first parameter is a t.
func (t *Type) SetMethod(key MethodKey, f *Func) {
	t.methods.Store(key, f)
	declared.Store(wordOf(t.Reflect()), t)
	renewals.Add(1)
}

// declaredType returns the Type of a dynamic type that a cell made, or nil.
func declaredType(word unsafe.Pointer) *Type {
	found, _ := declared.Load(word)
	t, _ := found.(*Type)
	return t
}

//go:linkname typedslicecopy reflect.typedslicecopy
//go:noescape
func typedslicecopy(elem unsafe.Pointer, dst, src sliceHeader) int

//go:linkname unsafeNew reflect.unsafe_New
func unsafeNew(typ unsafe.Pointer) unsafe.Pointer

//go:linkname unsafeNewArray reflect.unsafe_NewArray
func unsafeNewArray(elem unsafe.Pointer, n int) unsafe.Pointer

// New returns the address of a new zero value.
func (t *Type) New() unsafe.Pointer {
	Reserve(1, t.Size)
	return unsafeNew(t.word)
}

func (t *Type) clone(src unsafe.Pointer) unsafe.Pointer {
	p := t.New()
	t.copy(p, src)
	return p
}

// Value returns the variable at p.
func (t *Type) Value(p unsafe.Pointer) reflect.Value {
	return reflect.ValueOf(eface{t.pointer, p}.pack()).Elem()
}

// borrow returns the value at p as an interface that is valid only until p changes.
func (t *Type) borrow(p unsafe.Pointer) any {
	switch {
	case t.itab:
		return *(*error)(p) // all interfaces with methods share a layout
	case t.Kind == reflect.Interface:
		return *(*any)(p)
	case t.direct:
		p = *(*unsafe.Pointer)(p)
	}
	return eface{wordOf(t.Reflect()), p}.pack()
}

// Interface returns a copy of the value at p.
func (t *Type) Interface(p unsafe.Pointer) any {
	if !t.direct && t.Kind != reflect.Interface {
		p = t.clone(p)
	}
	return t.borrow(p)
}

// unbox copies the value that an interface holds to dst.
func (t *Type) unbox(dst, data unsafe.Pointer) {
	if t.direct {
		*(*unsafe.Pointer)(dst) = data
		return
	}
	t.copy(dst, data)
}
