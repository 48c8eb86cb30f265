// Package interrupt lets long compiled work notice that the user has stopped the cell.
//
// Interrupts are counted, not flagged: work begun before one stops, work begun
// after it runs, and nothing ever has to be reset.
package interrupt

import (
	"errors"
	"sync"
	"sync/atomic"
)

// Err is what interrupted work returns, or panics with.
var Err = errors.New("interrupted")

var count atomic.Uint64

// next is closed by the next interrupt. It is nil until somebody waits for that.
var next struct {
	sync.Mutex
	raised chan struct{}
}

// Raise interrupts all work that has begun.
func Raise() {
	next.Lock()
	defer next.Unlock()
	count.Add(1)
	if next.raised != nil {
		close(next.raised)
		next.raised = nil
	}
}

// Counter returns what compiled code compares a Watch with. It never moves.
func Counter() *atomic.Uint64 { return &count }

// A Watch belongs to one piece of work.
type Watch uint64

// Begin starts watching for interrupts.
func Begin() Watch { return Watch(count.Load()) }

// Raised reports whether there has been an interrupt since Begin.
func (w Watch) Raised() bool { return count.Load() != uint64(w) }

// Await returns nil once done is closed, or Err if there is an interrupt while it is open.
func (w Watch) Await(done <-chan struct{}) error {
	next.Lock()
	if next.raised == nil {
		next.raised = make(chan struct{})
	}
	raised := next.raised
	next.Unlock()
	if !w.Raised() {
		select {
		case <-done:
		case <-raised:
		}
	}
	select {
	case <-done:
		return nil
	default:
		return Err
	}
}

// Oversee returns what work does, unless there is an interrupt first. It is for work that
// cannot be cancelled, such as a library's call, which then goes on alone.
func (w Watch) Oversee(work func() error) error {
	var result error
	done := make(chan struct{})
	go func() {
		result = work()
		close(done)
	}()
	if err := w.Await(done); err != nil {
		return err
	}
	return result
}
