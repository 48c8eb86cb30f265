package schedule

import (
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// scanChunk is how many elements are read, totalled and stored at a time. With few, memory keeps busy meanwhile.
const scanChunk = 512

// A scanner writes a Scan for a device whose tasks are threads. A sheet is the elements that share an outer index.
// Where the Scan has a second source, a sheet is done in pieces, each from the totals of those before it.
type scanner struct {
	*reader
	graph.Axis
	node          *graph.Node
	kind          ir.Kind // of totals
	piece, pieces int
}

func (r *reader) writeScan() {
	n := r.stage.out
	s := &scanner{reader: r, Axis: n.Axis(), node: n, kind: graph.TotalKind(n.Kind), piece: n.Dims[3]}
	s.pieces = ints.CeilDiv(s.Len, s.piece)
	r.headline("cum"+reductionNames[n.Fn], n)
	r.operations++
	r.step.work = 4 * n.Size
	r.streamIfLarge()
	switch {
	case s.Inner >= wideLoop:
		s.writeWide()
	case s.Len*s.Inner < scanChunk/2:
		s.writeShort()
	default:
		s.writeLong()
	}
}

// eachPiece gives each task some pieces, or one of so many parts of a piece. It calls body with the piece's rows,
// and with a function that gives a column's total before them.
func (s *scanner) eachPiece(parts int, body func(outer, part index.Expr, lo, hi *ir.Value, before func(column index.Expr) *ir.Value)) {
	count := s.Outer * s.pieces * parts
	lo, hi := s.deal(count, max(1, taskWork*parts/(s.piece*s.Inner)))
	s.loop(lo, hi, count, false, func(item index.Expr) {
		outer, piece, part := s.unflatten(item, s.pieces, parts)
		top := piece.Times(s.piece).Emit(s.Builder)
		body(outer, part, top, s.With(ir.Min, s.With(ir.Add, top, int64(s.piece)), int64(s.Len)), func(column index.Expr) *ir.Value {
			if s.pieces == 1 {
				return s.identity()
			}
			previous := s.Below(piece.Plus(index.Const(-1)), s.pieces)
			at := flatten(graph.Axis{Len: s.pieces, Inner: s.Inner}, outer, previous, column)
			return s.readIf(s.With(ir.Ne, top, 0), s.identity(), s.node.Src[1], at)
		})
	})
}

func (s *scanner) identity() *ir.Value {
	return s.Word(ir.Scalar(s.kind), s.node.Fn.Identity(s.kind))
}

// writeWide adds row after row to a row of totals.
func (s *scanner) writeWide() {
	parts := max(ints.CeilDiv(s.Inner, columnsAtOnce/2), min(s.Inner/(2*fewestColumns), ints.CeilDiv(s.node.Device.Caps.Threads, s.Outer*s.pieces)))
	across := slicing{s.Inner, evenly(s.Inner, parts, wideLoop)}
	totals := s.Scratch(s.kind, across.longest())
	s.expectRows(s.Inner)
	s.ahead = rowsEarly * s.Inner
	s.eachPiece(across.count(), func(outer, part index.Expr, lo, hi *ir.Value, before func(index.Expr) *ir.Value) {
		left, right := across.bounds(s.Builder, part)
		s.Lanes(left, right, func(i *ir.Value) { s.Store(totals, s.Sub(i, left), before(s.Variable(i, s.Inner))) })
		s.loop(lo, hi, s.Len, false, func(along index.Expr) {
			first := flatten(s.Axis, outer, along, index.Const(0))
			s.storingLanes(first, left, right, func(i *ir.Value) {
				at, place := first.Plus(s.Variable(i, s.Inner)), s.Sub(i, left)
				total := s.Op(s.node.Fn, s.Load(totals, place), s.Cast(s.read(s.node.Src[0], at), s.kind))
				s.Store(totals, place, total)
				s.store(at, s.Cast(total, s.node.Kind))
			})
		})
	})
}

// writeShort takes many small sheets at a time.
func (s *scanner) writeShort() {
	sheet := s.Len * s.Inner
	sheets := wideLoop * ints.CeilDiv(scanChunk, wideLoop*sheet) // so that they are whole cache lines
	lo, hi := s.deal(s.Outer, sheets)
	s.expectRows(sheets * sheet)
	from, to := s.With(ir.Mul, lo, int64(sheet)), s.With(ir.Mul, hi, int64(sheet))
	s.throughScratch(index.Const(0), from, to, s.node.Size, sheets*sheet, func(chunk *ir.Buffer) {
		s.For(s.Index(0), s.Sub(to, from), sheet, func(start *ir.Value) {
			s.total(chunk, start, s.Index(sheet), s.totals(func(index.Expr) *ir.Value { return s.identity() }))
		})
	})
}

// writeLong takes a narrow sheet a chunk at a time.
func (s *scanner) writeLong() {
	rows := scanChunk / s.Inner / wideLoop * wideLoop
	s.aligns = s.aligns && s.Outer > 1
	s.expectRows(s.Len * s.Inner)
	s.eachPiece(1, func(outer, _ index.Expr, lo, hi *ir.Value, before func(index.Expr) *ir.Value) {
		totals := s.totals(before)
		first, start, end := outer.Times(s.Len*s.Inner), s.With(ir.Mul, lo, int64(s.Inner)), s.With(ir.Mul, hi, int64(s.Inner))
		skewed := start
		if s.aligns && s.Inner == 1 { // a short first chunk leaves the others whole cache lines
			skewed = s.Sub(start, s.With(ir.And, s.Add(first.Emit(s.Builder), start), int64(s.lineLength()-1)))
		}
		s.For(skewed, end, rows*s.Inner, func(i *ir.Value) {
			from, to := s.Op(ir.Max, i, start), s.Op(ir.Min, s.With(ir.Add, i, int64(rows*s.Inner)), end)
			s.throughScratch(first, from, to, s.Len*s.Inner, scanChunk, func(chunk *ir.Buffer) {
				s.total(chunk, s.Index(0), s.Sub(to, from), totals)
			})
		})
	})
}

// totals declares a variable for each column.
func (s *scanner) totals(before func(column index.Expr) *ir.Value) []*ir.Value {
	totals := make([]*ir.Value, s.Inner)
	for i := range totals {
		totals[i] = s.Var(before(index.Const(i)))
	}
	return totals
}

// throughScratch reads elements [lo, hi) of the n from first on, which are no more than most, has them totalled
// in place, and stores them. So all but the totalling is done in lanes.
func (s *scanner) throughScratch(first index.Expr, lo, hi *ir.Value, n, most int, total func(chunk *ir.Buffer)) {
	chunk := s.Scratch(s.kind, most)
	s.loop(lo, hi, n, !s.divides(n), func(i index.Expr) {
		s.Store(chunk, s.Sub(i.Emit(s.Builder), lo), s.Cast(s.read(s.node.Src[0], first.Plus(i)), s.kind))
	})
	total(chunk)
	s.storingLanes(first, lo, hi, func(i *ir.Value) {
		s.store(first.Plus(s.Variable(i, n)), s.Cast(s.Load(chunk, s.Sub(i, lo)), s.node.Kind))
	})
}

// divides reports whether walking along n elements of the source takes divisions, which vectors do slowly.
func (s *scanner) divides(n int) bool {
	r := newWriter(nil).newReader(s.stage)
	outer, along := r.Variable(r.Task(), s.node.Size/n), r.Variable(r.Task(), n)
	r.read(s.node.Src[0], outer.Times(n).Plus(along))
	return !s.node.Device.Caps.PaysPerLane && r.Cut(along) > 0
}

// total runs through n elements of chunk from start on, which are whole rows.
func (s *scanner) total(chunk *ir.Buffer, start, n *ir.Value, totals []*ir.Value) {
	caps, end, step := s.node.Device.Caps, s.Add(start, n), s.Inner
	lanes := caps.VectorBytes / s.kind.Size()
	if sheet := s.Len * s.Inner; sheet <= wideLoop {
		step = sheet
	} else if s.Inner == 1 && graph.MayReorder(s.node.Kind) && lanes >= 4 && !caps.PaysPerLane {
		rest := s.Add(start, s.With(ir.And, n, -int64(lanes)))
		s.inVectors(chunk, start, rest, totals[0], lanes)
		start = rest
	}
	s.For(start, end, step, func(row *ir.Value) {
		for i := range step {
			place, total := s.With(ir.Add, row, int64(i)), totals[i%s.Inner]
			s.Set(total, s.Op(s.node.Fn, s.Get(total), s.Load(chunk, place)))
			s.Store(chunk, place, s.Get(total))
		}
	})
}

// inVectors totals whole vectors of chunk. Within one, each step doubles how far back a lane's total reaches.
func (s *scanner) inVectors(chunk *ir.Buffer, lo, hi, total *ir.Value, lanes int) {
	// If LLVM knew that zeros slide in, it would choose a slower instruction.
	fn, none := s.node.Fn, s.Splat(s.Add(s.identity(), s.Cast(s.fixed(0), s.kind)), lanes)
	carried := s.Var(s.Splat(s.Get(total), lanes))
	s.For(lo, hi, lanes, func(i *ir.Value) {
		x := s.LoadLanes(chunk, i, lanes)
		for reach := 1; reach < lanes; reach *= 2 {
			x = s.Op(fn, s.Pure(ir.Slide, x.Type, uint64(lanes-reach), none, x), x)
		}
		s.Store(chunk, i, s.Op(fn, s.Get(carried), x))
		s.Set(carried, s.Op(fn, s.Get(carried), s.Splat(lastLane(s.Builder, x), lanes)))
	})
	s.Set(total, lastLane(s.Builder, s.Get(carried)))
}

func lastLane(b *ir.Builder, x *ir.Value) *ir.Value {
	for x.Type.IsVector() {
		x = b.Pure(ir.Half, ir.Type{Kind: x.Type.Kind, Lanes: x.Type.Lanes / 2}, 1, x)
	}
	return x
}
