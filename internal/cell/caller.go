package cell

import "context"

// A Caller is an Interpreter whose cells' functions can be called back after those cells have ended.
type Caller interface {
	// Call runs f as it would a cell, and never while one runs. Cancelling ctx interrupts it.
	Call(ctx context.Context, f func()) *Error
}
