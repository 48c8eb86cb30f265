package graph

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// The functions here trust their arguments, and only panic for arithmetic that a device lacks. None returns
// an empty node that has sources, or one that reads an empty source, so no kernel ever meets an empty loop.

// computeWith panics if n's device can only store its kind.
func computeWith(n *Node) {
	if slices.Contains(n.Device.Caps.Lacks, n.Kind) {
		panic(fmt.Errorf(`%s cannot compute with %v; Cast the tensor to Float32, or move it with To("CPU")`, n.Device.Name, n.Kind))
	}
}

func leaf(op Op, d *device.Device, k ir.Kind, size int) *Node {
	return &Node{Op: op, Kind: k, Size: size, Device: d, Origin: origin.Current()}
}

func derive(op Op, k ir.Kind, size int, dims []int, src ...*Node) *Node {
	if size == 0 {
		return leaf(Literal, src[0].Device, k, 0)
	}
	n := withSources(src)
	n.Op, n.Kind, n.Size, n.Device, n.Origin, n.Dims = op, k, size, src[0].Device, origin.Current(), dims
	return n
}

// withSources returns a blank node with its own copy of src, which is in the same allocation if it is short.
func withSources(src []*Node) *Node {
	if len(src) > 3 {
		return &Node{Src: slices.Clone(src)}
	}
	both := new(struct {
		Node
		room [3]*Node
	})
	both.Src = append(both.room[:0], src...)
	return &both.Node
}

// NewData copies elements onto a device.
func NewData(d *device.Device, k ir.Kind, elements []byte) (*Node, error) {
	block, err := d.AllocToKeep(len(elements))
	if err != nil {
		return nil, err
	}
	if err := d.Upload(block.Buffer, elements, 0); err != nil {
		block.Release()
		return nil, err
	}
	block.Keep()
	return NewHeld(d, k, len(elements)/k.Size(), block), nil
}

// NewHeld is the elements that a block holds already.
func NewHeld(d *device.Device, k ir.Kind, size int, block *device.Block) *Node {
	n := leaf(Data, d, k, size)
	n.Block = block
	return n
}

// NewLiteral repeats a word that is written into the generated code.
func NewLiteral(d *device.Device, k ir.Kind, size int, word uint64) *Node {
	n := leaf(Literal, d, k, size)
	n.Imm = word
	return n
}

// NewScalar repeats a word that is passed at launch.
func NewScalar(d *device.Device, k ir.Kind, size int, word uint64) *Node {
	n := leaf(Scalar, d, k, size)
	n.Arg = word
	return n
}

// NewIota counts from 0.
func NewIota(d *device.Device, k ir.Kind, size int) *Node { return leaf(Iota, d, k, size) }

// NewRandom draws each element from a hash of key and its position.
func NewRandom(d *device.Device, draw uint64, size int, key uint64) *Node {
	n := leaf(Random, d, ir.Float32, size)
	if draw == Bits {
		n.Kind = ir.Uint64
	}
	n.Imm, n.Arg = draw, key
	return n
}

// NewMap applies fn to sources of one size, giving kind k. Integer division and shifts follow Go.
func NewMap(fn ir.Op, imm uint64, k ir.Kind, src ...*Node) *Node {
	if fn != ir.Select && fn != ir.Bitcast && (fn != ir.Cast || k != src[0].Kind) { // which only move bits
		computeWith(src[0])
	}
	n := derive(Map, k, src[0].Size, nil, src...)
	n.Fn, n.Imm = fn, imm
	return n
}

// NewStored is a copy of src that always gets a buffer, so that no reader has to compute it in the reader's own order.
func NewStored(src *Node) *Node { return NewMap(ir.Cast, storedCopy, src.Kind, src) }

const storedCopy = 1

// IsStored reports whether NewStored made n.
func (n *Node) IsStored() bool { return n.Op == Map && n.Fn == ir.Cast && n.Imm == storedCopy }

// NewView reads src through a window.
func NewView(src *Node, w Window, shift int) *Node {
	// Axes that walk on from each other become one, which spares the index arithmetic a division.
	sizes, strides, size := make([]int, 0, 8), make([]int, 0, 8), 1
	for i, length := range w.Sizes {
		size *= length
		switch last := len(sizes) - 1; {
		case length == 1:
		case last >= 0 && strides[last] == length*w.Strides[i]:
			sizes[last], strides[last] = sizes[last]*length, w.Strides[i]
		default:
			sizes, strides = append(sizes, length), append(strides, w.Strides[i])
		}
	}
	switch {
	case size == src.Size && (size == 1 || len(sizes) == 1 && strides[0] == 1):
		return src
	case src.Pinned.Load():
	case src.Op == Literal:
		return NewLiteral(src.Device, src.Kind, size, src.Imm)
	case src.Op == Scalar:
		return NewScalar(src.Device, src.Kind, size, src.Arg)
	}
	dims := append(make([]int, 0, 3+2*len(sizes)), w.Offset, w.Step, w.Slack)
	dims = append(append(dims, sizes...), strides...)
	n := derive(View, src.Kind, size, dims, src)
	n.Arg = uint64(shift)
	return n
}

// NewPad lengthens an axis to total with the word fill, of which before come first.
func NewPad(src *Node, a Axis, before, total int, fill uint64) *Node {
	switch size := a.Outer * total * a.Inner; {
	case total == a.Len:
		return src
	case a.Len == 0:
		return NewLiteral(src.Device, src.Kind, size, fill)
	default:
		n := derive(Pad, src.Kind, size, []int{a.Outer, a.Len, a.Inner, total}, src)
		n.Imm, n.Arg = fill, uint64(before)
		return n
	}
}

// NewGather gives src[o, index[o, j, i], i], and a fault for an index out of range.
func NewGather(src *Node, a Axis, index *Node) *Node {
	return derive(Gather, src.Kind, index.Size, []int{a.Outer, a.Len, a.Inner}, src, index)
}

// NewScatterAdd gives base with each src[o, j, i] added to [o, index[o, j, i], i], in the order of j.
func NewScatterAdd(base *Node, a Axis, index, src *Node) *Node {
	computeWith(base)
	if index.Size == 0 {
		return base
	}
	return derive(ScatterAdd, base.Kind, base.Size, []int{a.Outer, a.Len, a.Inner}, base, index, src)
}

// Reductions longer than these go in rounds, each over short runs. That shares
// the work among threads, and keeps rounding error from growing with the length.
const (
	LongestRow      = 2048 // elements that lie side by side, and are summed in many lanes
	longestColumn   = 128
	ColumnRun       = longestColumn / 4 // the most terms that go into one total, unless that is the last
	longestGroupRow = 1 << 15           // in place of LongestRow, where a work group shares it
	// Where vectors are emulated, one with fewer lanes than this costs more than picking a long one's at a stride.
	FewEmulatedLanes = 40
)

// NewReduce combines along an axis by fn. Each Reduce node gives [outer, runs, inner], and Dims[3] is a run's length.
func NewReduce(fn ir.Op, src *Node, a Axis) *Node {
	computeWith(src)
	if a.Len == 0 {
		return NewLiteral(src.Device, src.Kind, a.Outer*a.Inner, fn.Identity(src.Kind))
	}
	longestRow, isRow := LongestRow, a.Inner == 1 || src.Device.Caps.PaysPerLane && a.Inner < FewEmulatedLanes
	if src.Device.Caps.Group > 0 {
		longestRow = longestGroupRow
	}
	longestLast := longestColumn
	for a.Len > 1 {
		run := a.Len
		if isRow && run > longestRow {
			run = longestRow / 2
		} else if !isRow && run > longestLast {
			run = ColumnRun
			if a.Len >= 8*longestColumn && a.Inner >= 64 && src.Size >= 1<<20 && src.Device.Caps.FullSpeed {
				// Short runs would leave the next round much to read. These are summed in parts, and a shorter last round makes up for them.
				run, longestLast = longestColumn, ColumnRun
			}
		}
		runs := (a.Len + run - 1) / run
		src = derive(Reduce, src.Kind, a.Outer*runs*a.Inner, []int{a.Outer, a.Len, a.Inner, run}, src)
		src.Fn, a.Len = fn, runs
	}
	return src
}

// A Scan with fewer than manyLines lines is cut into pieces of about scanPiece elements, which threads can share.
const manyLines, scanPiece = 16, 1 << 16

// TotalKind is what a Scan of kind k keeps its totals in. Each feeds the next, so a Float32's error would grow with the length.
func TotalKind(k ir.Kind) ir.Kind {
	if k == ir.Float32 {
		return ir.Float64
	}
	return k
}

// MayReorder reports whether a Scan of kind k has totals so fine that the order of its terms hardly shows.
func MayReorder(k ir.Kind) bool { return k != ir.Float64 }

// NewScan gives the running combination by fn along an axis. That is done in pieces of length Dims[3].
// If there are several, a second source has the running combination of whole pieces.
func NewScan(fn ir.Op, src *Node, a Axis) *Node {
	computeWith(src)
	n := derive(Scan, src.Kind, src.Size, []int{a.Outer, a.Len, a.Inner, a.Len}, src)
	n.Fn = fn
	const columnsPerLine = 64
	if src.Size >= 8*scanPiece && a.Outer*(1+a.Inner/columnsPerLine) < manyLines && MayReorder(src.Kind) && src.Device.Caps.Group == 0 {
		piece := scanPiece >> bits.Len(uint(a.Inner-1))
		pieces := Axis{a.Outer, (a.Len + piece - 1) / piece, a.Inner}
		if pieces.Len > 1 {
			wide := NewMap(ir.Cast, 0, TotalKind(src.Kind), src)
			totals := derive(Reduce, wide.Kind, a.Outer*pieces.Len*a.Inner, []int{a.Outer, a.Len, a.Inner, piece}, wide)
			totals.Fn = fn
			n.Src, n.Dims[3] = append(n.Src, NewScan(fn, totals, pieces)), piece
		}
	}
	return n
}

// NewMatMul multiplies [batch, m, k] by [batch, k, n].
func NewMatMul(a, b *Node, batch, m, n, k int) *Node {
	computeWith(a)
	if k == 0 {
		return NewLiteral(a.Device, a.Kind, batch*m*n, 0)
	}
	if a.Device.Caps.Group > 0 && !a.Kind.IsNarrow() && k > 4*productPart && batch*m*n <= k*4 && batch*m*n <= smallProduct {
		return inParts(a, b, batch, m, n, k)
	}
	return derive(MatMul, a.Kind, batch*m*n, []int{batch, m, n, k}, a, b)
}

// A result of at most smallProduct elements leaves most work groups idle, unless a long k is cut into parts.
const smallProduct, productPart = 1 << 16, 1 << 10

// inParts multiplies a batch of parts of k, and adds up the results.
func inParts(a, b *Node, batch, m, n, k int) *Node {
	parts := (k + productPart - 1) / productPart
	total := parts * productPart
	a, b = NewPad(a, Axis{batch * m, k, 1}, 0, total, 0), NewPad(b, Axis{batch, k, n}, 0, total, 0)
	a = NewView(a, Window{Sizes: []int{batch, parts, m, productPart}, Strides: []int{m * total, productPart, total, 1}}, 0)
	return NewReduce(ir.Add, NewMatMul(a, b, batch*parts, m, n, productPart), Axis{batch, parts, m * n})
}

// NewConcat joins the rows of pieces that each have outer rows.
func NewConcat(outer int, pieces []*Node) *Node {
	filled := slices.DeleteFunc(slices.Clone(pieces), func(p *Node) bool { return p.Size == 0 })
	switch len(filled) {
	case 0:
		return pieces[0]
	case 1:
		return filled[0]
	}
	size := 0
	for _, p := range filled {
		size += p.Size
	}
	return derive(Concat, filled[0].Kind, size, []int{outer}, filled...)
}

// NewHost runs f on the host, between sources and a result that may be on any devices.
func NewHost(d *device.Device, k ir.Kind, size int, f HostFunc, src ...*Node) *Node {
	n := derive(Host, k, size, nil, src...)
	n.Device, n.Func = d, f
	return n
}

// Move returns n's contents on another device. What is made from nothing is simply made there.
func Move(n *Node, d *device.Device) *Node {
	switch {
	case n.Device == d:
		return n
	case n.Op >= Literal && n.Op <= Random && (n.Op != Random || n.Imm != Normal): // whose last bit is up to the device
		there := leaf(n.Op, d, n.Kind, n.Size)
		there.Imm, there.Arg = n.Imm, n.Arg
		return there
	}
	there := NewHost(d, n.Kind, n.Size, func(out []byte, in ...[]byte) error {
		copy(out, in[0])
		return nil
	}, n)
	there.Imm = Moved
	return there
}

// Moved is the Imm of a Host node that is a plain copy of its source.
const Moved = 1
