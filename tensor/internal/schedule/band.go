package schedule

import (
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

const (
	// A block has about this many rows, so that its products with a band stay in the first cache.
	blockRows = 64
	// Under a triangular mask, a side this short loses more to the hidden part of a wide band than its larger tiles gain.
	shortTriangle = 256
	// A band has at most this many lanes where vectors are emulated, and this many threads in a work group.
	mostBandLanes, bandThreads = 256, 64
)

// A band is the rows of some matrices that a task owns, one in each lane, and their products with blocks of the rows of others.
// In a work group each thread has a few rows in place of lanes, and the threads share the block.
type band struct {
	*reader
	kind           ir.Kind
	own, other     int // how many rows the two sides have
	lanes, vectors int // of one thread
	threads        int
	mostRows       int // of a tile
	block          int // how many rows one has at most
	zips           bool

	thread      *ir.Value
	first       *ir.Value // the band's first row
	start, tall *ir.Value // the block's first row, and how many it has
}

// A matrix is the elements of a node from start on.
type matrix struct {
	node          *graph.Node
	start         index.Expr
	rows, columns int
}

// A sheet is a task's copy of part of a matrix. If that is a band, columns is the matrix's even when the sheet is turned.
type sheet struct {
	buffer        *ir.Buffer
	columns, step int
}

// newBand is for blocks of that many columns in all.
func (r *reader) newBand(own, other, columns int, triangular bool) *band {
	n := r.stage.out
	caps, size := n.Device.Caps, n.Kind.Size()
	b := &band{reader: r, kind: n.Kind, own: own, other: other, lanes: max(1, caps.VectorBytes/size), threads: 1, thread: r.Index(0)}
	b.vectors, b.block = max(1, caps.Registers/8), min(other, blockRows)
	switch {
	case inCrews(n):
		b.lanes, b.vectors, b.threads, b.thread = 1, min(2, ints.CeilDiv(512, columns*size)), min(bandThreads, caps.Group), r.Thread()
		// Each of up to five sheets is aligned, and may have a few more columns.
		b.block = floorPower(min(b.block/2, (caps.SharedBytes-5*ir.SharedAlignment)/size/(columns+20)))
		r.Kernel().Group = b.threads
	case caps.PaysPerLane:
		b.lanes, b.vectors = min(b.lanes, mostBandLanes, ceilPower(own)), 1
	default:
		if b.zips = b.lanes > 1; triangular && own <= shortTriangle {
			b.vectors = min(b.vectors, 2)
		}
		b.vectors = equalParts(ints.CeilDiv(own, b.lanes), b.vectors)
	}
	b.mostRows = min(12, (caps.Registers-b.vectors-1)/b.vectors)
	if inCrews(n) {
		b.mostRows = min(8, b.block)
	}
	b.block = ints.RoundUp(b.block, b.tileRows(b.block))
	return b
}

// equalParts returns the size of the fewest equal parts that cover n, none larger than most.
func equalParts(n, most int) int { return ints.CeilDiv(n, ints.CeilDiv(n, most)) }

// tileRows returns the height of the tiles that cover n rows soonest. Starting a tile costs about a quarter of a row.
func (b *band) tileRows(n int) int {
	cost := func(rows int) int { return ints.CeilDiv(n, rows) * (4*rows + 1) }
	best := b.mostRows
	for rows := best - 1; rows >= max(1, min(n, 2*b.mostRows/3)); rows-- {
		if cost(rows) < cost(best) {
			best = rows
		}
	}
	return best
}

// width is how many rows each thread has, and span how many the task has.
func (b *band) width() int { return b.lanes * b.vectors }
func (b *band) span() int  { return b.width() * b.threads }

func (b *band) number(x float64, lanes int) *ir.Value {
	return b.Number(ir.Type{Kind: b.kind, Lanes: lanes}, x)
}

func (b *band) plus(x *ir.Value, n int) *ir.Value { return b.With(ir.Add, x, int64(n)) }

func (b *band) upTo(n *ir.Value, step int, body func(i *ir.Value)) { b.For(b.Index(0), n, step, body) }

// along runs body for each of [0, n), in lanes if there are any.
func (b *band) along(n int, body func(i *ir.Value)) {
	if b.lanes > 1 {
		b.Lanes(b.Index(0), b.Index(n), body)
	} else {
		b.upTo(b.Index(n), 1, body)
	}
}

// row returns which row of the matrix is the running thread's number i.
func (b *band) row(i *ir.Value) *ir.Value {
	return b.Add(b.Add(b.first, b.thread), b.With(ir.Mul, i, int64(b.threads)))
}

func (b *band) perVector(value func(j int) *ir.Value) []*ir.Value {
	values := make([]*ir.Value, b.vectors)
	for j := range values {
		values[j] = value(j)
	}
	return values
}

// rowNumbers returns the band's rows as integers of the elements' size.
func (b *band) rowNumbers() []*ir.Value {
	t := ir.Type{Kind: ir.Int32, Lanes: b.lanes}
	if b.kind.Size() == 8 {
		t.Kind = ir.Int64
	}
	return b.perVector(func(j int) *ir.Value {
		first := b.Convert(b.row(b.Index(j*b.lanes)), t.Kind)
		if b.lanes == 1 {
			return first
		}
		return b.Add(b.Splat(first, b.lanes), b.Pure(ir.Ramp, t, 0))
	})
}

func (b *band) newSheet(rows, columns, step int) sheet {
	return sheet{b.Scratch(b.kind, rows*step), columns, step}
}

func (b *band) at(s sheet, row, column *ir.Value) *ir.Value {
	return b.Add(b.With(ir.Mul, row, int64(s.step)), column)
}

// get and put move vector j of a row.
func (b *band) get(s sheet, row *ir.Value, j int) *ir.Value {
	return b.LoadLanes(s.buffer, b.at(s, row, b.Index(j*b.lanes)), b.lanes)
}

func (b *band) put(s sheet, row *ir.Value, j int, x *ir.Value) {
	b.Store(s.buffer, b.at(s, row, b.Index(j*b.lanes)), x)
}

// spread returns one element in every lane.
func (b *band) spread(s sheet, row, column *ir.Value) *ir.Value {
	return b.Splat(b.Load(s.buffer, b.at(s, row, column)), b.lanes)
}

// element reads m through any views. Its last row repeats, and zeros pad its columns to wide.
func (b *band) element(m matrix, row, column *ir.Value, wide int) *ir.Value {
	inside := b.True()
	if wide > m.columns {
		inside = b.With(ir.Lt, column, int64(m.columns))
	}
	at := m.start.Plus(b.Variable(b.With(ir.Min, row, int64(m.rows-1)), m.rows).Times(m.columns)).Plus(b.Variable(column, m.columns))
	return b.readIf(inside, b.number(0, 1), m.node, at)
}

// whole rounds a count of columns up to whole tiles of vectors, if the band is turned by them.
func (b *band) whole(columns int) int {
	if !b.zips {
		return columns
	}
	return ints.RoundUp(columns, b.lanes*equalParts(ints.CeilDiv(columns, b.lanes), b.vectors))
}

// copyBand copies the band's rows of m as they lie.
func (b *band) copyBand(m matrix) sheet {
	s := b.newSheet(b.width(), m.columns, b.whole(m.columns))
	b.upTo(b.Index(b.width()), 1, func(i *ir.Value) {
		b.along(s.step, func(j *ir.Value) { b.Store(s.buffer, b.at(s, i, j), b.element(m, b.row(i), j, s.step)) })
	})
	return s
}

// turned returns a copy of a band with one row in each lane.
func (b *band) turned(plain sheet) sheet {
	s := b.newSheet(plain.step, plain.columns, b.width())
	b.transpose(s, plain, b.width(), plain.columns)
	return s
}

// transpose goes by squares of vectors if it may, so both sheets must then have room for whole ones.
func (b *band) transpose(to, from sheet, rows, columns int) {
	side := 1
	if b.zips {
		side = b.lanes
	}
	b.upTo(b.Index(rows), side, func(row *ir.Value) {
		b.upTo(b.Index(columns), side, func(column *ir.Value) {
			square := make([]*ir.Value, side)
			for i := range square {
				square[i] = b.LoadLanes(from.buffer, b.plus(b.at(from, row, column), i*from.step), side)
			}
			for i, x := range b.turnSquare(square) {
				b.Store(to.buffer, b.plus(b.at(to, column, row), i*to.step), x)
			}
		})
	})
}

// newSums returns a turned band of zeros.
func (b *band) newSums(columns int) sheet {
	rows := max(b.whole(columns), ints.RoundUp(columns, b.tileRows(columns)))
	s := b.newSheet(rows, columns, b.width())
	b.along(rows*s.step, func(i *ir.Value) { b.Store(s.buffer, i, b.number(0, 1)) })
	return s
}

// ownRows returns how many of the running thread's rows the matrix has.
func (b *band) ownRows() *ir.Value {
	if b.own%b.span() == 0 {
		return b.Index(b.width())
	}
	left := b.Sub(b.Index(b.own+b.threads-1), b.row(b.Index(0)))
	return b.With(ir.Min, b.With(ir.Div, left, int64(b.threads)), int64(b.width()))
}

// storeBand writes sums, times any factors, to the band's rows of the matrix that starts there in the result.
func (b *band) storeBand(start index.Expr, sums sheet, factors []*ir.Value) {
	if factors != nil {
		b.upTo(b.Index(sums.columns), 1, func(row *ir.Value) {
			for j, factor := range factors {
				b.put(sums, row, j, b.Mul(b.get(sums, row, j), factor))
			}
		})
	}
	plain := b.newSheet(b.width(), sums.columns, b.whole(sums.columns))
	b.transpose(plain, sums, sums.columns, b.width())
	b.upTo(b.ownRows(), 1, func(i *ir.Value) {
		row := start.Plus(b.Variable(b.row(i), b.own).Times(sums.columns))
		b.along(sums.columns, func(j *ir.Value) {
			b.store(row.Plus(b.Variable(j, sums.columns)), b.Load(plain.buffer, b.at(plain, i, j)))
		})
	})
}

// storeColumn is storeBand for a matrix of one column.
func (b *band) storeColumn(start index.Expr, vectors []*ir.Value) {
	s := b.newSheet(1, 1, b.width())
	for j, x := range vectors {
		b.put(s, b.Index(0), j, x)
	}
	b.upTo(b.ownRows(), 1, func(i *ir.Value) { b.store(start.Plus(b.Variable(b.row(i), b.own)), b.Load(s.buffer, i)) })
}

// blocks runs body for each block of the other side's rows [lo, hi). It must call meet between copying the block and using it.
func (b *band) blocks(lo, hi *ir.Value, body func()) {
	b.For(lo, hi, b.block, func(start *ir.Value) {
		b.start, b.tall = start, b.With(ir.Min, b.Sub(hi, start), int64(b.block))
		body()
		b.meet()
	})
}

// meet waits for the rest of a work group.
func (b *band) meet() {
	if b.threads > 1 {
		b.Barrier()
	}
}

// copyBlock copies the block's rows of m, as whole tiles.
func (b *band) copyBlock(m matrix) sheet {
	wide := ints.RoundUp(m.columns, b.tileRows(m.columns))
	if inCrews(m.node) {
		s := sheet{b.Shared(b.kind, b.block*wide), m.columns, wide}
		b.For(b.thread, b.Index(b.block*wide), b.threads, func(i *ir.Value) {
			row, column := b.With(ir.Div, i, int64(wide)), b.With(ir.Rem, i, int64(wide))
			b.Store(s.buffer, i, b.element(m, b.Add(b.start, row), column, wide))
		})
		return s
	}
	step, unit := wide, int64(b.tileRows(b.block))
	if step > 1 {
		step = padded(step)
	}
	s := b.newSheet(b.block, m.columns, step)
	b.upTo(b.With(ir.Mul, b.With(ir.Div, b.With(ir.Add, b.tall, unit-1), unit), unit), 1, func(i *ir.Value) {
		b.along(wide, func(j *ir.Value) { b.Store(s.buffer, b.at(s, i, j), b.element(m, b.Add(b.start, i), j, wide)) })
	})
	return s
}

// eachVector runs body for each row of the block and each vector of the band.
func (b *band) eachVector(body func(row *ir.Value, j int)) {
	b.upTo(b.tall, 1, func(row *ir.Value) {
		for j := range b.vectors {
			body(row, j)
		}
	})
}

// A sheetWalk says where element (i, k) of a sheet is: at from + i*down + k*on.
type sheetWalk struct {
	buffer   *ir.Buffer
	from     *ir.Value
	down, on int
}

// tile sums, over k below deep, the products of left's element (i, k) and vector (j, k) of right, and hands each sum to finish.
func (b *band) tile(rows, vectors int, deep *ir.Value, left, right sheetWalk, finish func(i, j int, sum *ir.Value)) {
	place := func(w sheetWalk, i int, k *ir.Value) *ir.Value {
		return b.plus(b.Add(w.from, b.With(ir.Mul, k, int64(w.on))), i*w.down)
	}
	sums := make([]*ir.Value, rows*vectors)
	for i := range sums {
		sums[i] = b.Var(b.number(0, b.lanes))
	}
	b.upTo(deep, 1, func(k *ir.Value) {
		ys := make([]*ir.Value, vectors)
		for j := range ys {
			ys[j] = b.LoadLanes(right.buffer, place(right, j, k), b.lanes)
		}
		for i := range rows {
			x := b.Splat(b.Load(left.buffer, place(left, i, k)), b.lanes)
			for j, sum := range sums[i*vectors:][:vectors] {
				b.Set(sum, b.Op(ir.MulAdd, x, ys[j], b.Get(sum)))
			}
		}
	})
	for i, sum := range sums {
		finish(i/vectors, i%vectors, b.Get(sum))
	}
}

// vectorsOf walks a sheet's rows, from a column on.
func (b *band) vectorsOf(s sheet, column *ir.Value) sheetWalk {
	return sheetWalk{s.buffer, column, b.lanes, s.step}
}

// rowsOf walks along a sheet's rows, from one on.
func (b *band) rowsOf(s sheet, row *ir.Value) sheetWalk {
	return sheetWalk{s.buffer, b.at(s, row, b.Index(0)), s.step, 1}
}

// putTile returns a finish that stores a tile with its corner at that row and column.
func (b *band) putTile(s sheet, row, column *ir.Value) func(i, j int, sum *ir.Value) {
	return func(i, j int, sum *ir.Value) {
		b.Store(s.buffer, b.plus(b.at(s, row, column), i*s.step+j*b.lanes), sum)
	}
}

// dots returns the dot product of each row of a block with each of a turned band.
func (b *band) dots(block, turned sheet) sheet {
	s, rows, zero := b.newSheet(b.block, b.width(), b.width()), b.tileRows(b.block), b.Index(0)
	b.upTo(b.tall, rows, func(row *ir.Value) {
		b.tile(rows, b.vectors, b.Index(block.columns), b.rowsOf(block, row), b.vectorsOf(turned, zero), b.putTile(s, row, zero))
	})
	return s
}

// addProduct multiplies the sums by any factors, and adds the rows of a block with weights that are shaped as dots are.
func (b *band) addProduct(sums, block, weights sheet, factors []*ir.Value) {
	rows := b.tileRows(block.columns)
	b.upTo(b.Index(block.columns), rows, func(column *ir.Value) {
		left := sheetWalk{block.buffer, column, 1, block.step}
		b.tile(rows, b.vectors, b.tall, left, b.vectorsOf(weights, b.Index(0)), func(i, j int, sum *ir.Value) {
			at := b.plus(b.at(sums, column, b.Index(0)), i*sums.step+j*b.lanes)
			if old := b.LoadLanes(sums.buffer, at, b.lanes); factors == nil {
				b.Store(sums.buffer, at, b.Add(old, sum))
			} else {
				b.Store(sums.buffer, at, b.Op(ir.MulAdd, old, factors[j], sum))
			}
		})
	})
}

// addToOther is addProduct the other way about: it adds the rows of a plain band, times factor, to the
// block's rows of the matrix that starts there in the result. No other task may use those.
func (b *band) addToOther(start index.Expr, weights, plain sheet, factor float64) {
	s, rows := b.newSheet(b.block, plain.columns, plain.step), b.tileRows(b.block)
	vectors := equalParts(ints.CeilDiv(plain.columns, b.lanes), b.vectors)
	if !b.zips {
		vectors = 1
	}
	b.upTo(b.Index(plain.columns), vectors*b.lanes, func(column *ir.Value) {
		b.upTo(b.tall, rows, func(row *ir.Value) {
			b.tile(rows, vectors, b.ownRows(), b.rowsOf(weights, row), b.vectorsOf(plain, column), b.putTile(s, row, column))
		})
	})
	b.upTo(b.tall, 1, func(i *ir.Value) {
		row := start.Plus(b.Variable(b.Add(b.start, i), b.other).Times(s.columns))
		b.along(s.columns, func(j *ir.Value) {
			at := row.Plus(b.Variable(j, s.columns))
			b.store(at, b.Op(ir.MulAdd, b.Load(s.buffer, b.at(s, i, j)), b.number(factor, 1), b.Load(b.address(b.stage.out, at))))
		})
	})
}
