package storage

import (
	"math/bits"
	"reflect"
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/storage/quant"
	"github.com/kiln-nb/kiln/internal/ints"
)

// This file describes a tree to those who only look. Nothing here fixes a layout or activates a cell.

// A Placed is what a tree remembers of one of its fields.
type Placed struct {
	Type   reflect.Type
	Format quant.Format // nil unless it is quantised
	Shift  int          // where its bits start in the word
	member *member
}

// Is reports whether p is f, or one of the fields in the pack f.
func (p Placed) Is(f *Field) bool {
	return p.member == f.member && (f.packed != nil || p.Shift == f.shift)
}

// A Slot is the bytes of each cell that one field has, or one word of quantised fields.
type Slot struct {
	Offset, Size int
	Fields       []Placed
}

// An Outline is a node and all under it. For a tree that is not in use, it is as it would be if it were fixed now.
type Outline struct {
	Kind      NodeKind
	Shape     []int
	Extent    []int // the shape of a field placed here
	PerWord   int   // how many cells of Packed share a word
	CellBytes int   // with the containers of its children
	Slots     []Slot
	Children  []*Outline

	// These are sums over the whole tree, and may be beyond any int.
	Active float64 // cells; a word of Packed counts as all that it holds
	Bytes  float64 // of its tables and its cells that have memory, without what its children count

	path   []*level // from below the root to here
	memory *Memory  // nil unless the tree is sparse and in use
}

// IsSparse reports whether o's cells become active one by one.
func (o *Outline) IsSparse() bool { return o.Kind.isSparse() }

// Root returns the top of f's tree, or nil if it has no place.
func (f *Field) Root() *Node {
	placing.Lock()
	defer placing.Unlock()
	if f.tree == nil {
		return nil
	}
	return &Node{f.tree, f.tree.root}
}

// Root returns the top of n's tree, or nil if n is a zero Node. The results for one tree point to equal Nodes.
func (n *Node) Root() *Node {
	if n == nil || n.tree == nil {
		return nil
	}
	return &Node{n.tree, n.tree.root}
}

// Loose describes a field or a pack that has no place. A lone quantised field gets the least word that holds it.
func (f *Field) Loose() Slot {
	placing.Lock()
	defer placing.Unlock()
	if f.pack != nil {
		f = f.pack
	}
	if f.packed == nil {
		s := Slot{Size: f.Element.Size, Fields: []Placed{{Type: f.Element.Go, Format: f.format}}}
		if f.format != nil {
			s.Size = 1 << bits.Len(uint(f.format.Bits()-1)/8)
		}
		return s
	}
	s := Slot{Size: f.wordBits / 8}
	for _, g := range f.packed {
		s.Fields = append(s.Fields, Placed{Type: g.Element.Go, Format: g.format, Shift: g.shift})
	}
	return s
}

// Outline describes n's whole tree, in time that follows the number of its active blocks.
func (n *Node) Outline() (root *Outline, inUse bool) {
	placing.Lock()
	t, held := n.tree, map[*member][]Placed{}
	for _, p := range t.placed {
		held[p.member] = append(held[p.member], p)
	}
	top, m := t.root, t.memory
	if inUse = m != nil; !inUse {
		if top = top.draft(nil, held); t.fields > 0 {
			top.prune()
		}
		top.arrange(new([]int))
	}
	placing.Unlock()

	if inUse && m.heap == nil {
		m = nil
	}
	root = top.outline(nil, held, m)
	if m == nil {
		root.count(top, 0, 1, nil)
		return root, inUse
	}
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	root.count(top, m.start, 1, m.heap)
	return root, true
}

// draft copies a level that has not been arranged, and adds the copies of its members to held.
func (v *level) draft(parent *level, held map[*member][]Placed) *level {
	d := &level{kind: v.kind, parent: parent, depth: v.depth, shape: v.shape, extent: v.extent, perWord: v.perWord}
	if v.kind == Packed {
		d.perWord = max(1, v.perWord)
	}
	for _, m := range v.members {
		twin := *m
		d.members, held[&twin] = append(d.members, &twin), held[m]
	}
	for _, c := range v.children {
		d.children = append(d.children, c.draft(d, held))
	}
	return d
}

func (v *level) outline(path []*level, held map[*member][]Placed, m *Memory) *Outline {
	o := &Outline{Kind: v.kind, Shape: v.shape, Extent: v.extent, PerWord: v.perWord, CellBytes: v.cellSize, path: path, memory: m}
	for _, member := range v.members {
		o.Slots = append(o.Slots, Slot{member.offset, member.size, held[member]})
	}
	for _, c := range v.children {
		o.Children = append(o.Children, c.outline(append(slices.Clip(path), c), held, m))
	}
	return o
}

// count adds some copies of the container at an offset. With no heap, nothing sparse is active.
func (o *Outline) count(v *level, at int, copies float64, h *heap) {
	own := v.cellSize
	for _, c := range v.children {
		own -= c.size
	}
	own = max(0, own)
	active, bytes := product(v.shape), times(v.count, own)
	if v.kind.isSparse() {
		active, bytes = h.census(v, at, own)
	}
	o.Active += copies * float64(active)
	o.Bytes += copies * float64(bytes)
	for i, c := range v.children {
		if h == nil || !c.holdsSparse && !c.kind.isSparse() {
			o.Children[i].count(c, 0, copies*float64(active), nil)
			continue
		}
		for _, cell := range h.active(v, at) {
			o.Children[i].count(c, cell+c.offset, 1, h)
		}
	}
}

// census returns how many cells of a sparse container are active, and its bytes if own of each cell's are its own.
// As in usage, the parts of a large table that were never touched take no memory.
func (h *heap) census(v *level, at, own int) (active, bytes int) {
	if v.kind == Dynamic {
		if h == nil {
			return 0, v.size
		}
		tables, cells := h.usage([]step{{level: v}}, at-v.offset)
		return h.length(v, at), tables + cells*own
	}
	spanned := 0
	if h != nil {
		spanned = h.spanned(v, at)
		h.stretches(v, at, func(_, count int) { active += count })
	} else if !v.isSummarised() {
		spanned = v.count
	}
	if v.kind == Bitmasked {
		return active, v.table + 4*ints.CeilDiv(spanned, 32) + spanned*own
	}
	return active, v.table + 4*spanned + active*(own+v.blockUnits()*unit-v.cellSize)
}

// stretches visits the active cells of a sparse container, some neighbours at a time.
func (h *heap) stretches(v *level, at int, visit func(first, count int)) {
	switch v.kind {
	case Dynamic:
		visit(0, h.length(v, at))
	case Pointer:
		for n := range h.active(v, at) {
			visit(n, 1)
		}
	default:
		for from, to := range h.groups(v, at) {
			for first := from; first < to; first += 32 {
				for skip, count := range bitRuns(uint32(h.int(at + v.table + first/8))) {
					visit(first+skip, count)
				}
			}
		}
	}
}

// EachActive visits the active cells of a sparse node that has axes: an index within Extent, which
// is reused, and how many cells start there along the last axis. visit must not use the tree's fields.
func (o *Outline) EachActive(visit func(index []int, count int)) {
	m := o.memory
	if m == nil {
		return
	}
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	path, below := make([]step, len(o.path)), slices.Repeat([]int{1}, len(o.Extent))
	for i, v := range slices.Backward(o.path) {
		path[i] = step{level: v, below: slices.Clone(below)}
		for axis := 0; axis < len(v.shape) && v.kind != Dynamic; axis++ {
			below[axis] *= v.shape[axis]
		}
	}
	s, index := &path[len(path)-1], make([]int, len(o.Extent))
	row := s.shape[len(s.shape)-1]
	m.containers(path, m.start, make([]int, len(index)), func(at int, origin []int) {
		m.stretches(s.level, at, func(first, count int) {
			for count > 0 {
				if copy(index, origin); s.kind != Dynamic {
					s.locate(index, origin, first)
				}
				run := min(count, row-first%row)
				visit(index, run)
				first, count = first+run, count-run
			}
		})
	})
}
