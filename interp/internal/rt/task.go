package rt

import (
	"sync"
	"sync/atomic"
	"time"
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

// NewTask returns a task for code that runs beside a cell.
func NewTask() *Task { return &Task{done: make(chan struct{})} }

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

// Cause returns a new Panic that tells why the task was stopped.
func (task *Task) Cause() *Panic {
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

func runningTask() *Task {
	if task := running.Load(); task != nil {
		return task
	}
	return idle
}

// CurrentTask returns the task that the calling goroutine works for.
func CurrentTask() *Task {
	if t := currentThread(); t != nil {
		return t.task
	}
	return runningTask()
}

// Casualties returns how many of the task's goroutines have ended in a panic that was only printed.
func (task *Task) Casualties() int64 { return task.casualties.Load() }
