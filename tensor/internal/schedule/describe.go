package schedule

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/lazy"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// Describe returns the kernels that Realize would launch for the roots, and the nodes in each.
// It runs no passes and makes no plan. known has the shapes of some nodes.
func Describe(roots []*graph.Node, known map[*graph.Node][]int) (lazy.Graph, error) {
	lock.Lock()
	defer lock.Unlock()
	r := walk(roots, false)
	defer r.finish()
	d := describer{fusion: fuse(r), shapes: inferShapes(r.nodes, known), latest: slices.Repeat([]int{-1}, len(r.nodes)), seenBy: make([]*stageGroup, len(r.nodes))}
	for _, n := range r.nodes {
		if !isPending(n) {
			d.add(n, -1, nil)
		}
	}
	for _, g := range group(d.fusion) {
		k, err := g.describe()
		if err != nil {
			return lazy.Graph{}, err
		}
		d.addGroup(g)
		d.graph.Kernels = append(d.graph.Kernels, k)
	}
	for _, n := range roots {
		d.graph.Results = append(d.graph.Results, d.latest[n.Number])
	}
	return d.graph, nil
}

// A describer's slices go by Number.
type describer struct {
	*fusion
	graph  lazy.Graph
	shapes [][]int
	latest []int // where the node was last listed, or -1
	seenBy []*stageGroup
}

func (g *stageGroup) describe() (lazy.Kernel, error) {
	s := g.stages[0]
	k := lazy.Kernel{Device: s.out.Device.Name}
	switch {
	case s.library != nil:
		call, err := s.libraryStep()
		if err != nil {
			return k, err
		}
		k.Name, k.Launched = call.program.Name, true
	case s.out.Size == 0:
		k.Name = "nothing to do"
	case s.out.Op == graph.Host && s.out.Imm == graph.Moved:
		k.Name = "copy to " + k.Device
	case s.out.Op == graph.Host:
		k.Name = "in Go"
	default:
		k.Name, k.Launched = g.write().Kernel().Name, true
	}
	return k, nil
}

// addGroup lists what the group stores, and all that it works out on the way.
func (d *describer) addGroup(g *stageGroup) {
	var members []*graph.Node
	sources := map[*graph.Node][]*graph.Node{} // of what it stores, which for a Concat may be only some
	for _, s := range g.stages {
		if sources[s.out] == nil {
			members = append(members, s.out)
		}
		switch {
		case s.root != s.out:
			sources[s.out] = append(sources[s.out], s.root)
		case g.base:
			sources[s.out] = s.out.Src[:1]
		default:
			sources[s.out] = s.out.Src
		}
	}
	sourcesOf := func(n *graph.Node) []*graph.Node {
		if d.stored[n.Number] {
			return sources[n]
		}
		return n.Src
	}
	for i := 0; i < len(members); i++ {
		for _, src := range sourcesOf(members[i]) {
			if !d.stored[src.Number] && d.seenBy[src.Number] != g {
				d.seenBy[src.Number], members = g, append(members, src)
			}
		}
	}
	slices.SortFunc(members, func(a, b *graph.Node) int { return a.Number - b.Number })
	for _, n := range members {
		d.add(n, len(d.graph.Kernels), sourcesOf(n))
	}
}

func (d *describer) add(n *graph.Node, kernel int, sources []*graph.Node) {
	out := lazy.Node{DType: n.Kind.String(), Size: n.Size, Shape: d.shapes[n.Number], Origin: n.Origin, Kernel: kernel}
	out.Role, out.Name = roleAndName(n)
	if earlier := d.latest[n.Number]; earlier >= 0 && d.stored[n.Number] {
		out.Src = append(out.Src, earlier) // another kernel has filled part of its buffer
	}
	for _, src := range sources {
		out.Src = append(out.Src, d.latest[src.Number])
	}
	d.latest[n.Number], d.graph.Nodes = len(d.graph.Nodes), append(d.graph.Nodes, out)
}

// inferShapes hands the known shapes on through elementwise work, and then those that products and permutations imply.
func inferShapes(nodes []*graph.Node, known map[*graph.Node][]int) [][]int {
	shapes := make([][]int, len(nodes))
	offer := func(n *graph.Node, shape []int) {
		if shapes[n.Number] == nil {
			shapes[n.Number] = shape
		}
	}
	spread := func() {
		for _, n := range nodes {
			if n.Op == graph.Map {
				for _, src := range n.Src {
					offer(n, shapes[src.Number])
				}
			}
		}
		for _, n := range slices.Backward(nodes) {
			if n.Op == graph.Map {
				for _, src := range n.Src {
					offer(src, shapes[n.Number])
				}
			}
		}
	}
	for _, n := range nodes {
		offer(n, known[n])
	}
	spread()
	for _, n := range nodes {
		if t := n.Turn.Load(); t != nil && t.Base.Walk == walks {
			offer(t.Base, t.Shape)
		}
		if n.Op == graph.MatMul && isPending(n) {
			batch, m, columns, k := n.Dims[0], n.Dims[1], n.Dims[2], n.Dims[3]
			first := 0
			if batch == 1 {
				first = 1
			}
			offer(n, []int{batch, m, columns}[first:])
			offer(n.Src[0], []int{batch, m, k}[first:])
			offer(n.Src[1], []int{batch, k, columns}[first:])
		}
	}
	spread()
	return shapes
}
