package opencl

import (
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/native"
)

// whileCompiling oversees work in which a compiler may install signal handlers.
// Go's own are put back all along, since it may take seconds.
func whileCompiling(stop interrupt.Watch, work func() error) error {
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(2 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-ticks:
				native.KeepSignals(func() {})
			}
		}
	}()
	return stop.Oversee(func() (err error) {
		defer close(done)
		native.KeepSignals(func() { err = work() })
		return err
	})
}

// lose ends all use of the device after queued work has failed. Its results have been promised
// already, and OpenCL leaves it to the driver whether later calls in that context report anything.
func (b *backend) lose(cause error) {
	if !errors.Is(cause, device.ErrLost) {
		cause = fmt.Errorf("%w; %w", cause, device.ErrLost)
	}
	b.lost.CompareAndSwap(nil, &cause)
}

// loss returns the first error that lose was given.
func (b *backend) loss() error {
	if err := b.lost.Load(); err != nil {
		return *err
	}
	return nil
}

func (b *backend) Wait(stop interrupt.Watch) error {
	if b.finished.Load() >= b.queued.Load() {
		return b.loss()
	}
	return stop.Oversee(b.drain)
}

// drain waits for what is in the queue now. clFinish might also wait for what others add meanwhile.
func (b *backend) drain() error {
	queued := b.queued.Load()
	var marker uintptr
	if err := b.cl.marker.call(b.queue, 0, 0, uintptr(unsafe.Pointer(&marker))); err != nil {
		return err
	}
	defer b.cl.releaseEvent.release(marker)
	if err := b.cl.waitForEvents.call(1, uintptr(unsafe.Pointer(&marker))); err != nil {
		b.lose(err)
	}
	b.settle()
	for finished := b.finished.Load(); finished < queued && !b.finished.CompareAndSwap(finished, queued); {
		finished = b.finished.Load()
	}
	return b.loss()
}
