package schedule

import (
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// A row shorter than this has too few whole cache lines to gain by aligning its stores.
const shortestAligned = 32 * wideLoop

// streamIfLarge has the stage's result go past the caches if it is large and the plan does not read it again.
// The launch says so, which keeps the code the same for every size.
func (r *reader) streamIfLarge() {
	s := r.stage
	from, streams := s.out.Device.Caps.StreamsFrom, 0
	if from == 0 {
		return
	}
	if s.out.Bytes() >= from && len(s.fusion.uses[s.out.Number]) == 0 {
		streams, r.aligns = 1, s.out == s.root
	}
	r.streams = r.With(ir.Ne, r.fixed(streams), 0)
}

// lineLength is how many of the result's elements fill a cache line.
func (r *reader) lineLength() int { return ir.ScratchAlignment / r.stage.out.Kind.Size() }

// toNextLine returns how many elements lie between element at of the result and the next start of a cache line.
func (r *reader) toNextLine(at *ir.Value) *ir.Value {
	return r.With(ir.And, r.Op(ir.Neg, at), int64(r.lineLength()-1))
}

// expectRows says that the stage stores rows of n elements. Streaming pays only for whole cache lines.
func (r *reader) expectRows(n int) {
	if r.aligns = r.aligns && n%r.lineLength() != 0; r.aligns && n < shortestAligned {
		r.aligns, r.streams = false, nil
	}
}

// storingLanes is a Lanes loop whose turn i stores element first+i of the result.
// If the stage aligns, the same code runs three times: up to the first whole cache line, over those, and after them.
func (r *reader) storingLanes(first index.Expr, lo, hi *ir.Value, body func(i *ir.Value)) {
	if !r.aligns {
		r.Lanes(lo, hi, body)
		return
	}
	from := r.Op(ir.Min, r.Add(lo, r.toNextLine(r.Add(first.Emit(r.Builder), lo))), hi)
	to := r.Add(from, r.With(ir.And, r.Sub(hi, from), -int64(r.lineLength())))
	r.For(r.Index(0), r.Index(3), 1, func(part *ir.Value) {
		before, whole := r.With(ir.Eq, part, 0), r.With(ir.Eq, part, 1)
		r.streams = whole
		r.Lanes(r.Select(before, lo, r.Select(whole, from, to)), r.Select(before, from, r.Select(whole, to, hi)), body)
	})
}
