package rt

import (
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// This file is for machine code that runs in place of a frame's steps.

// Allowance returns how many more calls may nest, and what is set once the frame's cell has been stopped.
func (fr *Frame) Allowance() (depth int, stopped *atomic.Bool) {
	return MaxDepth - fr.depth + 1, &fr.thread.task.stopped
}

// FailWithin fails the frame with what raise panics with or, if that is nil, for its cell having been stopped.
// trace has the calls that were in progress, innermost first, and ends with the frame itself.
func (fr *Frame) FailWithin(trace []Location, raise func()) {
	p := fr.thread.task.Cause()
	if raise != nil {
		p = fr.thread.try(raise)
	} else {
		fr.thread.mustStop() // starts the deferred calls' grace
	}
	for _, at := range trace[:len(trace)-1] {
		if at.Body.Source != nil && at.Pos != 0 {
			p.Trace = append(p.Trace, at)
		}
	}
	fr.Pos = trace[len(trace)-1].Pos
	fr.fail(p)
}

// TooDeep returns what ends a goroutine whose calls nest beyond MaxDepth.
func TooDeep() *Panic {
	return &Panic{Kind: FatalError, Value: fmt.Sprintf("stack overflow: calls nest more than %d deep", MaxDepth)}
}

// NilFault panics as Go does on dereferencing nil.
func NilFault() { nonNil[byte](nil) }

// IndexFault panics as Go does for an index that is out of range.
func IndexFault(index, length int, unsigned bool) {
	s := make([]struct{}, length)
	if unsigned {
		_ = s[uint(index)]
	}
	_ = s[index]
}

// SliceFault panics as Go does for bad bounds of a slice, a string, or a pointer to an array.
func SliceFault(of reflect.Kind, low, high, end, capacity int, threeIndices bool) {
	sliceFault(sliceHeader{unsafe.Pointer(new(struct{})), capacity, capacity}, low, high, end, threeIndices, of != reflect.Slice)
}
