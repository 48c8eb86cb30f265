package opencl

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/native"
)

type kernel struct {
	backend   *backend
	handle    uintptr
	group     int
	hasStatus bool
	hasRun    atomic.Bool
}

const (
	mostThreads  = 1 << 30 // in one piece; some drivers count them in 32 bits
	mostLaunches = 512     // left waiting in the queue
)

// Run cuts a launch into pieces, and keeps little more than one stride of Work in the queue.
// That is all that an interrupt cannot take back.
func (k *kernel) Run(l *device.Launch) error {
	b := k.backend
	if err := b.loss(); err != nil {
		return err
	}
	if b.caps.Only32Bits && l.Tasks > math.MaxInt32 {
		return fmt.Errorf("%v runs at most %d work groups in one launch, not %d", b.chip, math.MaxInt32, l.Tasks)
	}
	each := max(l.Work/max(1, l.Tasks), k.group)
	piece := min(max(b.stride/each, b.caps.Threads), mostThreads/k.group)
	timing := &timing{receipt: l.TakeReceipt()}
	defer b.report(timing)
	for first := 0; first < l.Tasks; first += piece {
		if b.queued.Load()-b.finished.Load() >= int64(b.stride) {
			if err := b.Wait(l.Stop); err != nil {
				return err
			}
		}
		if l.Stop.Raised() {
			return interrupt.Err
		}
		tasks := min(piece, l.Tasks-first)
		if err := k.runPiece(l, first, tasks, max(min(tasks*each, b.stride), b.stride/mostLaunches), timing); err != nil {
			return err
		}
	}
	return nil
}

func (k *kernel) runPiece(l *device.Launch, first, tasks, work int, timing *timing) (err error) {
	b := k.backend
	var s status
	if k.hasStatus {
		if s, err = b.takeStatus(); err != nil {
			return err
		}
	}
	if k.hasRun.Load() {
		if err := k.enqueue(l, s, first, tasks, work, timing); err != nil || s == nil {
			return err
		}
		return b.finish(s, l.Stop, interrupt.Watch.Oversee)
	}
	// A driver may finish compiling a kernel as it first runs it, on any thread.
	native.KeepSignals(func() {
		if err = k.enqueue(l, s, first, tasks, work, timing); err == nil {
			err = b.finish(s, l.Stop, whileCompiling)
			k.hasRun.Store(true)
		}
	})
	return err
}

// finish waits for the queue, and returns the fault in s, which may be nil.
func (b *backend) finish(s status, stop interrupt.Watch, wait func(interrupt.Watch, func() error) error) error {
	if s == nil {
		return wait(stop, b.drain)
	}
	stopped := make(chan bool, 1)
	err := wait(stop, func() error {
		err := b.drain()
		if err == nil {
			err = s.fault()
		}
		// It is another's to use only once the kernel has ended and nobody may still ask it to stop.
		go func() { b.returnStatus(s, !<-stopped && err == nil) }()
		return err
	})
	if err == interrupt.Err { //nolint:errorlint // it is never wrapped here
		s.stop()
	}
	stopped <- err == interrupt.Err //nolint:errorlint // likewise
	return err
}

func (k *kernel) enqueue(l *device.Launch, s status, first, tasks, work int, timing *timing) (err error) {
	b := k.backend
	b.enqueuing.Lock()
	defer b.enqueuing.Unlock()
	defer runtime.KeepAlive(l)
	// These are one allocation, since they all escape.
	var c struct {
		word                  uint64
		threads, group, event uintptr
	}
	argument := 0
	set := func(word uint64) {
		c.word = word
		err = cmp.Or(err, b.cl.setArgument.call(k.handle, uintptr(argument), unsafe.Sizeof(c.word), uintptr(unsafe.Pointer(&c.word))))
		argument++
	}
	for _, buf := range l.Buffers {
		set(uint64(buf.(*buffer).memory))
	}
	if s != nil {
		err = cmp.Or(err, s.bind(k.handle, argument))
		argument++
	}
	for _, word := range l.Scalars {
		if set(word); b.caps.Only32Bits {
			set(word >> 32) // the passes have made each Param two
		}
	}
	if set(uint64(first)); err != nil {
		return err
	}
	c.threads, c.group = uintptr(tasks*k.group), uintptr(k.group)
	var event *uintptr
	if timing.receipt.Wanted() {
		event = &c.event
	}
	err = b.cl.launch.call(b.queue, k.handle, 1, 0, uintptr(unsafe.Pointer(&c.threads)), uintptr(unsafe.Pointer(&c.group)), 0, 0, uintptr(unsafe.Pointer(event)))
	if err != nil {
		return err
	}
	if event != nil {
		timing.events = append(timing.events, c.event)
	}
	b.queued.Add(int64(work))
	return b.cl.flush.call(b.queue)
}
