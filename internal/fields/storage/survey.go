package storage

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"unsafe"
)

// A survey lists a field's active cells in blocks, in the order of the tree. A block is either a box
// of the Grain's shape, or a run along the last axis: part of a list, or Bitmasked cells that
// share a word of the mask. It is written as its first cell's index, and then these words.
const (
	placeWord = iota // the offset of that cell, over its level's cellAlign; not for lists
	countWord        // the length of a run
	maskWord         // which cells of a Bitmasked run are active
	blockWords
)

const longestRun = 1024

// hasRuns reports whether a sparse field's blocks are runs.
func (l *Layout) hasRuns() bool {
	return l.IsList || l.grain().kind == Bitmasked && len(l.Shape) > 0 && product(l.Grain) == 1
}

// BlockCells returns the most cells that a surveyed block of a sparse field has.
func (l *Layout) BlockCells() int {
	switch s := l.grain(); {
	case l.IsList:
		return min(s.count, longestRun)
	case l.hasRuns():
		return min(s.shape[len(s.shape)-1], 32)
	}
	return product(l.Grain)
}

// A survey is such a list, and how many blocks it has.
type survey struct {
	list   *Memory
	blocks int
}

// Survey returns a snapshot of a sparse field's active blocks, for Visit. While the tree has a mirror, and
// the same cells are active, it is the same one, whose own mirror is then up to date.
func (f *Field) Survey() (list *Memory, blocks int) {
	l, m := f.mustLayout(), f.Memory()
	if !m.IsMirrored() {
		s := l.newSurvey(f.survey())
		return s.list, s.blocks
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	r := cmp.Or(m.paged, new(mirror))
	s, ok := r.surveys[l]
	if !ok {
		if s = l.newSurvey(m.survey(l)); r.surveys == nil {
			r.surveys = map[*Layout]survey{}
		}
		r.surveys[l] = s
	}
	return s.list, s.blocks
}

func (l *Layout) newSurvey(words []int) survey {
	blocks := len(words) / (len(l.Shape) + blockWords)
	words = append(words, 0) // so that there is an address
	return survey{Wrap(unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 8*len(words))), blocks}
}

func (f *Field) survey() []int {
	m := f.Memory()
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return m.survey(f.mustLayout())
}

func (m *Memory) survey(l *Layout) (words []int) {
	s, last := l.grain(), len(l.Shape)-1
	index := make([]int, len(l.Shape))
	add := func(cell, count int, mask uint32) {
		words = append(append(words, index...), cell/s.cellAlign, count, int(mask))
	}
	m.containers(l.path[:l.sparse], l.start, make([]int, len(l.Shape)), func(at int, origin []int) {
		switch {
		case l.IsList:
			copy(index, origin)
			for length := m.length(s.level, at); index[last] < length; index[last] += longestRun {
				add(0, min(longestRun, length-index[last]), 0)
			}
		case l.hasRuns():
			row := s.shape[last]
			for from, to := range m.groups(s.level, at) {
				for first := from; first < to; first += 32 {
					for mask := uint32(m.int(at + s.table + first/8)); mask != 0; {
						skip := bits.TrailingZeros32(mask)
						n := first + skip
						run := mask >> skip & uint32(1<<min(32, row-n%row)-1)
						s.locate(index, origin, n)
						add(at+s.cells+n*s.cellSize, bits.Len32(run), run)
						mask &^= run << skip
					}
				}
			}
		default:
			for n, cell := range m.active(s.level, at) {
				s.locate(index, origin, n)
				add(cell, 0, 0)
			}
		}
	})
	return words
}

// locate sets index to the first in cell n of a container that starts at origin.
func (s *step) locate(index, origin []int, n int) {
	for axis, length := range slices.Backward(s.lengths) {
		index[axis] = origin[axis] + n%length*s.below[axis]
		n /= length
	}
}

// containers visits those of a path's last level that lie in active cells, with the first index of each.
func (h *heap) containers(path []step, cell int, origin []int, visit func(at int, origin []int)) {
	s := &path[0]
	if len(path) == 1 {
		visit(cell+s.offset, origin)
		return
	}
	index := slices.Clone(origin)
	for n, cell := range h.active(s.level, cell+s.offset) {
		s.locate(index, origin, n)
		h.containers(path[1:], cell, index, visit)
	}
}

// rows yields the active cells, as they were at the start, in stretches along the last axis: an index, and how
// many cells start there. The index is reused, and may be changed along that axis.
func (f *Field) rows(yield func(index []int, count int) bool) {
	l := f.mustLayout()
	axes := len(l.Shape)
	index := make([]int, axes)
	if l.sparse == 0 {
		boxRows(index, make([]int, axes), l.Shape, yield)
		return
	}
	for block := range slices.Chunk(f.survey(), axes+blockWords) {
		if !l.hasRuns() {
			if !boxRows(index, block[:axes], l.Grain, yield) {
				return
			}
			continue
		}
		if copy(index, block); l.IsList && !yield(index, block[axes+countWord]) {
			return
		}
		for skip, count := range bitRuns(uint32(block[axes+maskWord])) {
			if index[axes-1] = block[axes-1] + skip; !yield(index, count) {
				return
			}
		}
	}
}

func boxRows(index, origin, shape []int, yield func([]int, int) bool) bool {
	last := len(shape) - 1
	if last < 0 {
		return yield(index, 1)
	}
	for copy(index, origin); !slices.Contains(shape, 0); {
		if index[last] = origin[last]; !yield(index, shape[last]) {
			return false
		}
		axis := last - 1
		for ; axis >= 0 && index[axis] == origin[axis]+shape[axis]-1; axis-- {
			index[axis] = origin[axis]
		}
		if axis < 0 {
			break
		}
		index[axis]++
	}
	return true
}

// Indices yields the index of each cell that is active when the loop begins, in the order that Visit has too.
// For a dense field that is row-major. The slice is reused.
func (f *Field) Indices() iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for index, count := range f.rows {
			for ; count > 0; count-- {
				if !yield(index) {
					return
				}
				if len(index) > 0 {
					index[len(index)-1]++
				}
			}
		}
	}
}
