package rt

import (
	"reflect"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/origin"
)

// A target is an interpreted function or a compiled one.
type target struct {
	fn       *Func
	bindings []unsafe.Pointer

	compiled *signature
	value    reflect.Value

	receiver any // of a call through an interface; it precedes the arguments
}

// A signature holds a compiled function's own types for its parameters and results.
type signature struct {
	in, out  []*Type
	variadic bool
}

func signatureOf(t reflect.Type) *signature {
	s := &signature{variadic: t.IsVariadic()}
	for in := range t.Ins() {
		s.in = append(s.in, NewType(in))
	}
	for out := range t.Outs() {
		s.out = append(s.out, NewType(out))
	}
	return s
}

// newFrame returns the frame of an interpreted target, with its arguments in place.
func (t *target) newFrame(caller *Frame, args []Operand) *Frame {
	fr := (&closure{fn: t.fn, bindings: t.bindings}).newFrame(caller.thread)
	params := fr.Body.Params
	if t.receiver != nil {
		params[0].T.unbox(params[0].at(fr), unpack(t.receiver).data)
		params = params[1:]
	}
	transfer(fr, params, caller, args)
	return fr
}

// appendArgs appends the arguments of a compiled target. They refer to the caller's registers.
func (t *target) appendArgs(in []reflect.Value, caller *Frame, args []Operand) []reflect.Value {
	if t.receiver != nil {
		in = append(in, reflect.ValueOf(t.receiver))
	}
	for i := range args {
		in = append(in, t.compiled.in[len(in)].Value(args[i].at(caller)))
	}
	return in
}

func (t *target) callCompiled(in []reflect.Value, at origin.Pos) []reflect.Value {
	nonNil((*byte)(unpack(t.value.Interface()).data))
	origin.Set(at)
	if t.compiled.variadic {
		return t.value.CallSlice(in)
	}
	return t.value.Call(in)
}

// reflectCall calls a compiled target and stores its results.
func (t *target) reflectCall(fr *Frame, results, args []Operand) {
	var room [6]reflect.Value
	for i, out := range t.callCompiled(t.appendArgs(room[:0], fr, args), fr.UserPos()) {
		t.compiled.out[i].Value(results[i].at(fr)).Set(out)
	}
	fr.returnFromCompiled()
}

// call runs a frame whose arguments are in place, and stores its results.
func (fr *Frame) call(inner *Frame, results []Operand) {
	if fr.Body.Wrapper {
		inner.deferrer = fr.deferrer
	}
	inner.run(fr.thread, 0)
	if inner.panic != nil {
		fr.fail(inner.panic)
		return
	}
	transfer(fr, results, inner, inner.Body.Results)
	fr.thread.release(inner)
}

// returnFromCompiled resumes an unwinding that compiled code had no right to stop.
func (fr *Frame) returnFromCompiled() {
	t := fr.thread
	if p := t.crossing; p != nil {
		t.crossing = nil
		if p.Kind != Panicked {
			fr.fail(p)
		}
	}
	if t.mustStop() {
		fr.interrupt()
	}
}

// A pendingCall is a call of a go or defer statement, with its arguments evaluated.
type pendingCall struct {
	target target
	frame  *Frame
	in     []reflect.Value
	at     origin.Pos
}

func prepare(fr *Frame, callee Callee, args []Operand) pendingCall {
	c := pendingCall{target: callee.find(fr), at: fr.UserPos()}
	if c.target.fn != nil {
		c.frame = c.target.newFrame(fr, args)
		return c
	}
	c.in = c.target.appendArgs(nil, fr, args)
	for i, arg := range c.in {
		c.in[i] = reflect.New(arg.Type()).Elem()
		c.in[i].Set(arg)
	}
	return c
}

func (c *pendingCall) run(t *thread, deferrer *Frame) *Panic {
	if c.frame == nil {
		return t.try(func() { c.target.callCompiled(c.in, c.at) })
	}
	c.frame.deferrer = deferrer
	c.frame.run(t, 0)
	p := c.frame.panic
	t.release(c.frame)
	return p
}

// Defer defers a call to the frame that stack holds, or without one to its own.
func Defer(stack Operand, callee Callee, args []Operand) Op {
	return func(fr *Frame) {
		owner := fr
		if stack.present() {
			owner = *ref[*Frame](stack, fr)
		}
		owner.deferred = append(owner.deferred, prepare(fr, callee, args))
	}
}

// Go makes a call on a new goroutine, whose panic is reported and ends only that goroutine.
func Go(callee Callee, args []Operand) Op {
	return func(fr *Frame) {
		call, task := prepare(fr, callee, args), fr.thread.task
		start := Frame{Body: fr.Body, Pos: fr.Pos}
		go func() {
			t := task.attach()
			defer t.detach()
			t.spawned = true
			if p := call.run(t, nil); p != nil {
				p.passThrough(&start)
				t.died(p)
			}
		}()
	}
}
