package rt

import (
	"reflect"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/origin"
)

// A Callee finds what a call site calls.
type Callee func(*Frame) target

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

// Interpreted is the Callee for f.
func Interpreted(f *Func) Callee {
	return func(*Frame) target { return target{fn: f} }
}

// Compiled is the Callee for a compiled function.
func Compiled(f reflect.Value) Callee {
	t := target{compiled: signatureOf(f.Type()), value: f}
	return func(*Frame) target { return t }
}

// Dynamic is the Callee for a function value.
func Dynamic(f Operand) Callee {
	compiled := signatureOf(f.T.layout)
	return func(fr *Frame) target {
		if c := closureOf(*ref[unsafe.Pointer](f, fr)); c != nil {
			return target{fn: c.fn, bindings: c.bindings}
		}
		return target{compiled: compiled, value: reflect.ValueOf(eface{f.T.word, *ref[unsafe.Pointer](f, fr)}.pack())}
	}
}

// newFrame returns the frame of an interpreted target, with its arguments in place.
func (t *target) newFrame(caller *Frame, args []Operand) *Frame {
	body := t.fn.body.Load()
	fr, params := body.newFrame(), body.Params
	if t.receiver != nil {
		params[0].T.unbox(params[0].at(fr), unpack(t.receiver).data)
		params = params[1:]
	}
	for i := range args {
		args[i].T.copy(params[i].at(fr), args[i].at(caller))
	}
	for i, binding := range t.bindings {
		v := body.FreeVars[i]
		v.T.unbox(v.at(fr), binding)
	}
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

// Call calls a function and stores its results.
func Call(results []Operand, callee Callee, args []Operand) Op {
	return func(fr *Frame) {
		t := callee(fr)
		if t.fn == nil {
			var room [6]reflect.Value
			for i, out := range t.callCompiled(t.appendArgs(room[:0], fr, args), fr.userPos()) {
				t.compiled.out[i].Value(results[i].at(fr)).Set(out)
			}
			fr.returnFromCompiled()
			return
		}
		inner := t.newFrame(fr, args)
		if fr.Body.Wrapper {
			inner.deferrer = fr.deferrer
		}
		inner.run(fr.thread, 0)
		if inner.panic != nil {
			fr.fail(inner.panic)
			return
		}
		for i := range results {
			results[i].T.copy(results[i].at(fr), inner.Body.Results[i].at(inner))
		}
	}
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
	c := pendingCall{target: callee(fr), at: fr.userPos()}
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
	return c.frame.panic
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
