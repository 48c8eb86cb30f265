package hot

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/hot/lane"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// Work is counted in instructions, of which the interpreter runs one in a few nanoseconds.
const (
	hotWork   = 1 << 20 // after which a site is worth a compile
	leastWork = 64      // takes about as long as entering compiled code and leaving it

	// After so many runs in a row that did less than leastWork, a loop is interpreted for restingTurns.
	mostShortRuns = 64
	restingTurns  = 1 << 15
	// waitingTurns pass between two looks at whether a compile has ended, or a lane has come free.
	waitingTurns = 256
)

// Forced is for tests. It has every site compiled at its first visit, before that goes on.
var Forced atomic.Bool

// deepCalls is a depth at which a failure suggests runaway recursion.
const deepCalls = 1000

// returns stands for the function's end among a site's exits.
const returns = -1

// A Site is a place where the interpreter counts visits, and from where compiled code may take over.
type Site struct {
	f        *Function
	number   int
	pos      origin.Pos
	isLoop   bool
	possible bool  // it can be compiled, if what it calls can
	start    int   // block
	blocks   []int // in the interpreter's order
	exits    []int

	wait      atomic.Int32 // visits to let pass
	shortRuns atomic.Int32
	isHot     atomic.Bool
}

// Enter runs compiled code on the frame, if there is any. It returns 0 if there is none or the
// frame has failed, and otherwise one more than the index of the exit that the code took.
func (s *Site) Enter(fr *rt.Frame) int {
	if s.wait.Load() > 0 && !Forced.Load() {
		s.wait.Add(-1)
		return 0
	}
	u := s.f.unit.Load()
	if u == nil || u.isStale() {
		if u = s.request(fr); u == nil {
			return 0
		}
	}
	if !s.isHot.Load() && !s.isHot.Swap(true) {
		s.f.log.note(s, u)
	}
	if e := u.entries[s.number]; e != nil {
		return s.run(u, e, fr)
	}
	return 0
}

// request starts a compile. It returns the unit only if that was forced.
func (s *Site) request(fr *rt.Frame) *unit {
	if !s.isHot.Swap(true) {
		hurry(fr.Parent)
	}
	if Forced.Load() {
		s.f.compiling.Lock()
		s.f.compile()
		return s.f.unit.Load()
	}
	s.wait.Store(waitingTurns)
	if s.f.compiling.TryLock() {
		go s.f.compile()
	}
	return nil
}

// hurry has the callers of hot code count as hot soon, since their own counts miss the work that is done for them.
func hurry(caller *rt.Frame) {
	const mostCallers = 4
	for n := 0; caller != nil && n < mostCallers; caller, n = caller.Parent, n+1 {
		if f, ok := caller.Body.Hot.(*Function); ok {
			for _, s := range f.sites {
				s.wait.Store(min(s.wait.Load(), waitingTurns))
			}
		}
	}
}

func (s *Site) run(u *unit, e *entry, fr *rt.Frame) int {
	depth, stopped := fr.Allowance()
	if stopped.Load() { // deferred calls are running, and the interpreter knows how long they may
		return 0
	}
	l := lane.Take()
	if l == nil {
		s.wait.Store(waitingTurns)
		return 0
	}
	defer l.Release()
	l.Entry, l.Depth = uintptr(s.number), int64(depth)
	l.Frame, l.Table, l.Stop = uintptr(unsafe.Pointer(fr)), uintptr(unsafe.Pointer(unsafe.SliceData(u.table))), uintptr(unsafe.Pointer(stopped))
	if !events.Watched() {
		l.Run(u.code.Address)
	} else if pass, ok := e.counted.Count(); ok {
		l.Run(u.code.Address)
		pass.End()
	} else {
		s.runWatched(u, e, l, fr)
	}
	defer runtime.KeepAlive(u)
	if l.Traced != 0 {
		if u.fail(fr, l); l.Traced > deepCalls {
			l.Shrink()
		}
		return 0
	}
	takeSpills(fr, l, e.spills[l.Exit])
	s.judge(e.heavy || (l.Turns+1)*int64(e.size) >= leastWork)
	return int(l.Exit) + 1
}

// takeSpills holds every pointer before it stores any, since a register that it overwrites may be all that keeps another's object.
func takeSpills(fr *rt.Frame, l *lane.Lane, offsets []uintptr) {
	held := make([]unsafe.Pointer, 0, 8)
	for i := range offsets {
		held = append(held, *(*unsafe.Pointer)(unsafe.Pointer(&l.Spills[i])))
	}
	for i, offset := range offsets {
		*(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(fr), offset)) = held[i]
	}
}

// judge rests a loop that keeps leaving the compiled code at once.
func (s *Site) judge(gained bool) {
	switch {
	case gained && s.shortRuns.Load() != 0:
		s.shortRuns.Store(0)
	case !gained && s.shortRuns.Add(1) >= mostShortRuns:
		s.shortRuns.Store(0)
		s.wait.Store(restingTurns)
		s.f.log.noteResting(s)
	}
}

// runWatched tells of the compile only with the first run, so that it is in the panel of a cell that uses it.
func (s *Site) runWatched(u *unit, e *entry, l *lane.Lane, fr *rt.Frame) {
	site := events.Site{Program: &u.code.Program, Origin: s.pos}
	if site.Origin == 0 {
		site.Origin = fr.UserPos()
	} else {
		e.counted.Learn(&site)
	}
	if pass, ok := site.Count(); ok {
		l.Run(u.code.Address)
		pass.End()
		return
	}
	start := time.Now()
	l.Run(u.code.Address)
	took := time.Since(start)
	if !u.announced.Load() && !u.announced.Swap(true) {
		events.Publish(events.Event{Kind: events.Compile, Program: &u.code.Program, Origin: site.Origin, Start: u.code.Began, Duration: u.code.Took})
	}
	site.Report(start, took)
}

// fail ends the frame as the interpreter would have. The last of the trace is the frame's own.
func (u *unit) fail(fr *rt.Frame, l *lane.Lane) {
	trace := make([]rt.Location, l.Traced)
	for i := range trace {
		trace[i] = u.stops[l.Trace[i]].Location
	}
	var raise func()
	if first := u.stops[l.Trace[0]]; first.raise != nil {
		raise = func() { first.raise(l.Details) }
	}
	fr.FailWithin(trace, raise)
}
