package cell

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
)

// Run executes a cell. A panic in the interpreter itself fails the cell and not
// the process, and an error always has a traceback to show.
func Run(ctx context.Context, in Interpreter, r Request) (outcome Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = Fail("InternalError", fmt.Sprintf("this is a bug in Kiln: %v", cause))
			outcome.Err.Traceback = append(outcome.Err.Traceback, strings.Split(string(debug.Stack()), "\n")...)
		}
	}()
	outcome = in.Execute(ctx, r)
	if err := outcome.Err; err != nil && len(err.Traceback) == 0 {
		return Fail(err.Name, err.Value)
	}
	return outcome
}

// Fail returns the outcome of a cell that failed for a reason with no position.
func Fail(name, value string) Outcome {
	err := &Error{Name: name, Value: value}
	err.Traceback = []string{err.Error()}
	return Outcome{Err: err}
}
