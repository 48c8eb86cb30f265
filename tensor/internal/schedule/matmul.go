package schedule

import (
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// A product writes a MatMul. Each task owns one block of the result:
//
//	for each slab of k:
//	  copy the slab of the right side into panels one tile wide
//	  for each strip of rows, one tile tall:
//	    copy the strip of the left side
//	    for each panel: add strip × panel to a tile of sums held in registers
//	    after the last slab, run the epilogue on the strip's sums and store them
//
// The copies read through any views, and pad with zeros, so the tile's loop knows nothing of layouts or edges.
type product struct {
	*reader
	tiling
	node              *graph.Node
	m, n, k           int
	batch             index.Expr
	top, left         *ir.Value // the block's first row and column
	slab, deep        *ir.Value // the slab's first k, and how many it has
	strips, panels    *ir.Buffer
	sums              *ir.Buffer
	leftByColumn      bool // the left side's neighbours in memory are in one column
	rightByColumn     bool
	run               int // if not zero, a row of the left side is pieces this long, as a convolution's windows are
	rowStep, deepStep int // between elements of strips
}

func (r *reader) writeMatMul() {
	n := r.stage.anchor
	batches := n.Dims[0]
	p := &product{reader: r, node: n, m: n.Dims[1], n: n.Dims[2], k: n.Dims[3]}
	p.leftByColumn, p.run = p.survey(n.Src[0], p.m, p.k)
	p.rightByColumn, _ = p.survey(n.Src[1], p.k, p.n)
	if p.leftByColumn || p.run*n.Kind.Size() > 4*deepestBlock {
		p.run = 0
	}
	p.tiling = tile(n.Device.Caps, n.Kind.Size(), batches, p.m, p.n, p.k, max(1, p.run))
	r.headline("matmul", n)
	r.step.tasks, r.step.work = batches*p.down*p.across, n.Size*(1+p.k/8)
	r.step.flops = 2 * int64(n.Size) * int64(p.k)

	if p.leftByColumn {
		p.rowStep, p.deepStep = 1, padded(p.rows)
		p.strips = r.Scratch(n.Kind, p.depth*p.deepStep)
	} else {
		p.rowStep, p.deepStep = padded(p.depth), 1
		p.strips = r.Scratch(n.Kind, p.tileRows*p.rowStep)
	}
	p.panels = r.Scratch(n.Kind, p.depth*p.columns)
	if p.k > p.depth {
		p.sums = r.Scratch(n.Kind, p.rows*p.columns)
	} else {
		p.sums = r.Scratch(n.Kind, p.tileRows*p.columns)
	}

	place, column := r.DivMod(r.Variable(r.Task(), r.step.tasks), p.across)
	batch, row := r.DivMod(place, p.down)
	p.batch, p.top, p.left = batch, row.Times(p.rows).Emit(r.Builder), column.Times(p.columns).Emit(r.Builder)
	r.For(r.Index(0), r.Index(p.k), p.depth, p.writeSlab)
}

// survey reports whether walking down a column of an operand loads neighbours more often than
// walking along a row, and the length of the pieces that its rows are in, if they are.
func (p *product) survey(operand *graph.Node, rows, columns int) (byColumn bool, run int) {
	r := newWriter(nil).newReader(p.stage)
	batch, row, column := r.Variable(r.Task(), p.node.Dims[0]), r.Variable(r.Task(), rows), r.Variable(r.Task(), columns)
	r.read(operand, flatten(graph.Axis{Len: rows, Inner: columns}, batch, row, column))
	return r.scattered(row) < r.scattered(column), r.Cut(column)
}

// span returns how much of a block of that size, starting at from, lies below total.
func (p *product) span(from *ir.Value, size, total int) *ir.Value {
	if total%size == 0 || total < size {
		return p.Index(min(size, total))
	}
	return p.With(ir.Min, p.Sub(p.Index(total), from), int64(size))
}

func (p *product) times(x *ir.Value, n int) *ir.Value { return p.With(ir.Mul, x, int64(n)) }

func (p *product) writeSlab(slab *ir.Value) {
	p.slab, p.deep = slab, p.span(slab, p.depth, p.k)
	tall, wide := p.span(p.top, p.rows, p.m), p.span(p.left, p.columns, p.n)
	zero := p.Index(0)
	p.packRight(wide)
	if p.leftByColumn {
		p.For(zero, p.deep, 1, func(k *ir.Value) {
			p.Lanes(zero, p.Index(p.rows), func(i *ir.Value) { p.packLeft(zero, i, k, p.along(k), p.rows) })
		})
	}
	p.For(zero, tall, p.tileRows, func(strip *ir.Value) {
		first, sums := strip, zero
		if !p.leftByColumn {
			first = zero
			p.For(zero, p.Index(p.tileRows), 1, func(i *ir.Value) { p.packRow(strip, i) })
		}
		if p.k > p.depth {
			sums = p.times(strip, p.columns)
		}
		p.For(zero, wide, p.tileColumns, func(panel *ir.Value) { p.writeTile(first, panel, p.Add(sums, panel)) })
		p.If(p.Op(ir.Le, p.Index(p.k-p.depth), slab), func() { p.writeEpilogue(p.Add(p.top, strip), wide, sums) }, nil)
	})
}

// operand returns an element of one side, or zero if guarded, its row or column, is not below limit.
func (p *product) operand(side int, row, column index.Expr, guarded *ir.Value, limit, unit int) *ir.Value {
	a := [2]graph.Axis{{Len: p.m, Inner: p.k}, {Len: p.k, Inner: p.n}}[side]
	inside := p.True()
	if limit%unit != 0 {
		inside = p.With(ir.Lt, guarded, int64(limit))
	}
	at := flatten(a, p.batch, row, column)
	return p.readIf(inside, p.Word(ir.Scalar(p.node.Kind), 0), p.node.Src[side], at)
}

// along returns the slab's k as an index into the operands.
func (p *product) along(k *ir.Value) index.Expr { return p.Variable(p.Add(p.slab, k), p.k) }

func (p *product) packRow(strip, i *ir.Value) {
	zero := p.Index(0)
	if p.run == 0 {
		p.Lanes(zero, p.deep, func(k *ir.Value) { p.packLeft(strip, i, k, p.along(k), p.tileRows) })
		return
	}
	p.For(zero, p.deep, p.run, func(start *ir.Value) {
		piece := p.Variable(p.With(ir.Div, p.Add(p.slab, start), int64(p.run)), p.k/p.run)
		p.Lanes(zero, p.Index(p.run), func(k *ir.Value) {
			p.packLeft(strip, i, p.Add(start, k), piece.Times(p.run).Plus(p.Variable(k, p.run)), p.tileRows)
		})
	})
}

func (p *product) packLeft(strip, i, k *ir.Value, column index.Expr, unit int) {
	row := p.Add(p.Add(p.top, strip), i)
	p.Store(p.strips, p.Add(p.times(i, p.rowStep), p.times(k, p.deepStep)), p.operand(0, p.Variable(row, p.m), column, row, p.m, unit))
}

func (p *product) packRight(wide *ir.Value) {
	zero := p.Index(0)
	element := func(k, j *ir.Value) *ir.Value {
		column := p.Add(p.left, j)
		return p.operand(1, p.along(k), p.Variable(column, p.n), column, p.n, p.tileColumns)
	}
	fillRow := func(panel, k *ir.Value, from func(j *ir.Value) *ir.Value) {
		p.Lanes(zero, p.Index(p.tileColumns), func(j *ir.Value) {
			p.Store(p.panels, p.Add(p.Add(p.times(panel, p.depth), p.times(k, p.tileColumns)), j), from(j))
		})
	}
	if !p.rightByColumn {
		p.For(zero, p.deep, 1, func(k *ir.Value) {
			p.For(zero, wide, p.tileColumns, func(panel *ir.Value) {
				fillRow(panel, k, func(j *ir.Value) *ir.Value { return element(k, p.Add(panel, j)) })
			})
		})
		return
	}
	// The columns are first copied as they lie. Picking across them is quick only once they cannot evict each other.
	step := padded(p.depth)
	columns := p.Scratch(p.node.Kind, p.tileColumns*step)
	p.For(zero, wide, p.tileColumns, func(panel *ir.Value) {
		p.For(zero, p.Index(p.tileColumns), 1, func(j *ir.Value) {
			p.Lanes(zero, p.deep, func(k *ir.Value) { p.Store(columns, p.Add(p.times(j, step), k), element(k, p.Add(panel, j))) })
		})
		p.For(zero, p.deep, 1, func(k *ir.Value) {
			fillRow(panel, k, func(j *ir.Value) *ir.Value { return p.Load(columns, p.Add(p.times(j, step), k)) })
		})
	})
}

// padded rounds a row's length up to an odd number of cache lines, which keeps rows from evicting each other.
func padded(length int) int { return (ceilDiv(length, 16) | 1) * 16 }

// writeTile multiplies the strip that starts at row first by a panel, into the sums that start at corner.
func (p *product) writeTile(first, panel, corner *ir.Value) {
	vectors := p.tileColumns / p.lanes
	totals := make([]*ir.Value, p.tileRows*vectors)
	for i := range totals {
		totals[i] = p.Var(p.Word(ir.Type{Kind: p.node.Kind, Lanes: p.lanes}, 0))
	}
	plus := func(x *ir.Value, n int) *ir.Value { return p.With(ir.Add, x, int64(n)) }
	p.For(p.Index(0), p.deep, 1, func(k *ir.Value) {
		right := make([]*ir.Value, vectors)
		for j := range right {
			right[j] = p.LoadLanes(p.panels, plus(p.Add(p.times(panel, p.depth), p.times(k, p.tileColumns)), j*p.lanes), p.lanes)
		}
		for i := range p.tileRows {
			left := p.Splat(p.Load(p.strips, plus(p.Add(first, p.times(k, p.deepStep)), i*p.rowStep)), p.lanes)
			for j, total := range totals[i*vectors:][:vectors] {
				p.Set(total, p.Op(ir.MulAdd, left, right[j], p.Get(total)))
			}
		}
	})
	place := func(i int) *ir.Value { return plus(corner, i/vectors*p.columns+i%vectors*p.lanes) }
	p.If(p.Op(ir.Lt, p.Index(0), p.slab), func() {
		for i, total := range totals {
			p.Set(total, p.Add(p.Get(total), p.LoadLanes(p.sums, place(i), p.lanes)))
		}
	}, nil)
	for i, total := range totals {
		p.Store(p.sums, place(i), p.Get(total))
	}
}

func (p *product) writeEpilogue(top, wide, sums *ir.Value) {
	p.For(p.Index(0), p.span(top, p.tileRows, p.m), 1, func(i *ir.Value) {
		row := p.Variable(p.Add(top, i), p.m)
		p.Lanes(p.Index(0), wide, func(j *ir.Value) {
			p.anchor = p.Load(p.sums, p.Add(p.Add(sums, p.times(i, p.columns)), j))
			at := flatten(graph.Axis{Len: p.m, Inner: p.n}, p.batch, row, p.Variable(p.Add(p.left, j), p.n))
			p.store(at, p.read(p.stage.root, at))
		})
	})
}
