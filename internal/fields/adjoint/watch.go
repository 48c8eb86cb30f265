package adjoint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A watch follows what Go does during forward, whose arithmetic leaves nothing on the tape.
//
// Go may read a float that depends on the xs: it escapes. If Go then hands over any float, that
// may have been made from it, which is a doubt. So is a gradient that a kernel drops. A doubt becomes
// a refusal when the loss is written, so anything may be done once that is complete.
type watch struct {
	loss     place
	escaped  string // how the first did
	pointers []pointer
	kept     map[place]bool // the cells that those cover
	doubt    error
	refusal  error

	exposures   map[*storage.Memory]*exposure
	inReach     *exposure // the first that has held something that depends on the xs
	unexplained *exposure // one of a sparse tree, which changed after something had escaped
}

type place struct {
	memory *storage.Memory
	span
}

func (p place) overlaps(q place) bool { return p.memory == q.memory && p.lo < q.hi && q.lo < p.hi }

// A pointer is cells that Go may read and write unseen.
type pointer struct {
	place
	at origin.Pos
}

const moveIntoKernel = "do that arithmetic in a //kiln:kernel function and keep its result in a field, or read the value after Backward"

func where(at origin.Pos) string {
	if at == 0 {
		return ""
	}
	return " at " + at.String()
}

func (w *watch) refuse(reason error) {
	if w.refusal == nil {
		w.refusal = reason
	}
}

func (w *watch) escape(what string, at origin.Pos) {
	if w.escaped == "" {
		w.escaped = what + where(at) + " gave Go a value that depends on the xs"
	}
}

// carry notes that Go hands over a float.
func (w *watch) carry(what string, at origin.Pos) {
	if w.escaped != "" && w.doubt == nil {
		w.doubt = fmt.Errorf("%s, and %s%s may have carried it back without its gradient; %s", w.escaped, what, where(at), moveIntoKernel)
	}
}

func (t *Tape) isMarked(p place) bool { return t.shadows.of[p.memory].isMarked(p.span) }

// Escape says that Go will see these bytes, so that a gradient through them would be lost.
// what is a phrase such as "the result of energy".
func (t *Tape) Escape(m *storage.Memory, offset, bytes int, what string, at origin.Pos) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended && t.isMarked(place{m, span{offset, offset + bytes}}) {
		t.escape(what, at)
	}
}

// Carry says that Go hands floats to a kernel, in what: a phrase such as "the slice weights".
func (t *Tape) Carry(what string, at origin.Pos) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.carry(what, at)
}

func (w *watch) suspect(reason error) {
	if w.doubt == nil {
		w.doubt = reason
	}
}

// beforeLaunch allows for whatever Go has done through its pointers.
func (t *Tape) beforeLaunch(memories []*storage.Memory, at origin.Pos) {
	for _, m := range memories {
		t.suspect(t.checkExposure(m, at))
	}
	for i := 0; i < len(t.pointers) && t.doubt == nil; i++ {
		t.doubt = t.checkPointer(t.pointers[i])
	}
}

func (t *Tape) afterLaunch(d *derived, memories []*storage.Memory, at origin.Pos) {
	if lost := t.header(lostWord); *lost != 0 {
		t.suspect(lossKind(*lost).error(at))
	}
	for i, m := range memories {
		if d.arguments[i].writes {
			t.noteWritten(m)
		}
		if d.arguments[i].writesFloat && m == t.loss.memory {
			t.refuse(t.doubt)
		}
	}
	for _, p := range t.pointers {
		if t.escaped == "" && t.isMarked(p.place) {
			t.escape("Ptr", p.at)
		}
	}
}

func (t *Tape) checkPointer(p pointer) error {
	switch {
	case t.isMarked(p.place):
		return fmt.Errorf("through Ptr%s Go has a pointer to a cell that depends on the xs, and what it does there cannot be followed; "+
			"use At and Set, or do that in a //kiln:kernel function", where(p.at))
	case t.escaped != "":
		return fmt.Errorf("%s, and Ptr%s may have carried it back without its gradient; %s", t.escaped, where(p.at), moveIntoKernel)
	}
	return nil
}

// observe is told of each access from Go.
func (t *Tape) observe(f *storage.Field, a storage.HostAccess) {
	at := origin.Current()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return
	}
	var places []place
	for offset, size := range a.Ranges {
		places = extendPlaces(places, place{f.Memory(), span{offset, offset + size}})
	}
	marked := slices.ContainsFunc(places, t.isMarked)
	if a.Writes {
		t.excuse(places)
	}
	if a.Keeps {
		if f.HasFloats() {
			t.keepPointers(places, at)
		}
		return
	}
	if a.Writes && f.HasFloats() && a.What != "Deactivate" && a.What != "DeactivateAll" {
		t.carry(a.What, at)
		if slices.ContainsFunc(places, t.loss.overlaps) {
			t.refuse(t.doubt)
		}
	}
	switch {
	case !marked:
	case !a.Reads:
		t.cut(places)
	case a.Writes && a.Op != ir.Add && a.Op != ir.Sub:
		t.refuse(fmt.Errorf("%s%s changes a cell that depends on the xs, and Go's arithmetic has no gradient; call it in a //kiln:kernel function", a.What, where(at)))
	default:
		t.escape(a.What, at)
	}
}

func extendPlaces(places []place, p place) []place {
	if last := len(places) - 1; last >= 0 && places[last].hi == p.lo {
		places[last].hi = p.hi
		return places
	}
	return append(places, p)
}

func (t *Tape) keepPointers(places []place, at origin.Pos) {
	for _, p := range places {
		switch last := len(t.pointers) - 1; {
		case t.kept[p]: // every launch looks at each, so a loop over time steps must not add them again
		case last >= 0 && t.pointers[last].at == at && t.pointers[last].memory == p.memory && t.pointers[last].hi == p.lo:
			t.pointers[last].hi = p.hi
		default:
			t.pointers = append(t.pointers, pointer{p, at})
		}
		t.kept[p] = true
		// Go may overwrite the cell before the next launch looks, so it is asked now too.
		if t.isMarked(p) {
			t.escape("Ptr", at)
		}
	}
}

// cut records that Go overwrites places of one memory, so that no gradient passes through them.
func (t *Tape) cut(places []place) {
	s := step{shadows: []*area{t.shadows.of[places[0].memory]}}
	for _, p := range places {
		if t.isMarked(p) {
			s.shadows[0].clear(p.span)
			s.cuts = append(s.cuts, p.span)
		}
	}
	t.steps = append(t.steps, s)
}

// verdict returns why there is no gradient, once forward has ended.
func (t *Tape) verdict() error {
	t.refuse(t.checkExposure(t.loss.memory, 0))
	for _, p := range t.pointers {
		if p.overlaps(t.loss) {
			t.refuse(cmp.Or(t.doubt, t.checkPointer(p)))
		}
	}
	if t.escaped != "" && !t.isMarked(t.loss) {
		t.refuse(fmt.Errorf("%s, and no kernel brought the xs to the loss; %s", t.escaped, moveIntoKernel))
	}
	return t.refusal
}

func (k lossKind) error(at origin.Pos) error {
	if k == lostToQuantising {
		return fmt.Errorf("the kernel%s stores a value that depends on the xs in a quantised field, whose rounding has no gradient; "+
			"use a float32 field while you take gradients", where(at))
	}
	return fmt.Errorf("the kernel%s takes the bits of a value that depends on the xs, as math.Float32bits does, and bits have no gradient; "+
		"use arithmetic and the functions of math instead", where(at))
}
