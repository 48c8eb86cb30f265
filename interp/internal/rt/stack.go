package rt

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/origin"
)

// A StackEntry is a frame of the user's, as package runtime would describe it.
type StackEntry struct {
	Symbol string
	Pos    origin.Pos // zero for a frame of Go's runtime
}

// Stack returns up to limit of the calling goroutine's frames, innermost first.
func Stack(limit int) (callers []StackEntry) {
	t := currentThread()
	if t == nil {
		return nil
	}
	for fr := t.top; fr != nil && len(callers) < limit; fr = fr.Parent {
		if fr.panic != nil { // Go runs deferred calls on top of the frames that panicked
			callers = append(callers, StackEntry{Symbol: "runtime.gopanic"})
			for _, at := range fr.panic.Trace[:min(len(fr.panic.Trace), limit)] {
				callers = append(callers, StackEntry{at.Body.Symbol, at.Pos})
			}
		}
		if fr.Body.Source != nil && fr.Pos != 0 {
			callers = append(callers, StackEntry{fr.Body.Symbol, fr.Pos})
		}
	}
	return slices.Clip(callers[:min(len(callers), max(limit, 0))])
}

// RecordPC returns where the calling goroutine notes the origin of its latest log record.
func RecordPC() *uintptr {
	if t := currentThread(); t != nil {
		return &t.recordPC
	}
	return new(uintptr)
}

// Callers returns the user's frames on the calling goroutine, innermost first.
func Callers() []Location {
	var p Panic
	if t := currentThread(); t != nil {
		for fr := t.top; fr != nil; fr = fr.Parent {
			p.passThrough(fr)
		}
	}
	return p.Trace
}
