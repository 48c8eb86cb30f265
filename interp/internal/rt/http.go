package rt

import (
	"net/http"
	"runtime"
	"slices"
)

// servingHTTP reports whether net/http started this goroutine for a handler, and so will recover a panic.
func servingHTTP() bool {
	pcs := make([]uintptr, 256)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if slices.Contains([]string{"net/http.(*conn).serve", "net/http.(*http2serverConn).runHandler"}, frame.Function) {
			return true
		}
	}
	return false
}

// abortResponse has the server drop the request, as it does for any panic, but with the cell's traceback in place of its own.
func abortResponse(p *Panic) {
	if p.Value != http.ErrAbortHandler { //nolint:errorlint // net/http compares in the same way
		report(p)
	}
	panic(http.ErrAbortHandler)
}
