package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/origin"
)

// CopyOn returns n as it would have been built on d, given such copies of its sources.
// The result is only for planning: if n is computed, the copy has n's own block.
func CopyOn(d *device.Device, n *Node, src []*Node) (*Node, error) {
	if n.Block == nil && (n.Op == Reduce || n.Op == Scan || n.Op == MatMul) && slices.Contains(d.Caps.Lacks, n.Kind) {
		return nil, fmt.Errorf("%s cannot compute with %v; Cast the tensor to Float32", d.Name, n.Kind)
	}
	c := &Node{Op: n.Op, Kind: n.Kind, Fn: n.Fn, Size: n.Size, Device: d, Imm: n.Imm, Dims: n.Dims, Arg: n.Arg, Src: src, Block: n.Block}
	if n.Block == nil && n.Device != d {
		c = cutAgain(c)
	}
	c.Label, c.Runs = n.Label, n.Runs
	c.Pinned.Store(n.Pinned.Load())
	c.adopt(n.Origin)
	return c, nil
}

// copied is the Walk of what CopyOn has returned, which no real walk reaches.
const copied = math.MaxUint64

// adopt gives an origin to n, and to the parts that were built along with it.
func (n *Node) adopt(at origin.Pos) {
	if n.Walk != copied {
		n.Walk, n.Origin = copied, at
		for _, part := range n.Src {
			part.adopt(at)
		}
	}
}

// cutAgain builds n afresh if the way in which it is cut into parts depends on its device.
func cutAgain(n *Node) *Node {
	switch {
	case n.Op == Reduce && !n.isEarlyRound():
		first := n
		for first.Src[0].isEarlyRound() {
			first = first.Src[0]
		}
		return NewReduce(n.Fn, first.Src[0], first.Axis())
	case n.Op == Scan:
		return NewScan(n.Fn, n.Src[0], n.Axis())
	case n.Op == MatMul:
		return NewMatMul(n.Src[0], n.Src[1], n.Dims[0], n.Dims[1], n.Dims[2], n.Dims[3])
	}
	return n
}

// isEarlyRound reports whether n is a pending Reduce that leaves several runs to the next.
func (n *Node) isEarlyRound() bool { return n.Op == Reduce && n.Block == nil && n.Dims[3] < n.Dims[1] }
