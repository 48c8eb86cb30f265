package hot

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/interp/internal/hot/lane"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// A unit is the outcome of compiling all of a function's sites.
type unit struct {
	code    *device.Code // nil if there is none
	entries []*entry     // by site; nil for one that stays interpreted
	remarks [][]obstacle // by site
	table   []uintptr
	objects []unsafe.Pointer // keeps what the table points to
	stops   []stop
	rests   []use // on these bodies

	announced atomic.Bool
}

type entry struct {
	spills  [][]uintptr // for each exit, where in the frame the lane's Spills belong
	size    int
	heavy   bool
	counted events.Shortcut
}

// A stop is a place where compiled code may fail, or learn that a call has failed.
type stop struct {
	rt.Location
	raise func(details [4]int) // nil for an interrupt, and for a call
}

// isStale reports whether a function that u took account of has been declared again.
func (u *unit) isStale() bool {
	return slices.ContainsFunc(u.rests, func(on use) bool { return on.slot.Body() != on.body })
}

// oneAtATime leaves the other cores to the cell.
var oneAtATime sync.Mutex

// compile gives f a new unit, unless that is interrupted. The caller has locked f.compiling.
func (f *Function) compile() {
	defer f.compiling.Unlock()
	k := &linker{bodies: map[*rt.Func]*Function{}, verdicts: map[*rt.Func]string{}}
	u := &unit{entries: make([]*entry, len(f.sites))}
	var regions []*region
	for _, s := range f.sites {
		r := k.region(s)
		if u.remarks = append(u.remarks, r.obstacles); r.blocks != nil {
			regions = append(regions, r)
		}
	}
	if err := f.build(k, u, regions); errors.Is(err, interrupt.Err) {
		return
	} else if err != nil {
		clear(u.entries)
		for _, r := range regions {
			u.remarks[r.site.number] = []obstacle{{r.site.pos, "was not compiled: " + err.Error()}}
		}
	}
	u.rests = k.uses
	f.unit.Store(u)
	for _, s := range f.sites {
		if s.isHot.Load() {
			f.log.note(s, u)
		}
		if u.entries[s.number] != nil {
			s.wait.Store(0)
		}
	}
}

func (f *Function) build(k *linker, u *unit, regions []*region) (err error) {
	if regions == nil {
		return nil
	} else if lane.Unavailable != "" {
		return errors.New(lane.Unavailable)
	}
	program := assemble(k, u, cmp.Or(f.body.Name, "loop"), regions)
	for _, e := range u.entries {
		if e != nil && slices.ContainsFunc(e.spills, func(pointers []uintptr) bool { return len(pointers) > lane.MostSpills }) {
			return errors.New("it changes too many slices and pointers")
		}
	}
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	u.code, err = device.CompileProgram(program)
	return err
}
