// Package lane runs machine code on a stack of its own, deep enough for any recursion that
// a cell may make, and lets that code call simple Go functions.
package lane

import (
	"runtime"
	"sync/atomic"
	"unsafe"
)

// Limits on what a Lane holds.
const (
	MostResults = 64
	MostSpills  = 1024
	MostTrace   = 1 << 18
	// StackBytes is only reserved: a page takes memory once a call reaches it.
	StackBytes = 2 << 30
)

// A Lane is the memory that Go and one run of machine code share. The code is given its address.
// It lies outside Go's heap, so whoever puts an address in it keeps the object alive.
type Lane struct {
	code, top, home uintptr // home is the thread's own stack pointer

	Entry, Frame, Table, Stop uintptr
	Depth                     int64 // how many more calls may nest
	Turns                     int64 // that the code made
	Exit                      int64

	// The code calls a Go function by filling these in, and calling Bridge with the Lane. Results replace the arguments.
	Function uintptr
	Integers [3]uint64
	Floats   [4]uint64

	Results [MostResults]uint64
	Spills  [MostSpills]uintptr
	Details [4]int // of a failure
	Traced  int64  // is not zero after a failure
	Trace   [MostTrace]int32
}

// Each run occupies a thread, and Go ends a process that has 10,000. So lanes are few.
var (
	idle = make(chan *Lane, max(16, 4*runtime.NumCPU()))
	made atomic.Int64
)

// Take returns a Lane, or nil if all are in use or there is no room for another.
func Take() *Lane {
	select {
	case l := <-idle:
		return l
	default:
	}
	if made.Load() >= int64(cap(idle)) || made.Add(1) > int64(cap(idle)) {
		return nil
	}
	memory := reserve()
	if memory == nil {
		return nil
	}
	l := (*Lane)(unsafe.Pointer(&memory[0]))
	l.top = uintptr(unsafe.Pointer(l)) + uintptr(len(memory))
	return l
}

// Release gives the Lane back.
func (l *Lane) Release() { idle <- l }

// Run calls the C function at code.
func (l *Lane) Run(code uintptr) {
	l.code, l.Traced = code, 0
	l.run()
}
