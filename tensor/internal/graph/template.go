package graph

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A Template is a piece of graph that is written once, and then attached to one set of inputs after another.
// Only its outputs are made anew each time. Nothing else may refer to the nodes inside it.
type Template struct {
	inner   []*Node
	outputs []*Node
	links   []link
}

// A link is a source that changes. Its ends count through the inputs and then the outputs.
type link struct {
	from     **Node // in an inner node's Src, or else nil
	output   int    // whose Src has it otherwise,
	position int    // and where
	to       int
}

// NewPlaceholder stands for an input while a Template is written. It is a node that nothing is folded into.
func NewPlaceholder(d *device.Device, k ir.Kind, size int) *Node { return leaf(Host, d, k, size) }

// NewTemplate takes distinct outputs that were derived from the placeholders, and from no other node that exists elsewhere.
func NewTemplate(placeholders, outputs []*Node) *Template {
	t := &Template{outputs: outputs}
	ends, seen := map[*Node]int{}, map[*Node]bool{}
	for i, n := range slices.Concat(placeholders, outputs) {
		ends[n] = i
	}
	visit := func(n *Node, output int) {
		for position, src := range n.Src {
			switch to, changes := ends[src]; {
			case changes && output < 0:
				t.links = append(t.links, link{from: &n.Src[position], to: to})
			case changes:
				t.links = append(t.links, link{output: output, position: position, to: to})
			case !seen[src]:
				seen[src], t.inner = true, append(t.inner, src)
			}
		}
	}
	for i, n := range outputs {
		visit(n, i)
	}
	for i := 0; i < len(t.inner); i++ {
		visit(t.inner[i], -1)
	}
	return t
}

// Attach returns the inputs followed by new outputs, which can be computed until Detach is called.
func (t *Template) Attach(inputs []*Node) []*Node {
	at := origin.Current()
	for _, n := range t.inner {
		n.Origin, n.Runs = at, 0 // what seems to be computed again would be kept
	}
	ends := slices.Grow(inputs, len(t.outputs))
	for _, like := range t.outputs {
		n := withSources(like.Src)
		n.Op, n.Kind, n.Fn, n.Size, n.Device, n.Origin = like.Op, like.Kind, like.Fn, like.Size, like.Device, at
		n.Imm, n.Dims, n.Label, n.Arg, n.Func = like.Imm, like.Dims, like.Label, like.Arg, like.Func
		ends = append(ends, n)
	}
	for _, l := range t.links {
		if l.from == nil {
			l.from = &ends[len(inputs)+l.output].Src[l.position]
		}
		*l.from = ends[l.to]
	}
	return ends
}

// Detach lets go of the inputs and outputs, so that their memory can be collected.
func (t *Template) Detach() {
	for _, l := range t.links {
		if l.from != nil {
			*l.from = nil
		}
	}
}
