// Package mpi joins the processes that mpirun started, through a library that it loads at run time.
// A process that mpirun did not start is a world of one, and loads nothing.
package mpi

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/native"
)

// A World is this process's view of the job.
type World struct {
	Rank, Size int
	// Managed says that the program will Leave by itself, so that its users' code must not.
	Managed bool

	lib      *library // nil for one rank
	finalize func() error

	turn    chan struct{} // holds a token during a joint operation, and guards the rest
	headers []header
	window  []byte
	broken  error // once set, the ranks are out of step for good
}

var errFinished = errors.New("this rank has finished with MPI")

var (
	launched atomic.Bool
	started  atomic.Pointer[library]
)

// Join starts MPI the first time, if a launcher started this process as one of several. It waits for them all.
var Join = sync.OnceValues(func() (*World, error) {
	place := findLaunch(os.Getenv)
	if place == nil {
		return &World{Size: 1}, nil
	}
	launched.Store(true)
	w := &World{turn: make(chan struct{}, 1)}
	if err := w.join(place); err != nil {
		return nil, fmt.Errorf("this process was started as rank %d of an MPI job, but %w", place.rank, err)
	}
	return w, nil
})

func (w *World) join(place *launch) error {
	results, finish := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread() // MPI must end on the thread that started it
		var err error
		native.KeepSignals(func() { err = w.start(place.abi) })
		if results <- err; err == nil {
			<-finish
			results <- w.lib.call("MPI_Finalize")
		}
		select {} // the library may have state on this thread, which would end with the goroutine
	}()
	if err := <-results; err != nil {
		return err
	}
	w.finalize = func() error {
		close(finish)
		return <-results
	}
	if w.Rank != place.rank || place.size > 0 && w.Size != place.size {
		return fmt.Errorf("%s takes it for rank %d of %d; use the mpirun that came with that library, or name the right one's folder in KILN_LIBRARY_PATH",
			w.lib.Path(), w.Rank, w.Size)
	}
	started.Store(w.lib)
	forgetLaunch()
	w.headers, w.window = make([]header, w.Size), make([]byte, max(windowBytes, 8*w.Size))
	return w.shareCores()
}

func (w *World) start(a *abi) (err error) {
	if w.lib, err = a.open(); err != nil {
		return err
	}
	var provided, rank, size int32
	if err := w.lib.call("MPI_Init_thread", 0, 0, threadSerialized, uintptr(unsafe.Pointer(&provided))); err != nil {
		return err
	}
	if provided < threadSerialized {
		return fmt.Errorf("%s was built without MPI_THREAD_SERIALIZED, which Go needs", w.lib.Path())
	}
	err = errors.Join(
		w.lib.call("MPI_Comm_set_errhandler", w.comm(), w.lib.handles[errorsReturn]),
		w.lib.call("MPI_Comm_rank", w.comm(), uintptr(unsafe.Pointer(&rank))),
		w.lib.call("MPI_Comm_size", w.comm(), uintptr(unsafe.Pointer(&size))))
	w.Rank, w.Size = int(rank), int(size)
	return err
}

func (w *World) comm() uintptr { return w.lib.handles[commWorld] }

// shareCores divides the cores among the ranks that may run on them. One that the launcher bound to its own keeps those.
func (w *World) shareCores() error {
	machine, _ := os.Hostname()
	mine := int(digest(machine + allowedCores()))
	return w.Together("the start", mine, func(x *Exchange) error {
		sharers := 0
		for _, theirs := range x.Notes {
			if theirs == mine {
				sharers++
			}
		}
		host.ShareProcessors(sharers)
		return nil
	})
}

func digest(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

// Leave waits for every rank to call it, and ends MPI. A launcher kills the job if a rank exits without it.
func (w *World) Leave(ctx context.Context) error {
	if w.lib == nil {
		return nil
	}
	return w.rest(ctx, "its end", func() error {
		w.broken = errFinished
		return w.finalize()
	})
}

// Abort has the launcher end every rank, and exit with that status. It does nothing in a process that is alone.
func Abort(status int) {
	if !launched.Load() {
		return
	}
	time.Sleep(lastWords)
	if lib := started.Load(); lib != nil {
		_ = lib.call("MPI_Abort", lib.handles[commWorld], uintptr(status)) // if it returns, the caller's exit will do
	} else {
		abortUnjoined(status)
	}
}
