package schedule

import (
	"math/bits"

	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
)

// fetchAhead asks, in turn k of a tile's loop, for a little of what is wanted after it. A burst of requests would stall the loop.
func (p *product) fetchAhead(t tileAt, k *ir.Value) {
	if p.fetchesLeft {
		p.fetchNextStrip(t, k)
	}
	if p.fetchesRight {
		p.fetchNextSlab(t, k)
	}
	if p.fetchesSums {
		p.Prefetch(p.sums, p.Add(p.corner(t), p.times(k, ints.CeilDiv(p.tileRows*p.tileColumns, p.depth))))
	}
	if p.fetchesResult && p.left.wasLeft && p.stage.out == p.stage.root && !p.streamsResult() {
		p.fetchResult(t, k)
	}
}

// fetchNextStrip asks for one row of the next strip in each panel or, if there are too few panels, for each row in turn.
func (p *product) fetchNextStrip(t tileAt, k *ir.Value) {
	next := p.lying(p.left, t.row)
	row := p.With(ir.And, k, int64(ceilPower(p.tileRows)-1))
	if p.columns >= p.tileRows*p.tileColumns {
		row = p.With(ir.Min, p.With(ir.Div, t.panel, int64(p.tileColumns)), int64(p.tileRows-1))
	}
	next.start = p.Add(next.start, p.times(row, next.lineStep))
	// Going backwards keeps these lines from evicting those in use, when rows lie a power of two apart.
	p.Prefetch(next.buffer, p.place(next, p.tileRows, p.Sub(p.Index(p.depth-1), k)))
}

// fetchNextSlab asks for the panel below. The first strips each ask for some of its vectors.
func (p *product) fetchNextSlab(t tileAt, k *ir.Value) {
	right := p.lying(p.right, t.column)
	each := ints.CeilDiv(p.vectors(), p.rows/p.tileRows)
	first := p.With(ir.Min, p.times(p.With(ir.Div, t.strip, int64(p.tileRows)), each), int64(p.vectors()-each))
	column := p.times(first, p.lanes)
	if p.right.alongK {
		column = p.Add(column, p.With(ir.And, k, int64(p.lanes-1)))
	}
	right.start = p.Add(p.plus(right.start, p.depth*right.kStep), p.times(column, right.lineStep))
	for j := range each {
		p.Prefetch(right.buffer, p.place(right, j*p.lanes, k))
	}
}

// fetchResult asks for the lines that the tile will be stored to, down each of its vectors in turn.
func (p *product) fetchResult(t tileAt, k *ir.Value) {
	out, corner := p.address(p.stage.out, p.result(t.row, t.column))
	vector := p.With(ir.And, p.With(ir.Shr, k, int64(bits.Len(tallestTile-1))), int64(ceilPower(p.vectors())-1))
	p.Prefetch(out, p.Add(p.Add(corner, p.times(p.With(ir.And, k, tallestTile-1), p.n)), p.times(vector, p.lanes)))
}
