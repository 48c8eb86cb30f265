package rt

import (
	"reflect"
	"unsafe"
)

// A closure is an interpreted function as a value. Compiled code holds it as a real func.
type closure struct {
	fn       *Func
	bindings []unsafe.Pointer // each as an interface's data word
	typ      reflect.Type
}

// callbackDepth is what a call from compiled code counts against MaxDepth: the
// compiled frames before it take stack too.
const callbackDepth = 7

// Callback returns the body of a reflect.MakeFunc of type t that calls f.
func Callback(f *Func, t reflect.Type) func([]reflect.Value) []reflect.Value {
	return (&closure{fn: f, typ: t}).call
}

// FuncValue returns the address of a func value of type t that calls f.
func FuncValue(f *Func, t *Type) unsafe.Pointer {
	word := (&closure{fn: f, typ: t.layout}).funcWord()
	return unsafe.Pointer(&word)
}

func (c *closure) funcWord() unsafe.Pointer {
	return unpack(reflect.MakeFunc(c.typ, c.call).Interface()).data
}

// MakeClosure binds f's free variables.
func MakeClosure(dst Operand, f *Func, bindings []Operand) Op {
	return func(fr *Frame) {
		c := &closure{f, make([]unsafe.Pointer, len(bindings)), dst.T.layout}
		for i, b := range bindings {
			if b.T.direct {
				c.bindings[i] = *ref[unsafe.Pointer](b, fr)
			} else {
				c.bindings[i] = b.T.clone(b.at(fr))
			}
		}
		*ref[unsafe.Pointer](dst, fr) = c.funcWord()
	}
}

// call is the way in from compiled code.
func (c *closure) call(in []reflect.Value) []reflect.Value {
	t := currentThread()
	foreign := t == nil
	if foreign {
		t = runningTask().attach()
		defer t.detach()
	} else if p := t.crossing; p != nil && p.Kind != Panicked {
		t.throw(p)
	}
	fr := (&target{fn: c.fn, bindings: c.bindings}).newFrame(nil, nil)
	for i, arg := range in {
		param := fr.Body.Params[i]
		if !arg.IsValid() { // a value method, called through a nil pointer
			nonNil[byte](nil)
		}
		variable(param, arg.Type(), fr).Set(arg)
	}
	fr.run(t, callbackDepth)
	if fr.panic != nil {
		if !foreign {
			t.throw(fr.panic)
		}
		if fr.panic.Kind == Panicked && servingHTTP() {
			abortResponse(fr.panic)
		}
		t.died(fr.panic) // nothing above would recover it, so the caller gets zero results
	}
	out := make([]reflect.Value, len(fr.Body.Results))
	for i, result := range fr.Body.Results {
		out[i] = variable(result, c.typ.Out(i), fr)
	}
	return out
}

// variable returns a register as a value of type r, which has its layout.
func variable(o Operand, r reflect.Type, fr *Frame) reflect.Value {
	if r == o.T.layout {
		return o.value(fr)
	}
	return reflect.NewAt(r, o.at(fr)).Elem()
}

// A funcValue is what a Go func points to: code, and then what it captured.
type funcValue struct {
	code     unsafe.Pointer
	receiver *closure // if it is the method value closure.call
}

// made tells how to see through reflect.MakeFunc. Its layout is private, so it is found by trial.
var made struct {
	code, callCode unsafe.Pointer
	offset         uintptr // of the function given to MakeFunc
}

func init() {
	call := new(closure).call
	callWord := unpack(call).data
	word := unpack(reflect.MakeFunc(reflect.TypeFor[func()](), call).Interface()).data
	made.code, made.callCode = *(*unsafe.Pointer)(word), *(*unsafe.Pointer)(callWord)
	for *(*uintptr)(unsafe.Add(word, made.offset)) != uintptr(callWord) {
		made.offset += unsafe.Sizeof(word)
	}
}

// closureOf returns the closure behind a func value, or nil if it is compiled.
// Calling the closure directly is faster, and tells recover who deferred it.
func closureOf(word unsafe.Pointer) *closure {
	if word == nil || *(*unsafe.Pointer)(word) != made.code {
		return nil
	}
	inner := *(*unsafe.Pointer)(unsafe.Add(word, made.offset))
	if *(*unsafe.Pointer)(inner) != made.callCode {
		return nil
	}
	return (*funcValue)(inner).receiver
}
