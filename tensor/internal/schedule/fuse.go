package schedule

import (
	"slices"

	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// heaviestStage caps the code in one stage, which bounds both compile time and the depth that lowering recurses to.
const heaviestStage = 96

// A stage is one loop nest. It stores one node, and computes on the way all that has no buffer of its own.
type stage struct {
	fusion *fusion
	out    *graph.Node
	root   *graph.Node // what it evaluates: out, or one piece of a Concat
	offset int         // where that piece starts in out's rows
	anchor *graph.Node // the Reduce or MatMul that root is an epilogue of, if any
	weight int
	early  bool // something that must stand apart needs it
	// inputs has the nodes that it reads and has not inlined. It is nil if the device takes any number of buffers.
	inputs map[*graph.Node]bool
	// library is set if the anchor is left to the device's library.
	library *libraryCall

	shape
}

// A use is one way in which a stage reads a node. Uses with one path read at the same index.
type use struct {
	stage    *stage
	path     int  // zero for the index that the stage stores at
	repeated bool // elements are read more than once
}

// A fusion says which nodes of a request are stored, and by which stages.
type fusion struct {
	*request
	uses   [][]use
	stored []bool
	stages []*stage
	paths  int
}

// fuse decides, readers before sources, where each node is computed.
// A node is inlined unless that would compute it twice.
func fuse(r *request) *fusion {
	f := &fusion{request: r, uses: make([][]use, len(r.nodes)), stored: make([]bool, len(r.nodes))}
	for _, n := range slices.Backward(r.nodes) {
		switch uses := f.uses[n.Number]; {
		case !isPending(n):
			f.stored[n.Number] = true
		case f.inlines(n, uses):
			for _, u := range uses {
				f.absorb(n, u)
			}
		default:
			f.store(n, uses)
		}
	}
	slices.Reverse(f.stages)
	// With what stands apart out of the way, the rest groups the same whether or not that is computed already.
	rest := slices.DeleteFunc(slices.Clone(f.stages), func(s *stage) bool { return s.early })
	f.stages = append(slices.DeleteFunc(f.stages, func(s *stage) bool { return !s.early }), rest...)
	return f
}

// isFree reports whether computing n again costs no more than loading it.
func isFree(n *graph.Node) bool {
	switch n.Op {
	case graph.Literal, graph.Scalar, graph.Iota, graph.View, graph.Pad:
		return true
	case graph.Map:
		return isWidening(n)
	}
	return false
}

func (f *fusion) inlines(n *graph.Node, uses []use) bool {
	switch {
	case f.wishes[n.Number]&stored != 0 || slices.ContainsFunc(uses, func(u use) bool { return u.stage.root.Op == graph.Host && u.path == 0 }):
		return false
	case n.IsStored():
		return false
	case len(n.Src) == 0 && isFree(n):
		return true
	case slices.ContainsFunc(uses, func(u use) bool { return u.stage.weight+weight(n) > heaviestStage || !u.stage.canBind(n) }):
		return false
	case isFree(n):
		return true
	case len(uses) > 1 || uses[0].repeated:
		return false
	case n.Op == graph.MatMul && f.libraryCall(n) != nil:
		return uses[0].path == 0 && f.libraryCall(n).gives(uses[0].stage)
	case n.Op == graph.Reduce || n.Op == graph.MatMul:
		return uses[0].path == 0 && uses[0].stage.anchor == nil
	}
	return n.Op == graph.Map || n.Op == graph.Gather || n.Op == graph.Random
}

func (f *fusion) store(n *graph.Node, uses []use) {
	f.stored[n.Number] = true
	early := f.wishes[n.Number]&apart != 0 || slices.ContainsFunc(uses, func(u use) bool { return u.stage.early })
	start := func(root *graph.Node, offset int) *stage {
		s := &stage{fusion: f, out: n, root: root, offset: offset, early: early}
		if n.Device.Caps.MostBuffers > 0 {
			s.inputs = map[*graph.Node]bool{}
		}
		f.stages = append(f.stages, s)
		return s
	}
	switch n.Op {
	case graph.Concat:
		offset := n.Size / n.Dims[0]
		for _, piece := range slices.Backward(n.Src) {
			offset -= piece.Size / n.Dims[0]
			f.note(piece, use{stage: start(piece, offset), path: f.newPath()})
		}
	case graph.Host:
		s := start(n, 0)
		for _, src := range n.Src {
			f.note(src, use{stage: s})
		}
	default:
		f.absorb(n, use{stage: start(n, 0)})
	}
}

// absorb makes n part of a stage, and passes the use on to its sources.
func (f *fusion) absorb(n *graph.Node, u use) {
	u.stage.weight += weight(n)
	delete(u.stage.inputs, n)
	if n.Op == graph.Reduce || n.Op == graph.MatMul {
		u.stage.anchor = n
	}
	if call := f.libraryCall(n); call != nil {
		f.leaveTo(call, u.stage)
		return
	}
	for i, src := range n.Src {
		through := u
		if n.Op != graph.Map && (n.Op != graph.Gather || i == 0) {
			through.path = f.newPath()
			spreads := (n.Op == graph.View || n.Op == graph.Gather) && n.Size > src.Size
			through.repeated = u.repeated || spreads || n.Op == graph.MatMul && n.Dims[2-i] > 1 || n.Op == graph.Attend
		}
		f.note(src, through)
	}
}

// mostNodes is how many buffers a kernel for n may have, beside the one for its status.
func mostNodes(n *graph.Node) int { return n.Device.Caps.MostBuffers - 1 }

// mayBeStored reports whether n could come to have a buffer.
func (f *fusion) mayBeStored(n *graph.Node) bool {
	return !isPending(n) || len(n.Src) > 0 || !isFree(n) || f.wishes[n.Number]&stored != 0
}

// canBind reports whether the stage would have few enough buffers if it read n's sources in place of n.
func (s *stage) canBind(n *graph.Node) bool {
	count := len(s.inputs) // the result's buffer makes up for n's
	for _, src := range n.Src {
		if !s.inputs[src] && s.fusion.mayBeStored(src) {
			count++
		}
	}
	return s.inputs == nil || count <= mostNodes(s.out)
}

func (f *fusion) note(n *graph.Node, u use) {
	if u.stage.inputs != nil && f.mayBeStored(n) {
		u.stage.inputs[n] = true
	}
	uses := f.uses[n.Number]
	// Duplicates come close together, and missing one only stores a node that could have been inlined.
	if !slices.Contains(uses[max(0, len(uses)-heaviestStage):], u) {
		f.uses[n.Number] = append(uses, u)
	}
}

func (f *fusion) newPath() int {
	f.paths++
	return f.paths
}

// weight is roughly how much code a node becomes.
func weight(n *graph.Node) int {
	switch {
	case n.Op == graph.Literal || n.Op == graph.Scalar:
		return 0
	case n.Op == graph.Random:
		return 16
	case n.Op == graph.Map && n.Fn.IsMaths():
		return 8
	case n.Op == graph.Map && n.Kind.IsNarrow(), n.Op == graph.Pad, n.Op == graph.Gather:
		return 4
	}
	return 1
}
