// Package timeline records what devices do while a function runs, and shows it on a time axis and against their limits.
package timeline

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/viz/internal/limits"
)

// These bound a recording's memory.
const (
	mostSpans = 1 << 15
	mostJobs  = 10_000
)

// A Recording is what happened while a function ran. The zero Recording is empty.
type Recording struct {
	elapsed time.Duration
	lanes   []*lane
	jobs    []*job        // the slowest first, once it has ended
	grain   time.Duration // neighbours that together last no longer have been merged
	limits  map[string]measured
}

type measured struct {
	limits.Limits
	err error
}

// A lane is one kind of event on one device.
type lane struct {
	laneKey
	spans  []span
	others *job // for the events that come after mostJobs
}

type laneKey struct {
	device string
	kind   events.Kind
}

// A job is the sum of the events that did one thing for one line.
type job struct {
	jobKey
	lane         *lane
	count        int64
	busy         time.Duration
	bytes, flops float64
	rank         int // among the table's rows, from 1, or 0 if it has none
}

type jobKey struct {
	kind    events.Kind
	program *events.Program
	route   events.Route
	origin  origin.Pos
}

// A span is one event, or several neighbours in a lane.
type span struct {
	start, end, busy time.Duration
	count            int64
	bytes, flops     float64
	job              *job // of several, the one that has been busiest
	mixed            bool // it has other jobs too
}

// absorb makes next a part of s, unless they would last longer than grain.
func (s *span) absorb(next span, grain time.Duration) bool {
	start, end := min(s.start, next.start), max(s.end, next.end)
	if grain == 0 || end-start > grain {
		return false
	}
	s.mixed = s.mixed || next.mixed || s.job != next.job
	if next.job.busy > s.job.busy {
		s.job = next.job
	}
	s.start, s.end, s.busy = start, end, s.busy+next.busy
	s.count, s.bytes, s.flops = s.count+next.count, s.bytes+next.bytes, s.flops+next.flops
	return true
}

type recorder struct {
	sync.Mutex
	Recording
	start   time.Time
	byKey   map[jobKey]*job
	spans   int
	queued  map[string]time.Duration // when each device had done the launches in its queue
	stopped bool
}

// Record runs f, and then measures the limits of the devices that it used. It panics if it is interrupted.
func Record(f func()) Recording {
	stop := interrupt.Begin()
	r := watch(f, stop)
	r.limits = map[string]measured{}
	for _, j := range r.jobs {
		if _, known := r.limits[j.lane.device]; known || !j.isKernel() {
			continue
		}
		var m measured
		var d *device.Device
		if d, m.err = device.Find(j.lane.device); m.err == nil {
			m.Limits, m.err = limits.Of(d, stop)
		}
		if errors.Is(m.err, interrupt.Err) {
			panic(interrupt.Err)
		}
		r.limits[j.lane.device] = m
	}
	return r
}

func watch(f func(), stop interrupt.Watch) Recording {
	drain := func() {
		if err := device.Drain(stop); err != nil {
			panic(err)
		}
		if stop.Raised() {
			panic(interrupt.Err)
		}
	}
	drain()
	r := newRecorder()
	r.Lock()
	var unwatch func()
	unwatch = events.Trace(func(e events.Event) {
		r.Lock()
		defer r.Unlock()
		if stop.Raised() { // an interrupted cell may be left blocked in f, and never unwind
			unwatch()
		} else if !r.stopped {
			r.add(&e)
		}
	})
	defer unwatch()
	r.start = time.Now()
	r.Unlock()
	f()
	drain()
	r.Lock()
	defer r.Unlock()
	return r.finish(time.Since(r.start))
}

func newRecorder() *recorder {
	return &recorder{byKey: map[jobKey]*job{}, queued: map[string]time.Duration{}}
}

func (r *recorder) add(e *events.Event) {
	start := e.Start.Sub(r.start)
	end := start + e.Duration
	// Plain Go's compile is told of at its first run, and a kernel that an earlier session built takes no time.
	if end < 0 || e.Kind == events.Compile && e.Duration == 0 {
		return
	}
	j := r.jobOf(e)
	if e.Queued {
		start = max(start, r.queued[j.lane.device])
		end = start + e.Duration
		r.queued[j.lane.device] = end
	} else if e.Kind == events.Copy { // which first waits for the launches that make its data
		start = min(max(start, r.queued[e.Route.From]), end)
	}
	start = max(start, 0)
	s := span{start: start, end: end, busy: end - start, count: 1, bytes: float64(e.Bytes), flops: float64(e.Flops), job: j}
	j.count, j.busy, j.bytes, j.flops = j.count+1, j.busy+s.busy, j.bytes+s.bytes, j.flops+s.flops

	l := j.lane
	if len(l.spans) > 0 && l.spans[len(l.spans)-1].absorb(s, r.grain) {
		return
	}
	l.spans = append(l.spans, s)
	if r.spans++; r.spans > mostSpans {
		r.coarsen()
	}
}

func (r *recorder) jobOf(e *events.Event) *job {
	key := jobKey{kind: e.Kind, program: e.Program, origin: e.Origin}
	if e.Route != nil {
		key.route = *e.Route
	}
	if j := r.byKey[key]; j != nil {
		return j
	}
	where := laneKey{cmp.Or(key.route.To, key.route.From), e.Kind}
	if e.Program != nil {
		where.device = e.Program.Device
	}
	at := slices.IndexFunc(r.lanes, func(l *lane) bool { return l.laneKey == where })
	if at < 0 {
		at, r.lanes = len(r.lanes), append(r.lanes, &lane{laneKey: where})
	}
	j := &job{jobKey: key, lane: r.lanes[at]}
	switch {
	case len(r.jobs) < mostJobs:
		r.byKey[key] = j
	case j.lane.others == nil:
		j.jobKey, j.lane.others = jobKey{kind: e.Kind}, j
	default:
		return j.lane.others
	}
	r.jobs = append(r.jobs, j)
	return j
}

// coarsen merges neighbours until half the room for spans is free.
func (r *recorder) coarsen() {
	for r.spans > mostSpans/2 {
		r.grain, r.spans = max(2*r.grain, time.Microsecond), 0
		for _, l := range r.lanes {
			kept := l.spans[:0]
			for _, s := range l.spans {
				if len(kept) == 0 || !kept[len(kept)-1].absorb(s, r.grain) {
					kept = append(kept, s)
				}
			}
			l.spans = kept
			r.spans += len(kept)
		}
	}
}

func (r *recorder) finish(elapsed time.Duration) Recording {
	r.stopped, r.elapsed = true, max(elapsed, 1)
	for _, l := range r.lanes {
		slices.SortStableFunc(l.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
		for _, s := range l.spans {
			r.elapsed = max(r.elapsed, s.end) // a device's clock need not agree with Go's
		}
	}
	slices.SortFunc(r.lanes, func(a, b *lane) int {
		return cmp.Or(cmp.Compare(a.device, b.device), cmp.Compare(words[a.kind].order, words[b.kind].order))
	})
	slices.SortStableFunc(r.jobs, func(a, b *job) int { return cmp.Compare(b.busy, a.busy) })
	for i, j := range r.rows() {
		j.rank = i + 1
	}
	return r.Recording
}
