package schedule

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

const (
	heaviestGroup = 160
	// Less work than this is not worth sharing among threads, so its stages can always share one task.
	smallWork = 1 << 16
	// A task aims at this much work in its largest stage, so that what its stages hand on stays in the nearest cache.
	taskWork = 1 << 11
	// A row with more elements than this would not stay in any cache.
	longestSharedRow = 1 << 17
	rowsPerThread    = 4
	// Where vectors are emulated and rows are short, a task has this many, to give its vectors lanes.
	emulatedRows = 256
)

// A stageGroup is the stages of one kernel. Each stage's result is seen as the same number of rows,
// and a task does a few rows of every stage in turn. A stage may join if each of its rows needs
// only that row of the others. So a softmax is one kernel, and so is an optimiser's update.
type stageGroup struct {
	stages []*stage
	rows   int
	weight int
	work   int
	open   bool
	base   bool // it only copies what a ScatterAdd starts from
}

func group(f *fusion) []*stageGroup {
	var groups []*stageGroup
	for _, s := range f.stages {
		if s.isLoopNest() {
			s.shapeLoops()
		}
		if s.out.Op == graph.ScatterAdd && inCrews(s.out) {
			groups = append(groups, &stageGroup{stages: []*stage{s}, base: true})
		}
		if len(groups) == 0 || !groups[len(groups)-1].admit(s) {
			groups = append(groups, newGroup(s))
		}
	}
	return groups
}

func (s *stage) isLoopNest() bool {
	switch s.out.Op {
	case graph.Host, graph.Scan, graph.ScatterAdd, graph.Attend:
		return false
	}
	return s.out.Size > 0 && (s.anchor == nil || s.anchor.Op == graph.Reduce)
}

func newGroup(s *stage) *stageGroup {
	g := &stageGroup{stages: []*stage{s}}
	if s.isLoopNest() {
		g.rows, g.weight, g.work, g.open = s.mostRows(), s.weight+4, s.work(), !s.early && s.crossedAxis() < 0
	}
	return g
}

func (g *stageGroup) stores(n *graph.Node) bool {
	return slices.ContainsFunc(g.stages, func(s *stage) bool { return s.out == n })
}

// admit adds s to the group if that is legal and gains something.
func (g *stageGroup) admit(s *stage) bool {
	first := g.stages[0].out
	if !g.open || !s.isLoopNest() || s.out.Device != first.Device || g.weight+s.weight+4 > heaviestGroup || !g.sharesDataWith(s) || s.crossedAxis() >= 0 {
		return false
	}
	rows, all := g.rowsWith(s), append(slices.Clip(g.stages), s)
	if !bindsFewEnough(all) || inCrews(first) && !suitsCrews(all, rows) {
		return false
	}
	if !inCrews(first) && g.work+s.work() > smallWork {
		longest := s.root.Size
		for _, member := range g.stages {
			longest = max(longest, member.root.Size)
		}
		if rows < rowsPerThread*first.Device.Caps.Threads || longest/rows > longestSharedRow {
			return false
		}
	}
	g.stages, g.rows, g.weight, g.work = all, rows, g.weight+s.weight+4, g.work+s.work()
	return true
}

// bindsFewEnough reports whether one kernel may take all the buffers of the stages.
func bindsFewEnough(stages []*stage) bool {
	if stages[0].inputs == nil {
		return true
	}
	nodes := map[*graph.Node]bool{}
	for _, s := range stages {
		maps.Copy(nodes, s.inputs)
		nodes[s.out] = true
	}
	return len(nodes) <= mostNodes(stages[0].out)
}

func (g *stageGroup) sharesDataWith(s *stage) bool {
	return g.stores(s.out) || slices.ContainsFunc(s.trial.accesses, func(a access) bool {
		return g.stores(a.node) || a.node.Size > 1 && slices.ContainsFunc(g.stages, func(member *stage) bool {
			return slices.ContainsFunc(member.trial.accesses, func(b access) bool { return a.node == b.node })
		})
	})
}

// rowsWith returns the most rows for which s reads the group's results row by row. One row always will do.
func (g *stageGroup) rowsWith(s *stage) int {
	rows, leading := index.GCD(g.rows, s.mostRows()), s.root.Size
	for _, extent := range slices.Backward(s.loops) {
		if rows = index.GCD(rows, leading); g.isLocal(s, rows) {
			return rows
		}
		leading /= extent
	}
	return 1
}

func (g *stageGroup) isLocal(s *stage, rows int) bool {
	row, _ := s.trial.DivMod(s.trial.at, s.root.Size/rows)
	for _, a := range s.trial.accesses {
		if !g.stores(a.node) {
			continue
		}
		if a.node.Op == graph.Concat {
			return rows == 1 // its pieces were dealt out by their own rows
		}
		if from, _ := s.trial.DivMod(a.at, a.node.Size/rows); from.Key() != row.Key() {
			return false
		}
	}
	return true
}

// rowsPerTask is a power of two that does not depend on how many rows there are, so that neither does the code.
func (g *stageGroup) rowsPerTask() int {
	perTask, mostTurns := 1<<30, 0
	for _, s := range g.stages {
		mostTurns = max(mostTurns, s.turns())
		perTask = min(perTask, 1<<bits.Len(uint(taskWork/max(1, s.turns()/g.rows)))/2)
	}
	if g.stages[0].out.Device.Caps.PaysPerLane && perTask >= taskWork/graph.FewEmulatedLanes/2 {
		perTask = max(perTask, emulatedRows)
	}
	for _, s := range g.stages {
		// Filling the lanes of a slight stage is not worth pushing the others out of the cache.
		if s.anchor != nil && len(s.loops) == 1 && !s.lanesWithin && s.turns()*wideLoop >= mostTurns {
			columns := fewestColumns
			if s.sweepsColumns() {
				columns = max(columns, min(columnsAtOnce, floorPower(s.root.Size/s.out.Device.Caps.Threads)))
			}
			perTask = max(perTask, columns/(s.root.Size/g.rows))
		}
	}
	return max(1, perTask)
}

// isPrivate reports whether only the group's own stages need what s stores.
func (g *stageGroup) isPrivate(s *stage) bool {
	f := s.fusion
	return s.out.Op != graph.Concat && f.wishes[s.out.Number]&keptIfAny == 0 &&
		!slices.ContainsFunc(f.uses[s.out.Number], func(u use) bool { return !slices.Contains(g.stages, u.stage) })
}
