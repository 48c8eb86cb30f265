package storage

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A NodeKind is how a node keeps its cells.
type NodeKind uint8

// The kinds of node.
const (
	Dense NodeKind = iota
	Packed
	Pointer
	Bitmasked
	Dynamic
)

func (k NodeKind) String() string {
	return [...]string{"Dense", "Packed", "Pointer", "Bitmasked", "Dynamic"}[k]
}

func (k NodeKind) isSparse() bool { return k >= Pointer }

// Limits on a tree.
const (
	mostAxes    = 16
	mostDepth   = 16
	longestAxis = 1 << 48
	longestList = 1 << 30
)

// placing guards every tree and field until the tree is in use.
var placing sync.Mutex

// A tree is the nodes under one root. Its arrangement is fixed when one of its fields is first used.
type tree struct {
	root   *level
	fields int
	placed []Placed // in order
	memory *Memory  // nil until then
	text   string   // equal for equal arrangements
}

// A Node is a place in a tree, under which fields and further nodes can go. Misuse panics with an error.
type Node struct {
	tree  *tree
	level *level
}

// Root starts a tree.
func Root() *Node {
	root := &level{}
	return &Node{&tree{root: root}, root}
}

func fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (n *Node) mustBeOpen(what any) {
	if n == nil || n.tree == nil {
		panic(errors.New("the node is nil or a zero Node; start from field.Root()"))
	}
	if n.tree.memory != nil {
		fail("%v comes too late: a field under this root is already in use, which fixed the layout; place every field first, or start another field.Root()", what)
	}
}

// Child adds a node. Only Packed has a use for wordBits, and the shape of Dynamic is its limit.
func (n *Node) Child(kind NodeKind, wordBits int, shape []int) *Node {
	placing.Lock()
	defer placing.Unlock()
	n.mustBeOpen(kind)
	parent := n.level
	switch {
	case parent.kind == Dynamic || parent.kind == Packed:
		fail("%v cannot go under %v, which holds only fields", kind, parent.kind)
	case parent.depth == mostDepth:
		fail("nodes may be nested at most %d deep", mostDepth)
	case kind == Dynamic && (shape[0] < 1 || shape[0] > longestList):
		fail("Dynamic takes a limit from 1 to %d, not %d", longestList, shape[0])
	case kind == Packed && len(shape) == 0:
		fail("Packed needs at least one axis after the word's bits")
	case kind == Packed:
		checkWord("Packed", wordBits)
	}
	child := &level{kind: kind, parent: parent, depth: parent.depth + 1, shape: slices.Clone(shape), wordBits: wordBits}
	child.extent = child.grow(parent)
	parent.children = append(parent.children, child)
	return &Node{n.tree, child}
}

// grow checks v's shape, and returns that of a field under it.
func (v *level) grow(parent *level) []int {
	extent := slices.Clone(v.shape)
	switch least := slices.Min(append(extent, 1)); {
	case least < 0:
		fail("shape %v has a negative length", v.shape)
	case least == 0 && (v.kind != Dense || v.depth > 1):
		fail("%v%v has a length of zero, which only Dense directly under the root may have", v.kind, v.shape)
	case v.kind == Dynamic:
		extent = slices.Concat(parent.extent, v.shape)
	case v.depth > 1 && len(extent) != len(parent.extent):
		fail("%v%v has %d axes, but the node above it has %d; nested nodes need the same number, so give the others a length of 1",
			v.kind, v.shape, len(extent), len(parent.extent))
	default:
		for axis, length := range parent.extent {
			extent[axis] = times(extent[axis], length)
		}
	}
	if len(extent) > mostAxes {
		fail("a field may have at most %d axes, not %d", mostAxes, len(extent))
	}
	if slices.Max(append(extent, 0)) > longestAxis {
		fail("%v%v makes an axis too long: the limit is %d", v.kind, v.shape, longestAxis)
	}
	return extent
}

func checkWord(what string, bits int) {
	if !slices.Contains([]int{8, 16, 32, 64}, bits) {
		fail("%s takes a word of 8, 16, 32 or 64 bits, not %d", what, bits)
	}
}

// Place interleaves fields and packs in n's cells. If it panics, none was placed.
func (n *Node) Place(fields []*Field) {
	placing.Lock()
	defer placing.Unlock()
	n.mustBeOpen("Place")
	v := n.level
	for i, f := range fields {
		switch {
		case f.tree != nil || slices.Contains(fields[:i], f):
			fail("argument %d of Place is placed twice: a field has one place, and New gives it one; use Declare for a field that you place", i+1)
		case f.pack != nil:
			fail("argument %d of Place is already in a Bitpack; place what Bitpack returned", i+1)
		case v.kind != Packed && f.format != nil:
			fail("%v is quantised, so it needs a word: use Place(field.Bitpack(32, ...)), or a Packed node", f.format)
		case v.kind == Packed && (f.format == nil || i+len(v.members) > 0):
			fail("a Packed node holds one quantised field, without Bitpack; give each field a node of its own")
		case v.kind == Packed && f.format.Bits() > v.wordBits:
			fail("%v needs %d bits, but the word has %d", f.format, f.format.Bits(), v.wordBits)
		}
	}
	for _, f := range fields {
		m := &member{size: f.wordBits / 8, align: f.wordBits / 8}
		if v.kind == Packed {
			f.wordBits, v.perWord = v.wordBits, v.wordBits/f.format.Bits()
			m.size, m.align = v.wordBits/8, v.wordBits/8
		} else if f.packed == nil {
			m.size, m.align = f.Element.Size, f.Element.Align
		}
		v.members = append(v.members, m)
		n.tree.fields++
		for _, g := range append([]*Field{f}, f.packed...) {
			g.tree, g.level, g.member, g.number = n.tree, v, m, n.tree.fields
			if g.packed == nil {
				n.tree.placed = append(n.tree.placed, Placed{Type: g.Element.Go, Format: g.format, Shift: g.shift, member: m})
			}
		}
	}
}

// Bitpack returns a pack of quantised fields that share a word, the first in its lowest bits. It can be placed, and has Bytes.
func Bitpack(wordBits int, fields []*Field) *Field {
	placing.Lock()
	defer placing.Unlock()
	checkWord("Bitpack", wordBits)
	if len(fields) == 0 {
		fail("Bitpack needs at least one field")
	}
	bits := 0
	for i, f := range fields {
		if f.format == nil {
			fail("field %d of Bitpack is not quantised; make it with QuantInt, QuantFixed or QuantFloat", i+1)
		}
		if f.tree != nil || f.pack != nil || slices.Contains(fields[:i], f) {
			fail("field %d of Bitpack is placed twice: it is already in a word", i+1)
		}
		bits += f.format.Bits()
	}
	if bits > wordBits {
		fail("the fields of this Bitpack need %d bits, but its word has %d; use a wider word, or two", bits, wordBits)
	}
	pack := &Field{packed: slices.Clone(fields), wordBits: wordBits}
	for _, f := range fields {
		f.pack, f.wordBits, f.shift = pack, wordBits, pack.shift
		pack.shift += f.format.Bits()
	}
	return pack
}
