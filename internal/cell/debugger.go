package cell

import (
	"context"

	"github.com/kiln-nb/kiln/internal/display"
)

// A Debuggable is an Interpreter whose cells can be stopped and looked into.
type Debuggable interface {
	// Debug switches debugging on, until the Debugger is closed. notify is called,
	// on any goroutine, when the code stops and, with nil, when it goes on.
	Debug(notify func(*Halt)) Debugger
}

// A Debugger is called from one goroutine at a time, also while a cell runs. A cell is
// known by its whole text. When one goroutine stops, the others do at their next statement.
type Debugger interface {
	Close()
	// SetBreakpoints replaces them all. linesOf gives a cell's, and is called later, on any goroutine.
	SetBreakpoints(linesOf func(code string) []int)
	StopOnPanics(raised, uncaught bool)
	Pause()
	// Resume does nothing unless the code has stopped. A step is made by the goroutine that caused that.
	Resume(Motion)

	// Running reports whether a cell is running, and has not stopped.
	Running() bool
	Threads() []Thread
	// Stack lists a goroutine's calls, innermost first, if the code has stopped.
	Stack(thread int) []Frame
	Locals(frame int) ([]Variable, error)
	// Globals has only names, types and earlier values while a cell runs on.
	Globals() []Variable
	// Evaluate runs expressions and statements in a frame or, given 0, in the notebook.
	Evaluate(ctx context.Context, code string, frame int) (Variable, error)
	// Render returns what a cell that ended with the expression would display.
	Render(ctx context.Context, expression string, frame int) (display.Bundle, error)
	CopyToGlobals(ctx context.Context, expression, name string, frame int) error
}

// A Halt is why the code has stopped.
type Halt struct {
	Thread int
	Reason string // "breakpoint", "step", "pause" or "exception", as the debug protocol has them
	Cause  string // of a panic
}

// A Motion is how far the code runs before it stops again.
type Motion int

// The motions.
const (
	Continue Motion = iota
	StepIn
	StepOver
	StepOut
)

// A Thread is a goroutine that is in the user's code.
type Thread struct {
	ID   int
	Name string
}

// A Frame is a call in progress. Its ID is good until the code goes on, and is never 0.
type Frame struct {
	ID           int
	Name         string
	Code         string // of its cell
	Count        int    // likewise
	Line, Column int
}

// A Variable is a value, described without running any of the user's code or computing anything.
type Variable struct {
	Name, Type, Value string
	// Count is how many parts it has, and Parts returns those from one up to another. They may then be computed.
	Count   int
	Parts   func(from, to int) []Variable
	Indexed bool // they are elements, not fields
}
