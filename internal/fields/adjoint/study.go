package adjoint

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A loop of fixed length keeps its turns' values in the frame around it, up to this many
// turns in all. Under a branch the room may go unused, so less is set aside.
const (
	mostInlineTurns  = 1 << 16
	mostGuardedTurns = 128
)

// A study is what both derived kernels must know about the original.
type study struct {
	kernel *ir.Kernel
	home   map[*ir.Value]*ir.Block
	uses   map[*ir.Value][]*ir.Value
	// active has the floats and variables that come from memory by steps that have a slope.
	active map[*ir.Value]bool
	// matters has the instructions that the reverse must undo, and the loops and branches around them.
	matters map[*ir.Value]bool
	// inline has the loops that need no frame of their own, and their numbers of turns.
	inline map[*ir.Value]int
	// wide has the Lanes loops that stay so.
	wide map[*ir.Value]bool
	// shadowed has the buffers that need a shadow.
	shadowed []*ir.Buffer
	// frames has one for each loop that matters and is not inline, and the task's at nil.
	frames map[*ir.Value]*frame
	// operations is nil unless gradients are checked, and alarms grows as the reverse kernels are written: see finite.go.
	operations map[*ir.Value]string
	alarms     []alarm
}

func newStudy(k *ir.Kernel) *study {
	s := &study{
		kernel: k, home: map[*ir.Value]*ir.Block{}, uses: map[*ir.Value][]*ir.Value{},
		active: map[*ir.Value]bool{}, matters: map[*ir.Value]bool{}, inline: map[*ir.Value]int{},
		wide: map[*ir.Value]bool{}, frames: map[*ir.Value]*frame{nil: {}},
	}
	for known := -1; known < len(s.active); {
		known = len(s.active)
		k.Body.Walk(s.spread)
	}
	s.survey(k.Body)
	s.planFrames(k.Body, mostInlineTurns)
	return s
}

func differentiable(k ir.Kind) bool { return k == ir.Float32 || k == ir.Float64 }

func (s *study) spread(v *ir.Value) {
	fed := slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return s.active[a] })
	switch {
	case v.Op == ir.Set || v.Op == ir.Accumulate:
		if fed {
			s.active[v.Args[0]] = true
		}
	case !differentiable(v.Type.Kind) || v.Op >= ir.Floor && v.Op <= ir.Trunc:
	case fed && !v.Op.Writes() || v.Op == ir.Load && v.Buffer.Space != ir.Table:
		s.active[v] = true
	}
}

// survey reports whether anything in blk matters.
func (s *study) survey(blk *ir.Block) (matters bool) {
	if blk == nil {
		return false
	}
	for _, v := range blk.Values {
		s.home[v] = blk
		for _, a := range v.Args {
			s.uses[a] = append(s.uses[a], v)
		}
		inBody, inElse := s.survey(v.Body), s.survey(v.Else)
		assigns := (v.Op == ir.Set || v.Op == ir.Accumulate) && s.active[v.Args[0]]
		if !inBody && !inElse && !assigns && !s.active[v] && !writesFloat(v) && !clears(v) {
			continue
		}
		s.matters[v], matters = true, true
		if v.Buffer != nil && !slices.Contains(s.shadowed, v.Buffer) {
			s.shadowed = append(s.shadowed, v.Buffer)
		}
	}
	return matters
}

func written(v *ir.Value) *ir.Value { return v.Args[len(v.Args)-1] }

func writesFloat(v *ir.Value) bool { return v.Op.Writes() && differentiable(written(v).Type.Kind) }

// clears reports whether v stores an integer zero, which is the one way in which integers overwrite floats.
func clears(v *ir.Value) bool {
	return v.Op == ir.Store && v.Buffer.Elem == ir.Mixed && written(v).Type.IsInt() && written(v).Is(0)
}

// planFrames reports whether a loop in blk claims frames. The turns of
// a Lanes loop cannot each do that, so one around such a loop runs in order.
func (s *study) planFrames(blk *ir.Block, room int) (claims bool) {
	if blk == nil {
		return false
	}
	for _, v := range blk.Values {
		turns, fixed := fixedTurns(v)
		switch {
		case v.Body == nil || !s.matters[v]:
		case v.Op == ir.If:
			inBody := s.planFrames(v.Body, min(room, mostGuardedTurns))
			claims = s.planFrames(v.Else, min(room, mostGuardedTurns)) || inBody || claims
		case v.Op == ir.For && fixed && turns <= room:
			s.inline[v] = turns
			claims = s.planFrames(v.Body, room/turns) || claims
		default:
			s.frames[v], claims = &frame{}, true
			s.wide[v] = !s.planFrames(v.Body, mostInlineTurns) && v.Op == ir.Lanes
		}
	}
	return claims
}

func fixedTurns(v *ir.Value) (turns int, ok bool) {
	if v.Op != ir.For || v.Args[0].Op != ir.Const || v.Args[1].Op != ir.Const {
		return 0, false
	}
	turns = int((v.Args[1].Imm - v.Args[0].Imm + v.Imm - 1) / v.Imm)
	return turns, turns > 0
}

// usedWithin reports whether a loop or branch uses v from outside it.
func (s *study) usedWithin(v *ir.Value) bool {
	return slices.ContainsFunc(s.uses[v], func(use *ir.Value) bool { return s.home[use] != s.home[v] })
}

// owned reports whether load's element is also stored to whenever it is loaded, so that no other turn or task can be reading it.
func (s *study) owned(load *ir.Value) bool {
	return slices.ContainsFunc(s.uses[load.Args[0]], func(use *ir.Value) bool {
		return use.Op == ir.Store && use.Buffer == load.Buffer && use.Args[0] == load.Args[0] &&
			written(use).Type == load.Type && s.home[use] == s.home[load]
	})
}

// loss returns how v, whose first operand is active, drops its gradient, if it does.
func (s *study) loss(v *ir.Value) lossKind {
	switch {
	case len(v.Args) == 0 || !s.active[v.Args[0]]:
	case v.Op == ir.Repack || v.Type.IsNarrow() || v.Op == ir.Bitcast && v.Imm == storage.Rounded:
		return lostToQuantising
	case v.Op == ir.Bitcast && !s.ignoresFraction(v, fractionBits[v.Args[0].Type.Kind]):
		return lostToBits
	}
	return 0
}

var fractionBits = map[ir.Kind]uint64{ir.Float32: 23, ir.Float64: 52}

// ignoresFraction reports whether a float's bits are only compared, or read for their sign and exponent. Those have no slope to lose.
func (s *study) ignoresFraction(bits *ir.Value, fraction uint64) bool {
	for _, use := range s.uses[bits] {
		constant := func(fits func(word uint64) bool) bool {
			return slices.ContainsFunc(use.Args, func(a *ir.Value) bool { return a.Op == ir.Const && fits(a.Imm) })
		}
		switch {
		case s.isOnlyReported(use):
		case use.Op == ir.Shr && use.Args[0] == bits && constant(func(count uint64) bool { return count >= fraction }):
		case use.Op == ir.And && constant(func(mask uint64) bool { return mask<<(64-fraction) == 0 }):
		case use.Op >= ir.Cast && use.Op <= ir.Bitcast && use.Type.IsInt() && s.ignoresFraction(use, fraction):
		default:
			return false
		}
	}
	// Bits that were turned straight back into a float have no uses left, and have lost nothing.
	return true
}
