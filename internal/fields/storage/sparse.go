package storage

import (
	"iter"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/fields/storage/pages"
	"github.com/kiln-nb/kiln/internal/ints"
)

// In this file, at is the offset of a container of the level v, unless it says cell.

// find returns the offset of the cell that an index reaches along some steps, or -1 if that has no memory or is inactive.
func (m *Memory) find(path []step, index []int, activate bool) int {
	cell := m.start
	for i := 0; i < len(path) && cell >= 0; i++ {
		s := &path[i]
		if at, n := cell+s.offset, s.cell(index); !s.kind.isSparse() {
			cell = at + n*s.cellSize
		} else if cell = m.cellAt(s.level, at, n); cell < 0 && activate {
			cell = m.activate(s.level, at, n)
		}
	}
	return cell
}

func (h *heap) bit(at, n int) bool { return h.int(at+n/32*4)>>(n%32)&1 != 0 }

func (h *heap) length(v *level, at int) int { return min(h.int(at), v.count) }

// cellAt returns the offset of a cell of a sparse level, or -1.
func (h *heap) cellAt(v *level, at, n int) int {
	within := 0
	switch {
	case v.kind == Bitmasked && h.bit(at+v.table, n):
		return at + v.cells + n*v.cellSize
	case v.kind == Bitmasked, v.kind == Dynamic && n >= h.int(at):
		return -1
	case v.kind == Dynamic:
		n, within = v.chunk(n)
	}
	if block := h.int(at + v.table + 4*n); block > 0 {
		return block*unit + within*v.cellSize
	}
	return -1
}

func (h *heap) activate(v *level, at, n int) (cell int) {
	if group := n / groupCells; v.isSummarised() {
		h.word(at + group/32*4).Or(1 << (group % 32))
	}
	switch v.kind {
	case Bitmasked:
		h.word(at + v.table + n/32*4).Or(1 << (n % 32))
		return at + v.cells + n*v.cellSize
	case Pointer:
		return h.claim(at+v.table+4*n, v.pool)
	}
	chunk, within := v.chunk(n)
	cell = h.claim(at+v.table+4*chunk, v.pool+chunk) + within*v.cellSize
	for old := h.word(at).Load(); int(old) <= n && !h.word(at).CompareAndSwap(old, int32(n+1)); {
		old = h.word(at).Load()
	}
	return cell
}

// groups yields the ranges of a Pointer's or Bitmasked's cells outside which none is in use.
func (h *heap) groups(v *level, at int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		if !v.isSummarised() {
			yield(0, v.count)
			return
		}
		for i := range v.table / 4 {
			for set := uint32(h.int(at + 4*i)); set != 0; set &= set - 1 {
				if from := (32*i + bits.TrailingZeros32(set)) * groupCells; !yield(from, min(from+groupCells, v.count)) {
					return
				}
			}
		}
	}
}

// spanned returns how many cells the groups have.
func (h *heap) spanned(v *level, at int) (cells int) {
	for from, to := range h.groups(v, at) {
		cells += to - from
	}
	return cells
}

// bitRuns yields the lowest bit and the length of each run of ones in a mask.
func bitRuns(mask uint32) iter.Seq2[int, int] {
	return func(yield func(first, count int) bool) {
		for left := mask; left != 0; {
			first := bits.TrailingZeros32(left)
			count := bits.TrailingZeros32(^(left >> first))
			if !yield(first, count) {
				return
			}
			left &^= 1<<(first+count) - 1
		}
	}
}

// active yields the number and offset of each active cell of any level but a list.
func (h *heap) active(v *level, at int) iter.Seq2[int, int] {
	return func(yield func(n, cell int) bool) {
		if !v.kind.isSparse() {
			for n := 0; n < v.count && yield(n, at+n*v.cellSize); n++ {
			}
			return
		}
		for from, to := range h.groups(v, at) {
			for n := h.next(v, at, from, to); n < to; n = h.next(v, at, n+1, to) {
				if cell := h.cellAt(v, at, n); cell >= 0 && !yield(n, cell) {
					return
				}
			}
		}
	}
}

// next returns the first cell from n on whose slot or bit is not zero, or a number not below end.
func (h *heap) next(v *level, at, n, end int) int {
	if v.kind == Pointer {
		for i, slots := 0, h.words(at+v.table+4*min(n, end-1), end-n); i < len(slots) && atomic.LoadInt32(&slots[i]) == 0; i++ {
			n++
		}
		return n
	}
	for ; n < end; n += 32 - n%32 {
		if mask := uint32(h.int(at+v.table+n/32*4)) >> (n % 32); mask != 0 {
			return n + bits.TrailingZeros32(mask)
		}
	}
	return n
}

// deactivate makes a cell inactive, or a list empty. Its blocks wait in their slots for a sweep.
func (h *heap) deactivate(v *level, at, n int) {
	// A launch could bring a block back before it is swept, and must then find zeros.
	retire := func(slot int, clear func(block int)) {
		if block := h.int(at + v.table + 4*slot); block > 0 {
			if h.writers > 0 {
				clear(block * unit)
			}
			h.word(at + v.table + 4*slot).Store(int32(-block))
		}
	}
	switch v.kind {
	case Bitmasked:
		if h.word(at+v.table+n/32*4).And(^(1<<(n%32)))>>(n%32)&1 != 0 {
			h.clearCell(v, at+v.cells+n*v.cellSize)
		}
	case Pointer:
		retire(n, func(block int) { h.clearCell(v, block) })
	case Dynamic:
		h.word(at).Store(0)
		for chunk := range v.slots() {
			retire(chunk, func(block int) { h.zero(block, h.pools[v.pool+chunk]*unit) })
		}
	}
}

func (h *heap) clearCell(v *level, cell int) {
	if !v.holdsBlocks {
		h.zero(cell, v.cellSize)
		return
	}
	h.zero(cell, v.children[0].offset)
	for _, c := range v.children {
		h.clearContainer(c, cell+c.offset)
	}
}

func (h *heap) clearContainer(v *level, at int) {
	switch {
	case v.kind == Dynamic:
		h.deactivate(v, at, 0)
	case v.kind.isSparse():
		for n := range h.active(v, at) {
			h.deactivate(v, at, n)
		}
	case !v.holdsBlocks:
		h.zero(at, v.size)
	default:
		for _, cell := range h.active(v, at) {
			h.clearCell(v, cell)
		}
	}
}

// collect frees every block that is inactive or has nothing active in it, as soon as no launch is writing.
func (m *Memory) collect() {
	if m.writers > 0 {
		m.word(dirtyAt).Store(1)
		return
	}
	m.sweepCell(m.root, m.start)
	m.word(dirtyAt).Store(0)
	m.trim()
}

// collectAlong is collect for when only the cell at one index has been deactivated.
func (m *Memory) collectAlong(l *Layout, index []int) {
	if m.writers > 0 {
		m.collect()
		return
	}
	for i := l.sparse - 1; i >= 0; i-- {
		s := &l.path[i]
		if !s.kind.isSparse() {
			continue
		}
		at := m.find(l.path[:i], index, false) + s.offset
		if s.kind == Dynamic {
			m.sweep(s.level, at)
			continue
		}
		n := s.cell(index)
		m.sweepOne(s.level, at, n)
		if from := n / groupCells * groupCells; !m.tidy(s.level, at, from, min(from+groupCells, s.count)) || i > 0 && m.isOccupied(s.level, at) {
			break
		}
	}
	m.trim()
}

func (h *heap) isOccupied(v *level, at int) bool {
	for range h.active(v, at) {
		return true
	}
	return false
}

// sweepCell frees what it can within a cell, and reports whether no field is active there.
func (h *heap) sweepCell(v *level, cell int) (vacant bool) {
	vacant = len(v.members) == 0
	for _, c := range v.children {
		vacant = h.sweep(c, cell+c.offset) && vacant
	}
	return vacant
}

func (h *heap) sweep(v *level, at int) (vacant bool) {
	vacant = true
	switch {
	case v.kind == Dynamic:
		for chunk, block := range h.words(at+v.table, v.slots()) {
			if block < 0 {
				h.free(int(-block), v.pool+chunk)
				h.word(at + v.table + 4*chunk).Store(0)
			}
			vacant = vacant && block <= 0
		}
		return vacant && h.int(at) == 0
	case v.kind.isSparse():
		for from, to := range h.groups(v, at) {
			for n := from; n < to && (v.kind == Pointer || v.holdsSparse); n++ {
				if v.kind == Pointer || !v.holdsBlocks {
					if n = h.next(v, at, n, to); n >= to {
						break
					}
				}
				h.sweepOne(v, at, n)
			}
			vacant = h.tidy(v, at, from, to) && vacant
		}
	case v.holdsSparse:
		for _, cell := range h.active(v, at) {
			vacant = h.sweepCell(v, cell) && vacant
		}
	default:
		return false
	}
	return vacant
}

func (h *heap) sweepOne(v *level, at, n int) {
	if v.kind == Bitmasked {
		// An inactive cell may still have blocks that wait to be freed.
		if active := h.bit(at+v.table, n); v.holdsSparse && (active || v.holdsBlocks) && h.sweepCell(v, at+v.cells+n*v.cellSize) && active {
			h.word(at + v.table + n/32*4).And(^(1 << (n % 32)))
		}
		return
	}
	block := h.int(at + v.table + 4*n)
	if block < 0 && v.holdsBlocks {
		h.clearCell(v, -block*unit)
		h.sweepCell(v, -block*unit)
	}
	if block < 0 || block > 0 && v.holdsSparse && h.sweepCell(v, block*unit) {
		h.free(max(block, -block), v.pool)
		h.word(at + v.table + 4*n).Store(0)
	}
}

// tidy reports whether none of a group's cells is in use, and then takes it out of the summary.
func (h *heap) tidy(v *level, at, from, to int) bool {
	first, words := from, to-from
	if v.kind == Bitmasked {
		first, words = from/32, ints.CeilDiv(to-from, 32)
	}
	if slices.ContainsFunc(h.words(at+v.table+4*first, words), func(word int32) bool { return word != 0 }) {
		return false
	}
	if group := from / groupCells; v.isSummarised() {
		summary, bit := h.word(at+group/32*4), int32(1)<<(group%32)
		// The cells of a whole word of the summary cover pages, which Bitmasked has no other way to give back.
		if summary.And(^bit) == bit && v.kind == Bitmasked && h.isMapped {
			from = group / 32 * 32 * groupCells
			to = min(from+32*groupCells, v.count)
			pages.Trim(h.data[at+v.cells+from*v.cellSize : at+v.cells+to*v.cellSize])
		}
	}
	return true
}

// usage returns the bytes of the tables in use along a path from one cell, and how many cells at its end have memory.
func (h *heap) usage(path []step, cell int) (tables, cells int) {
	if !slices.ContainsFunc(path, func(s step) bool { return s.kind.isSparse() }) {
		cells = 1
		for _, s := range path {
			cells *= s.count
		}
		return 0, cells
	}
	v, at := path[0].level, cell+path[0].offset
	add := func(cell, copies int) {
		t, c := h.usage(path[1:], cell)
		tables, cells = tables+copies*t, cells+copies*c
	}
	if v.kind == Dynamic {
		for chunk := range v.slots() {
			if h.int(at+v.table+4*chunk) > 0 {
				cells += 1 << (v.firstChunk + chunk)
			}
		}
		return v.size, min(cells, v.count)
	}
	spanned := 0
	if v.kind.isSparse() {
		spanned = h.spanned(v, at)
		tables = v.table + 4*spanned
	}
	if v.kind == Bitmasked {
		if tables = v.table + 4*ints.CeilDiv(spanned, 32); !v.holdsSparse {
			add(0, spanned)
			return tables, cells
		}
	}
	for _, cell := range h.active(v, at) {
		add(cell, 1)
	}
	return tables, cells
}
