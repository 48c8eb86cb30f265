// Package debug stops running code, steps through it, and describes its values.
//
// While the debugger is on, each of the user's functions has a second body with a Statement
// before each statement, and with every variable in memory. Those keep a record of each
// goroutine's calls, so nothing here reads a frame that the interpreter is using.
package debug

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// A Debugger controls one session, until it is closed.
type Debugger struct {
	notify func(*cell.Halt)

	mutex            sync.Mutex
	closed           bool
	breakpoints      func(code string) []int
	revision         int // of those
	raised, uncaught bool
	threads          map[int64]*thread // by goroutine
	numbered         []bool            // which ids they have, from 1
	pausing          bool
	step             step
	stop             *stop // nil while the code runs
	frames           []*call
	exempt           *rt.Task // evaluates for the user, and is never stopped
}

type step struct {
	motion    cell.Motion
	goroutine int64
	depth     int
}

type stop struct {
	by      *thread
	resumed chan struct{}
}

type thread struct {
	id        int
	goroutine int64
	top       *call
	parked    bool
	panic     *rt.Panic // the latest
	raisedIn  *call     // where that began
}

// New returns a debugger with no breakpoints.
func New(notify func(*cell.Halt)) *Debugger {
	return &Debugger{notify: notify, breakpoints: func(string) []int { return nil }, threads: map[int64]*thread{}, revision: 1}
}

// Close lets all code run on for good.
func (d *Debugger) Close() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.closed = true
	d.release()
}

// SetBreakpoints replaces them all.
func (d *Debugger) SetBreakpoints(linesOf func(code string) []int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.breakpoints = linesOf
	d.revision++
}

// StopOnPanics chooses whether the code stops where a panic is raised, and when nothing has recovered one.
func (d *Debugger) StopOnPanics(raised, uncaught bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.raised, d.uncaught = raised, uncaught
}

// Pause stops at the next statement, if any code is running.
func (d *Debugger) Pause() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.pausing = d.stop == nil && len(d.threads) > 0
}

// Resume lets stopped code go on.
func (d *Debugger) Resume(motion cell.Motion) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.stop != nil {
		d.step = step{motion, d.stop.by.goroutine, d.stop.by.top.depth}
		d.release()
	}
}

// EndCell forgets a step or a pause that has run off a cell's end.
func (d *Debugger) EndCell() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.step, d.pausing = step{}, false
}

// Exempt keeps a task from being stopped, in place of the last.
func (d *Debugger) Exempt(task *rt.Task) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.exempt = task
}

// Stopped reports whether the code has stopped.
func (d *Debugger) Stopped() bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.stop != nil
}

func (d *Debugger) release() {
	if d.stop != nil {
		d.notify(nil)
		close(d.stop.resumed)
		d.stop, d.frames = nil, nil
	}
}

// settling is how long other goroutines get to reach their next statement, so that they are not changing what is read.
const settling = 20 * time.Millisecond

// halt stops the code, and returns when it goes on. The caller holds the mutex.
func (d *Debugger) halt(t *thread, fr *rt.Frame, reason, cause string) {
	ours := &stop{t, make(chan struct{})}
	d.stop, d.step, d.pausing, t.parked = ours, step{}, false, true
	isBusy := func(other *thread) bool { return !other.parked }
	for start := time.Now(); time.Since(start) < settling && slices.ContainsFunc(slices.Collect(maps.Values(d.threads)), isBusy); {
		d.mutex.Unlock()
		time.Sleep(time.Millisecond)
		d.mutex.Lock()
	}
	if d.stop == ours {
		d.notify(&cell.Halt{Thread: t.id, Reason: reason, Cause: cause})
		d.park(t, fr)
	}
	t.parked = false
}

// park waits while the code is stopped, and reports whether the goroutine may be stopped again. The caller holds the mutex.
func (d *Debugger) park(t *thread, fr *rt.Frame) bool {
	for interrupted := fr.Task().Stopped(); ; {
		select {
		case <-interrupted:
			if d.stop != nil && d.stop.by == t {
				d.release()
			}
			return false
		default:
		}
		waitingFor := d.stop
		if waitingFor == nil {
			return !d.closed
		}
		t.parked = true
		d.mutex.Unlock()
		select {
		case <-waitingFor.resumed:
		case <-interrupted:
		}
		d.mutex.Lock()
		t.parked = false
	}
}

// Threads lists the goroutines that are in the user's code.
func (d *Debugger) Threads() (all []cell.Thread) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, t := range d.threads {
		if t.top != nil {
			all = append(all, cell.Thread{ID: t.id, Name: fmt.Sprintf("goroutine %d, in %s", t.id, t.top.function.name())})
		}
	}
	slices.SortFunc(all, func(a, b cell.Thread) int { return a.ID - b.ID })
	return all
}

// mostFrames bounds the stack that is shown, which after runaway recursion would be huge.
const mostFrames = 500

// Stack lists a goroutine's calls, innermost first, if the code has stopped.
func (d *Debugger) Stack(id int) (frames []cell.Frame) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, t := range d.threads {
		for c := t.top; t.id == id && d.stop != nil && c != nil && len(frames) < mostFrames; c = c.caller {
			if !slices.Contains(d.frames, c) {
				d.frames = append(d.frames, c)
			}
			from := c.function.Cell
			frames = append(frames, cell.Frame{
				ID: slices.Index(d.frames, c) + 1, Name: c.function.name(), Code: from.Whole, Count: from.Count, Line: c.at.Pos.Line(), Column: c.at.Pos.Column(),
			})
		}
	}
	return frames
}

// Bindings returns the variables in scope in a frame, outermost first. Those that others hide are left out.
func (d *Debugger) Bindings(frame int) ([]Binding, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if frame < 1 || frame > len(d.frames) {
		return nil, fmt.Errorf("there is no frame %d; the code has gone on since", frame)
	}
	c := d.frames[frame-1]
	var all []Binding
	add := func(b Binding) {
		if b.Address != nil && !slices.ContainsFunc(all, func(inner Binding) bool { return inner.Name == b.Name }) {
			all = append(all, b)
		}
	}
	for l := c.at.Scope; l != nil; l = l.Outer {
		add(c.locals[l.Index])
	}
	for _, b := range slices.Backward(c.captured) {
		add(b)
	}
	slices.Reverse(all)
	return all, nil
}
