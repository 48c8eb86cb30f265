package schedule

import (
	"math/bits"
	"slices"

	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// This file shapes loop nests for a device that runs each task as a work group. There a task's elements
// are one flat Lanes loop, since threads gain more from being busy than they lose to a division.

const (
	// A group has about this many threads, and each takes four elements or one short reduction.
	crewSize, crewElements = 256, 1024
	// A reduction shorter than sharedRun is left to one thread. So is one up to ownRun whose neighbours in memory belong to other results.
	sharedRun, ownRun = 64, 128
	// One group does this many turns, or this many shared reductions, in the time that another launch would take.
	turnsPerLaunch, reductionsPerLaunch = 1 << 14, 8
)

func inCrews(n *graph.Node) bool { return n.Device.Caps.Group > 0 }

func floorPower(n int) int { return 1 << bits.Len(uint(max(1, n))) / 2 }

func ceilPower(n int) int { return 1 << bits.Len(uint(max(1, n)-1)) }

// sharesRuns reports whether a whole group should work on each result of the stage's reduction.
func (s *stage) sharesRuns() bool {
	run := s.anchor.Dims[3]
	return run > ownRun || run >= sharedRun && s.prefersLanesWithin()
}

// suitsCrews reports whether the stages lose no time by being dealt to groups in so many rows.
func suitsCrews(stages []*stage, rows int) bool {
	turns, longest := 0, 0
	for _, s := range stages {
		if s.lanesWithin && s.root.Size/rows > reductionsPerLaunch {
			return false
		}
		turns, longest = turns+s.turns()/rows, max(longest, s.turns()/rows)
	}
	fillsDevice := rows >= stages[0].out.Device.Caps.Threads/4
	return longest <= crewElements || turns <= turnsPerLaunch || fillsDevice && longest <= longestSharedRow
}

// rowsPerCrew is rowsPerTask for work groups.
func (g *stageGroup) rowsPerCrew() int {
	perTask := crewElements
	for _, s := range g.stages {
		switch row := s.root.Size / g.rows; {
		case s.lanesWithin:
			return 1
		case s.anchor != nil:
			perTask = min(perTask, floorPower(crewSize/row))
		default:
			perTask = min(perTask, floorPower(crewElements/row))
		}
	}
	return perTask
}

// roomForRows returns how much shared memory the group's reductions leave.
func (g *stageGroup) roomForRows() int {
	const slack = 256 // for values that one thread hands to the rest
	caps := g.stages[0].out.Device.Caps
	room := caps.SharedBytes - slack
	var kinds []ir.Kind
	for _, s := range g.stages {
		if s.lanesWithin && !slices.Contains(kinds, s.anchor.Kind) {
			kinds = append(kinds, s.anchor.Kind)
			room -= (caps.Group + caps.Group/8) * max(4, s.anchor.Kind.Size())
		}
	}
	return room
}

func (w *writer) writeForCrews(g *stageGroup) {
	s := g.stages[0]
	if w.step.work = g.work; !s.isLoopNest() {
		w.step.work = 4 * (s.out.Size + s.out.Src[len(s.out.Src)-1].Size)
	}
	switch {
	case g.base:
		w.writeStage(s, (*reader).writeScatterBase)
	case s.out.Op == graph.ScatterAdd:
		w.writeStage(s, (*reader).writeScatterForCrews)
	case s.out.Op == graph.Scan:
		w.writeStage(s, (*reader).writeScanForCrews)
	case !s.isLoopNest():
		w.writeStage(s, (*reader).writeMatMulForCrews)
	case len(g.stages) == 1 && s.anchor == nil && s.turnedAxis() >= 0:
		w.writeStage(s, (*reader).writeTurned)
	default:
		w.writeRowsForCrews(g)
	}
}

func (w *writer) writeRowsForCrews(g *stageGroup) {
	perTask, room := g.rowsPerCrew(), g.roomForRows()
	lo, hi := w.deal(g.rows, perTask)
	for _, s := range g.stages {
		row := s.root.Size / g.rows
		// What does not fit is handed on through the device's memory, where it is likely to be cached still.
		if bytes := perTask*row*max(4, s.out.Kind.Size()) + ir.SharedAlignment; g.isPrivate(s) && bytes <= room {
			w.places[s.out], room = place{w.Scratch(s.out.Kind, perTask*row), w.With(ir.Mul, lo, int64(row))}, room-bytes
		}
		w.writeStage(s, func(r *reader) {
			if perTask > 1 {
				r.loop(r.With(ir.Mul, lo, int64(row)), r.With(ir.Mul, hi, int64(row)), s.root.Size, true, r.writeElement)
				return
			}
			first := r.Variable(lo, max(2, g.rows)).Times(row)
			r.count(row, !s.lanesWithin, func(i index.Expr) { r.writeElement(first.Plus(i)) })
		})
	}
}

// turnedTile is the side of the squares in which a transpose is done.
const turnedTile = 32

// turnedAxis returns an outer loop along which more loads are of neighbours than along the last, or -1.
func (s *stage) turnedAxis() int {
	last := len(s.loops) - 1
	if s.loops[last] < turnedTile/2 || s.out.Device.Caps.SharedBytes < 2*turnedTile*turnedTile*s.out.Kind.Size() {
		return -1
	}
	for axis, length := range s.loops[:last] {
		if length >= turnedTile/2 && s.trial.scattered(s.trial.loops[axis]) < s.trial.scattered(s.trial.loops[last]) {
			return axis
		}
	}
	return -1
}

// writeTurned computes a square of the result down its columns, and stores it along its rows, so that both are coalesced.
func (r *reader) writeTurned() {
	s := r.stage
	axis, last := s.turnedAxis(), len(s.loops)-1
	counts, starts := slices.Clone(s.loops), make([]index.Expr, len(s.loops))
	counts[axis], counts[last] = ints.CeilDiv(counts[axis], turnedTile), ints.CeilDiv(counts[last], turnedTile)
	r.step.tasks = 1
	for _, n := range counts {
		r.step.tasks *= n
	}
	rest := r.Variable(r.Task(), r.step.tasks)
	for i, n := range slices.Backward(counts) {
		rest, starts[i] = r.DivMod(rest, n)
	}
	const step = turnedTile + 1 // so that a column lies in different banks
	square := r.Scratch(s.out.Kind, turnedTile*step)
	sweep := func(downColumns bool, visit func(at index.Expr, place *ir.Value)) {
		r.count(turnedTile*turnedTile, true, func(turn index.Expr) {
			row, column := r.DivMod(turn, turnedTile)
			if downColumns {
				row, column = column, row
			}
			at, inside := index.Const(0), r.True()
			for i, along := range starts {
				if offset, cut := map[int]index.Expr{axis: row, last: column}[i]; cut {
					along = along.Times(turnedTile).Plus(offset)
					inside = r.Op(ir.And, inside, r.isBelow(along, s.loops[i]))
				}
				at = at.Times(s.loops[i]).Plus(r.Below(along, s.loops[i]))
			}
			r.If(inside, func() { visit(at, row.Times(step).Plus(column).Emit(r.Builder)) }, nil)
		})
	}
	sweep(true, func(at index.Expr, place *ir.Value) { r.Store(square, place, r.read(s.root, at)) })
	sweep(false, func(at index.Expr, place *ir.Value) { r.store(at, r.LoadAs(s.out.Kind, square, place)) })
}

// isBelow returns whether e < n.
func (r *reader) isBelow(e index.Expr, n int) *ir.Value {
	if _, hi := e.Range(); hi < n {
		return r.True()
	}
	return r.With(ir.Lt, e.Emit(r.Builder), int64(n))
}

// spread runs body for each of n items, in tasks of perTask.
func (r *reader) spread(n, perTask int, body func(item index.Expr)) {
	lo, hi := r.deal(n, perTask)
	r.loop(lo, hi, n, true, body)
}
