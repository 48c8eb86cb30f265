package schedule

import (
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// Packing asks for what lies so many lines on if it goes along them, and so many steps of k if it goes across.
const linesAhead, rowsAhead = 2, 8

// A patch is some lines of a factor from the slab's first k on, where they lie or where they have been packed.
type patch struct {
	buffer          *ir.Buffer
	start           *ir.Value
	lineStep, kStep int
}

// lying returns the patch of a plain factor that starts at a line.
func (p *product) lying(f *factor, line *ir.Value) patch {
	load := p.element(f, line, p.along(p.Index(0)))
	return patch{load.Buffer, load.Args[0], f.lineStep, f.kStep}
}

// place returns the index in a patch of element k of a line. The constant comes last, to be part of an instruction.
func (p *product) place(in patch, line int, k *ir.Value) *ir.Value {
	return p.plus(p.Add(in.start, p.times(k, in.kStep)), line*in.lineStep)
}

// padded rounds a row's length up to an odd number of cache lines, which keeps rows from evicting each other.
func padded(length int) int { return (ints.CeilDiv(length, 16) | 1) * 16 }

// packLines copies the slab of some lines, each to a row of a buffer.
func (p *product) packLines(f *factor, to *ir.Buffer, first *ir.Value, count int) patch {
	zero, step := p.Index(0), padded(p.depth)
	p.For(zero, p.Index(count), 1, func(i *ir.Value) {
		p.eachRun(f, func(start, length *ir.Value, along func(*ir.Value) index.Expr) {
			p.Lanes(zero, length, func(k *ir.Value) {
				p.Store(to, p.Add(p.Add(p.times(i, step), start), k), p.fetch(f, p.Add(first, i), along(k), linesAhead*f.lineStep))
			})
		})
	})
	return patch{to, zero, step, 1}
}

// strip returns the left side's patch for the tiles that are meant to be so far into the block, and start at row.
func (p *product) strip(strip, row *ir.Value) patch {
	f, zero := p.left, p.Index(0)
	switch {
	case f.packed == nil && f.pieced:
		return patch{} // each row has its own
	case f.packed == nil:
		return p.lying(f, row)
	case f.alongK:
		return p.packLines(f, f.packed, row, p.tileRows)
	}
	// Neighbours in memory are in the next row, so several strips are packed at once, to use whole cache lines.
	within := p.With(ir.Rem, strip, int64(p.packedRows))
	first, step := p.back(p.Add(p.top, p.Sub(strip, within)), p.tileRows, p.m), padded(p.packedRows)
	p.If(p.With(ir.Eq, within, 0), func() {
		count := p.Index(p.packedRows)
		if p.m%p.packedRows != 0 || p.rows%p.packedRows != 0 {
			count = p.Op(ir.Min, count, p.Sub(p.Index(p.m), first))
		}
		p.For(zero, p.deep, 1, func(k *ir.Value) {
			p.Lanes(zero, count, func(i *ir.Value) {
				p.Store(f.packed, p.Add(p.times(k, step), i), p.fetch(f, p.Add(first, i), p.along(k), rowsAhead*f.kStep))
			})
		})
	}, nil)
	return patch{f.packed, p.Sub(row, first), 1, step}
}

// panelDepth leaves room for the whole squares in which a panel is turned.
func (t *tiling) panelDepth() int { return ints.CeilDiv(t.depth, t.lanes) * t.lanes }

// packedPanel returns where the panel that is so far into the block is packed.
func (p *product) packedPanel(panel *ir.Value) patch {
	return patch{p.right.packed, p.times(panel, p.panelDepth()), 1, p.tileColumns}
}

// eachVector runs body for each vector of a panel, with its place there and its first column of the result.
func (p *product) eachVector(panel *ir.Value, body func(at, column *ir.Value)) {
	first := p.back(p.Add(p.side, panel), p.tileColumns, p.n)
	p.For(p.Index(0), p.Index(p.tileColumns), p.lanes, func(at *ir.Value) { body(at, p.Add(first, p.back(at, p.lanes, p.width()))) })
}

// packPanels copies the slab of the block's columns into panels one tile wide.
func (p *product) packPanels(wide *ir.Value) {
	zero, f, filled := p.Index(0), p.right, min(p.lanes, p.n)
	if f.alongK {
		lines := p.Scratch(p.node.Kind, p.lanes*padded(p.depth))
		p.For(zero, wide, p.tileColumns, func(panel *ir.Value) {
			p.eachVector(panel, func(at, column *ir.Value) {
				to := p.packedPanel(panel)
				to.start = p.Add(to.start, at)
				p.turn(p.packLines(f, lines, column, filled), to)
			})
		})
		return
	}
	p.For(zero, p.deep, 1, func(k *ir.Value) {
		p.For(zero, wide, p.tileColumns, func(panel *ir.Value) {
			first, to := p.back(p.Add(p.side, panel), p.tileColumns, p.n), p.place(p.packedPanel(panel), 0, k)
			for j := range p.vectors() {
				p.Lanes(zero, p.Index(filled), func(i *ir.Value) {
					p.Store(f.packed, p.Add(p.plus(to, j*p.lanes), i), p.fetch(f, p.Add(p.plus(first, p.column(j)), i), p.along(k), rowsAhead*f.kStep))
				})
			}
		})
	})
}

// turn copies as many lines as a vector has lanes, so that each gets one lane. It spoils their copy in from.
func (p *product) turn(from, to patch) {
	zero := p.Index(0)
	if p.lanes == 1 || p.node.Device.Caps.PaysPerLane {
		p.For(zero, p.deep, 1, func(k *ir.Value) {
			p.Lanes(zero, p.Index(p.lanes), func(i *ir.Value) {
				p.Store(to.buffer, p.Add(p.place(to, 0, k), i), p.Load(from.buffer, p.Add(p.place(from, 0, k), p.times(i, from.lineStep))))
			})
		})
		return
	}
	load := func(k *ir.Value, count, step int) []*ir.Value {
		rows := make([]*ir.Value, count)
		for i := range rows {
			rows[i] = p.LoadLanes(from.buffer, p.place(from, i*step, k), p.lanes)
		}
		return p.turnSquare(rows)
	}
	p.For(zero, p.deep, p.lanes, func(k *ir.Value) {
		// Sixteen lanes take two passes over four lines at a time, which is a quarter of the code to compile.
		group := p.lanes
		if p.lanes == 16 {
			group = 4
			p.For(zero, p.Index(group), 1, func(first *ir.Value) {
				at := p.unstrided(p.Add(k, p.times(first, from.lineStep)))
				for i, row := range load(at, group, group) {
					p.Store(from.buffer, p.place(from, i*group, at), row)
				}
			})
		}
		p.For(zero, p.Index(p.lanes), group, func(first *ir.Value) {
			at := p.unstrided(p.place(to, 0, p.Add(k, first)))
			for i, row := range load(p.unstrided(p.Add(k, p.times(first, from.lineStep))), group, 1) {
				p.Store(to.buffer, p.plus(at, i*to.kStep), row)
			}
		})
	})
}
