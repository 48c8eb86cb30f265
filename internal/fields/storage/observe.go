package storage

import (
	"iter"
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A HostAccess is something that Go is about to do to a field's cells.
type HostAccess struct {
	What   string // the public method
	Op     ir.Op  // of an atomic
	Reads  bool
	Writes bool // without Reads, it replaces all of each range
	Keeps  bool // it returns a pointer, through which anything may be done later
	// Ranges yields the offset and size of each part of the Memory concerned. Cells that will
	// be written have been activated. For a quantised field they are whole words.
	Ranges iter.Seq2[int, int]
}

var observer atomic.Pointer[func(*Field, HostAccess)]

// Observe has tell called before every access from Go, on any goroutine, until stop is called. It is called with no lock held.
func Observe(tell func(f *Field, a HostAccess)) (stop func()) {
	before := observer.Swap(&tell)
	return func() { observer.Store(before) }
}

// announceCell tells the observer, if there is one, of an access to one cell.
func (f *Field) announceCell(l *Layout, index []int, a HostAccess) {
	if tell := observer.Load(); tell != nil {
		at := f.offset(l, index, a.Writes)
		a.Ranges = func(yield func(int, int) bool) { _ = at >= 0 && yield(at, l.member.size) }
		(*tell)(f, a)
	}
}

// announceAll tells it of an access to every active cell.
func (f *Field) announceAll(a HostAccess) {
	if tell := observer.Load(); tell != nil {
		a.Ranges = f.mustLayout().ranges(f.runs(a.Writes))
		(*tell)(f, a)
	}
}

// announceDeactivation tells it that a cell will be cleared, with all else that shares its grain, or all cells if index is nil.
func (f *Field) announceDeactivation(l *Layout, index []int, what string) {
	tell, m, s := observer.Load(), f.tree.memory, l.grain()
	if tell == nil {
		return
	}
	var ranges [][2]int
	add := func(at, n int) {
		m.deactivated(s.level, at, n, func(at, size int) { ranges = append(ranges, [2]int{at, size}) })
	}
	m.mutex.RLock()
	if index == nil {
		m.containers(l.path[:l.sparse], l.start, make([]int, len(l.Shape)), func(at int, _ []int) { add(at, -1) })
	} else if cell := m.find(l.path[:l.sparse-1], index, false); cell >= 0 {
		add(cell+s.offset, s.cell(index))
	}
	m.mutex.RUnlock()
	(*tell)(f, HostAccess{What: what, Writes: true, Ranges: func(yield func(int, int) bool) {
		for i := 0; i < len(ranges) && yield(ranges[i][0], ranges[i][1]); i++ {
		}
	}})
}

// deactivated visits the memory that is cleared with cell n of a container, or with all of them if n is -1.
func (h *heap) deactivated(v *level, at, n int, visit func(at, size int)) {
	switch {
	case v.kind == Dynamic:
		for chunk := range v.slots() {
			if block := h.int(at + v.table + 4*chunk); block > 0 {
				visit(block*unit, h.pools[v.pool+chunk]*unit)
			}
		}
	case n >= 0:
		if cell := h.cellAt(v, at, n); cell >= 0 {
			h.cellRanges(v, cell, visit)
		}
	default:
		for _, cell := range h.active(v, at) {
			h.cellRanges(v, cell, visit)
		}
	}
}

func (h *heap) cellRanges(v *level, cell int, visit func(at, size int)) {
	visit(cell, v.cellSize)
	for _, c := range v.children {
		if c.hasBlocks() || c.holdsBlocks {
			h.deactivated(c, cell+c.offset, -1, visit)
		}
	}
}
