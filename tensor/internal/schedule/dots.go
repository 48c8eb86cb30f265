package schedule

import "github.com/kiln-nb/kiln/internal/ir"

// writeDots writes a product with too few columns to fill a vector. Lanes go along k instead, for a few rows at a time.
func (p *product) writeDots() {
	zero, tall := p.Index(0), p.span(p.top, p.rows, p.m)
	// Each strip has its own sums, though the last may have been moved back over its neighbour.
	p.sums = p.Scratch(p.node.Kind, p.rows*p.n)
	p.eachSlab(func() {
		right := func(j int, k *ir.Value) *ir.Value { return p.element(p.right, p.Index(j), p.along(k)) }
		if p.packsRight {
			packed := p.packLines(p.right, p.Scratch(p.node.Kind, p.n*padded(p.depth)), zero, p.n)
			right = func(j int, k *ir.Value) *ir.Value { return p.Load(packed.buffer, p.place(packed, j, k)) }
		}
		p.For(zero, tall, p.tileRows, func(strip *ir.Value) {
			for i, total := range p.dot(p.back(p.Add(p.top, strip), p.tileRows, p.m), right) {
				at := p.plus(strip, i/p.n+i%p.n*p.rows)
				p.If(p.Op(ir.Lt, zero, p.slab), func() { p.Set(total, p.Add(p.Get(total), p.Load(p.sums, at))) }, nil)
				p.Store(p.sums, at, p.Get(total))
			}
		})
	})
	whole := p.m / p.tileRows * p.tileRows
	p.For(zero, p.Index(p.n), 1, func(j *ir.Value) {
		finish := func(lo, hi *ir.Value, moved int) {
			p.Lanes(lo, hi, func(i *ir.Value) {
				p.finishSum(p.Add(p.top, i), j, p.Load(p.sums, p.Add(p.plus(p.times(j, p.rows), moved), i)))
			})
		}
		if whole == p.m {
			finish(zero, tall, 0)
			return
		}
		unmoved := p.Op(ir.Min, tall, p.Sub(p.Index(whole), p.top))
		finish(zero, unmoved, 0)
		finish(unmoved, tall, whole+p.tileRows-p.m)
	})
}

// dot returns the slab's part of a strip's sums, as variables, row by row.
func (p *product) dot(row *ir.Value, right func(j int, k *ir.Value) *ir.Value) []*ir.Value {
	totals := make([]*ir.Value, p.tileRows*p.n)
	for i := range totals {
		totals[i] = p.Var(p.Word(ir.Scalar(p.node.Kind), 0))
	}
	left := func(i int, k *ir.Value) *ir.Value { return p.element(p.left, p.plus(row, i), p.along(k)) }
	if p.left.plain {
		lying, ahead := p.lying(p.left, row), 0
		if p.left.far {
			ahead = 6 * p.lanes
		}
		left = func(i int, k *ir.Value) *ir.Value { return p.LoadAhead(lying.buffer, p.place(lying, i, k), ahead) }
	}
	p.Lanes(p.Index(0), p.deep, func(k *ir.Value) {
		columns := make([]*ir.Value, p.n)
		for j := range columns {
			columns[j] = right(j, k)
		}
		for i := range p.tileRows {
			x := left(i, k)
			for j, y := range columns {
				p.Accumulate(ir.Add, totals[i*p.n+j], p.Mul(x, y))
			}
		}
	})
	return totals
}
