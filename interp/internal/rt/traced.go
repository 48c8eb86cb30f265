package rt

import "unsafe"

// Traced is what the debugger adds to the body that it puts in place of a function's own.
type Traced struct {
	Plain    *Body // nil if only traced code leads to the function
	Function any   // the debugger's
	// Around is given each call to run, with its deferred calls.
	Around func(fr *Frame, run func(*Frame))
}

func runTraced(fr *Frame) {
	if fr.Body.Defers {
		fr.runDeferring()
	} else {
		fr.Body.Run(fr)
	}
}

// Task returns the run of a cell that the frame is part of.
func (fr *Frame) Task() *Task { return fr.thread.task }

// Panic returns what is unwinding the frame, or nil.
func (fr *Frame) Panic() *Panic { return fr.panic }

// Pointer returns the value of an operand that is one.
func (o Operand) Pointer(fr *Frame) unsafe.Pointer { return *ref[unsafe.Pointer](o, fr) }
