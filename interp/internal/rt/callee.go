package rt

import (
	"reflect"
	"unsafe"
)

// A Callee is what a call site calls.
type Callee interface {
	// Call returns the step that calls it and stores its results.
	Call(results, args []Operand) Op
	// find serves the calls that need not be fast: go and defer statements, and those through reflect.
	find(*Frame) target
}

// Call makes f a Callee.
func (f *Func) Call(results, args []Operand) Op {
	return func(fr *Frame) {
		inner := fr.thread.newFrame(f.body.Load())
		transfer(inner, inner.Body.Params, fr, args)
		fr.call(inner, results)
	}
}

func (f *Func) find(*Frame) target { return target{fn: f} }

type compiledCallee struct{ target }

// Compiled is the Callee for a compiled function.
func Compiled(f reflect.Value) Callee {
	return &compiledCallee{target{compiled: signatureOf(f.Type()), value: f}}
}

func (c *compiledCallee) find(*Frame) target { return c.target }

func (c *compiledCallee) Call(results, args []Operand) Op {
	direct, word := planCall(c.value.Type(), results, args), unpack(c.value.Interface()).data
	if direct == nil {
		return func(fr *Frame) { c.reflectCall(fr, results, args) }
	}
	return func(fr *Frame) { direct.run(fr, word) }
}

type dynamicCallee struct {
	f        Operand
	adapter  *adapter
	compiled *signature
}

// Dynamic is the Callee for a function value.
func Dynamic(f Operand) Callee {
	return &dynamicCallee{f, adapterFor(f.T.layout), signatureOf(f.T.layout)}
}

func (d *dynamicCallee) find(fr *Frame) target {
	word := *ref[unsafe.Pointer](d.f, fr)
	if c := d.adapter.closureOf(word); c != nil {
		return target{fn: c.fn, bindings: c.bindings}
	}
	return target{compiled: d.compiled, value: reflect.ValueOf(eface{d.f.T.word, word}.pack())}
}

func (d *dynamicCallee) Call(results, args []Operand) Op {
	direct := planCall(d.f.T.layout, results, args)
	return func(fr *Frame) {
		word := *ref[unsafe.Pointer](d.f, fr)
		if c := d.adapter.closureOf(word); c != nil {
			inner := c.newFrame(fr.thread)
			transfer(inner, inner.Body.Params, fr, args)
			fr.call(inner, results)
		} else if direct != nil {
			direct.run(fr, word)
		} else {
			t := d.find(fr)
			t.reflectCall(fr, results, args)
		}
	}
}

type methodCallee struct {
	x   Operand
	key MethodKey

	results, args []Operand // unless the call is in a go or defer statement
	methods       typeCache[method]
}

// A method is what a call site does for one dynamic type.
type method struct {
	target
	direct *directCall
	word   unsafe.Pointer
}

// Invoke is the Callee for a method of the value in an interface. It serves one call site.
func Invoke(x Operand, key MethodKey) Callee {
	c := &methodCallee{x: x, key: key}
	c.methods.find = c.lookUp
	return c
}

func (c *methodCallee) lookUp(v any) method {
	if t := declaredType(unpack(v).typ); t != nil {
		if f, ok := t.methods.Load(c.key); ok {
			return method{target: target{fn: f.(*Func)}}
		}
	}
	f := compiledMethod(v, c.key.Name)
	m := method{target: target{compiled: signatureOf(f.Type()), value: f}, word: unpack(f.Interface()).data}
	if m.compiled.in[0].direct { // the receiver is the interface's second word
		m.direct = planCall(f.Type(), c.results, append([]Operand{c.x.plus(unsafe.Offsetof(eface{}.data))}, c.args...))
	}
	return m
}

func (c *methodCallee) receiver(fr *Frame) any {
	v := any(*ref[error](c.x, fr)) // all interfaces with methods share a layout
	nonNil((*byte)(unpack(v).typ))
	return v
}

func (c *methodCallee) find(fr *Frame) target {
	v := c.receiver(fr)
	t := c.methods.get(v).target
	t.receiver = v
	return t
}

func (c *methodCallee) Call(results, args []Operand) Op {
	c.results, c.args = results, args
	return func(fr *Frame) {
		v := c.receiver(fr)
		if m := c.methods.get(v); m.fn != nil {
			inner := fr.thread.newFrame(m.fn.body.Load())
			params := inner.Body.Params
			params[0].T.unbox(params[0].at(inner), unpack(v).data)
			transfer(inner, params[1:], fr, args)
			fr.call(inner, results)
		} else if m.direct != nil {
			m.direct.run(fr, m.word)
		} else {
			t := c.find(fr)
			t.reflectCall(fr, results, args)
		}
	}
}
