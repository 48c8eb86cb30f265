package adjoint

import (
	"math/bits"

	"github.com/kiln-nb/kiln/internal/ir"
)

// The tape starts with these Int64s.
const (
	usedWord = iota // how many of its bytes are taken
	lostWord        // a lossKind, once a launch has dropped a gradient

	headerBytes = ir.ScratchAlignment
)

// A lossKind is a way in which a kernel drops a gradient.
type lossKind int

const (
	lostToBits lossKind = iota + 1
	lostToQuantising
)

// A slot names something that the forward kernel keeps about an instruction.
type slot struct {
	of   *ir.Value
	role role
}

type role uint8

const (
	result role = iota
	mark        // whether its result, or the element that it cleared, depended on the xs
	start       // where a For's frames start, or a While's last one does
	link        // in a While's frame, where the one before starts; zero in the first
)

// A frame is what one task, or one turn of a loop, keeps. It gains its slots as the reverse kernel is
// written. The n frames of a For are interleaved, slot by slot, so that neighbouring turns load as a vector.
type frame struct {
	bytes   int
	offsets map[slot]int
	spare   [9]span // by size of element: what is left of the last word that held some
}

type span struct{ lo, hi int }

func (f *frame) offset(s slot, size, count int) int {
	if offset, ok := f.offsets[s]; ok {
		return offset
	}
	spare := &f.spare[size]
	if spare.hi-spare.lo < size*count {
		*spare = span{f.bytes, f.bytes + (size*count+7)&^7}
		f.bytes = spare.hi
	}
	if f.offsets == nil {
		f.offsets = map[slot]int{}
	}
	f.offsets[s] = spare.lo
	spare.lo += size * count
	return f.offsets[s]
}

// A site is where on the tape the current run of a block keeps its slots.
type site struct {
	*frame
	start       *ir.Value // in bytes
	turns, turn *ir.Value // of the loop that has the frame
	copies      int       // how many times the inline loops around the block run it
	copy        *ir.Value
}

func newSite(b *ir.Builder, f *frame, start, turns, turn *ir.Value) site {
	return site{f, start, turns, turn, 1, b.Index(0)}
}

func singleSite(b *ir.Builder, f *frame, start *ir.Value) site {
	return newSite(b, f, start, b.Index(1), b.Index(0))
}

// within returns the site of one turn of an inline loop.
func (at site) within(b *ir.Builder, turns int, turn *ir.Value) site {
	at.copies, at.copy = at.copies*turns, b.Add(b.With(ir.Mul, at.copy, int64(turns)), turn)
	return at
}

func (at site) index(b *ir.Builder, s slot, k ir.Kind) *ir.Value {
	row := b.With(ir.Add, at.copy, int64(at.offset(s, k.Size(), at.copies)/k.Size()))
	first := b.With(ir.Shr, at.start, int64(bits.TrailingZeros(uint(k.Size()))))
	return b.Add(b.Add(first, b.Mul(row, at.turns)), at.turn)
}

// countTurns returns how many turns a For or Lanes from lo to hi makes.
func countTurns(b *ir.Builder, loop, lo, hi *ir.Value) *ir.Value {
	span := b.With(ir.Max, b.Sub(hi, lo), 0)
	return b.With(ir.Div, b.With(ir.Add, span, int64(loop.Imm)-1), int64(loop.Imm))
}

// extras are the last Params of both derived kernels, after the one that order adds.
type extras struct {
	tasks *ir.Value
	start *ir.Value // of the tasks' frames, which lie one after another
	// stride is the size of a task's frame, which is unknown until the reverse has been written.
	stride *ir.Value
	limit  *ir.Value // of the tape
}

func addExtras(b *ir.Builder) extras {
	return extras{b.Param(ir.Index), b.Param(ir.Index), b.Param(ir.Index), b.Param(ir.Index)}
}

func (e extras) taskSite(b *ir.Builder, s *study, task *ir.Value) site {
	return singleSite(b, s.frames[nil], b.Add(e.start, b.Mul(task, e.stride)))
}
