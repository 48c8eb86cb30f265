package storage

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/ints"
)

// A level is the arrangement of one node. It leads to no memory, so compiled code may keep it.
//
// Each cell of the parent holds one container of this level, and each cell of the container
// holds the level's members and then its children's containers. A container is:
//
//	Dense, Packed  cells
//	Bitmasked      summary, a bit for each cell, cells
//	Pointer        summary, a slot for each cell
//	Dynamic        length, a slot for each chunk of cells; each chunk is twice as long as the last
//
// Those tables are of 32-bit words. The summary has a bit for each group of cells, which is
// set if any of them may be in use, so that a large container need not be read to find a few.
// Whatever is inactive holds zeros, so reading a cell needs no mask.
type level struct {
	kind     NodeKind
	parent   *level
	depth    int
	shape    []int
	extent   []int // the shape of a field placed here
	wordBits int   // of Packed
	perWord  int   // how many indices share a cell of Packed
	members  []*member
	children []*level

	// The rest is set by arrange. Offsets and sizes are in bytes.
	lengths     []int // the shape, counted in cells
	count       int
	offset      int // of the container, in the parent's cell
	table       int // of the bits or slots, in the container
	cells       int // of the cells, in the container
	size        int // of the container
	cellSize    int
	cellAlign   int
	align       int  // of the container
	firstChunk  int  // the logarithm of its length
	pool        int  // of the blocks, or of the first chunk
	holdsSparse bool // a cell has a sparse container somewhere in it
	holdsBlocks bool // a cell has slots somewhere in it
}

// A member is the room that a field or a pack has in each cell.
type member struct{ offset, size, align int }

const (
	groupCells      = 256
	leastSummarised = 4 * groupCells
	tooLarge        = 1 << 60 // where sizes stop growing
)

func times(a, b int) int {
	if hi, lo := bits.Mul64(uint64(a), uint64(b)); hi == 0 && lo < tooLarge {
		return int(lo)
	}
	return tooLarge
}

func product(lengths []int) int {
	n := 1
	for _, length := range lengths {
		n = times(n, length)
	}
	return n
}

func roundUp(a, b int) int { return min(ints.RoundUp(a, b), tooLarge) }

func (v *level) hasBlocks() bool    { return v.kind == Pointer || v.kind == Dynamic }
func (v *level) isSummarised() bool { return v.kind != Dynamic && v.table > 0 }

// chunk returns which chunk of a list holds a position, and where.
func (v *level) chunk(position int) (number, within int) {
	shifted := position + 1<<v.firstChunk
	log := bits.Len(uint(shifted)) - 1
	return log - v.firstChunk, shifted - 1<<log
}

// slots returns how many a container has.
func (v *level) slots() int {
	if v.kind == Pointer {
		return v.count
	}
	last, _ := v.chunk(v.count - 1)
	return last + 1
}

// blockUnits returns the size of a Pointer's block, or of a list's first chunk.
func (v *level) blockUnits() int {
	return max(1, ints.CeilDiv(times(v.cellSize, 1<<v.firstChunk), unit))
}

// arrange sets the offsets of all that is under v, and adds the sizes of its blocks, in units, to pools.
func (v *level) arrange(pools *[]int) {
	v.cellSize, v.align = 0, 1
	add := func(size, align int) (offset int) {
		offset = roundUp(v.cellSize, align)
		v.cellSize, v.align = min(offset+size, tooLarge), max(v.align, align)
		return offset
	}
	for _, m := range v.members {
		m.offset = add(m.size, m.align)
	}
	for _, c := range v.children {
		c.arrange(pools)
		align := c.align
		if c.size >= 64*unit && !c.kind.isSparse() {
			align = unit // a large array starts on a cache line
		}
		c.offset = add(c.size, align)
		v.holdsSparse = v.holdsSparse || c.holdsSparse || c.kind.isSparse()
		v.holdsBlocks = v.holdsBlocks || c.holdsBlocks || c.hasBlocks()
	}
	if v.cellAlign = v.align; v.parent != nil {
		v.cellSize = roundUp(v.cellSize, v.align)
	}
	v.arrangeContainer(pools)
}

// prune drops the nodes under v that hold no field, and reports whether v is one.
func (v *level) prune() bool {
	v.children = slices.DeleteFunc(v.children, (*level).prune)
	return len(v.members)+len(v.children) == 0
}

func (v *level) arrangeContainer(pools *[]int) {
	v.lengths = slices.Clone(v.shape)
	if last := len(v.shape) - 1; v.kind == Packed {
		v.lengths[last] = ints.CeilDiv(v.shape[last], v.perWord)
	}
	v.count = product(v.lengths)
	if v.kind.isSparse() && v.count > leastSummarised {
		v.table = 4 * ints.CeilDiv(v.count, 32*groupCells)
	}
	v.pool = len(*pools)
	switch v.kind {
	case Dense, Packed:
		v.size = times(v.count, v.cellSize)
		return
	case Bitmasked:
		v.cells = roundUp(v.table+4*ints.CeilDiv(v.count, 32), v.align)
		v.size = v.cells + times(v.count, v.cellSize)
	case Pointer:
		v.size, v.align = v.table+times(v.count, 4), 4
		*pools = append(*pools, v.blockUnits())
	case Dynamic:
		v.table, v.firstChunk = 4, bits.Len(uint(min(v.count, max(2, 4*unit/max(1, v.cellSize)))-1))
		v.size, v.align = v.table+4*v.slots(), 4
		for chunk := range v.slots() {
			*pools = append(*pools, times(v.blockUnits(), 1<<chunk))
		}
	}
	v.align = max(v.align, 4)
	v.size = roundUp(v.size, v.align)
}

// largestBlock returns the greatest blockUnits of v and the levels under it.
func (v *level) largestBlock() (units int) {
	if v.hasBlocks() {
		units = v.blockUnits()
	}
	for _, c := range v.children {
		units = max(units, c.largestBlock())
	}
	return units
}

// mostUnits returns how much the blocks under one container of v can come to.
func (v *level) mostUnits() (units int) {
	if v.kind == Dynamic {
		return times(v.blockUnits(), 1<<v.slots()-1)
	}
	if v.kind == Pointer {
		units = v.blockUnits()
	}
	for _, c := range v.children {
		units = min(units+c.mostUnits(), tooLarge)
	}
	return times(units, v.count)
}

func (v *level) describe(text *strings.Builder) {
	fmt.Fprint(text, v.kind, v.shape, v.perWord, "{")
	for _, m := range v.members {
		fmt.Fprint(text, *m)
	}
	for _, c := range v.children {
		c.describe(text)
	}
	text.WriteByte('}')
}
