package events

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/origin"
)

// Timing a launch and telling of it can take longer than the launch. So while all watchers only
// Tally, a site whose launches keep being brief has most of them merely counted.
const (
	brief       = 10 * time.Microsecond
	briefEnough = 256 // so many in a row
	// meanCredit launches pass between two that are timed. It varies, so as not to fall in step with a loop.
	meanCredit = 256

	// A launch that is not timed still reads a coarse clock, in case it turns out long.
	tickEvery = 10 * time.Millisecond
	idleTicks = 10 // without new credit, after which the clock stops

	slotBits   = 10
	mostProbes = 4
)

// A Site is launches that are alike in all that is known before they run.
type Site struct {
	Program      *Program
	Origin       origin.Pos
	Bytes, Flops int64
}

// A meter counts a site's untimed launches.
type meter struct {
	site   Site
	credit atomic.Int64 // how many more may go untimed

	granted int64 // what credit began as
	briefs  int
	usual   time.Duration
}

var (
	// slots is a hash table that launches read without a lock. A site that finds no room is always timed.
	slots  [1 << slotBits]atomic.Pointer[meter]
	filled []*atomic.Pointer[meter]

	clock  atomic.Uint64 // a reading
	ticker *time.Timer   // nil while the clock stands
	idle   int
	epoch  = time.Now()
)

// A reading has the microseconds from epoch to the latest tick, and below them a count of ticks that wraps.
type reading uint64

func (r reading) ticks() uint16     { return uint16(r) }
func (r reading) at() time.Duration { return time.Duration(r>>16) * time.Microsecond }

// find returns the site's meter, or else the slot for one, if there is room.
func (s *Site) find() (*meter, *atomic.Pointer[meter]) {
	const golden = 0x9e3779b97f4a7c15
	first := (uint64(uintptr(unsafe.Pointer(s.Program))) + uint64(s.Origin) + uint64(s.Bytes)) * golden >> (64 - slotBits)
	for i := range uint64(mostProbes) {
		slot := &slots[(first+i)%uint64(len(slots))]
		if m := slot.Load(); m == nil || m.site == *s {
			return m, slot
		}
	}
	return nil, nil
}

// A Pass lets one launch go untimed.
type Pass struct {
	meter *meter
	began reading
}

// Count counts a launch that is about to begin, and returns a pass to End when it has.
// If it returns false instead, the launch is to be timed and given to Report.
func (s *Site) Count() (Pass, bool) {
	m, _ := s.find()
	return m.count()
}

func (m *meter) count() (Pass, bool) {
	return Pass{m, reading(clock.Load())}, m != nil && m.credit.Add(-1) >= 0
}

// A Shortcut spares the search for a site, where launches are always of the same one and each nanosecond counts.
type Shortcut struct{ meter atomic.Pointer[meter] }

// Learn makes c lead to a site, for as long as the watchers stay the same.
func (c *Shortcut) Learn(s *Site) {
	m, _ := s.find()
	c.meter.Store(m)
}

// Count is that of the site that c has learnt, if it still leads there.
func (c *Shortcut) Count() (Pass, bool) { return c.meter.Load().count() }

// End says that the launch is over.
func (p Pass) End() {
	if reading(clock.Load()) != p.began {
		p.overran()
	}
}

// overran makes up for a launch that saw two ticks, and so was anything but brief.
func (p Pass) overran() {
	if reading(clock.Load()).ticks()-p.began.ticks() == 1 {
		return
	}
	took := time.Since(epoch) - p.began.at() - tickEvery/2
	changing.Lock()
	defer changing.Unlock()
	p.meter.settle()
	p.meter.briefs = 0
	p.meter.publish(0, took)
}

// Report publishes a launch that was timed, and decides whether the next ones need be.
func (s *Site) Report(start time.Time, took time.Duration) {
	Publish(Event{Kind: Launch, Program: s.Program, Origin: s.Origin, Start: start, Duration: took, Bytes: s.Bytes, Flops: s.Flops})
	if m, slot := s.find(); slot == nil || m == nil && took > brief || !mayGoUntimed() {
		return
	}
	changing.Lock()
	defer changing.Unlock()
	m, slot := s.find()
	if slot == nil || !mayGoUntimed() { // the audience has just changed
		return
	}
	if m == nil {
		m = &meter{site: *s, usual: took}
		slot.Store(m)
		filled = append(filled, slot)
	}
	m.learn(took)
}

func mayGoUntimed() bool {
	now := current.Load()
	return now != nil && now.each.has(Untimed)
}

func (m *meter) learn(took time.Duration) {
	m.settle()
	if took > brief {
		m.briefs = 0
		return
	}
	m.usual += (took - m.usual) / 4
	if m.briefs++; m.briefs >= briefEnough {
		windClock()
		m.granted = meanCredit/2 + rand.Int64N(meanCredit)
		m.credit.Store(m.granted)
	}
}

// settle takes back the credit that is left, and publishes the launches that used the rest.
func (m *meter) settle() {
	if m.granted == 0 {
		return
	}
	if used := m.granted - max(0, m.credit.Swap(0)); used > 0 {
		m.publish(used, time.Duration(used)*m.usual)
	}
	m.granted = 0
}

func (m *meter) publish(count int64, took time.Duration) {
	s := &m.site
	Publish(Event{Kind: Untimed, Count: int32(count), Program: s.Program, Origin: s.Origin, Duration: took, Bytes: s.Bytes, Flops: s.Flops})
}

func dropMeters() {
	for _, slot := range filled {
		slot.Swap(nil).settle()
	}
	filled = filled[:0]
	stopClock()
}

func windClock() {
	if idle = 0; ticker == nil {
		advanceClock()
		ticker = time.AfterFunc(tickEvery, tick)
	}
}

func advanceClock() {
	clock.Store(uint64(time.Since(epoch).Microseconds())<<16 | uint64(reading(clock.Load()).ticks()+1))
}

func stopClock() {
	if ticker != nil {
		ticker.Stop()
		ticker = nil
	}
}

func tick() {
	changing.Lock()
	defer changing.Unlock()
	if ticker == nil {
		return
	}
	advanceClock()
	ticker.Reset(tickEvery)
	switch idle++; idle {
	case idleTicks - 2: // a launch that has a pass by now will see the two ticks that are left
		for _, slot := range filled {
			slot.Load().settle()
		}
	case idleTicks:
		stopClock()
	}
}
