package panel

import (
	"cmp"
	"slices"
	"time"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/origin"
)

// maxRows bounds the memory of a cell that makes kernels without end.
const maxRows = 10_000

// A site is a program as launched from one line.
type site struct {
	program *events.Program
	origin  origin.Pos
}

// A row is the sum of a site's events, or, if it has no program, of several sites'.
type row struct {
	site
	calls            int64
	running, compile time.Duration
	bytes, flops     float64 // an accelerator overflows an int64 of flops within hours
}

func (r *row) merge(other row) {
	r.calls += other.calls
	r.running += other.running
	r.compile += other.compile
	r.bytes += other.bytes
	r.flops += other.flops
}

// A tally sums events by site. The zero tally is empty.
type tally struct {
	rows     []*row // in order of first event
	bySite   map[site]*row
	compiled map[*events.Program]*row // rows that have had no launch yet
	overflow row
	last     *row // of the latest launch, which is often the next one's too
}

func (t *tally) add(e *events.Event) {
	r := t.last
	if r == nil || r.site != (site{e.Program, e.Origin}) {
		r = t.bySite[site{e.Program, e.Origin}]
	}
	if r == nil {
		r = t.newRow(e)
	}
	calls := int64(1)
	switch e.Kind {
	case events.Compile:
		r.compile += e.Duration
		return
	case events.Untimed:
		calls = int64(e.Count)
	}
	t.last = r
	r.calls += calls
	r.running += e.Duration
	r.bytes += float64(calls) * float64(e.Bytes)
	r.flops += float64(calls) * float64(e.Flops)
}

func (t *tally) newRow(e *events.Event) *row {
	if t.bySite == nil {
		t.bySite, t.compiled = map[site]*row{}, map[*events.Program]*row{}
	}
	// The line that causes a compile need not be the line that the launch is credited to.
	r := t.compiled[e.Program]
	if r == nil {
		if len(t.rows) == maxRows {
			return &t.overflow
		}
		r = new(row)
		t.rows = append(t.rows, r)
	}
	r.site = site{e.Program, e.Origin}
	if e.Kind == events.Compile {
		t.compiled[e.Program] = r
	} else {
		delete(t.compiled, e.Program)
		t.bySite[r.site] = r
	}
	return r
}

// A profile is a tally at one moment.
type profile struct {
	rows     []row
	overflow row
	elapsed  time.Duration // since the cell began
	running  bool
}

func (t *tally) profile() profile {
	p := profile{rows: make([]row, len(t.rows)), overflow: t.overflow}
	for i, r := range t.rows {
		p.rows[i] = *r
	}
	return p
}

func (p profile) sortSlowestFirst() {
	slices.SortStableFunc(p.rows, func(a, b row) int { return cmp.Compare(b.running, a.running) })
}

// top returns the first n rows, and then one that sums any others.
func (p profile) top(n int) []row {
	n = min(n, len(p.rows))
	if others := p.sumFrom(n); n < len(p.rows) || others != (row{}) {
		return append(p.rows[:n:n], others)
	}
	return p.rows
}

func (p profile) sumFrom(first int) row {
	sum := p.overflow
	for _, r := range p.rows[first:] {
		sum.merge(r)
	}
	return sum
}
