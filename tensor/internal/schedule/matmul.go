package schedule

import (
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// A product writes a MatMul. Each task owns one block of the result:
//
//	for each slab of k:
//	  pack the slab of the right side into panels one tile wide
//	  for each strip of rows, one tile tall:
//	    pack the strip of the left side
//	    for each panel:
//	      add strip × panel to a tile of sums held in registers
//	      after the last slab, run the epilogue on the sums and store them
//
// Packing reads through any views, and is left out where a side is as quickly read where it lies. A tile
// that would cross the result's edge is moved back over its neighbour, so its loop needs no masks.
type product struct {
	*reader
	tiling
	node        *graph.Node
	m, n, k     int
	left, right *factor // swapped, along with m and n, if the transpose is the easier product
	batch       index.Expr
	top, side   *ir.Value // the block's first row and column
	slab, deep  *ir.Value // the slab's first k, and how many it has
	sums        *ir.Buffer
}

func (r *reader) writeMatMul() {
	n := r.stage.anchor
	p := &product{reader: r, node: n, k: n.Dims[3]}
	p.left, p.right = p.newFactor(0), p.newFactor(1)
	if isEasierTransposed(p.left.layout, p.right.layout, p.k) {
		p.left, p.right = p.right, p.left
	}
	p.m, p.n = p.left.lines, p.right.lines
	p.tiling = tile(problem{n.Device.Caps, max(4, n.Kind.Size()), n.Dims[0], p.k, p.left.layout, p.right.layout})
	r.headline("matmul", n)
	r.step.tasks, r.step.work = n.Dims[0]*p.down*p.across, p.work
	r.step.flops = 2 * int64(n.Size) * int64(p.k)

	place, column := r.DivMod(r.Variable(r.Task(), r.step.tasks), p.across)
	batch, row := r.DivMod(place, p.down)
	p.batch, p.top, p.side = batch, row.Times(p.rows).Emit(r.Builder), column.Times(p.columns).Emit(r.Builder)
	if p.dots {
		p.writeDots()
		return
	}
	switch {
	case p.packsLeft && p.left.alongK:
		p.left.packed = r.Scratch(n.Kind, p.tileRows*padded(p.depth))
	case p.packsLeft:
		p.left.packed = r.Scratch(n.Kind, p.depth*padded(p.packedRows))
	}
	if p.packsRight {
		p.right.packed = r.Scratch(n.Kind, p.panelDepth()*p.columns)
	}
	if p.k > p.depth {
		p.sums = r.Scratch(n.Kind, p.rows*p.columns)
	}
	p.eachSlab(p.writeSlab)
}

func (p *product) eachSlab(body func()) {
	p.For(p.Index(0), p.Index(p.k), p.depth, func(slab *ir.Value) {
		p.slab, p.deep = slab, p.span(slab, p.depth, p.k)
		body()
	})
}

// span returns how much of a block of that size, starting at from, lies below total.
func (p *product) span(from *ir.Value, size, total int) *ir.Value {
	if total%size == 0 || total < size {
		return p.Index(min(size, total))
	}
	return p.With(ir.Min, p.Sub(p.Index(total), from), int64(size))
}

// back returns from, a multiple of size, moved back if so many from there on would not lie below total.
func (p *product) back(from *ir.Value, size, total int) *ir.Value {
	switch {
	case total <= size:
		return p.Index(0)
	case total%size == 0:
		return from
	}
	return p.With(ir.Min, from, int64(total-size))
}

func (p *product) times(x *ir.Value, n int) *ir.Value { return p.With(ir.Mul, x, int64(n)) }
func (p *product) plus(x *ir.Value, n int) *ir.Value  { return p.With(ir.Add, x, int64(n)) }

// width is how many different columns a tile has.
func (p *product) width() int { return min(p.tileColumns, p.n) }

// column is where in a tile its vector number j starts.
func (p *product) column(j int) int { return max(0, min(j*p.lanes, p.width()-p.lanes)) }

// A tileAt is a tile's place: how far into the block it was meant to be, and its first row and column of the result.
type tileAt struct{ strip, panel, row, column *ir.Value }

func (p *product) writeSlab() {
	zero, tall, wide := p.Index(0), p.span(p.top, p.rows, p.m), p.span(p.side, p.columns, p.n)
	if p.packsRight {
		p.packPanels(wide)
	}
	p.For(zero, tall, p.tileRows, func(strip *ir.Value) {
		row := p.back(p.Add(p.top, strip), p.tileRows, p.m)
		left := p.strip(strip, row)
		p.For(zero, wide, p.tileColumns, func(panel *ir.Value) {
			t := tileAt{strip, panel, row, p.back(p.Add(p.side, panel), p.tileColumns, p.n)}
			p.settle(t, p.multiply(t, left))
		})
	})
}

// multiply returns the slab's part of a tile's sums, as variables, row by row.
func (p *product) multiply(t tileAt, left patch) []*ir.Value {
	right, column := p.packedPanel(t.panel), func(j int) int { return j * p.lanes }
	if !p.packsRight {
		right, column = p.lying(p.right, t.column), p.column
	}
	totals := make([]*ir.Value, p.tileRows*p.vectors())
	for i := range totals {
		totals[i] = p.Var(p.Word(ir.Type{Kind: p.node.Kind, Lanes: p.lanes}, 0))
	}
	p.eachStep(t, left, func(k *ir.Value, left func(i int) *ir.Value) {
		p.fetchAhead(t, k)
		row := make([]*ir.Value, p.vectors())
		for j := range row {
			row[j] = p.LoadLanes(right.buffer, p.place(right, column(j), k), p.lanes)
		}
		for i := range p.tileRows {
			x := p.Splat(left(i), p.lanes)
			for j, total := range totals[i*len(row):][:len(row)] {
				p.Set(total, p.Op(ir.MulAdd, x, row[j], p.Get(total)))
			}
		}
	})
	return totals
}

// eachStep runs body for each k of the slab, with a function that loads that element of a row of the strip.
func (p *product) eachStep(t tileAt, strip patch, body func(k *ir.Value, left func(i int) *ir.Value)) {
	zero := p.Index(0)
	if strip.buffer != nil {
		p.For(zero, p.deep, 1, func(k *ir.Value) {
			body(k, func(i int) *ir.Value { return p.Load(strip.buffer, p.place(strip, i, k)) })
		})
		return
	}
	p.eachRun(p.left, func(start, length *ir.Value, along func(*ir.Value) index.Expr) {
		firsts := make([]*ir.Value, p.tileRows)
		for i := range firsts {
			firsts[i] = p.element(p.left, p.plus(t.row, i), along(zero))
		}
		p.For(zero, length, 1, func(k *ir.Value) {
			body(p.Add(start, k), func(i int) *ir.Value {
				return p.Load(firsts[i].Buffer, p.Add(firsts[i].Args[0], p.times(k, p.left.kStep)))
			})
		})
	})
}

// storesDirectly reports whether the sums are the result, and lie as it does.
func (p *product) storesDirectly() bool {
	return p.stage.out == p.node && p.left.wasLeft && p.node.Device.Caps.FullSpeed
}

// streamsResult reports whether they then go past the caches, as something large that the plan does not read again.
func (p *product) streamsResult() bool {
	from := p.node.Device.Caps.StreamsFrom
	return p.storesDirectly() && from > 0 && p.node.Bytes() >= from && len(p.stage.fusion.uses[p.node.Number]) == 0 && p.n%p.lanes == 0
}

// corner returns where a tile's sums are put by between slabs.
func (p *product) corner(t tileAt) *ir.Value {
	return p.unstrided(p.Add(p.times(t.strip, p.columns), p.times(t.panel, p.tileRows)))
}

// unstrided returns an index that is not negative, in a form in which compilers see no stride. gcc would
// spend a third of its time weighing induction variables for the dozens of accesses that follow a tile's loop.
func (p *product) unstrided(at *ir.Value) *ir.Value { return p.With(ir.Max, at, 0) }

// settle adds the earlier slabs' sums to a tile's, and puts them by for the next slab or finishes them.
func (p *product) settle(t tileAt, totals []*ir.Value) {
	if p.sums == nil {
		p.finishTile(t, totals)
		return
	}
	corner := p.corner(t)
	p.If(p.Op(ir.Lt, p.Index(0), p.slab), func() {
		for i, total := range totals {
			p.Set(total, p.Add(p.Get(total), p.LoadLanes(p.sums, p.plus(corner, i*p.lanes), p.lanes)))
		}
	}, nil)
	p.If(p.With(ir.Lt, p.slab, int64(p.k-p.depth)), func() {
		for i, total := range totals {
			p.Store(p.sums, p.plus(corner, i*p.lanes), p.Get(total))
		}
	}, func() { p.finishTile(t, totals) })
}

// result returns the index in the MatMul of a row and column of the product.
func (p *product) result(row, column *ir.Value) index.Expr {
	i, j := p.Variable(row, p.m), p.Variable(column, p.n)
	if !p.left.wasLeft {
		i, j = j, i
	}
	return flatten(graph.Axis{Len: p.node.Dims[1], Inner: p.node.Dims[2]}, p.batch, i, j)
}

// finishSum runs the epilogue on one sum, and stores what it gives.
func (p *product) finishSum(row, column, sum *ir.Value) {
	p.anchor = sum
	at := p.result(row, column)
	p.store(at, p.read(p.stage.root, at))
}

func (p *product) finishTile(t tileAt, totals []*ir.Value) {
	put := func(store func(*ir.Buffer, *ir.Value, *ir.Value), to *ir.Buffer, corner *ir.Value, step int) {
		for i, total := range totals {
			store(to, p.plus(corner, i/p.vectors()*step+p.column(i%p.vectors())), p.Get(total))
		}
	}
	if p.storesDirectly() {
		// Where tiles overlap, both store the same bits.
		store := p.Store
		if p.streamsResult() {
			store = p.Stream
		}
		out, corner := p.address(p.node, p.result(t.row, t.column))
		put(store, out, p.unstrided(corner), p.n)
		return
	}
	finished := p.Scratch(p.node.Kind, p.tileRows*p.tileColumns)
	put(p.Store, finished, p.Index(0), p.tileColumns)
	overlap := func(meant, moved *ir.Value, size, total int) *ir.Value {
		if total%size == 0 || total < size {
			return p.Index(0)
		}
		return p.Sub(meant, moved)
	}
	p.For(overlap(p.Add(p.top, t.strip), t.row, p.tileRows, p.m), p.Index(p.tileRows), 1, func(i *ir.Value) {
		p.Lanes(overlap(p.Add(p.side, t.panel), t.column, p.tileColumns, p.n), p.Index(p.width()), func(j *ir.Value) {
			p.finishSum(p.Add(t.row, i), p.Add(t.column, j), p.Load(finished, p.Add(p.times(i, p.tileColumns), j)))
		})
	})
}
