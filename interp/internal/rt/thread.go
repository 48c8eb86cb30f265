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

// A Task is one run of a cell, with the goroutines that it starts. They outlive
// the cell unless it is stopped.
type Task struct {
	stopped atomic.Bool
	done    chan struct{}
	once    sync.Once
	cause   Panic

	casualties atomic.Int64
	watch      *time.Timer
}

// running is the task that gets the goroutines which compiled code starts.
var running atomic.Pointer[Task]

var idle = &Task{cause: Panic{Kind: Stopped}}

// Begin returns the task of a cell that is about to run.
func Begin() *Task {
	task := NewTask()
	running.Store(task)
	task.watch = time.AfterFunc(watchInterval, task.watchMemory)
	return task
}

// End notes that the task's cell is over.
func (task *Task) End() {
	running.CompareAndSwap(task, nil)
	task.watch.Stop()
}

// Stop makes the task's goroutines unwind with the given kind of panic.
func (task *Task) Stop(kind Kind, value any) {
	task.once.Do(func() {
		task.cause = Panic{Kind: kind, Value: value}
		task.stopped.Store(true)
		close(task.done)
	})
}

// Stopped is closed once the task has been stopped.
func (task *Task) Stopped() <-chan struct{} { return task.done }

// Cause returns why a stopped task was stopped.
func (task *Task) Cause() *Panic { return task.newPanic() }

func (task *Task) newPanic() *Panic {
	if !task.stopped.Load() {
		return &Panic{Kind: Stopped}
	}
	return &Panic{Kind: task.cause.Kind, Value: task.cause.Value}
}

// Do calls f, which may call interpreted functions, as part of the task.
// It returns the panic that ended f, if any.
func (task *Task) Do(f func()) *Panic {
	t := task.attach()
	defer t.detach()
	return t.try(f)
}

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

func runningTask() *Task {
	if task := running.Load(); task != nil {
		return task
	}
	return idle
}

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
		t.throw(t.task.newPanic())
	}
}

// Abandon blocks the calling goroutine for good, so that not even its deferred calls run.
func Abandon() {
	currentThread().detach()
	select {}
}
