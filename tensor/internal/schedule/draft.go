package schedule

import (
	"maps"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/draft"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// Draft writes the kernels that Realize would launch for the nodes, if they were all on a device or, for nil, where they are.
func Draft(on *device.Device, nodes ...*graph.Node) (work draft.Work, err error) {
	lock.Lock()
	defer lock.Unlock()
	copied := false
	if on != nil {
		if nodes, copied, err = copiesOn(on, nodes); err != nil {
			return work, err
		}
	}
	r := walk(nodes, false)
	defer r.finish()
	f := fuse(r)
	origins := f.originsOfStages()
	for _, g := range group(f) {
		switch {
		case g.stages[0].out.Size == 0:
		case len(work.Kernels) == draft.MostKernels:
			work.LeftOut++
		default:
			k, err := g.draft(copied)
			if err != nil {
				return work, err
			}
			k.Lines = g.lines(origins)
			work.Kernels = append(work.Kernels, k)
		}
	}
	return work, nil
}

func (g *stageGroup) draft(copied bool) (draft.Kernel, error) {
	s := g.stages[0]
	k := draft.Kernel{Pos: s.out.Origin, Device: s.out.Device}
	switch {
	case s.library != nil:
		st, err := s.libraryStep()
		if err != nil {
			return k, err
		}
		k.Name, k.Note = st.program.Name, "The device's library does this product, so no code is generated."
	case s.out.Op == graph.Host && s.out.Imm == graph.Moved:
		k.Name, k.Note = "move", "This is a copy between devices, so no code is generated."
	case s.out.Op == graph.Host:
		k.Name, k.Note = "host", "Kiln's own Go does this step, so no code is generated."
	default:
		w := g.write()
		k.IR, k.Pos = w.Kernel(), s.fusion.nodes[w.step.node].Origin
		if k.Name = k.IR.Name; copied && s.out.Op == graph.Attend {
			k.Note = "Attention is in blocks because of the tensor's own device. Another may choose two products and a softmax."
		}
	}
	return k, nil
}

// originsOfStages returns the starts of the lines that made each stage's nodes.
func (f *fusion) originsOfStages() map[*stage]map[origin.Pos]bool {
	origins := map[*stage]map[origin.Pos]bool{}
	add := func(s *stage, n *graph.Node) {
		if n.Origin != 0 {
			origins[s][origin.At(n.Origin.Cell(), n.Origin.Line(), 1)] = true
		}
	}
	for _, s := range f.stages {
		origins[s] = map[origin.Pos]bool{}
		add(s, s.out)
	}
	for _, n := range f.nodes {
		if !f.stored[n.Number] {
			for _, u := range f.uses[n.Number] {
				add(u.stage, n)
			}
		}
	}
	return origins
}

func (g *stageGroup) lines(origins map[*stage]map[origin.Pos]bool) (lines []draft.Line) {
	all := map[origin.Pos]bool{}
	for _, s := range g.stages {
		maps.Copy(all, origins[s])
	}
	for _, at := range slices.Sorted(maps.Keys(all)) {
		lines = append(lines, draft.Line{Pos: at, Text: at.Text()})
	}
	return lines
}

// copiesOn returns the roots of a copy of the pending graph that is all on d, unless it is so already.
// The copies share their blocks with the originals, and so must never be run.
func copiesOn(d *device.Device, roots []*graph.Node) (_ []*graph.Node, copied bool, err error) {
	r := walk(roots, false)
	defer r.finish()
	if !slices.ContainsFunc(r.nodes, func(n *graph.Node) bool { return n.Device != d }) {
		return roots, false, nil
	}
	copies := make([]*graph.Node, len(r.nodes))
	copiesOf := func(nodes []*graph.Node) (all []*graph.Node) {
		for _, n := range nodes {
			all = append(all, copies[n.Number])
		}
		return all
	}
	for i, n := range r.nodes {
		if copies[i], err = graph.CopyOn(d, n, copiesOf(n.Src)); err != nil {
			return nil, false, blame(n, err)
		}
	}
	return copiesOf(roots), true, nil
}
