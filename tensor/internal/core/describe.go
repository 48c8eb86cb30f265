package core

import (
	"cmp"
	"slices"

	"github.com/kiln-nb/kiln/internal/lazy"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/schedule"
)

// Describe returns what Realize would do for the values.
func Describe(values []Value) lazy.Graph {
	inMemory := slices.DeleteFunc(slices.Clone(values), Value.OnDisk)
	g, err := schedule.Describe(nodesOf(inMemory), knownShapes(inMemory))
	must(err)
	for i, v := range values {
		if v.OnDisk() {
			g.Results = slices.Insert(g.Results, i, len(g.Nodes))
			g.Nodes = append(g.Nodes, lazy.Node{Name: "on disk", DType: v.Kind().String(), Size: v.Size(), Shape: v.shapeWithLanes(), Kernel: -1})
		}
	}
	return g
}

func (v Value) shapeWithLanes() []int {
	shape := append([]int{}, v.shape...)
	if v.lanes > 0 {
		shape = append(shape, v.lanes)
	}
	return shape
}

// knownShapes has the shapes of the values and of all in their histories. Nodes do not keep theirs.
func knownShapes(values []Value) map[*graph.Node][]int {
	var found []*history
	seen := map[*history]bool{nil: true}
	add := func(h *history) {
		if !seen[h] {
			seen[h], found = true, append(found, h)
		}
	}
	for _, v := range values {
		add(v.history)
	}
	for i := 0; i < len(found); i++ {
		for _, in := range found[i].inputs {
			add(in)
		}
	}
	// The oldest comes last, so a node has the shape that it was made with and not that of a later Reshape.
	slices.SortFunc(found, func(a, b *history) int { return cmp.Compare(b.serial, a.serial) })
	shapes := map[*graph.Node][]int{}
	for _, v := range values {
		shapes[v.node] = v.shapeWithLanes()
	}
	for _, h := range found {
		v := h.out
		if h.leaf != nil {
			v = h.leaf.Stored()
		}
		shapes[v.node] = v.shapeWithLanes()
	}
	return shapes
}
