package rt

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/goplus/reflectx"
)

// A typeCache remembers what one step has found out about dynamic types.
type typeCache[V any] struct {
	first [6]atomic.Pointer[cached[V]] // searched in order
	all   sync.Map
	find  func(v any) V
}

type cached[V any] struct {
	typ      unsafe.Pointer
	renewals uint64
	value    V
}

func (c *typeCache[V]) get(v any) *V {
	typ, now := unpack(v).typ, renewals.Load()
	for i := range c.first {
		entry := c.first[i].Load()
		if entry == nil || entry.renewals != now {
			entry = c.entry(v, now)
			c.first[i].Store(entry)
		}
		if entry.typ == typ {
			return &entry.value
		}
	}
	return &c.entry(v, now).value
}

func (c *typeCache[V]) entry(v any, now uint64) *cached[V] {
	typ := unpack(v).typ
	found, _ := c.all.Load(typ)
	entry, _ := found.(*cached[V])
	if entry == nil || entry.renewals != now {
		entry = &cached[V]{typ, now, c.find(v)}
		c.all.Store(typ, entry)
	}
	return entry
}

// renewed returns v with its type's current reflect type.
func renewed(v any) any {
	e := unpack(v)
	if t := declaredType(e.typ); t != nil {
		e.typ = wordOf(t.Reflect())
	}
	return e.pack()
}

// storer returns a function that stores a value which is not nil in an
// interface of type t, and reports whether the value implements t.
//
//go:noinline
func (t *Type) storer() func(dst unsafe.Pointer, v any) bool {
	if !t.itab {
		return func(dst unsafe.Pointer, v any) bool {
			*(*any)(dst) = v
			return true
		}
	}
	itabs := &typeCache[unsafe.Pointer]{find: func(v any) unsafe.Pointer {
		value := reflect.ValueOf(renewed(v))
		if !value.Type().Implements(t.Reflect()) {
			return nil
		}
		holder := reflect.New(t.Reflect())
		holder.Elem().Set(value)
		return (*eface)(holder.UnsafePointer()).typ
	}}
	return func(dst unsafe.Pointer, v any) bool {
		itab := *itabs.get(v)
		if itab != nil {
			*(*eface)(dst) = eface{itab, unpack(v).data}
		}
		return itab != nil
	}
}

// ToInterface converts a value, or another interface, to an interface that it implements.
func ToInterface(dst, x Operand) Op {
	store, box := dst.T.storer(), (*Type).Interface
	if x.Const != nil { // it never changes, so it needs no copy
		box = (*Type).borrow
	}
	return func(fr *Frame) {
		if v := box(x.T, x.at(fr)); v == nil {
			*ref[eface](dst, fr) = eface{}
		} else if !store(dst.at(fr), v) {
			panic(assertionError(x.T, v, dst.T))
		}
	}
}

// Assert is a type assertion to dst's type. Without ok, a mismatch panics.
func Assert(dst, ok, x Operand) Op {
	t := dst.T
	store := t.storer()
	if t.Kind != reflect.Interface {
		store = func(dst unsafe.Pointer, v any) bool {
			e := unpack(v)
			if now := t.Reflect(); e.typ != wordOf(now) && (now == t.layout || declaredType(e.typ) != t) {
				return false
			}
			t.unbox(dst, e.data)
			return true
		}
	}
	return func(fr *Frame) {
		v := x.borrow(fr)
		holds := v != nil && store(dst.at(fr), v)
		if !holds {
			if !ok.present() {
				panic(assertionError(x.T, v, t))
			}
			t.clear(dst.at(fr))
		}
		if ok.present() {
			*ref[bool](ok, fr) = holds
		}
	}
}

func assertionError(from *Type, v any, to *Type) error {
	have, want := reflect.TypeOf(v), to.Reflect()
	var fault string
	switch {
	case v == nil && to.Kind == reflect.Interface:
		fault = fmt.Sprintf("interface is nil, not %v", want)
	case v == nil:
		fault = fmt.Sprintf("%v is nil, not %v", from.Reflect(), want)
	case to.Kind == reflect.Interface:
		fault = fmt.Sprintf("%v is not %v: missing method %s", have, want, missingMethod(have, want))
	default:
		fault = fmt.Sprintf("%v is %v, not %v", from.Reflect(), have, want)
		if have.String() == want.String() {
			fault += " (types from different scopes)"
		}
	}
	return runtimeError("interface conversion: " + fault)
}

func missingMethod(have, want reflect.Type) string {
	for m := range want.Methods() {
		if !have.Implements(reflectx.NewContext().InterfaceOf(nil, []reflect.Method{m})) {
			return m.Name
		}
	}
	return ""
}

var substituteMethods = map[reflect.Type]map[string]any{}

// SubstituteMethods replaces methods of a compiled type, by name, in calls
// through an interface. It must be called from an init function.
func SubstituteMethods(t reflect.Type, methods map[string]any) { substituteMethods[t] = methods }

func compiledMethod(v any, name string) reflect.Value {
	if _, ok := v.(reflect.Type); ok && reflectMethods[name] != nil {
		return reflect.ValueOf(reflectMethods[name])
	}
	if substitute := substituteMethods[reflect.TypeOf(v)][name]; substitute != nil {
		return reflect.ValueOf(substitute)
	}
	m, ok := reflect.TypeOf(v).MethodByName(name)
	if !ok || declaredType(unpack(v).typ) != nil {
		panic(runtimeError(fmt.Sprintf("method %s of %T cannot be called from a cell", name, v)))
	}
	return m.Func
}

// reflectMethods replaces the methods of reflect.Type that return a Func, which
// on some platforms cannot be called for a type that a cell declared.
var reflectMethods = map[string]any{
	"Method": reflectMethod,
	"MethodByName": func(t reflect.Type, name string) (reflect.Method, bool) {
		m, ok := t.MethodByName(name)
		if ok {
			m = reflectMethod(t, m.Index)
		}
		return m, ok
	},
	"Methods": func(t reflect.Type) func(func(reflect.Method) bool) {
		return func(yield func(reflect.Method) bool) {
			for i := 0; i < t.NumMethod() && yield(reflectMethod(t, i)); i++ {
			}
		}
	},
}

// ValueMethods is reflect.Value.Methods, mended in the same way.
func ValueMethods(v reflect.Value) func(func(reflect.Method, reflect.Value) bool) {
	return func(yield func(reflect.Method, reflect.Value) bool) {
		for i := 0; i < v.NumMethod() && yield(reflectMethod(v.Type(), i), v.Method(i)); i++ {
		}
	}
}

func reflectMethod(t reflect.Type, i int) reflect.Method {
	m := t.Method(i)
	if declaredType(wordOf(t)) != nil && t.Kind() != reflect.Interface && t.Kind() != reflect.Pointer {
		m.Func = reflect.MakeFunc(m.Type, func(in []reflect.Value) []reflect.Value {
			if m.Type.IsVariadic() {
				return in[0].Method(i).CallSlice(in[1:])
			}
			return in[0].Method(i).Call(in[1:])
		})
	}
	return m
}

// Equal compares two interfaces, structs or arrays.
//
//go:noinline
func Equal(dst, x, y Operand, want bool) Op {
	if x.T.Kind != reflect.Interface {
		y.T = x.T
		return func(fr *Frame) { *reg[bool](dst, fr) = (x.borrow(fr) == y.borrow(fr)) == want }
	}
	return func(fr *Frame) {
		a, b := x.borrow(fr), y.borrow(fr)
		if a != nil && b != nil && unpack(a).typ != unpack(b).typ {
			a, b = renewed(a), renewed(b)
		}
		*reg[bool](dst, fr) = (a == b) == want
	}
}
