// Package panel shows the kernels that a cell compiles and launches, while it runs.
package panel

import (
	"sync"
	"time"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/viz/internal/live"
)

// Updates slow down as a cell goes on, since they take time from its work.
const (
	leastPause = 250 * time.Millisecond
	mostPause  = time.Second
)

type panel struct {
	start time.Time

	counting sync.Mutex
	tally    tally
	timer    *time.Timer // started by the first event
	ended    bool

	sending sync.Mutex
	id      string // set once the panel is shown
}

// Begin watches for kernels until end is called. The panel appears only if there are some.
func Begin() (end func()) {
	p := &panel{start: time.Now()}
	stop := events.Tally(p.count)
	return func() {
		stop()
		p.send(true)
	}
}

func (p *panel) count(e events.Event) {
	p.counting.Lock()
	p.tally.add(&e)
	if p.timer == nil {
		// A clock drives the updates, because none of a long launch is an event until it ends.
		p.timer = time.AfterFunc(leastPause, func() { p.send(false) })
	}
	p.counting.Unlock()
}

func (p *panel) send(last bool) {
	p.sending.Lock()
	defer p.sending.Unlock()
	now, ok := p.read(last)
	if !ok {
		return
	}
	if p.id == "" {
		p.id = live.NewID()
		display.Show(p.id, now.bundle(p.id))
	} else {
		display.Update(p.id, now.bundle(p.id))
	}
}

// read returns what to show, if anything, and sets the time of the next update.
func (p *panel) read(last bool) (now profile, ok bool) {
	p.counting.Lock()
	defer p.counting.Unlock()
	if ok, p.ended = !p.ended && p.timer != nil, p.ended || last; !ok {
		return profile{}, false
	}
	now = p.tally.profile()
	now.elapsed, now.running = time.Since(p.start), !last
	if last {
		p.timer.Stop()
	} else {
		p.timer.Reset(min(max(now.elapsed/8, leastPause), mostPause))
	}
	return now, true
}
