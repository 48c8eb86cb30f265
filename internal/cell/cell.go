// Package cell is the seam between whoever submits cells (Jupyter or the
// notebook runner) and the interpreter that runs them.
package cell

import (
	"context"

	"github.com/kiln-nb/kiln/internal/display"
)

// An Interpreter runs the cells of one session, one at a time.
//
// Text is written to the process's standard output and error, and rich output
// goes through package display. The caller captures both.
type Interpreter interface {
	// Execute runs a cell. Cancelling ctx interrupts it, and Execute then
	// returns promptly with an Error.
	Execute(ctx context.Context, r Request) Outcome
}

// A Request is one cell to run.
type Request struct {
	Code   string
	Count  int  // the n of In[n]
	Silent bool // no result and no panel are wanted
}

// An Outcome is how a cell ended. At most one of its fields is set.
type Outcome struct {
	Result *display.Bundle // the value of the final expression
	Err    *Error
}

// An Error is a failed cell, in the three parts that Jupyter stores.
type Error struct {
	Name  string // the kind, such as "CompileError", "Panic" or "Interrupt"
	Value string // the cause, in one line
	// Traceback is all that JupyterLab shows, so it repeats Value. It may hold ANSI colours.
	Traceback []string
}

func (e *Error) Error() string { return e.Name + ": " + e.Value }
