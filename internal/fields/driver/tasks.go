package driver

import (
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
)

// This file alone decides the shape of tasks.

const (
	mostAxes = 3
	// workOfTask is the least work that is worth handing to another thread.
	workOfTask = 1 << 16
	// Many tasks for each thread even out turns that differ in cost.
	tasksPerThread, mostTasks = 32, 4096
	// An axis shorter than this would leave most of a vector's lanes idle.
	shortAxis = 8
	// A Lanes loop does at most this many turns between two looks for an interrupt.
	stripLength = 4096
	// With fewer even strips than this, the threads' shares could differ noticeably.
	stripsPerThread = 8
	// A loop of at most this many turns, with no loop inside it, does not look for one at all.
	shortLoop = 256
	noLanes   = -1
)

func taskLimit(caps device.Caps) int { return min(caps.Threads*tasksPerThread, mostTasks) }

// tasksFor returns how many tasks so much work deserves.
func tasksFor(work tally, caps device.Caps) int {
	return max(1, min(saturate(work.ops)/workOfTask, taskLimit(caps)))
}

// A grid cuts each axis of a loop into chunks, and gives each task one chunk of each. The lengths
// are never multiplied together, so their product may be as large as it likes.
type grid struct {
	caps  device.Caps
	axes  []gridAxis
	lanes int // the axis whose loop is an ir.Lanes, or noLanes
}

type gridAxis struct {
	whole         bool // it is never cut, so a constant length stays one in the kernel
	chunk, pieces slot
	strip         int // if not zero, it divides the length and every chunk
}

// evenStrip returns a constant count for the Lanes loops over an axis that is cut, or zero if there is no good
// one. Such loops need neither masks nor code for their last turns, and so compile sooner and run faster.
func evenStrip(length *ir.Value, caps device.Caps) int {
	if length == nil || length.Op != ir.Const {
		return 0
	}
	n, least := int(length.Imm), max(caps.VectorBytes, 1)
	strip := min(n&-n, stripLength)
	for strip > least && n/strip < taskLimit(caps) {
		strip /= 2
	}
	if strip < least || n/strip < stripsPerThread*caps.Threads {
		return 0
	}
	return strip
}

// lanesAxis returns the axis that suits vectors best: the last, unless it is short and an earlier one is longer.
func lanesAxis(lengths []*ir.Value) int {
	best := len(lengths) - 1
	for axis := best - 1; axis >= 0; axis-- {
		n, known := constant(lengths[best])
		if other, fixed := constant(lengths[axis]); known && n < shortAxis && (!fixed || other > n) {
			best = axis
		}
	}
	return best
}

// newGrid takes a length for each axis, which is nil if it is no value of the routine.
func (s *schedule) newGrid(lengths []*ir.Value, lanes int) *grid {
	g := &grid{caps: s.device.Caps, lanes: lanes}
	rows := 1.0 // the axes so far are known to have so many indices
	for axis, length := range lengths {
		whole := lanes != noLanes && axis > lanes || rows >= float64(taskLimit(g.caps))
		a := gridAxis{whole: whole, chunk: s.newSlot(), pieces: s.newSlot()}
		if axis == lanes && !whole {
			a.strip = evenStrip(length, g.caps)
		}
		g.axes = append(g.axes, a)
		if length != nil && length.Op == ir.Const {
			rows *= float64(int64(length.Imm))
		}
	}
	return g
}

// cut sets the arguments for at most wanted tasks over positive lengths, and returns how many there are.
func (g *grid) cut(f *frame, lengths []int, wanted int) int {
	tasks := 1
	for axis, n := range lengths {
		a := g.axes[axis]
		if a.whole {
			continue
		}
		chunk := ints.CeilDiv(n, wanted/tasks)
		if a.strip != 0 {
			chunk = ints.RoundUp(chunk, a.strip)
		} else if axis == g.lanes && chunk <= n/2 {
			// Whole vectors and cache lines are best, though not at the price of idle threads.
			unit := min(max(g.caps.VectorBytes/4, 1), 64)
			if rounded := ints.RoundUp(chunk, unit); tasks*ints.CeilDiv(n, rounded) >= min(wanted, g.caps.Threads) {
				chunk = rounded
			}
		}
		f.set(a.chunk, chunk)
		f.set(a.pieces, ints.CeilDiv(n, chunk))
		tasks *= ints.CeilDiv(n, chunk)
	}
	return tasks
}

// A span is the Indices from lo up to hi.
type span struct {
	lo, hi *ir.Value
	strip  int // if not zero, it divides hi - lo
}

// spans writes which part of each axis is the running task's. The lengths are Indices.
func (g *grid) spans(w *writer, lengths []*ir.Value) []span {
	spans, rest := w.wholeSpans(lengths), w.Task()
	for axis := len(lengths) - 1; axis >= 0; axis-- {
		a, piece := g.axes[axis], rest
		if a.whole {
			continue
		}
		if axis > 0 {
			pieces := w.index(a.pieces)
			piece, rest = w.Op(ir.Rem, rest, pieces), w.Op(ir.Div, rest, pieces)
		}
		lo := w.Mul(piece, w.index(a.chunk))
		spans[axis] = span{lo, w.Add(lo, w.Op(ir.Min, w.index(a.chunk), w.Sub(lengths[axis], lo))), a.strip}
	}
	return spans
}

func (w *writer) wholeSpans(lengths []*ir.Value) []span {
	spans := make([]span, len(lengths))
	for axis, n := range lengths {
		spans[axis] = span{lo: w.Index(0), hi: n}
	}
	return spans
}

// loops writes a loop for each span, of which one may be a Lanes loop, and gives body their Indices.
// loopsInside says whether body has loops of its own.
func (w *writer) loops(spans []span, lanes int, loopsInside bool, body func(index []*ir.Value)) {
	index := make([]*ir.Value, len(spans))
	var nest func(axis int)
	nest = func(axis int) {
		if axis == len(spans) {
			body(index)
			return
		}
		turn := func(i *ir.Value) {
			index[axis] = i
			nest(axis + 1)
		}
		lo, hi, strip := spans[axis].lo, spans[axis].hi, spans[axis].strip
		n, known := constant(w.Sub(hi, lo))
		switch innermost := axis == len(spans)-1 && !loopsInside; {
		case axis == lanes && known && n <= stripLength:
			w.Lanes(lo, hi, turn)
		case axis == lanes && strip != 0:
			w.For(lo, hi, strip, func(from *ir.Value) {
				w.Poll()
				w.Lanes(w.Index(0), w.Index(strip), func(i *ir.Value) { turn(w.Add(from, i)) })
			})
		case axis == lanes:
			w.For(lo, hi, stripLength, func(from *ir.Value) {
				w.Poll()
				w.Lanes(from, w.Add(from, w.With(ir.Min, w.Sub(hi, from), stripLength)), turn)
			})
		default:
			w.For(lo, hi, 1, func(i *ir.Value) {
				if !innermost || !known || n > shortLoop {
					w.Poll()
				}
				turn(i)
			})
		}
	}
	nest(0)
}
