package rt

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/petermattis/goid"
)

// A thread is the runtime's state for one goroutine.
type thread struct {
	id       int64
	task     *Task
	top      *Frame
	recordPC uintptr
	crossing *Panic // on its way through compiled code
	spawned  bool   // by a go statement
	turns    int    // of loops
	polls    int    // since the task was stopped
	spares   [spareLists]*Frame
}

var (
	threads       sync.Map // by goroutine id
	threadCount   atomic.Int64
	recentThreads [64]atomic.Pointer[thread] // a quicker way to some of them
)

func (task *Task) attach() *thread {
	t := &thread{id: goid.Get(), task: task}
	threads.Store(t.id, t)
	recentThread(t.id).Store(t)
	threadCount.Add(1)
	return t
}

func (t *thread) detach() {
	threads.Delete(t.id)
	if recent := recentThread(t.id).Load(); recent != nil && recent.id == t.id {
		recentThread(t.id).Store(nil)
	}
	threadCount.Add(-1)
}

func recentThread(id int64) *atomic.Pointer[thread] {
	return &recentThreads[uint64(id)%uint64(len(recentThreads))]
}

func currentThread() *thread {
	id := goid.Get()
	if t := recentThread(id).Load(); t != nil && t.id == id {
		return t
	}
	found, _ := threads.Load(id)
	t, _ := found.(*thread)
	if t != nil {
		recentThread(id).Store(t)
	}
	return t
}

// Quiet reports whether no goroutine is running interpreted code.
func Quiet() bool { return threadCount.Load() == 0 }

// Propagate calls f on a goroutine whose panics compiled code hands on to
// interpreted code, as iter.Pull does. Elsewhere they would be reported and dropped.
func Propagate(f func()) {
	defer runningTask().attach().detach()
	f()
}

// gracePolls is how long deferred calls may run after an interrupt, so that they can release locks.
const gracePolls = 10_000

func (t *thread) mustStop() bool {
	if !t.task.stopped.Load() {
		return false
	}
	t.polls++
	return t.polls == 1 || t.polls > gracePolls
}

func (t *thread) try(f func()) (p *Panic) {
	top := t.top
	defer func() {
		if value := recover(); value != nil {
			t.top, p = top, t.panicOf(value)
		}
	}()
	f()
	if crossing := t.crossing; crossing != nil && crossing.Kind != Panicked {
		t.crossing = nil
		return crossing
	}
	return nil
}

// died deals with a panic that reached the top of a goroutine other than the cell's.
func (t *thread) died(p *Panic) {
	if t.task.stopped.Load() && p.Kind == t.task.cause.Kind {
		return
	}
	if p.Kind == Exited && t.task == running.Load() {
		t.task.Stop(Exited, p.Value)
		return
	}
	t.task.casualties.Add(1)
	report(p)
}

func report(p *Panic) {
	fmt.Fprintf(os.Stderr, "panic in a goroutine: %v\n%s\n", p, strings.Join(p.Traceback(), "\n"))
}

// Interrupted reports whether the calling goroutine's cell was stopped.
func Interrupted() bool {
	t := currentThread()
	return t != nil && t.task.stopped.Load()
}

// Sleep is time.Sleep for cells.
func Sleep(d time.Duration) {
	t := currentThread()
	if t == nil || d <= 0 {
		time.Sleep(d)
		return
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-t.task.done:
		t.mustStop()
		t.throw(t.task.Cause())
	}
}

// Abandon blocks the calling goroutine for good, so that not even its deferred calls run.
func Abandon() {
	currentThread().detach()
	select {}
}
