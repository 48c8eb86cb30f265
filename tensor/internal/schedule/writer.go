package schedule

import (
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// A writer builds one kernel, and the step that launches it.
type writer struct {
	*ir.Builder
	step   step
	places map[*graph.Node]place
	args   map[*graph.Node]*ir.Value

	labels, headlines, mentions []string // for the kernel's name
	operations                  int      // for each element of the stage being written
}

// A place is where a node's elements are, from element start on.
type place struct {
	buffer *ir.Buffer
	start  *ir.Value
}

func newWriter(n *graph.Node) *writer {
	w := &writer{Builder: ir.NewBuilder(""), places: map[*graph.Node]place{}, args: map[*graph.Node]*ir.Value{}}
	w.Kernel().Tuned = true
	if n != nil {
		w.step.node = n.Number
	}
	return w
}

func (g *stageGroup) step() (step, error) {
	if n := g.stages[0].out; n.Op == graph.Host || n.Size == 0 {
		host := step{node: n.Number}
		for _, src := range append(slices.Clone(n.Src), n) {
			host.buffers = append(host.buffers, src.Number)
		}
		return host, nil
	}
	w := g.write()
	w.step.program = g.stages[0].out.Device.Begin(w.Kernel())
	return w.step, nil
}

// write returns the group's kernel, and all of its step but the program.
func (g *stageGroup) write() *writer {
	s := g.stages[0]
	n := s.out
	w := newWriter(g.stages[len(g.stages)-1].out)
	switch {
	case n.Op == graph.Attend:
		w.writeStage(s, (*reader).writeAttention)
	case inCrews(n):
		w.writeForCrews(g)
	case s.isLoopNest():
		w.writeGroup(g)
	case s.anchor != nil:
		w.writeStage(s, (*reader).writeMatMul)
	case n.Op == graph.Scan:
		w.writeStage(s, (*reader).writeScan)
	default:
		rows := n.Axis().Outer
		w.step.work = 4 * (n.Size + n.Src[len(n.Src)-1].Size)
		lo, hi := w.deal(rows, max(1, taskWork/(n.Size/rows)))
		w.writeStage(s, func(r *reader) { r.writeScatter(lo, hi) })
	}
	w.Kernel().Name = w.name()
	return w
}

// deal gives each task perTask of the rows, and returns the running task's.
func (w *writer) deal(rows, perTask int) (lo, hi *ir.Value) {
	w.step.tasks = (rows + perTask - 1) / perTask
	lo = w.With(ir.Mul, w.Task(), int64(perTask))
	return lo, w.Op(ir.Min, w.With(ir.Add, lo, int64(perTask)), w.fixed(rows))
}

func (w *writer) writeGroup(g *stageGroup) {
	w.step.work = g.work
	if s := g.stages[0]; len(g.stages) == 1 && (s.crossedAxis() >= 0 || s.hasFewLongRows()) {
		w.writeStage(s, (*reader).writePanes)
		return
	}
	perTask := g.rowsPerTask()
	lo, hi := w.deal(g.rows, perTask)
	if first := g.stages[0]; g.rows == 1 && (first.mostRows() > 1 || first.anchor != nil) {
		perTask, lo, hi = 1, w.Index(0), w.Index(1) // loops of known length need less code
	}
	// A later stage that computes a lot has time to fetch what the next task starts with.
	// In a loop that only waits for memory, such hints get in the way of the processor's own.
	busiest := slices.MaxFunc(g.stages, func(a, b *stage) int { return a.work() - b.work() })
	for _, s := range g.stages {
		if row := s.out.Size / g.rows; g.isPrivate(s) {
			w.places[s.out] = place{w.Scratch(s.out.Kind, perTask*row), w.With(ir.Mul, lo, int64(row))}
		}
		w.writeStage(s, func(r *reader) {
			if s.anchor == nil && s == g.stages[len(g.stages)-1] {
				if r.streamIfLarge(); len(s.loops) == 1 {
					r.expectRows(perTask * (s.root.Size / g.rows))
				}
			}
			if s == busiest && s != g.stages[0] && s.weight >= 8 && (s.anchor == nil || s.lanesWithin) {
				r.ahead = perTask * (s.turns() / g.rows)
			}
			r.writeRows(g.rows, lo, hi)
		})
	}
}

// writeStage calls write, and counts what the stage moves and computes.
func (w *writer) writeStage(s *stage, write func(*reader)) {
	known := len(w.step.buffers)
	w.operations = 0
	if s.out.Label != "" && s.anchor == nil {
		w.labels = append(w.labels, s.out.Label)
	}
	write(w.newReader(s))
	w.step.flops += int64(w.operations) * int64(s.root.Size)
	turns := s.turns()
	if s.anchor != nil && s.anchor.Op == graph.MatMul {
		turns = max(turns, s.anchor.Src[1].Size)
	}
	for _, number := range w.step.buffers[known:] {
		n := s.fusion.nodes[number]
		w.step.bytes += int64(min(n.Size, turns) * n.Kind.Size())
	}
}

// address returns where element at of a stored node is.
func (w *writer) address(n *graph.Node, at index.Expr) (*ir.Buffer, *ir.Value) {
	p, ok := w.places[n]
	if !ok {
		p = place{w.Argument(n.Kind), w.Index(0)}
		w.places[n], w.step.buffers = p, append(w.step.buffers, n.Number)
	}
	return p.buffer, w.Sub(at.Emit(w.Builder), p.start)
}

// arg returns n's Arg, as each launch passes it.
func (w *writer) arg(n *graph.Node, k ir.Kind) *ir.Value {
	if w.args[n] == nil {
		w.args[n], w.step.scalars = w.Param(k), append(w.step.scalars, scalar{node: n.Number})
	}
	return w.args[n]
}

// fixed returns an Index that the plan knows but the code does not, so that other plans can share the code.
func (w *writer) fixed(n int) *ir.Value {
	w.step.scalars = append(w.step.scalars, scalar{node: -1, word: uint64(n)})
	return w.Param(ir.Index)
}

// fault returns the number for a check that n makes.
func (w *writer) fault(n *graph.Node) int {
	w.step.faults = append(w.step.faults, n.Number)
	return len(w.step.faults) - 1
}

// headline names the kernel after n, and bills the first such node's line for it.
func (w *writer) headline(name string, n *graph.Node) {
	if len(w.headlines) == 0 {
		w.step.node = n.Number
	}
	w.headlines = append(w.headlines, name)
}

func (w *writer) mention(name string) { w.mentions = append(w.mentions, name) }

func (w *writer) name() string {
	const mostWords = 4
	var words []string
	candidates := w.labels
	if len(candidates) == 0 {
		candidates = slices.Concat(w.headlines, w.mentions)
	}
	for _, word := range candidates {
		if len(words) < mostWords && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return "copy"
	}
	return strings.Join(words, "_")
}
