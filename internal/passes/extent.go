package passes

import (
	"maps"
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
)

// unbounded stands for a count that is not known. Products of a few such counts are clamped back to it.
const unbounded = math.MaxInt32

func spanOf(loop *ir.Value) address { return addressOf(loop.Args[1]).plus(addressOf(loop.Args[0]), -1) }

// extent returns the most turns that a loop takes, and whether it always takes that many.
func extent(loop *ir.Value) (turns int64, exact bool) {
	if loop.Op == ir.While {
		return unbounded, false
	}
	span := spanOf(loop)
	most := max(0, span.most(reach))
	if most == unbounded {
		return unbounded, false
	}
	return (most + int64(loop.Imm) - 1) / int64(loop.Imm), len(span.terms) == 0
}

// turnsOf returns how many turns the innermost body of a nest always takes, or unbounded.
func turnsOf(nest []*ir.Value) int64 {
	product := int64(1)
	for _, loop := range nest {
		turns, exact := extent(loop)
		if !exact || turns == 0 {
			return unbounded
		}
		product = min(product*turns, unbounded)
	}
	return product
}

// countTurns returns how many turns a For or Lanes takes between these bounds, if they are constants and not far apart.
func countTurns(loop *ir.Value, bounds []*ir.Value) (turns int, known bool) {
	if !isCounted(loop) || bounds[0].Op != ir.Const || bounds[1].Op != ir.Const {
		return 0, false
	}
	if int64(bounds[1].Imm) <= int64(bounds[0].Imm) {
		return 0, true
	}
	span := bounds[1].Imm - bounds[0].Imm
	return int((span-1)/loop.Imm + 1), span < 1<<30
}

// longestSpan returns a bound on how far a loop's end is from its start, which is farthest for the first thread.
func longestSpan(loop *ir.Value) int64 {
	span := spanOf(loop)
	maps.DeleteFunc(span.terms, func(term *ir.Value, times int64) bool { return term.Op == ir.Thread && times < 0 })
	return span.most(reach)
}
