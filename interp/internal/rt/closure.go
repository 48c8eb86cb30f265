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
	boxed    bool // its first argument comes by address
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
	word := adapterFor(t.layout).wrap(&closure{fn: f, typ: t.layout})
	return unsafe.Pointer(&word)
}

// BodyOf returns what a call of the func f would run, or nil if f is compiled.
func BodyOf(f reflect.Value) *Body {
	if c := adapterFor(f.Type()).closureOf(unpack(f.Interface()).data); c != nil {
		return c.fn.Body()
	}
	return nil
}

// MakeClosure binds f's free variables.
func MakeClosure(dst Operand, f *Func, bindings []Operand) Op {
	wrap := adapterFor(dst.T.layout).wrap
	return func(fr *Frame) {
		c := &closure{fn: f, bindings: make([]unsafe.Pointer, len(bindings)), typ: dst.T.layout}
		for i, b := range bindings {
			if b.T.direct {
				c.bindings[i] = *ref[unsafe.Pointer](b, fr)
			} else {
				c.bindings[i] = b.T.clone(b.at(fr))
			}
		}
		*ref[unsafe.Pointer](dst, fr) = wrap(c)
	}
}

// newFrame returns a frame with the free variables in place.
func (c *closure) newFrame(t *thread) *Frame {
	fr := t.newFrame(c.fn.body.Load())
	for i, binding := range c.bindings {
		v := &fr.Body.FreeVars[i]
		v.T.unbox(v.at(fr), binding)
	}
	return fr
}

// call is the way in from compiled code through reflect.
func (c *closure) call(in []reflect.Value) []reflect.Value {
	t, foreign := callingThread()
	if foreign {
		defer t.detach()
	}
	fr := c.newFrame(t)
	for i, arg := range in {
		param := fr.Body.Params[i]
		if !arg.IsValid() { // a value method, called through a nil pointer
			nonNil[byte](nil)
		}
		variable(param, arg.Type(), fr).Set(arg)
	}
	t.callBack(fr, foreign)
	out := make([]reflect.Value, len(fr.Body.Results))
	for i, result := range fr.Body.Results {
		out[i] = variable(result, c.typ.Out(i), fr)
	}
	return out
}

// callWith is the way in from compiled code through an adapter, for a function with at most one result.
func (c *closure) callWith(result unsafe.Pointer, args ...unsafe.Pointer) {
	t, foreign := callingThread()
	if foreign {
		defer t.detach()
	}
	fr := c.newFrame(t)
	for i, arg := range args {
		param := &fr.Body.Params[i]
		if i == 0 && c.boxed {
			arg = *(*unsafe.Pointer)(arg)
		}
		param.T.copy(param.at(fr), arg)
	}
	t.callBack(fr, foreign)
	for _, r := range fr.Body.Results {
		r.T.copy(result, r.at(fr))
	}
	t.release(fr)
}

// callingThread returns the thread for a call from compiled code. A foreign one is new, and must be detached.
func callingThread() (t *thread, foreign bool) {
	if t = currentThread(); t == nil {
		return runningTask().attach(), true
	}
	if p := t.crossing; p != nil && p.Kind != Panicked {
		t.throw(p)
	}
	return t, false
}

// callBack runs a frame for compiled code.
func (t *thread) callBack(fr *Frame, foreign bool) {
	fr.run(t, callbackDepth)
	if fr.panic == nil {
		return
	}
	if !foreign {
		t.throw(fr.panic)
	}
	if fr.panic.Kind == Panicked && servingHTTP() {
		abortResponse(fr.panic)
	}
	t.died(fr.panic) // nothing above would recover it, so the caller gets zero results
	for _, r := range fr.Body.Results {
		r.T.clear(r.at(fr))
	}
}

// variable returns a register as a value of type r, which has its layout.
func variable(o Operand, r reflect.Type, fr *Frame) reflect.Value {
	if r == o.T.layout {
		return o.value(fr)
	}
	return reflect.NewAt(r, o.at(fr)).Elem()
}
