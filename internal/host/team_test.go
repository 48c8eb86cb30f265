package host

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
)

func launch(tasks, work int) *device.Launch {
	return &device.Launch{Tasks: tasks, Work: work, Stop: interrupt.Begin()}
}

func TestEveryTaskRunsOnce(t *testing.T) {
	for _, size := range []int{1, 2, 5} {
		team := NewTeam(size)
		busy := make([]atomic.Bool, size)
		var launchers sync.WaitGroup
		for _, tasks := range []int{0, 1, 2, 7, 64, 1001} {
			launchers.Go(func() {
				for _, work := range []int{0, leastWork, 3 * leastWork, mostWork, 100 * mostWork} {
					runs := make([]int, tasks) // plain memory, so that the race detector sees whether Run waits
					err := team.Run(launch(tasks, work), func(thread, lo, hi int) error {
						if busy[thread].Swap(true) {
							t.Errorf("thread %d is in two places", thread)
						}
						runtime.Gosched()
						for task := lo; task < hi; task++ {
							runs[task]++
						}
						busy[thread].Store(false)
						return nil
					})
					for task, n := range runs {
						if n != 1 || err != nil {
							t.Errorf("%d threads, %d tasks, work %d: task %d ran %d times; error %v", size, tasks, work, task, n, err)
							return
						}
					}
				}
			})
		}
		launchers.Wait()
	}
}

// Each task waits for all the others, so this hangs unless every thread takes part.
func TestSleepingThreadsWakeUp(t *testing.T) {
	const size = 3
	team := NewTeam(size)
	for range 5 {
		var arrived sync.WaitGroup
		arrived.Add(size)
		err := team.Run(launch(size, mostWork), func(_, _, _ int) error {
			arrived.Done()
			arrived.Wait()
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for team.asleep.Load() < size-1 {
			runtime.Gosched()
		}
	}
}

func TestALaunchEndsEarly(t *testing.T) {
	const tasks = 1 << 30 // far too many to finish
	broken := errors.New("broken")
	team := NewTeam(4)
	for _, want := range []error{broken, interrupt.Err} {
		var running atomic.Int32
		err := team.Run(launch(tasks, tasks*mostWork), func(_, lo, _ int) error {
			running.Add(1)
			defer running.Add(-1)
			runtime.Gosched()
			if lo == 50 && errors.Is(want, broken) {
				return broken
			} else if lo == 50 {
				interrupt.Raise()
			}
			return nil
		})
		if !errors.Is(err, want) || running.Load() != 0 {
			t.Errorf("got %v with %d tasks still running, want %v", err, running.Load(), want)
		}
		if err := team.Run(launch(8, mostWork), func(_, _, _ int) error { return nil }); err != nil {
			t.Errorf("the launch after %v: %v", want, err)
		}
	}
}
