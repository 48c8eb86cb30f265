package device

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
)

// A Queue is a Backend whose launches may end after Run has returned. It does all that it is asked
// in order, Read, Write and Free included, so the pool may lend again a buffer that queued launches use.
type Queue interface {
	// Wait returns when the launches so far have ended and their receipts are settled, or with
	// interrupt.Err. A launch that failed late is the error of Wait, or of whichever call learnt of it first.
	Wait(stop interrupt.Watch) error
}

// A Receipt reports a launch once its time is known. The zero Receipt does nothing.
type Receipt struct {
	program *events.Program
	bill    Bill
	start   time.Duration // after epoch
}

// TakeReceipt makes it a Queue's job to report the launch, which is otherwise said to last as long as Run.
func (l *Launch) TakeReceipt() Receipt {
	r := l.receipt
	l.receipt = Receipt{}
	return r
}

// Wanted reports whether anyone will hear of the launch, which otherwise need not be timed.
func (r Receipt) Wanted() bool { return r.program != nil }

// Took settles the receipt.
func (r Receipt) Took(d time.Duration) {
	if r.Wanted() {
		events.Publish(events.Event{
			Kind: events.Launch, Queued: true, Program: r.program, Origin: r.bill.Origin,
			Start: epoch.Add(r.start), Duration: d, Bytes: r.bill.Bytes, Flops: r.bill.Flops,
		})
	}
}

// A queue is a Queue, and what was last left running on it.
type queue struct {
	Queue
	device *Device

	// These belong to busy's lock.
	launches, waited int // how many there have been, and how many of them somebody has waited for, or tried to
	last             *Program
	bill             Bill
}

// launching is held for reading by each launch in progress.
var launching sync.RWMutex

// busy has the queues on which something may be running.
var busy struct {
	sync.Mutex
	queues []*queue
}

func (d *Device) noteQueued(p *Program, bill Bill) {
	busy.Lock()
	defer busy.Unlock()
	q := d.queue
	if !slices.Contains(busy.queues, q) {
		busy.queues = append(busy.queues, q)
	}
	q.launches, q.last, q.bill = q.launches+1, p, bill
}

// Sync waits for the launches in progress and for those that are queued.
func Sync() error {
	stop := interrupt.Begin()
	launching.Lock()
	launching.Unlock() //nolint:staticcheck // getting the lock was the wait
	return waitForQueues(stop, true)
}

// Drain waits for queued launches, as a cell must before it ends. It passes over those for
// which a wait was interrupted, so that a kernel that never ends holds up only its own device's users.
func Drain(stop interrupt.Watch) error { return waitForQueues(stop, false) }

func waitForQueues(stop interrupt.Watch, again bool) error {
	busy.Lock()
	queues := slices.Clone(busy.queues)
	busy.Unlock()
	var failures []error
	for _, q := range queues {
		if err := q.wait(stop, again); err != nil {
			failures = append(failures, err)
		}
	}
	if slices.Contains(failures, interrupt.Err) {
		return interrupt.Err
	}
	return errors.Join(failures...)
}

func (q *queue) wait(stop interrupt.Watch, again bool) error {
	busy.Lock()
	launches, last, at, fresh := q.launches, q.last, q.bill.Origin, q.waited < q.launches
	q.waited = launches
	busy.Unlock()
	if !fresh && !again {
		return nil
	}
	err := q.Wait(stop)
	if errors.Is(err, interrupt.Err) {
		return interrupt.Err
	}
	busy.Lock()
	if q.launches == launches {
		busy.queues = slices.DeleteFunc(busy.queues, func(other *queue) bool { return other == q })
	}
	busy.Unlock()
	if err == nil {
		return nil
	}
	name := last.Name
	if at != 0 {
		name = fmt.Sprint(name, " (", at, ")")
	}
	return fmt.Errorf("kernel %s, or one launched before it, failed on %s: %w", name, q.device.Name, err)
}
