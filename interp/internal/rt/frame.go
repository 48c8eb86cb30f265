package rt

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// MaxDepth is the deepest that calls may nest. A call on yaegi takes about 3 kB of stack,
// and Go ends the process when one outgrows 512 MB.
const MaxDepth = 120_000

// A Func is the slot through which every call reaches a function. Giving it
// another Body, such as a later declaration or compiled code, affects all callers.
type Func struct {
	body atomic.Pointer[Body]
}

// Body returns f's body, or nil if it has none yet.
func (f *Func) Body() *Body { return f.body.Load() }

// SetBody replaces f's body. Calls in progress finish with the earlier one.
func (f *Func) SetBody(b *Body) {
	b.giveList()
	f.body.Store(b)
}

// A Body is one implementation of a function.
type Body struct {
	Name   string
	Symbol string       // its name in a compiled program
	Source *source.Cell // nil for code that the user did not write
	// Frame is a struct that starts with a Frame and goes on with the registers.
	Frame                     *Type
	Params, FreeVars, Results []Operand
	// Run leaves the results in the frame. Once Failed is set it must return soon, with no more effects.
	Run func(*Frame)
	// Hot is what package hot keeps, to compile calls of it.
	Hot    any
	Traced *Traced // nil unless this is the debugger's body

	Defers      bool  // it may push deferred calls
	LendsDefers bool  // a range-over-func body may push them
	Recover     Steps // sets the results after a recovered panic
	Wrapper     bool  // it only forwards a call, so recover looks through it
	Kernel      bool  // Run launches compiled code
	// WrapsKernel, if not nil, reports whether the method that a Wrapper forwards to is a kernel now.
	WrapsKernel func() bool

	list uint8 // of spare frames, or zero
}

// A Frame is the start of one call's memory, which a later call may reuse.
type Frame struct {
	Failed bool       // a panic has ended the body, or Suspend has
	Pos    origin.Pos // of the step that is running
	Body   *Body
	Parent *Frame

	thread   *thread
	depth    int
	panic    *Panic
	deferred []pendingCall
	deferrer *Frame // the frame that deferred this call
	resume   *Block // see Suspend
}

// run executes a frame whose arguments are in place. It leaves any panic in the frame.
func (fr *Frame) run(t *thread, extraDepth int) {
	fr.thread, fr.Parent, fr.depth = t, t.top, extraDepth+1
	if t.top != nil {
		fr.depth += t.top.depth
	}
	t.top = fr
	switch {
	case fr.depth > MaxDepth:
		fr.fail(TooDeep())
	case t.mustStop():
		fr.interrupt()
	case fr.Body.Traced != nil:
		fr.Body.Traced.Around(fr, runTraced)
	case fr.Body.Defers:
		fr.runDeferring()
	default:
		fr.Body.Run(fr)
	}
	t.top = fr.Parent
	if fr.panic != nil {
		fr.panic.passThrough(fr)
	}
}

func (fr *Frame) runDeferring() {
	defer fr.runDeferred() // for runtime.Goexit
	fr.Body.Run(fr)
	fr.runDeferred()
	if fr.Failed && fr.panic == nil {
		fr.Failed = false
		fr.Body.Recover.Run(fr)
	}
}

func (fr *Frame) runDeferred() {
	for len(fr.deferred) > 0 {
		if fr.skipsDeferred() {
			fr.deferred = nil
			return
		}
		last := len(fr.deferred) - 1
		call := fr.deferred[last]
		fr.deferred = fr.deferred[:last]
		fr.thread.top = fr
		if p := call.run(fr.thread, fr); p != nil {
			fr.fail(p)
		} else if fr.panic != nil && fr.panic.recovered {
			fr.panic = nil
		}
	}
}

// skipsDeferred reports whether the frame ends as a process would. After a fatal error a goroutine's
// outermost function does run its deferred calls, since the cell may be waiting for one of them.
func (fr *Frame) skipsDeferred() bool {
	return fr.panic != nil && (fr.panic.Kind == Exited || fr.panic.Kind == FatalError && (fr.Parent != nil || !fr.thread.spawned))
}

// UserPos returns the position of the innermost code that the user wrote.
func (fr *Frame) UserPos() origin.Pos {
	for fr.Pos == 0 && fr.Parent != nil {
		fr = fr.Parent
	}
	return fr.Pos
}

// turnsPerYield is how many turns of a loop run before other goroutines get a chance.
// Work that takes compiled Go a moment can take the interpreter a whole 10 ms time
// slice, and a few busy goroutines would then make the timeouts of the rest expire.
const turnsPerYield = 2048

// Poll ends each turn of a loop. It stops the frame if its cell was interrupted.
func Poll(fr *Frame) {
	t := fr.thread
	if t.turns++; t.turns%turnsPerYield == 0 && threadCount.Load() > 1 {
		runtime.Gosched()
	}
	if t.mustStop() {
		fr.interrupt()
	}
}

// RunDefers runs the calls that the frame has deferred.
func RunDefers(fr *Frame) { fr.runDeferred() }

// DeferStack yields a handle through which a range-over-func body defers calls to this frame.
func DeferStack(dst Operand) Op {
	return func(fr *Frame) { *ref[unsafe.Pointer](dst, fr) = unsafe.Pointer(fr) }
}
