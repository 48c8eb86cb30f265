package mpi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/native"
)

// MPI hangs or gives garbage if ranks call different collectives, so each operation starts with the same one:
// every rank tells all the others what it is about to do.

// A header is what a rank tells.
type header struct {
	digest  uint64 // of the whole description
	note    int64
	resting bool
	text    [239]byte // the description's start
}

func (h *header) String() string {
	return string(bytes.ToValidUTF8(bytes.TrimRight(h.text[:], "\x00"), nil))
}

var errOutOfStep = errors.New("the ranks are out of step, since an earlier exchange failed or was interrupted; start the job again")

// Together waits for all of several ranks, and runs body if they all gave the same description. Otherwise all get
// the same error, and may go on. The note is a number that may differ. An interrupt ends any wait.
func (w *World) Together(description string, note int, body func(*Exchange) error) error {
	watch := interrupt.Begin()
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	x := &Exchange{w: w, stopped: watch.Raised}
	if err := x.announce(description, note, false); err != nil {
		return err
	}
	if err := w.disagreement(); err != nil {
		return err
	}
	x.Notes = make([]int, w.Size)
	for rank := range w.headers {
		x.Notes[rank] = int(w.headers[rank].note)
	}
	return w.unbroken(func() error { return body(x) })
}

// Rest waits until every rank rests at the same place. One that tries anything else meanwhile gets an error, where it would have hung.
func (w *World) Rest(ctx context.Context, place string) error {
	if w.lib == nil {
		return nil
	}
	return w.rest(ctx, place, func() error { return nil })
}

func (w *World) rest(ctx context.Context, place string, then func() error) error {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	x := &Exchange{w: w, stopped: func() bool { return ctx.Err() != nil }}
	for {
		if err := x.announce(place, 0, true); errors.Is(err, interrupt.Err) {
			return context.Cause(ctx)
		} else if err != nil {
			return err
		}
		if !slices.ContainsFunc(w.headers, func(h header) bool { return !h.resting }) {
			break
		}
	}
	if err := w.disagreement(); err != nil {
		return err
	}
	return then()
}

// unbroken runs steps that every rank must finish. If they fail or panic, MPI may keep the buffers, and nothing more is tried.
func (w *World) unbroken(steps func() error) error {
	if w.broken != nil {
		return w.broken
	}
	w.broken = errOutOfStep
	err := steps()
	if err == nil {
		w.broken = nil
	}
	return err
}

func (x *Exchange) announce(description string, note int, resting bool) error {
	w := x.w
	return w.unbroken(func() error {
		own := &w.headers[w.Rank]
		*own = header{digest: digest(description), note: int64(note), resting: resting}
		copy(own.text[:], description)
		return x.gatherInPlace(unsafe.Pointer(&w.headers[0]), int(unsafe.Sizeof(*own)))
	})
}

func (w *World) disagreement() error {
	for rank := range w.headers {
		if first, other := &w.headers[0], &w.headers[rank]; other.digest != first.digest {
			return fmt.Errorf("the ranks disagree: rank 0 is at %v, but rank %d is at %v", first, rank, other)
		}
	}
	return nil
}

// eagerness is how long a rank polls without sleeping. Go's shortest sleep is about a millisecond, which is then a small part of the wait.
const eagerness = 20 * time.Millisecond

// await polls a request, because a blocking call could not be interrupted.
func (x *Exchange) await(request *uintptr) error {
	lib, done, s := x.w.lib, new(int32), new(status)
	for start := time.Now(); ; {
		if err := lib.call("MPI_Test", uintptr(unsafe.Pointer(request)), uintptr(unsafe.Pointer(done)), uintptr(unsafe.Pointer(s))); err != nil || *done != 0 {
			return err
		}
		if x.stopped() {
			return interrupt.Err
		}
		if time.Since(start) < eagerness {
			native.Call(lib.yield) // the rank that is awaited may need this core
		} else {
			time.Sleep(time.Millisecond)
		}
	}
}
