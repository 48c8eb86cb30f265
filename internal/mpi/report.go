package mpi

import (
	"context"
	"runtime"
	"time"
	"unsafe"
)

// A rank that fails tells rank 0, which alone prints and saves, and which then ends the job.

const (
	listenEvery = 20 * time.Millisecond
	// reportPatience is how long rank 0 has to stop its cell, print and save.
	reportPatience = 30 * time.Second
)

// Report sends a message to rank 0's Listen, whatever else is going on, and waits to be ended. It returns if that does not happen.
func (w *World) Report(message []byte) {
	deadline := time.Now().Add(reportPatience)
	x, request := &Exchange{w: w, stopped: func() bool { return time.Now().After(deadline) }}, new(uintptr)
	if x.complete(w.post("MPI_Isend", message, 0, tagReport, request), request) == nil {
		time.Sleep(time.Until(deadline))
	}
	runtime.KeepAlive(message)
}

// Listen returns the first message that another rank reports, or nil once ctx ends.
func (w *World) Listen(ctx context.Context) (message []byte) {
	if w.lib == nil {
		return nil
	}
	lib, found, length, s := w.lib, new(int32), new(int32), new(status)
	for ticks := time.Tick(listenEvery); *found == 0; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if lib.call("MPI_Iprobe", uintptr(lib.anySource), tagReport, w.comm(), uintptr(unsafe.Pointer(found)), uintptr(unsafe.Pointer(s))) != nil {
			return nil
		}
	}
	if lib.call("MPI_Get_count", uintptr(unsafe.Pointer(s)), lib.handles[typeByte], uintptr(unsafe.Pointer(length))) != nil {
		return nil
	}
	message = make([]byte, *length)
	x, request := &Exchange{w: w, stopped: func() bool { return false }}, new(uintptr) // MPI must be done with message
	if x.complete(w.post("MPI_Irecv", message, int(s[lib.sourceAt]), tagReport, request), request) != nil {
		return nil
	}
	return message
}
