package host

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
)

const (
	// A run of tasks is about this much work at least, or handing it over costs more than doing it,
	leastWork = 1 << 16
	// and at most this much, so that an interrupt is noticed within milliseconds.
	mostWork = 1 << 25
	// runsPerThread evens out threads that start late or run slowly.
	runsPerThread = 8
	// Waking a thread takes longer than many kernels, so one waits this long for more work before it sleeps.
	patience = time.Millisecond
	// Go's monitor takes the processor from a goroutine that has not yielded for 10 ms at each of its calls
	// into C, and for as long as it finds such work it wakes every 20 µs, on a core that a kernel is using.
	// Yielding wakes threads too. Either costs a launch most of what a second thread gains, so each yields just this often.
	yieldEvery = 4 * time.Millisecond
)

// A Team shares the tasks of a launch among threads. It takes one launch at a time.
type Team struct {
	launching sync.Mutex
	size      int
	hired     bool
	members   []member
	current   atomic.Pointer[job]
	asleep    atomic.Int32
	wake      chan struct{}
}

// A member is what only one thread of a team uses.
type member struct {
	thread  int
	yielded time.Time
	crowded bool // there are more threads than processors, so one that waits must make way
	_       [24]byte
}

func (m *member) yieldIfDue(now time.Time) {
	if now.Sub(m.yielded) > yieldEvery {
		runtime.Gosched()
		m.yielded = now
	}
}

// A Runner does tasks lo to hi-1. No two calls at once have the same thread, which is below the team's size.
type Runner func(thread, lo, hi int) error

type job struct {
	run        Runner
	tasks, per int
	stop       interrupt.Watch
	shares     []share
	unclaimed  atomic.Bool // cleared once a thread has been through every share
	finished   atomic.Int64
	failure    atomic.Pointer[failure]
	done       sync.WaitGroup
}

// A failure is an error, and the first task of the run that met it.
type failure struct {
	err  error
	task int
}

// fail keeps the failure of the lowest task, so that which one is reported does not depend on the threads.
func (j *job) fail(err error, task int) {
	for {
		known := j.failure.Load()
		if known != nil && known.task <= task || j.failure.CompareAndSwap(known, &failure{err, task}) {
			return
		}
	}
}

// A share is the tasks that one thread does unless it falls behind. A thread has the same
// share of each launch, so it finds in its own caches what it read or wrote last time.
type share struct {
	next atomic.Int64
	end  int
	_    [48]byte // a cache line to itself
}

// NewTeam returns a team of that many threads, counting the caller of Run.
func NewTeam(size int) *Team {
	t := &Team{size: size, members: make([]member, size), wake: make(chan struct{}, size)}
	for i := range t.members {
		t.members[i] = member{thread: i, crowded: size > processors()}
	}
	return t
}

// Run does all of l's tasks, or stops at an interrupt or at the lowest task that fails.
func (t *Team) Run(l *device.Launch, run Runner) error {
	t.launching.Lock()
	defer t.launching.Unlock()
	runs := min(l.Tasks, max(min(t.size*runsPerThread, l.Work/leastWork), l.Work/mostWork))
	if runs <= 1 {
		return run(0, 0, l.Tasks)
	}
	if !t.hired {
		t.hired = true
		for thread := 1; thread < t.size; thread++ {
			go t.serve(&t.members[thread])
		}
	}
	j := &job{run: run, tasks: l.Tasks, per: (l.Tasks + runs - 1) / runs, stop: l.Stop, shares: make([]share, min(t.size, runs))}
	for i := range j.shares {
		j.shares[i].next.Store(int64(i * l.Tasks / len(j.shares)))
		j.shares[i].end = (i + 1) * l.Tasks / len(j.shares)
	}
	j.unclaimed.Store(true)
	j.done.Add(1)
	t.current.Store(j)
	for range min(int(t.asleep.Load()), runs-1) {
		select {
		case t.wake <- struct{}{}:
		default:
		}
	}
	j.work(&t.members[0])
	j.await(&t.members[0])
	t.current.Store(nil)
	if failed := j.failure.Load(); failed != nil {
		return failed.err
	}
	return nil
}

func (j *job) work(m *member) {
	for i := range j.shares {
		j.drain(&j.shares[(m.thread+i)%len(j.shares)], m)
	}
	j.unclaimed.Store(false)
}

func (j *job) drain(s *share, m *member) {
	for {
		m.yieldIfDue(time.Now())
		lo := int(s.next.Add(int64(j.per))) - j.per
		if lo >= s.end {
			return
		}
		hi := min(lo+j.per, s.end)
		if j.stop.Raised() {
			j.fail(interrupt.Err, -1)
		}
		if failed := j.failure.Load(); failed != nil && failed.task < lo {
			// Whatever is still unclaimed is written off in one step.
			hi += max(0, s.end-int(s.next.Swap(int64(s.end))))
		} else if err := j.run(m.thread, lo, hi); err != nil {
			j.fail(err, lo)
		}
		if j.finished.Add(int64(hi-lo)) == int64(j.tasks) {
			j.done.Done()
		}
	}
}

func (j *job) await(m *member) {
	if !m.spin(func() bool { return j.finished.Load() == int64(j.tasks) }) {
		j.done.Wait()
	}
}

func (t *Team) serve(m *member) {
	var j *job
	wanted := func() bool {
		j = t.current.Load()
		return j != nil && j.unclaimed.Load()
	}
	for {
		if m.spin(wanted) {
			j.work(m)
			continue
		}
		t.asleep.Add(1)
		if !wanted() {
			<-t.wake
		}
		t.asleep.Add(-1)
	}
}

// spin polls ready until it holds or patience runs out.
func (m *member) spin(ready func() bool) bool {
	start := time.Now()
	for now := start; now.Sub(start) < patience; now = time.Now() {
		for range 2000 {
			if ready() {
				return true
			}
		}
		if m.crowded {
			runtime.Gosched()
		} else {
			m.yieldIfDue(now)
		}
	}
	return false
}
