package rt

import (
	"cmp"
	"reflect"
	"unsafe"
)

// An adapter makes real funcs of closures, and finds the closure in such a func again.
// Calling the closure directly is faster, and tells recover who deferred it.
type adapter struct {
	wrap func(*closure) unsafe.Pointer

	code   unsafe.Pointer // of every func that wrap returns
	offset uintptr        // in such a func, of the pointer that leads to the closure
}

// newAdapter finds the layout of wrap's funcs by trial, since it is private.
func newAdapter[F any](wrap func(*closure) F) *adapter {
	a := &adapter{wrap: func(c *closure) unsafe.Pointer { return unpack(wrap(c)).data }}
	c := new(closure)
	a.learn(a.wrap(c), unsafe.Pointer(c))
	return a
}

func (a *adapter) learn(word, captured unsafe.Pointer) {
	a.code = *(*unsafe.Pointer)(word)
	for *(*uintptr)(unsafe.Add(word, a.offset)) != uintptr(captured) {
		a.offset += unsafe.Sizeof(word)
	}
}

// captured returns what a func holds, or nil if it has other code than a's.
func (a *adapter) captured(word unsafe.Pointer) unsafe.Pointer {
	if word == nil || *(*unsafe.Pointer)(word) != a.code {
		return nil
	}
	return *(*unsafe.Pointer)(unsafe.Add(word, a.offset))
}

// closureOf returns the closure behind a func value, or nil if it is compiled.
func (a *adapter) closureOf(word unsafe.Pointer) *closure {
	if a == &reflective {
		return (*closure)(methodValue.captured(a.captured(word)))
	}
	return (*closure)(a.captured(word))
}

var (
	// reflective suits any signature. Its funcs hold a func that methodValue made.
	reflective  adapter
	methodValue = newAdapter(callOf)
)

// callOf is not inlined, so that its funcs all have the same code.
//
//go:noinline
func callOf(c *closure) func([]reflect.Value) []reflect.Value { return c.call }

func init() {
	reflective.wrap = func(c *closure) unsafe.Pointer { return unpack(reflect.MakeFunc(c.typ, callOf(c)).Interface()).data }
	call := callOf(nil)
	reflective.learn(unpack(reflect.MakeFunc(reflect.TypeFor[func()](), call).Interface()).data, unpack(call).data)
}

type (
	none    = struct{}
	pointer = unsafe.Pointer
)

// adapters serve the signatures that compiled code calls back most, at a tenth of the cost of
// reflect.MakeFunc. Go passes all pointers alike, and all slices.
var adapters = map[string]*adapter{
	">": newAdapter(takes0[none]), ">b": newAdapter(takes0[bool]), ">i": newAdapter(takes0[int]), ">p": newAdapter(takes0[pointer]),
	"i>": newAdapter(takes1[int, none]), "i>b": newAdapter(takes1[int, bool]), "i>i": newAdapter(takes1[int, int]),
	"r>b": newAdapter(takes1[rune, bool]), "r>r": newAdapter(takes1[rune, rune]), "f>f": newAdapter(takes1[float64, float64]),
	"p>": newAdapter(takes1[pointer, none]), "p>b": newAdapter(takes1[pointer, bool]), "p>p": newAdapter(takes1[pointer, pointer]),
	"t>b": newAdapter(takes1[string, bool]), "t>t": newAdapter(takes1[string, string]), "s>b": newAdapter(takes1[sliceHeader, bool]),
	"ii>": newAdapter(takes2[int, int, none]), "ii>b": newAdapter(takes2[int, int, bool]), "ii>i": newAdapter(takes2[int, int, int]),
	// The methods of fmt.Stringer, error, sort.Interface and heap.Interface.
	"p>t": newAdapter(takes1[pointer, string]), "p>i": newAdapter(takes1[pointer, int]), "p>e": newAdapter(takes1[pointer, eface]),
	"pe>":  newAdapter(takes2[pointer, eface, none]),
	"pii>": newAdapter(takes3[pointer, int, int, none]), "pii>b": newAdapter(takes3[pointer, int, int, bool]),
}

var shapes = map[reflect.Kind]string{
	reflect.Bool: "b", reflect.Int: "i", reflect.Int32: "r", reflect.Float64: "f",
	reflect.Pointer: "p", reflect.String: "t", reflect.Slice: "s", reflect.Interface: "e",
}

// adapterFor returns the adapter for a func type.
func adapterFor(t reflect.Type) *adapter { return cmp.Or(adapters[shapeOf(t)], &reflective) }

// MethodEntry returns a func that calls a method as an interface does, with the interface's
// data word and then the arguments of signature. It is invalid if there is no adapter for that.
func MethodEntry(f *Func, receiver *Type, signature reflect.Type) reflect.Value {
	a := adapters["p"+shapeOf(signature)]
	if a == nil {
		return reflect.Value{}
	}
	word := a.wrap(&closure{fn: f, boxed: !receiver.direct})
	return reflect.ValueOf(*(*func())(unsafe.Pointer(&word)))
}

func shapeOf(t reflect.Type) (shape string) {
	for in := range t.Ins() {
		shape += cmp.Or(shapes[in.Kind()], "?")
	}
	shape += ">"
	for out := range t.Outs() {
		shape += cmp.Or(shapes[out.Kind()], "?")
	}
	return shape
}

func takes0[R any](c *closure) func() R {
	return func() (r R) {
		c.callWith(pointer(&r))
		return r
	}
}

func takes1[A, R any](c *closure) func(A) R {
	return func(a A) (r R) {
		c.callWith(pointer(&r), pointer(&a))
		return r
	}
}

func takes2[A, B, R any](c *closure) func(A, B) R {
	return func(a A, b B) (r R) {
		c.callWith(pointer(&r), pointer(&a), pointer(&b))
		return r
	}
}

func takes3[A, B, C, R any](c *closure) func(A, B, C) R {
	return func(a A, b B, third C) (r R) {
		c.callWith(pointer(&r), pointer(&a), pointer(&b), pointer(&third))
		return r
	}
}

// Comparer returns a function that calls compare, a func(a, b E) int, with the values at two addresses.
// It returns nil if compare is compiled.
func Comparer(compare any) func(a, b unsafe.Pointer) int {
	c := adapterFor(reflect.TypeOf(compare)).closureOf(unpack(compare).data)
	if c == nil {
		return nil
	}
	return func(a, b unsafe.Pointer) (order int) {
		c.callWith(pointer(&order), a, b)
		return order
	}
}
