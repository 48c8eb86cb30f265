package schedule

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

const (
	// A scan has a thread for each line if they are shorter than sharedScan, or if manyLines of them lie side by side.
	sharedScan, manyLines = 256, 2048
	// A scatter adds in order, and so gives the same bits in each run, if a line has no more terms than this.
	longestOrdered = 1 << 14
	// mostOwners is how many threads may share one line of such a scatter.
	mostOwners = 64
)

// writeScanForCrews gives a long line to a group. Each thread totals one piece, and then goes through it again from the total of those before.
func (r *reader) writeScanForCrews() {
	n := r.stage.out
	a, zero := n.Axis(), r.Index(0)
	r.headline("cum"+reductionNames[n.Fn], n)
	r.operations++
	sweep := func(line index.Expr, lo, hi *ir.Value, total *running, stores bool) {
		outer, inner := r.DivMod(line, a.Inner)
		r.loop(lo, hi, a.Len, false, func(along index.Expr) {
			at := flatten(a, outer, along, inner)
			if sum := total.add(r.read(n.Src[0], at)); stores {
				r.store(at, sum)
			}
		})
	}
	lines := a.Outer * a.Inner
	if a.Len < sharedScan || a.Inner >= 32 && lines >= manyLines {
		r.spread(lines, crewSize/4, func(line index.Expr) { sweep(line, zero, r.Index(a.Len), runningTotal(r.Builder, n), true) })
		return
	}
	r.step.tasks = lines
	line, pieces := r.Variable(r.Task(), lines), min(crewSize, ceilPower(int(math.Sqrt(float64(a.Len)))))
	length := int64(ints.CeilDiv(a.Len, pieces))
	sweepPiece := func(piece *ir.Value, total *running, stores bool) {
		lo := r.With(ir.Mul, piece, length)
		sweep(line, lo, r.With(ir.Min, r.With(ir.Add, lo, length), int64(a.Len)), total, stores)
	}
	var totals []*ir.Buffer
	r.Lanes(zero, r.Index(pieces), func(piece *ir.Value) {
		total := runningTotal(r.Builder, n)
		sweepPiece(piece, total, false)
		for i, part := range total.parts {
			totals = append(totals, r.Scratch(part.Type.Kind, pieces))
			r.Store(totals[i], piece, r.Get(part))
		}
	})
	r.Lanes(zero, r.Index(pieces), func(piece *ir.Value) {
		total := runningTotal(r.Builder, n)
		r.For(zero, piece, 1, func(earlier *ir.Value) {
			for _, parts := range totals {
				total.add(r.Load(parts, earlier))
			}
		})
		sweepPiece(piece, total, true)
	})
}

// writeScatterBase is the first of a ScatterAdd's two launches.
func (r *reader) writeScatterBase() {
	n := r.stage.out
	r.spread(n.Size, crewElements, func(at index.Expr) { r.store(at, r.read(n.Src[0], at)) })
}

// writeScatterForCrews is the second. Each element of a line is owned by one of a few threads, which all go through
// the line's terms. A line too long for that is added atomically, in any order.
func (r *reader) writeScatterForCrews() {
	n, caps := r.stage.out, r.stage.out.Device.Caps
	a, terms := n.Axis(), n.Src[1].Size
	lines := a.Outer * a.Inner
	added := graph.Axis{Outer: a.Outer, Len: terms / lines, Inner: a.Inner}
	r.headline("scatter_add", n)
	hasAtomics := !n.Kind.IsNarrow() && (n.Kind.Size() < 8 || !caps.LacksWideAtomics || caps.Only32Bits)
	if added.Len > longestOrdered && hasAtomics {
		r.spread(terms, crewElements, func(from index.Expr) {
			outer, _, inner := r.unflatten(from, added.Len, a.Inner)
			buffer, place := r.address(n, flatten(a, outer, r.checkedIndex(n, from), inner))
			r.Atomic(ir.Add, buffer, place, r.read(n.Src[2], from))
		})
		return
	}
	owners := floorPower(min(mostOwners, a.Len, added.Len/16, caps.Threads*crewSize/lines))
	r.spread(lines*owners, crewSize/4, func(item index.Expr) {
		outer, owner, inner := r.unflatten(item, owners, a.Inner)
		r.count(added.Len, false, func(along index.Expr) {
			from := flatten(added, outer, along, inner)
			picked := r.checkedIndex(n, from)
			owns := r.Op(ir.Eq, r.With(ir.And, picked.Emit(r.Builder), int64(owners-1)), owner.Emit(r.Builder))
			r.If(owns, func() {
				to := flatten(a, outer, picked, inner)
				r.store(to, r.Add(r.Load(r.address(n, to)), r.read(n.Src[2], from)))
			}, nil)
		})
	})
}
