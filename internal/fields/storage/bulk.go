package storage

import (
	"iter"
	"runtime"
	"slices"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/ints"
)

// This file reaches all of a field's cells from Go.

// A run is cells that follow each other both in row-major order and, a stride apart, in memory.
type run struct {
	first int // in row-major order
	at    int
	count int
}

// runs yields the active cells that have memory. With activate set, all of them have.
func (f *Field) runs(activate bool) iter.Seq[run] {
	l := f.mustLayout()
	return func(yield func(run) bool) {
		if l.isFlat {
			yield(run{0, f.offset(l, nil, false), product(l.Shape)})
			return
		}
		last := len(l.Shape) - 1
		for index, left := range f.rows {
			for left > 0 {
				r := run{at: f.offset(l, index, activate), count: min(left, l.adjacent(index))}
				for axis, i := range index {
					r.first = r.first*l.Shape[axis] + i
				}
				if r.at >= 0 && !yield(r) {
					return
				}
				if left -= r.count; last >= 0 {
					index[last] += r.count
				}
			}
		}
	}
}

// adjacent returns how many cells lie side by side in memory from an index on, along the last axis.
func (l *Layout) adjacent(index []int) int {
	s, last := &l.path[len(l.path)-1], len(index)-1
	switch {
	case last < 0 || s.kind == Pointer:
		return 1
	case s.kind == Dynamic:
		chunk, within := s.chunk(index[last])
		return 1<<(s.firstChunk+chunk) - within
	}
	return s.span[last] - index[last]%s.span[last]
}

// each visits the cells of a run. One of Packed starts with a word.
func (l *Layout) each(data []byte, r run, visit func(i int, cell unsafe.Pointer, shift int)) {
	at, shift, step, end := r.at, l.shift, 0, 0
	if l.PacksCells {
		step = l.format.Bits()
		end = step * l.path[len(l.path)-1].perWord
	}
	for i := range r.count {
		visit(i, pointer(data, at), shift)
		if shift += step; shift >= end {
			at, shift = at+l.stride, l.shift
		}
	}
}

// ranges yields the offset and size of each part of memory that some runs lie in.
func (l *Layout) ranges(runs iter.Seq[run]) iter.Seq2[int, int] {
	return func(yield func(offset, size int) bool) {
		for r := range runs {
			parts, size := r.count, l.member.size
			if l.PacksCells {
				parts = ints.CeilDiv(parts, l.path[len(l.path)-1].perWord)
			}
			if size == l.stride {
				parts, size = 1, parts*size
			}
			for i := range parts {
				if !yield(r.at+i*l.stride, size) {
					return
				}
			}
		}
	}
}

func (l *Layout) isContiguous() bool { return l.format == nil && l.stride == l.member.size }

// overwriting returns what writing all of f's cells does to its tree's memory.
func (f *Field) overwriting() use {
	if l := f.mustLayout(); l.sparse == 0 && l.format == nil && f.tree.fields == 1 {
		return replacing
	}
	return changing
}

// Fill sets every active cell.
func (f *Field) Fill(v unsafe.Pointer) {
	l, m := f.mustLayout(), f.Memory()
	f.announceAll(HostAccess{What: "Fill", Writes: true, Reads: l.shares})
	if f.fillMirror(unsafe.Slice((*byte)(v), f.Element.Size)) {
		return
	}
	must(m.stay(f.overwriting()))
	defer m.leave(changing)
	data, size := m.writable(), l.member.size
	clears := isZero(unsafe.Slice((*byte)(v), f.Element.Size))
	for r := range f.runs(true) {
		if l.PacksCells {
			l.fillWords(data, r, v)
		} else if !l.isContiguous() {
			l.each(data, r, func(_ int, cell unsafe.Pointer, shift int) { l.write(cell, shift, v) })
		} else if cells := data[r.at:][:r.count*size]; clears {
			clear(cells)
		} else {
			for done := copy(cells, unsafe.Slice((*byte)(v), size)); done < len(cells); {
				done += copy(cells[done:], cells[:min(done, size*(1+16<<10/size))])
			}
		}
	}
	runtime.KeepAlive(m)
}

// fillWords fills a run of Packed, whose words hold nothing else.
func (l *Layout) fillWords(data []byte, r run, v unsafe.Pointer) {
	perWord, word := l.path[len(l.path)-1].perWord, uint64(0)
	for i := range perWord {
		word |= uint64(l.format.Encode(*(*uint32)(v))) << (i * l.format.Bits())
	}
	for i := range ints.CeilDiv(r.count, perWord) {
		move(pointer(data, r.at+i*l.stride), unsafe.Pointer(&word), l.stride)
	}
}

func isZero(value []byte) bool {
	return !slices.ContainsFunc(value, func(b byte) bool { return b != 0 })
}

// Count returns how many cells f has, active or not, or an error if a copy of them would not fit in memory.
func (f *Field) Count(what string) (int, error) {
	n := product(f.mustLayout().Shape)
	return n, CheckRoom(what, times(n, max(1, f.Element.Size)))
}

// CopyOut writes the active cells into their places in dst, which has all cells in row-major order and starts as zeros.
func (f *Field) CopyOut(what string, dst []byte) {
	l, size := f.mustLayout(), f.Element.Size
	f.announceAll(HostAccess{What: what, Reads: true})
	m := f.Memory()
	must(m.stay(reading))
	defer m.leave(reading)
	b := m.now.Load()
	for r := range f.runs(false) {
		if l.isContiguous() {
			copy(dst[r.first*size:], b.Bytes[r.at:][:r.count*size])
		} else {
			l.each(b.Bytes, r, func(i int, cell unsafe.Pointer, shift int) { l.read(cell, shift, pointer(dst, (r.first+i)*size)) })
		}
	}
	runtime.KeepAlive(b)
}

// CopyIn is the reverse of CopyOut. It first activates the cells for which src is not zero.
func (f *Field) CopyIn(src []byte) {
	l, m, size := f.mustLayout(), f.Memory(), f.Element.Size
	if index := make([]int, len(l.Shape)); l.sparse > 0 {
		for n := range product(l.Shape) {
			if !isZero(src[n*size:][:size]) {
				for axis, length := range slices.Backward(l.Shape) {
					index[axis], n = n%length, n/length
				}
				f.offset(l, index, true)
			}
		}
	}
	f.announceAll(HostAccess{What: "Load", Writes: true, Reads: l.shares})
	must(m.stay(f.overwriting()))
	defer m.leave(changing)
	data := m.writable()
	for r := range f.runs(true) {
		if l.isContiguous() {
			copy(data[r.at:][:r.count*size], src[r.first*size:])
		} else {
			l.each(data, r, func(i int, cell unsafe.Pointer, shift int) { l.write(cell, shift, pointer(src, (r.first+i)*size)) })
		}
	}
	runtime.KeepAlive(m)
}
