package rt

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A Kind is why a goroutine is unwinding. Code can recover only from Panicked.
type Kind int

// The kinds of Panic.
const (
	Panicked   Kind = iota
	Stopped         // by an interrupt
	Exited          // by os.Exit; the value is the status
	FatalError      // by what would be a fatal error in Go; the value is the message
)

// A Panic is an unwinding in progress, or one that nothing recovered.
type Panic struct {
	Kind  Kind
	Value any
	Trace []Location // the user's frames, innermost first

	recovered bool
}

// A Location is one frame of a traceback.
type Location struct {
	Body *Body
	Pos  origin.Pos
}

// Error returns the cause as Go would print it.
func (p *Panic) Error() string {
	switch p.Kind {
	case Stopped:
		return interrupt.Err.Error()
	case Exited:
		return fmt.Sprint("exit status ", p.Value)
	}
	if holdsItself(p.Value) {
		return fmt.Sprintf("a %T that holds itself", p.Value)
	}
	return fmt.Sprint(p.Value)
}

func (p *Panic) passThrough(fr *Frame) {
	if fr.Body.Source != nil && fr.Pos != 0 {
		p.Trace = append(p.Trace, Location{fr.Body, fr.Pos})
	}
}

func (fr *Frame) fail(p *Panic) {
	// A deferred call's panic must not make an interrupt recoverable.
	if fr.panic == nil || fr.panic.Kind == Panicked {
		fr.panic = p
	}
	fr.Failed = true
}

func (fr *Frame) interrupt() { fr.fail(fr.thread.task.Cause()) }

// caught fails the frame with what recover returned, which is nil during runtime.Goexit.
func (fr *Frame) caught(value any) {
	if value != nil {
		fr.thread.top = fr
		fr.fail(fr.thread.panicOf(value))
	}
}

// panicOf returns the Panic for a value that came out of compiled code.
func (t *thread) panicOf(value any) *Panic {
	crossing := t.crossing
	t.crossing = nil
	if crossing != nil && (crossing.Kind != Panicked || unpack(crossing.Value) == unpack(value)) {
		return crossing
	}
	if p, ok := value.(*Panic); ok {
		return p
	}
	if err, ok := value.(error); ok && errors.Is(err, interrupt.Err) {
		t.mustStop() // starts the deferred calls' grace
		return t.task.Cause()
	}
	return &Panic{Value: value}
}

// throw carries p into compiled code, which sees the user's own value.
func (t *thread) throw(p *Panic) {
	t.crossing = p
	if p.Kind == Panicked {
		panic(p.Value)
	}
	panic(p)
}

// Raise is the built-in panic.
func Raise(value Operand) Op {
	return func(fr *Frame) {
		v := value.borrow(fr)
		if v == nil {
			v = new(runtime.PanicNilError)
		}
		fr.fail(&Panic{Value: v})
	}
}

// Recover is the built-in recover.
func Recover(dst Operand) Op {
	return func(fr *Frame) { *ref[any](dst, fr) = fr.recover() }
}

// DeferredRecover is the body of `defer recover()`, which acts for the function that deferred it.
func DeferredRecover(fr *Frame) {
	if d := fr.deferrer; d != nil && d.panic == nil {
		d.recover()
	}
}

func (fr *Frame) recover() any {
	d := fr.deferrer
	if d == nil || d.panic == nil || d.panic.Kind != Panicked || d.panic.recovered {
		return nil
	}
	d.panic.recovered = true
	return d.panic.Value
}

// Exit is os.Exit for cells.
func Exit(status int) { abort(&Panic{Kind: Exited, Value: status}) }

// Fatal fails the calling cell with what Go treats as a fatal error.
func Fatal(message string) { abort(&Panic{Kind: FatalError, Value: message}) }

// Stop unwinds the calling goroutine, whose cell was interrupted.
func Stop() { abort(&Panic{Kind: Stopped}) }

func abort(p *Panic) {
	if t := currentThread(); t != nil {
		t.throw(p)
	}
	report(p) // compiled code called the function on a goroutine of its own
	runtime.Goexit()
}

// A runtimeError is a fault that Go's own runtime could not be made to raise.
type runtimeError string

func (e runtimeError) Error() string { return string(e) }
func (runtimeError) RuntimeError()   {}

// nonNil returns p, or panics as Go does on dereferencing nil.
func nonNil[T any](p *T) *T {
	_ = *p
	return p
}

// DivisionByZero raises Go's panic for an integer division by zero.
func DivisionByZero(fr *Frame) { fr.depth /= int(fr.Pos & 0) } //nolint:staticcheck // the fault is the point

// NegativeShift raises Go's panic for a negative shift count.
func NegativeShift(fr *Frame) { fr.depth <<= -fr.depth }
