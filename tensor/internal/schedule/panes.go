package schedule

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// This file has the stages that are not walked row by row. They take a pane of the result at a time, and
// first copy the operands that do not lie as it does to scratch memory, where they do.

const (
	// The sides of a transpose's pane: long enough for memory to be read and written in runs, and within the second cache.
	paneRowBytes, paneColumns = 512, 256
	// A processor does not foresee the leap to the next row of a pane, so so many are fetched early.
	rowsEarly = 2
	// A pane of short rows has about this many elements.
	shortPane = 1 << 10
	// Fewer rows than this are cut across, if they are longer than longPane, or threads would be left idle.
	fewRows, longPane = 64, 1 << 12
)

// A pane is rows [top, top+tall) and columns [left, left+wide) of two of a stage's loops.
type pane struct {
	top, left, tall, wide *ir.Value
	mostRows, pitch       int // the shape of an operand's copy
	block                 *ir.Block
	row, column           index.Expr // of the element being written
	place                 *ir.Value  // of that element in a copy
	// copier returns how to copy an operand whose neighbours lie so far apart, or nil if it is read where it is.
	copier func(down, across int) func(to *ir.Buffer, from source)
}

// A source is the elements of a buffer at origin + row*down + column*across.
type source struct {
	buffer       *ir.Buffer
	origin       *ir.Value
	down, across int
}

// at returns where an element of the pane is.
func (from source) at(b *ir.Builder, row, column *ir.Value) *ir.Value {
	return b.Add(from.origin, b.Add(b.With(ir.Mul, row, int64(from.down)), b.With(ir.Mul, column, int64(from.across))))
}

// readCopy returns an element from the pane's copy of its operand, or nil if that has none.
func (r *reader) readCopy(a access) *ir.Value {
	p := r.pane
	down, _ := a.at.Stride(p.row)
	across, _ := a.at.Stride(p.column)
	write := p.copier(down, across)
	if write == nil {
		return nil
	}
	to := r.Scratch(a.node.Kind, p.mostRows*p.pitch+wideLoop)
	r.Within(p.block, func() {
		from := source{down: down, across: across}
		from.buffer, from.origin = r.address(a.node, a.at.Plus(p.row.Times(-down)).Plus(p.column.Times(-across)))
		from.origin = from.at(r.Builder, p.top, p.left)
		write(to, from)
	})
	return r.Load(to, p.place)
}

// isRegular reports whether the stage only loads, and at fixed strides along the two loops.
func (t trial) isRegular(down, across int) bool {
	return !t.irregular && !slices.ContainsFunc(t.accesses, func(a access) bool {
		_, rows := a.at.Stride(t.loops[down])
		_, columns := a.at.Stride(t.loops[across])
		return !rows || !columns
	})
}

func isScattered(stride int) bool { return stride != 0 && stride != 1 }

// crossedAxis returns an outer loop along which an operand lies that the last loop would leap through, or -1.
func (s *stage) crossedAxis() int {
	last := len(s.loops) - 1
	if s.anchor != nil || !s.isWorthTuning() || s.loops[last] < wideLoop {
		return -1
	}
	for _, a := range s.trial.accesses {
		across, _ := a.at.Stride(s.trial.loops[last])
		for axis := range last {
			if down, _ := a.at.Stride(s.trial.loops[axis]); down == 1 && isScattered(across) && s.trial.isRegular(axis, last) {
				return axis
			}
		}
	}
	return -1
}

// hasFewLongRows reports whether a stage that is alone in its kernel should be dealt out in parts of rows.
func (s *stage) hasFewLongRows() bool {
	last := len(s.loops) - 1
	return last > 0 && !s.lanesWithin && s.isWorthTuning() && s.mostRows() < fewRows && s.loops[last] >= 2*longPane
}

// A slicing is how one loop is cut among panes. The last pane takes a rest that is too short for a vector.
type slicing struct{ extent, size int }

func (d slicing) count() int { return max(1, (d.extent+d.size-min(d.size, wideLoop))/d.size) }

func (d slicing) longest() int { return max(min(d.size, d.extent), d.extent-(d.count()-1)*d.size) }

func (d slicing) bounds(b *ir.Builder, number index.Expr) (lo, hi *ir.Value) {
	if d.count() == 1 {
		return b.Index(0), b.Index(d.extent)
	}
	n := number.Emit(b)
	lo = b.With(ir.Mul, n, int64(d.size))
	return lo, b.Select(b.With(ir.Lt, n, int64(d.count()-1)), b.With(ir.Add, lo, int64(d.size)), b.Index(d.extent))
}

// writePanes writes a stage that is alone in its kernel, and is a transpose or has few long rows.
func (r *reader) writePanes() {
	if r.stage.anchor == nil {
		r.streamIfLarge()
	}
	if axis := r.stage.crossedAxis(); axis >= 0 {
		r.writeCrossed(axis)
	} else {
		r.writeRowParts()
	}
}

// writeRowParts gives each task a part of one row.
func (r *reader) writeRowParts() {
	s := r.stage
	n := s.loops[len(s.loops)-1]
	across := slicing{n, evenly(n, ints.CeilDiv(n, longPane), wideLoop)}
	r.step.tasks = s.mostRows() * across.count()
	row, part := r.DivMod(r.Variable(r.Task(), r.step.tasks), across.count())
	lo, hi := across.bounds(r.Builder, part)
	r.writeRow(r.plainRow(row).Times(n), lo, hi, n)
}

// plainRow returns row as a variable for each of the stage's outer loops, which is the form that its indices dissolve in.
func (r *reader) plainRow(row index.Expr) (plain index.Expr) {
	stride := 1
	for _, extent := range slices.Backward(r.stage.loops[:len(r.stage.loops)-1]) {
		var along index.Expr
		row, along = r.DivMod(row, extent)
		plain, stride = plain.Plus(r.Variable(along.Emit(r.Builder), extent).Times(stride)), stride*extent
	}
	return plain
}

// writeCrossed gives each task a pane of a transpose.
func (r *reader) writeCrossed(axis int) {
	s := r.stage
	last := len(s.loops) - 1
	n := s.loops[last]
	down := slicing{s.loops[axis], max(wideLoop, paneRowBytes/s.out.Kind.Size())}
	across := slicing{n, paneColumns * max(1, down.size/down.extent)}
	r.step.tasks = s.root.Size / (down.extent * n) * down.count() * across.count()

	// The next task goes on along the operand's rows. The result's may be left, since whole lines of them are stored.
	rest, downward := r.DivMod(r.Variable(r.Task(), r.step.tasks), down.count())
	first, stride, rowStride := index.Const(0), n, 0
	rest, rightward := r.DivMod(rest, across.count())
	for i, extent := range slices.Backward(s.loops[:last]) {
		if i == axis {
			rowStride = stride
		} else {
			var along index.Expr
			rest, along = r.DivMod(rest, extent)
			first = first.Plus(r.Variable(along.Emit(r.Builder), extent).Times(stride))
		}
		stride *= extent
	}
	top, bottom := down.bounds(r.Builder, downward)
	left, right := across.bounds(r.Builder, rightward)
	// Where rows start in mid-line, each is cut at the next line's start, so that no line is shared between tasks.
	overhang := 0
	if r.expectRows(n); r.aligns {
		overhang = r.lineLength()
	}
	p := &pane{
		top: top, left: left, tall: r.Sub(bottom, top), wide: r.Sub(r.With(ir.Min, r.With(ir.Add, right, int64(overhang)), int64(n)), left),
		mostRows: down.longest(), pitch: (ints.CeilDiv(across.longest()+overhang, wideLoop) | 1) * wideLoop, block: r.Here(),
	}
	p.copier = func(rows, columns int) func(*ir.Buffer, source) {
		if rows == 1 && isScattered(columns) && down.extent >= wideLoop {
			return r.transpose
		}
		return nil
	}
	r.pane, r.ahead = p, rowsEarly*rowStride
	r.For(top, bottom, 1, func(i *ir.Value) {
		p.row = r.Variable(i, down.extent)
		start, lo, hi := first.Plus(p.row.Times(rowStride)), left, right
		if r.aligns {
			head := r.toNextLine(start.Emit(r.Builder))
			lo = r.Select(r.With(ir.Eq, left, 0), left, r.Add(left, head))
			hi = r.With(ir.Min, r.Add(right, head), int64(n))
		}
		r.storingLanes(start, lo, hi, func(j *ir.Value) {
			p.column, p.place = r.Variable(j, n), r.Add(r.With(ir.Mul, r.Sub(i, top), int64(p.pitch)), r.Sub(j, left))
			r.writeElement(start.Plus(p.column))
		})
	})
}

// transpose copies an operand that lies down the pane's columns, in squares that are turned in registers.
// The last square each way overlaps the one before it.
func (r *reader) transpose(to *ir.Buffer, from source) {
	p := r.pane
	t := ir.Type{Kind: to.Elem.Stored(), Lanes: r.stage.out.Device.Caps.VectorBytes / max(4, to.Elem.Size())}
	ahead := uint64(t.Lanes * from.across) // the next column of squares
	squares := func(length *ir.Value, body func(start *ir.Value)) {
		r.For(r.Index(0), length, t.Lanes, func(i *ir.Value) { body(r.Op(ir.Min, i, r.With(ir.Sub, length, int64(t.Lanes)))) })
	}
	squares(p.wide, func(column *ir.Value) {
		squares(p.tall, func(row *ir.Value) {
			corner, vectors := from.at(r.Builder, row, column), make([]*ir.Value, t.Lanes)
			for i := range vectors {
				vectors[i] = r.Effect(ir.Load, t, ahead, from.buffer, r.With(ir.Add, corner, int64(i*from.across)), r.Index(1), r.True())
			}
			vectors = r.turnSquare(vectors)
			corner = r.Add(r.With(ir.Mul, row, int64(p.pitch)), column)
			for i, v := range vectors {
				r.Store(to, r.With(ir.Add, corner, int64(i*p.pitch)), v)
			}
		})
	})
}

// hasShortRows reports whether, in those loops, the last would leave lanes empty that writeShortRows can fill.
func (s *stage) hasShortRows(loops []int) bool {
	last := len(loops) - 1
	if last == 0 || loops[last] >= wideLoop || loops[last-1] < 2*wideLoop || s.anchor != nil || !s.isWorthTuning() {
		return false
	}
	return s.tried(loops).isRegular(last-1, last)
}

// writeShortRows writes rows [lo, hi) of so many rows of n as if they were one. They start at element first of the result.
func (r *reader) writeShortRows(first index.Expr, lo, hi *ir.Value, rows, n int) {
	height := shortPane / n / wideLoop * wideLoop
	r.expectRows(rows * n)
	r.For(lo, hi, height, func(top *ir.Value) {
		p := &pane{top: top, left: r.Index(0), tall: r.With(ir.Min, r.Sub(hi, top), int64(height)), mostRows: height, pitch: n, block: r.Here()}
		p.copier = func(down, across int) func(*ir.Buffer, source) {
			if down == n*across {
				return nil
			}
			return r.spreadOut
		}
		r.pane, p.row = p, r.Variable(top, rows)
		start := first.Plus(p.row.Times(n))
		r.storingLanes(start, r.Index(0), r.With(ir.Mul, p.tall, int64(n)), func(i *ir.Value) {
			// The column runs on past the row's end, which is right for each operand that has no copy.
			p.column, p.place = r.Variable(i, n), i
			r.writeElement(start.Plus(p.column))
		})
	})
}

// spreadOut copies an operand to a pane of short rows.
func (r *reader) spreadOut(to *ir.Buffer, from source) {
	p, zero := r.pane, r.Index(0)
	move := func(row, column *ir.Value) {
		r.Store(to, r.Add(r.With(ir.Mul, row, int64(p.pitch)), column), r.Load(from.buffer, from.at(r.Builder, row, column)))
	}
	switch {
	case from.across == 0: // a whole vector needs no mask, and the next row overwrites its excess
		r.For(zero, p.tall, 1, func(row *ir.Value) {
			x := r.LoadAs(to.Elem.Stored(), from.buffer, from.at(r.Builder, row, zero))
			r.Store(to, r.With(ir.Mul, row, int64(p.pitch)), r.Splat(x, ceilPower(p.pitch)))
		})
	case from.across == 1 && p.pitch > longestUnrolled:
		r.For(zero, p.tall, 1, func(row *ir.Value) { r.Lanes(zero, r.Index(p.pitch), func(column *ir.Value) { move(row, column) }) })
	default:
		r.For(zero, r.Index(p.pitch), 1, func(column *ir.Value) { r.Lanes(zero, p.tall, func(row *ir.Value) { move(row, column) }) })
	}
}
