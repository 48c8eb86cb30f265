package storage

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/fields/storage/element"
	"github.com/kiln-nb/kiln/internal/ir"
)

// This file reaches single cells from Go. A value is passed as a pointer to the field's element type.

// checked returns f's layout, if index is that of a cell or, with spare set to 1, of a list.
func (f *Field) checked(what string, index []int, spare int) *Layout {
	l := f.mustLayout()
	if want := len(l.Shape) - spare; len(index) != want {
		noun := map[bool]string{true: "index", false: "indices"}[want == 1]
		fail("%s needs %d %s for a field of shape %v, not %d", what, want, noun, l.Shape, len(index))
	}
	for axis, i := range index {
		if uint(i) >= uint(l.Shape[axis]) {
			_ = make([]struct{}, l.Shape[axis])[i] // Go's own panic
		}
	}
	return l
}

// locate returns the offset of a field's part of a cell, or -1.
func (m *Memory) locate(l *Layout, index []int, activate bool) int {
	if l.isFlat {
		n := 0
		for axis, i := range index {
			n = n*l.Shape[axis] + i
		}
		if len(l.path) == 0 {
			return l.start + l.member.offset
		}
		return l.start + l.path[0].offset + n*l.stride + l.member.offset
	}
	if cell := m.find(l.path, index, activate); cell >= 0 {
		return cell + l.member.offset
	}
	return -1
}

// offset is locate for whoever holds no lock.
func (f *Field) offset(l *Layout, index []int, activate bool) int {
	m := f.tree.memory
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return m.locate(l, index, activate)
}

func pointer(data []byte, at int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), at)
}

func move(dst, src unsafe.Pointer, size int) {
	copy(unsafe.Slice((*byte)(dst), size), unsafe.Slice((*byte)(src), size))
}

func (l *Layout) read(cell unsafe.Pointer, shift int, v unsafe.Pointer) {
	if l.format == nil {
		move(v, cell, l.member.size)
	} else {
		*(*uint32)(v) = l.format.Decode(uint32(element.Peek(cell, shift, min(32, l.format.Bits()))))
	}
}

func (l *Layout) write(cell unsafe.Pointer, shift int, v unsafe.Pointer) {
	if l.format == nil {
		move(cell, v, l.member.size)
		return
	}
	code := uint64(l.format.Encode(*(*uint32)(v)))
	element.Modify(cell, shift, min(32, l.format.Bits()), func(uint64) uint64 { return code })
}

// At reads a cell into v.
func (f *Field) At(index []int, v unsafe.Pointer) {
	l := f.checked("At", index, 0)
	f.announceCell(l, index, HostAccess{What: "At", Reads: true})
	m := f.tree.memory
	var r *mirror
	if l.sparse > 0 {
		m.mutex.RLock()
		defer m.mutex.RUnlock()
		r = m.paged
	} else if m.IsMirrored() {
		m.atHome.RLock()
		defer m.atHome.RUnlock()
		r = m.mirror.Load()
	}
	at, b := m.locate(l, index, false), m.now.Load()
	if at < 0 {
		clear(unsafe.Slice((*byte)(v), f.Element.Size))
		return
	}
	if r != nil {
		r.touch(at, l.member.size, reading)
	}
	l.read(pointer(b.Bytes, at), l.bitsAt(index), v)
	runtime.KeepAlive(b)
}

// change activates a cell, and keeps it so, and on the host, while do runs.
func (f *Field) change(l *Layout, index []int, do func(cell unsafe.Pointer, at int)) {
	m := f.tree.memory
	lock := &m.atHome
	if l.sparse > 0 {
		lock = &m.mutex
	}
	lock.RLock()
	defer lock.RUnlock()
	at := m.locate(l, index, true)
	if r := m.mirror.Load(); r != nil {
		r.touch(at, l.member.size, changing)
	}
	do(pointer(m.writable(), at), at)
	runtime.KeepAlive(m)
}

// Set writes a cell.
func (f *Field) Set(index []int, v unsafe.Pointer) {
	l := f.checked("Set", index, 0)
	f.announceCell(l, index, HostAccess{What: "Set", Writes: true, Reads: l.shares})
	if m := f.tree.memory; l.sparse == 0 && !m.IsMirrored() {
		// This needs no lock: if a mirror is made meanwhile, and may have missed the write, that is done again.
		if l.write(pointer(m.writable(), m.locate(l, index, true)), l.bitsAt(index), v); !m.IsMirrored() {
			return
		}
	}
	f.change(l, index, func(cell unsafe.Pointer, _ int) { l.write(cell, l.bitsAt(index), v) })
}

// Ptr activates a cell, and returns its address.
func (f *Field) Ptr(index []int) (p unsafe.Pointer) {
	l := f.checked("Ptr", index, 0)
	if l.format != nil {
		fail("Ptr cannot point into a %v, whose cells are only bits of a word; use At, Set or an atomic", l.format)
	}
	f.announceCell(l, index, HostAccess{What: "Ptr", Reads: true, Writes: true, Keeps: true})
	m := f.tree.memory
	f.change(l, index, func(cell unsafe.Pointer, at int) {
		if p = cell; m.heap != nil && !m.isPinned() {
			m.exposed.Store(true)
		}
		m.pin(at, max(1, l.member.size))
	})
	if l.member.size == 0 {
		return unsafe.Pointer(new(struct{}))
	}
	return p
}

// Update atomically combines *v into a cell by op, and leaves the old value in *v.
func (f *Field) Update(op ir.Op, index []int, v unsafe.Pointer) {
	name := element.AtomicName(op)
	l := f.checked(name, index, 0)
	must(f.Element.Accepts(op))
	f.announceCell(l, index, HostAccess{What: name, Op: op, Reads: true, Writes: true})
	f.change(l, index, func(cell unsafe.Pointer, _ int) {
		q := l.format
		if q == nil {
			f.Element.Update(op, cell, v)
			return
		}
		x := (*uint32)(v)
		*x = q.Decode(uint32(element.Modify(cell, l.bitsAt(index), min(32, q.Bits()), func(code uint64) uint64 {
			return uint64(q.Encode(uint32(element.Combine(op, q.Kind(), uint64(q.Decode(uint32(code))), uint64(*x)))))
		})))
	})
}

func (f *Field) checkedList(what string, index []int) *Layout {
	if !f.mustLayout().IsList {
		fail("%s needs a list: a field placed under Dynamic", what)
	}
	return f.checked(what, index, 1)
}

// Len returns the length of a list.
func (f *Field) Len(index []int) int { return f.length(f.checkedList("Len", index), index) }

func (f *Field) length(l *Layout, index []int) int {
	m, s := f.tree.memory, l.grain()
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	if cell := m.find(l.path[:l.sparse-1], index, false); cell >= 0 {
		return m.length(s.level, cell+s.offset)
	}
	return 0
}

// Append makes a list one longer, writes the new cell, and returns its position.
func (f *Field) Append(index []int, v unsafe.Pointer) int {
	l := f.checkedList("Append", index)
	position := f.extend(l, index)
	var whole [mostAxes]int
	f.Set(append(append(whole[:0], index...), position), v)
	return position
}

func (f *Field) extend(l *Layout, index []int) int {
	m, s := f.tree.memory, l.grain()
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	for length := m.word(m.find(l.path[:l.sparse-1], index, true) + s.offset); ; {
		old := length.Load()
		if int(old) >= s.count {
			panic(ListFull(s.count))
		}
		if length.CompareAndSwap(old, old+1) {
			return int(old)
		}
	}
}

// ListFull is the error of appending to a list that has reached its limit.
func ListFull(limit int) error {
	return fmt.Errorf("index out of range [%d] with length %[1]d: Append found the list full; give Dynamic a higher limit", limit)
}

// Active reports whether a cell is active, as every cell of a dense field is.
func (f *Field) Active(index []int) bool {
	l := f.checked("Active", index, 0)
	if l.IsList {
		return index[len(index)-1] < f.length(l, index)
	}
	return f.offset(l, index, false) >= 0
}

func (f *Field) sparseLayout(what string) *Layout {
	l := f.mustLayout()
	if l.sparse == 0 {
		fail("%s needs a sparse field: one under Pointer, Bitmasked or Dynamic; Fill clears a dense one", what)
	}
	return l
}

// Deactivate deactivates the grain of a cell. A list is emptied, and its index may have a position or not.
func (f *Field) Deactivate(index []int) {
	l := f.sparseLayout("Deactivate")
	if l.IsList && len(index) != len(l.Shape) {
		f.checked("Deactivate", index, 1)
		index = append(slices.Clone(index), 0)
	}
	f.checked("Deactivate", index, 0)
	if observer.Load() != nil {
		f.announceDeactivation(l, append([]int{}, index...), "Deactivate")
	}
	m, s := f.tree.memory, l.grain()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if cell := m.find(l.path[:l.sparse-1], index, false); cell >= 0 {
		m.deactivate(s.level, cell+s.offset, s.cell(index))
		m.collectAlong(l, index)
	}
}

// DeactivateAll deactivates every cell.
func (f *Field) DeactivateAll() {
	l := f.sparseLayout("DeactivateAll")
	f.announceDeactivation(l, nil, "DeactivateAll")
	m := f.tree.memory
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.containers(l.path[:l.sparse], l.start, make([]int, len(l.Shape)), func(at int, _ []int) { m.clearContainer(l.grain().level, at) })
	m.collect()
}
