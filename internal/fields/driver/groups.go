package driver

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
)

// This file decides the shape of tasks that are work groups. Each takes a box of the loop's grid, over which
// its threads are laid like a tile, along the last axis first, so that neighbours touch neighbouring cells:
//
//	lanes thread in 0..256 {
//	  for i := box.i + thread>>6; i < box.end.i; i += 4 {
//	    for j := box.j + thread&63; j < box.end.j; j += 64 { turn(i, j) }
//	} }

const (
	groupThreads = 256
	// A thread does a few turns if there are plenty, so that it has several loads under way, and
	// many where its group ends by adding up what it has gathered.
	fewTurns, gatheringTurns = 4, 32
	// With this many groups for each that runs at once, the last to end keep few others waiting.
	groupsPerPlace = 4
	// Past mostGroups, or the limit for those that gather, threads do more turns instead.
	mostGroups                    = 1 << 16
	leastGathering, mostGathering = 256, 4096
	// Nothing is gained by gathering over more turns than this, and some drivers end long threads.
	manyTurns = 1024
	// A thread does at most this many turns along an axis between two looks for an interrupt.
	turnsPerPoll = 32
)

// isGrouped reports whether a device's loops are planned for work groups, as those of all that are apart from the host are.
func isGrouped(d *device.Device) bool { return d.Caps.Group > 0 || d.Caps.Apart }

// A tiling cuts a loop's grid into boxes.
type tiling struct {
	threadBits int // a group has two to this power
	turns      int // for each thread, if that leaves enough groups
	enough     int
	most       int  // groups
	fixed      *box // if every length is a constant
	slots      []struct{ bits, turns, pieces slot }
}

// A box has, along each axis, two to the power of bits threads that do so many turns. The axis has that many pieces.
type box [mostAxes]struct{ bits, turns, pieces int }

// newTiling takes a length for each axis, which is nil if it is no value of the routine.
func (s *schedule) newTiling(lengths []*ir.Value, loopsInside, gathers bool) *tiling {
	caps := s.device.Caps
	t := &tiling{threadBits: bits.Len(uint(min(cmp.Or(caps.Group, groupThreads), groupThreads))) - 1, turns: fewTurns, enough: groupsPerPlace * caps.Threads, most: mostGroups}
	if gathers {
		t.turns, t.most = gatheringTurns, min(max(t.enough, leastGathering), mostGathering)
	}
	if loopsInside {
		t.turns = 1
		if gathers {
			t.most = mostGathering
		}
	}
	var known []int
	for _, length := range lengths {
		t.slots = append(t.slots, struct{ bits, turns, pieces slot }{s.newSlot(), s.newSlot(), s.newSlot()})
		if length != nil && length.Op == ir.Const {
			known = append(known, max(int(length.Imm), 1))
		}
	}
	if len(known) == len(lengths) {
		t.fixed = new(t.boxFor(known))
	}
	return t
}

func (t *tiling) boxFor(lengths []int) (b box) {
	left := t.threadBits
	for axis, n := range slices.Backward(lengths) {
		a := &b[axis]
		if a.bits = left; axis > 0 {
			a.bits = min(left, bits.Len(uint(n-1)))
		}
		a.turns, a.pieces, left = 1, ints.CeilDiv(n, 1<<a.bits), left-a.bits
	}
	turns := 1.0
	double := func(axis int) {
		turns, b[axis].turns, b[axis].pieces = 2*turns, 2*b[axis].turns, ints.CeilDiv(b[axis].pieces, 2)
	}
	// Going down the rows, a stencil finds most of what it reads in the nearest cache.
	for axis := 0; axis < len(lengths) && turns < float64(t.turns) && b.groups() >= float64(2*t.enough); {
		if b[axis].pieces == 1 {
			axis++
		} else {
			double(axis)
		}
	}
	for b.groups() > mostGroups || b.groups() > float64(t.most) && turns < manyTurns {
		longest := 0
		for axis := range lengths {
			if b[axis].pieces > b[longest].pieces {
				longest = axis
			}
		}
		double(longest)
	}
	return b
}

// groups is a float, since the lengths' product may be as large as it likes.
func (b *box) groups() float64 {
	n := 1.0
	for _, a := range b {
		n *= float64(max(a.pieces, 1))
	}
	return n
}

// cut sets the arguments for a launch over positive lengths, and returns how many groups it has.
func (t *tiling) cut(f *frame, lengths []int) int {
	if t.fixed != nil {
		return int(t.fixed.groups())
	}
	b := t.boxFor(lengths)
	for axis, s := range t.slots {
		f.set(s.bits, b[axis].bits)
		f.set(s.turns, b[axis].turns)
		f.set(s.pieces, b[axis].pieces)
	}
	return int(b.groups())
}

// turnsOfThread returns how many turns each thread does, on average.
func (t *tiling) turnsOfThread(lengths []int, groups int) float64 {
	turns := 1 / float64(groups<<t.threadBits)
	for _, n := range lengths {
		turns *= float64(n)
	}
	return turns
}

// A share is what one thread does along one axis: at most so many turns, from first on, two to the power of bits apart.
type share struct{ first, bits, turns, length *ir.Value }

// loops writes the running group's turns, and gives body their Indices.
func (t *tiling) loops(w *writer, lengths []*ir.Value, body func(index []*ir.Value)) {
	shares, corner, rest := make([]share, len(lengths)), make([]*ir.Value, len(lengths)), w.Task()
	for axis, length := range slices.Backward(lengths) {
		s, piece := &shares[axis], rest
		if t.fixed != nil {
			a := t.fixed[axis]
			*s = share{bits: w.Index(a.bits), turns: w.Index(a.turns)}
			piece, rest = w.With(ir.Rem, rest, int64(a.pieces)), w.With(ir.Div, rest, int64(a.pieces))
		} else if *s = (share{bits: w.Index(t.threadBits), turns: w.index(t.slots[axis].turns)}); len(lengths) > 1 {
			s.bits = w.index(t.slots[axis].bits)
		}
		if t.fixed == nil && axis > 0 { // GPUs divide 64 bits slowly
			task, pieces := w.Convert(rest, ir.Uint32), w.Convert(w.index(t.slots[axis].pieces), ir.Uint32)
			piece, rest = w.Convert(w.Op(ir.Rem, task, pieces), ir.Index), w.Convert(w.Op(ir.Div, task, pieces), ir.Index)
		}
		s.length, corner[axis] = length, w.Mul(piece, w.shifted(s.turns, s.bits))
	}
	w.Lanes(w.Index(0), w.Index(1<<t.threadBits), func(thread *ir.Value) {
		for axis := len(shares) - 1; axis >= 0; axis-- {
			s, own := &shares[axis], thread
			if axis > 0 {
				own, thread = w.Op(ir.And, thread, w.With(ir.Sub, w.shifted(w.Index(1), s.bits), 1)), w.Op(ir.Shr, thread, s.bits)
			}
			s.first = w.Add(corner[axis], own)
		}
		index := make([]*ir.Value, len(lengths))
		var nest func(axis int)
		nest = func(axis int) {
			if axis == len(index) {
				body(index)
				return
			}
			t.along(w, axis, shares[axis], func(i *ir.Value) {
				index[axis] = i
				nest(axis + 1)
			})
		}
		nest(0)
	})
}

// shifted multiplies where it can, since passes know more about products.
func (w *writer) shifted(x, bits *ir.Value) *ir.Value {
	if n, known := constant(bits); known {
		return w.With(ir.Mul, x, 1<<n)
	}
	return w.Op(ir.Shl, x, bits)
}

// isBrief reports whether a launch is sure to end soon, so that it need not look for an interrupt, nor Go wait for it.
func (t *tiling) isBrief() bool {
	turns := 1.0
	for axis := range t.slots {
		if t.fixed != nil {
			turns *= float64(t.fixed[axis].turns)
		}
	}
	return t.fixed != nil && turns*t.fixed.groups() <= turnsPerPoll*mostGroups
}

// along writes one thread's loop over an axis.
func (t *tiling) along(w *writer, axis int, s share, turn func(i *ir.Value)) {
	at := func(n *ir.Value) *ir.Value { return w.Add(s.first, w.shifted(n, s.bits)) }
	if t.isBrief() { // a constant count lets the device's compiler unroll the loop
		a := t.fixed[axis]
		w.For(w.Index(0), s.turns, 1, func(n *ir.Value) {
			inside := w.True()
			if !s.length.Is(uint64(a.pieces * a.turns << a.bits)) {
				inside = w.Op(ir.Lt, at(n), s.length)
			}
			w.If(inside, func() { turn(at(n)) }, nil)
		})
		return
	}
	left := w.With(ir.Add, w.Op(ir.Shr, w.With(ir.Sub, w.Sub(s.length, s.first), 1), s.bits), 1)
	count := w.Op(ir.Min, s.turns, left)
	w.For(w.Index(0), count, turnsPerPoll, func(from *ir.Value) {
		w.Poll()
		w.For(from, w.Op(ir.Min, w.With(ir.Add, from, turnsPerPoll), count), 1, func(n *ir.Value) { turn(at(n)) })
	})
}
