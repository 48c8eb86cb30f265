package hot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/kiln-nb/kiln/internal/origin"
)

// Limits on a Log: it keeps the latest sites, and the first obstacles of each.
const (
	mostRecords   = 24
	mostObstacles = 5
)

// A Log tells what became of the sites of a session that grew hot. It keeps none of their code.
type Log struct {
	mutex   sync.Mutex
	records []*record
}

type record struct {
	pos       origin.Pos
	what      string
	compiled  bool
	resting   bool
	obstacles []obstacle
}

func (l *Log) note(s *Site, u *unit) {
	r := &record{pos: s.pos, what: s.f.body.Name, compiled: u.entries[s.number] != nil}
	if s.pos == 0 {
		return
	} else if s.isLoop {
		r.what = strings.TrimSuffix("a loop in "+r.what, " in ")
	}
	for _, o := range u.remarks[s.number] {
		if !slices.ContainsFunc(r.obstacles, func(seen obstacle) bool { return seen == o }) {
			r.obstacles = append(r.obstacles, o)
		}
	}
	slices.SortFunc(r.obstacles, func(a, b obstacle) int { return cmp.Compare(a.pos, b.pos) })
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.records = append(slices.DeleteFunc(l.records, func(old *record) bool { return old.pos == r.pos }), r)
	l.records = l.records[max(0, len(l.records)-mostRecords):]
}

func (l *Log) noteResting(s *Site) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if i := slices.IndexFunc(l.records, func(r *record) bool { return r.pos == s.pos }); i >= 0 {
		l.records[i].resting = true
	}
}

// String returns a line for each site, followed by one for each thing that stays interpreted in it.
func (l *Log) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var out strings.Builder
	for _, r := range slices.SortedFunc(slices.Values(l.records), func(a, b *record) int { return cmp.Compare(a.pos, b.pos) }) {
		fmt.Fprintf(&out, "%v: %s is %s\n", r.pos, r.what, r.outcome())
		for _, o := range r.obstacles[:min(len(r.obstacles), mostObstacles)] {
			fmt.Fprintf(&out, "    %v %s\n", o.pos, o.reason)
		}
		if more := len(r.obstacles) - mostObstacles; more > 0 {
			fmt.Fprintf(&out, "    and %d more\n", more)
		}
	}
	return out.String()
}

func (r *record) outcome() string {
	switch {
	case !r.compiled:
		return "interpreted"
	case r.resting:
		return "compiled, but interpreted while it makes only a few turns at a time"
	case r.obstacles != nil:
		return "compiled, but for the branches that have these"
	}
	return "compiled"
}
