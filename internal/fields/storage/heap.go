package storage

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/fields/storage/pages"
	"github.com/kiln-nb/kiln/internal/host"
)

// The memory of a sparse tree is a header, the root's cell, and then blocks. It holds no addresses.
// Kernels and Go take blocks by the same atomic steps; only Go frees them, between launches.
const (
	unit = 64 // blocks are measured and found in these

	// The first unit stays zero, for reads of cells that have no block.
	topAt         = unit       // the first unit that no block has had
	limitAt       = unit + 4   // where the blocks that a launch takes must end
	mirrorLimitAt = unit + 8   // the same in a mirror
	askAt         = unit + 12  // see lease.go
	dirtyAt       = 2 * unit   // not zero if there may be something to free
	grownAt       = 2*unit + 4 // not zero if a launch has activated cells in a mirror
	poolsAt       = 3 * unit

	// A pool is a stack of the free blocks of one size. They hold zeros.
	poolBytes = 16
	countAt   = 0 // may fall below zero during a launch
	stackAt   = 4
	roomAt    = 8
)

// A slot is zero, a block, claimed, or the negative of a block that has been deactivated and not
// yet freed. Activating that one brings it back, so a cell never moves during a launch.
const claimed = math.MinInt32

const (
	mostReserved  = 96 << 30 // with the stacks, within what a slot can count
	largestOnHeap = 1 << 20
	leastTrimmed  = 1 << 20
)

// ErrFull is the error of a sparse tree that has no room for another block.
var ErrFull = errors.New("out of memory: the active blocks of a sparse field have filled the memory")

// A heap is the blocks of a sparse tree.
type heap struct {
	data     []byte
	isMapped bool
	paged    *mirror     // that of its Memory
	exposed  atomic.Bool // Go has had a pointer into it
	root     *level
	end      int   // the unit at which blocks must end
	pools    []int // the size of each one's blocks, in units
	writers  int   // launches that have not settled
	stale    int   // bytes freed since pages were last given back
	lessor   lessor
}

func newSparse(root *level, pools []int) (*Memory, error) {
	start := roundUp(poolsAt+poolBytes*len(pools), unit)
	fixed, room := roundUp(start+root.cellSize, unit), min(host.MemoryLimit(), mostReserved)
	least := min(fixed+times(root.largestBlock(), unit), tooLarge)
	if least > room {
		return nil, fmt.Errorf("%w; nest more Pointer nodes, each of a smaller shape", shortage("the top of the sparse field and one block", least, 0, room))
	}
	h := &heap{root: root, pools: pools}
	limit, err := h.reserve(least, min(fixed+times(root.mostUnits(), unit+unit/4)+2*unit*len(pools), room))
	if err != nil {
		return nil, err
	}
	h.end = limit / unit
	h.word(topAt).Store(int32(fixed / unit))
	h.word(limitAt).Store(int32(h.end))
	h.word(askAt).Store(refused)
	m := &Memory{start: start, heap: h}
	b := &backing{Buffer: host.Buffer{Bytes: h.data}, owner: m}
	m.now.Store(b)
	if h.isMapped {
		h.word(limitAt).Store(int32(min(fixed/unit+leaseUnits(), h.end)))
		reservations.add(h)
		runtime.AddCleanup(m, reservations.release, h)
	}
	return m, nil
}

// reserve finds room for as much as the system allows, between two sizes.
func (h *heap) reserve(least, most int) (limit int, err error) {
	// A stack doubles as it grows, so all of a pool's take at most 16 bytes for each block. They may lie past the limit.
	withStacks := func(bytes int) int { return bytes + bytes/4 + 2*unit*len(h.pools) }
	if most <= largestOnHeap {
		h.data = host.Aligned(withStacks(most))
		return most, nil
	}
	reservations.collectIfGrown()
	for limit = most; ; limit = max(least, limit/2) {
		if h.data, err = pages.Reserve(roundUp(withStacks(limit), os.Getpagesize())); err == nil {
			h.isMapped = true
			return limit, nil
		} else if limit == least {
			return 0, fmt.Errorf("out of memory: the system refused %d bytes of addresses for a sparse field: %w", limit, err)
		}
	}
}

// word returns a word of a table that is to be changed.
func (h *heap) word(at int) *atomic.Int32 {
	if h.paged != nil {
		h.paged.touchTable(at, 4)
	}
	return h.hostWord(at)
}

// hostWord is word for whoever holds no lock, and so may not look at the mirror.
func (h *heap) hostWord(at int) *atomic.Int32 { return (*atomic.Int32)(unsafe.Pointer(&h.data[at])) }

// int reads a word of a table.
func (h *heap) int(at int) int {
	if h.paged != nil {
		h.fetch(at)
	}
	return int(atomic.LoadInt32((*int32)(unsafe.Pointer(&h.data[at]))))
}

//go:noinline
func (h *heap) fetch(at int) { h.paged.touch(at, 4, reading) } // apart, so that int is short enough to be inlined

func (h *heap) top() int { return h.int(topAt) * unit }

// lastTop is top as the host last saw it.
func (h *heap) lastTop() int { return int(h.hostWord(topAt).Load()) * unit }

// words returns some of a table to be read, atomically unless all writers are excluded.
func (h *heap) words(at, n int) []int32 {
	if h.paged != nil {
		h.paged.touch(at, 4*n, reading)
	}
	return unsafe.Slice((*int32)(unsafe.Pointer(&h.data[at])), n)
}

func (h *heap) wordsToChange(at, n int) []int32 {
	if h.paged != nil {
		h.paged.touchTable(at, 4*n)
	}
	return h.words(at, n)
}

// claim returns the offset of a slot's block, and takes one from a pool if it has none.
func (h *heap) claim(at, pool int) int {
	for slot := h.word(at); ; {
		switch block := slot.Load(); {
		case block > 0:
			return int(block) * unit
		case block == claimed:
			runtime.Gosched()
		case block < 0:
			slot.CompareAndSwap(block, -block)
		case slot.CompareAndSwap(0, claimed):
			block = h.take(pool)
			if slot.Store(block); block == 0 {
				panic(ErrFull)
			}
		}
	}
}

// take returns a block of zeros, or zero if there is no room.
func (h *heap) take(pool int) int32 {
	at := poolsAt + poolBytes*pool
	if h.int(at+countAt) > 0 {
		if n := int(h.word(at + countAt).Add(-1)); n >= 0 {
			return int32(h.int(h.int(at+stackAt)*unit + 4*n))
		}
	}
	for {
		top := h.int(topAt)
		if top+h.pools[pool] > h.end {
			return 0
		}
		if h.word(topAt).CompareAndSwap(int32(top), int32(top+h.pools[pool])) {
			return int32(top)
		}
	}
}

func (h *heap) freeBlocks(pool int) []int32 {
	at := poolsAt + poolBytes*pool
	return h.wordsToChange(h.int(at+stackAt)*unit, h.int(at+roomAt))[:max(0, h.int(at+countAt))]
}

// free clears a block and returns it to its pool.
func (h *heap) free(block, pool int) {
	h.zero(block*unit, h.pools[pool]*unit)
	h.stale += h.pools[pool] * unit
	at, stack := poolsAt+poolBytes*pool, h.freeBlocks(pool)
	if len(stack) == cap(stack) {
		room, top := max(unit/4, 2*cap(stack)), h.int(topAt)
		h.word(topAt).Add(int32(4 * room / unit))
		h.word(at + stackAt).Store(int32(top))
		h.word(at + roomAt).Store(int32(room))
		stack = append(h.wordsToChange(top*unit, room)[:0], stack...)
	}
	h.word(at + countAt).Store(int32(len(append(stack, int32(block)))))
}

func (h *heap) zero(at, bytes int) {
	if h.paged != nil {
		h.paged.touch(at, bytes, replacing)
	}
	if h.isMapped && bytes >= 64<<10 {
		pages.Zero(h.data[at:][:bytes])
	} else {
		clear(h.data[at:][:bytes])
	}
}

// trim gives back the pages that hold only free blocks, once enough has been freed to pay for finding them.
func (h *heap) trim() {
	if !h.isMapped || h.stale < leastTrimmed {
		return
	}
	total := 0
	for pool, units := range h.pools {
		total += len(h.freeBlocks(pool)) * units * unit
	}
	if h.stale < total/8 {
		return
	}
	h.stale = 0
	var runs [][2]int
	add := func(from, to int) {
		if last := len(runs) - 1; last >= 0 && runs[last][1] == from {
			runs[last][1] = to
		} else {
			runs = append(runs, [2]int{from, to})
		}
	}
	for pool, units := range h.pools {
		stack := h.freeBlocks(pool)
		slices.Sort(stack)
		for _, block := range stack {
			add(int(block), int(block)+units)
		}
		slices.Reverse(stack) // the lowest are taken first, which keeps the rest untouched
	}
	separate := slices.SortedFunc(slices.Values(runs), func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	runs = runs[:0]
	for _, run := range separate {
		add(run[0], run[1])
	}
	for _, run := range runs {
		pages.Trim(h.data[run[0]*unit : run[1]*unit])
	}
}
