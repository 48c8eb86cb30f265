package events

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kiln-nb/kiln/internal/origin"
)

// sums is what a watcher has heard of each line.
type sums struct {
	sync.Mutex
	calls, timed map[origin.Pos]int
	took         time.Duration
}

func newSums() *sums { return &sums{calls: map[origin.Pos]int{}, timed: map[origin.Pos]int{}} }

func (s *sums) add(e Event) {
	s.Lock()
	defer s.Unlock()
	if s.took += e.Duration; e.Kind == Launch {
		s.timed[e.Origin]++
		e.Count = 1
	}
	s.calls[e.Origin] += int(e.Count)
}

var kernel = new(Program)

// launch stands for n launches that take so long, of which only the slow ones really wait.
func launch(line origin.Pos, n int, took time.Duration) {
	site := Site{Program: kernel, Origin: line}
	for range n {
		pass, untimed := site.Count()
		if took > time.Millisecond {
			time.Sleep(took)
		}
		if untimed {
			pass.End()
		} else {
			site.Report(time.Time{}, took)
		}
	}
}

func TestBriefLaunchesAreAllCountedButFewAreTimed(t *testing.T) {
	s := newSums()
	stop := Tally(s.add)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			launch(1, 50_000, time.Microsecond)
			launch(2, 1000, 2*brief)
		})
	}
	group.Wait()
	stop()
	if s.calls[1] != 200_000 || s.timed[1] > 10_000 || s.calls[2] != 4000 || s.timed[2] != 4000 {
		t.Errorf("counted %v and timed %v", s.calls, s.timed)
	}
}

func TestSitesWithoutRoomAreTimed(t *testing.T) {
	s := newSums()
	stop := Tally(s.add)
	for line := range origin.Pos(2 * len(slots)) {
		launch(line, briefEnough+10, 1)
	}
	stop()
	for line := range origin.Pos(2 * len(slots)) {
		if s.calls[line] != briefEnough+10 {
			t.Fatalf("line %d has %d calls", line, s.calls[line])
		}
	}
}

func TestALongLaunchAmongBriefOnesIsNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		defer func(outside time.Time) { epoch = outside }(epoch)
		epoch = time.Now()
		for _, pause := range []time.Duration{0, 73 * time.Millisecond, time.Minute} {
			s := newSums()
			stop := Tally(s.add)
			launch(1, briefEnough+10, time.Microsecond)
			time.Sleep(pause)
			launch(1, 1, time.Second)
			stop()
			if s.calls[1] != briefEnough+11 || (s.took-time.Second).Abs() > tickEvery {
				t.Errorf("after %v: %d calls took %v", pause, s.calls[1], s.took)
			}
		}
	})
}

func TestAllAreTimedWhileOneWatcherWantsThat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tallied, watched := newSums(), newSums()
		stopTally := Tally(tallied.add)
		launch(1, 1000, time.Microsecond)
		stopWatch := Watch(watched.add)
		launch(1, 1000, time.Microsecond)
		Publish(Event{Kind: Copy, Duration: time.Hour}) // which neither asked for
		stopWatch()
		launch(1, 1000, time.Microsecond)
		stopTally()
		if watched.timed[1] != 1000 || tallied.calls[1] != 3000 || tallied.took != 3*time.Millisecond || ticker != nil {
			t.Errorf("timed %v; tallied %v in %v; the clock runs: %v", watched.timed, tallied.calls, tallied.took, ticker != nil)
		}
	})
}

func BenchmarkBriefLaunch(b *testing.B) {
	defer Tally(func(Event) {})()
	launch(1, b.N, 1)
}
