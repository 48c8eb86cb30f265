package adjoint

import (
	"bytes"
	"cmp"
	"fmt"
	"os"

	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/origin"
)

// An exposure is the part of a memory that Go had pointers into before Backward began. Nothing
// announces a write through one, so it is found by comparing the bytes with what they were.
//
// A read leaves no trace, and nor does a write of the same value. Where those could matter the user is only warned,
// since nearly all such pointers were dropped at once, as in x.Ptr(i).mass = 1, and nothing tells which were not.
type exposure struct {
	place
	live, known []byte
	excused     []span // Go has announced writes here since known was taken
}

func (t *Tape) findExposures() error {
	t.exposures = map[*storage.Memory]*exposure{}
	for _, m := range storage.Pinned() {
		live, offset, err := m.PinnedBytes()
		if err != nil {
			return err
		}
		e := &exposure{place: place{m, span{offset, offset + len(live)}}, live: live, known: bytes.Clone(live)}
		t.exposures[m] = e
		t.noteReach(e)
	}
	return nil
}

func (t *Tape) noteReach(e *exposure) {
	if t.inReach == nil && t.isMarked(e.place) {
		t.inReach = e
	}
}

// warned has the positions of the Ptrs that the user has heard about. Only the Backward that is running uses it.
var warned = map[origin.Pos]bool{}

func (w *watch) warnOfExposure() {
	e := cmp.Or(w.inReach, w.unexplained)
	if e == nil || warned[e.memory.PinnedAt()] {
		return
	}
	warned[e.memory.PinnedAt()] = true
	fmt.Fprintf(os.Stderr, "field.Backward: Ptr%s gave Go a pointer into a field that the gradient passes through; if forward uses such a pointer, "+
		"the gradient may be wrong; use At and Set instead, or a //kiln:kernel function\n", where(e.memory.PinnedAt()))
}

// accept takes the bytes of s as they now are.
func (e *exposure) accept(s span) {
	if lo, hi := max(s.lo, e.lo)-e.lo, min(s.hi, e.hi)-e.lo; lo < hi {
		copy(e.known[lo:hi], e.live[lo:hi])
	}
}

func (t *Tape) excuse(places []place) {
	for _, p := range places {
		if e := t.exposures[p.memory]; e != nil && p.overlaps(e.place) {
			e.excused = append(e.excused, p.span)
		}
	}
}

// noteWritten is told of a memory that a kernel may have written.
func (t *Tape) noteWritten(m *storage.Memory) {
	if e := t.exposures[m]; e != nil {
		e.accept(e.span)
		t.noteReach(e)
	}
}

// noteSettled is noteWritten for a sparse tree, which clears what a kernel has deactivated only once that has ended.
func (t *Tape) noteSettled(m *storage.Memory) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended && !m.IsDenseTree() {
		t.noteWritten(m)
	}
}

// checkExposure is called before a memory is used, by the kernel at that position or as the loss.
func (t *Tape) checkExposure(m *storage.Memory, at origin.Pos) error {
	e := t.exposures[m]
	if e == nil {
		return nil
	}
	for _, s := range e.excused {
		e.accept(s)
	}
	e.excused = e.excused[:0]
	for _, p := range t.pointers { // these have checks of their own
		if p.memory == m {
			e.accept(p.span)
		}
	}
	if bytes.Equal(e.live, e.known) {
		return nil
	}
	defer e.accept(e.span)
	if !t.mayHaveLostGradient(e) {
		if t.escaped != "" {
			t.unexplained = e
		}
		return nil
	}
	changed := "the loss"
	if at != 0 {
		changed = "a field of the kernel" + where(at)
	}
	return fmt.Errorf("forward changed %s through a pointer that Ptr gave before Backward began, and what Go does there cannot be followed; "+
		"use At and Set, or do that in a //kiln:kernel function", changed)
}

// mayHaveLostGradient reports whether the changes to e overwrote something that depends on the xs, or may have been made from it.
func (t *Tape) mayHaveLostGradient(e *exposure) bool {
	if e.memory.IsDenseTree() {
		return t.inReach != nil || t.escaped != ""
	}
	// A sparse tree's own books lie among its cells, and change unannounced.
	for i := range e.live {
		if e.live[i] != e.known[i] && t.isMarked(place{e.memory, span{e.lo + i, e.lo + i + 1}}) {
			return true
		}
	}
	return false
}
