package schedule

import (
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// A factor is one side of a product, seen as lines of k elements: the left side's rows, or the right side's columns.
type factor struct {
	layout
	node    *graph.Node
	wasLeft bool // in the MatMul, whose sides a product may swap

	packed *ir.Buffer // nil if the tiles read it where it lies
}

// A layout is how a factor lies in memory.
type layout struct {
	lines  int
	alongK bool // its neighbours in memory are in one line
	run    int  // if not zero, a line is pieces this long, as a convolution's windows are
	// plain is set if its elements are loaded as they are, with these steps between them.
	plain           bool
	lineStep, kStep int
}

// A probe is what reading one element of an operand, into a kernel that is thrown away, showed of it.
type probe struct {
	*reader
	row, column index.Expr
	value       *ir.Value
}

func (p *product) probe(operand *graph.Node, rows, columns int) probe {
	r := newWriter(nil).newReader(p.stage)
	batch, row, column := r.Variable(r.Task(), p.node.Dims[0]), r.Variable(r.Task(), rows), r.Variable(r.Task(), columns)
	return probe{r, row, column, r.read(operand, flatten(graph.Axis{Len: rows, Inner: columns}, batch, row, column))}
}

// survey reports whether walking down a column of an operand loads neighbours more often than
// walking along a row, and the length of the pieces that its rows are in, if they are.
func (p *product) survey(operand *graph.Node, rows, columns int) (byColumn bool, run int) {
	t := p.probe(operand, rows, columns)
	return t.scattered(t.row) < t.scattered(t.column), t.Cut(t.column)
}

func (p *product) newFactor(side int) *factor {
	f := &factor{node: p.node.Src[side], wasLeft: side == 0, layout: layout{lines: p.node.Dims[1+side]}}
	var t probe
	var line, k index.Expr
	if f.wasLeft {
		t = p.probe(f.node, f.lines, p.k)
		line, k = t.row, t.column
	} else {
		t = p.probe(f.node, p.k, f.lines)
		line, k = t.column, t.row
	}
	across, along := t.scattered(line), t.scattered(k)
	f.alongK = along < across || along == across && (f.wasLeft || f.lines == 1)
	if f.alongK {
		f.run = runWithinSlab(t.Cut(k))
	}
	if t.value.Op == ir.Load && len(t.accesses) == 1 && p.node.Device.Caps.FullSpeed {
		var evenLines, evenK bool
		f.lineStep, evenLines = t.accesses[0].at.Stride(line)
		f.kStep, evenK = t.accesses[0].at.Stride(k)
		f.plain = evenLines && evenK
	}
	return f
}

// runWithinSlab returns the length of the equal pieces to pack a run in, or zero if none would suit a slab.
func runWithinSlab(run int) int {
	for piece := min(run, deepestSlab); piece >= deepestSlab/8; piece-- {
		if run%piece == 0 {
			return piece
		}
	}
	if run > 8*deepestSlab {
		return 0
	}
	return run
}

// element returns element k of a line.
func (p *product) element(f *factor, line *ir.Value, k index.Expr) *ir.Value {
	if f.wasLeft {
		return p.read(f.node, flatten(graph.Axis{Len: f.lines, Inner: p.k}, p.batch, p.Variable(line, f.lines), k))
	}
	return p.read(f.node, flatten(graph.Axis{Len: p.k, Inner: f.lines}, p.batch, k, p.Variable(line, f.lines)))
}

// along returns the slab's k as an index into the factors.
func (p *product) along(k *ir.Value) index.Expr { return p.Variable(p.Add(p.slab, k), p.k) }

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
func padded(length int) int { return (ceilDiv(length, 16) | 1) * 16 }

// packLines copies the slab of some lines, each to a row of a buffer.
func (p *product) packLines(f *factor, to *ir.Buffer, first *ir.Value, count int) patch {
	zero, step := p.Index(0), padded(p.depth)
	p.For(zero, p.Index(count), 1, func(i *ir.Value) {
		put := func(k *ir.Value, along index.Expr) {
			p.Store(to, p.Add(p.times(i, step), k), p.element(f, p.Add(first, i), along))
		}
		if f.run == 0 || p.depth%f.run != 0 {
			p.Lanes(zero, p.deep, func(k *ir.Value) { put(k, p.along(k)) })
			return
		}
		p.For(zero, p.deep, f.run, func(start *ir.Value) {
			piece := p.Variable(p.With(ir.Div, p.Add(p.slab, start), int64(f.run)), p.k/f.run)
			p.Lanes(zero, p.Index(f.run), func(k *ir.Value) { put(p.Add(start, k), piece.Times(f.run).Plus(p.Variable(k, f.run))) })
		})
	})
	return patch{to, zero, step, 1}
}

// packBlock copies the slab of the block's rows, when their neighbours in memory are in the next row.
func (p *product) packBlock() {
	first := p.back(p.top, p.tileRows, p.m)
	p.For(p.Index(0), p.deep, 1, func(k *ir.Value) {
		p.Lanes(p.Index(0), p.span(first, p.rows, p.m), func(i *ir.Value) {
			p.Store(p.left.packed, p.Add(p.times(k, padded(p.rows)), i), p.element(p.left, p.Add(first, i), p.along(k)))
		})
	})
}

// strip returns the left side's patch for the tiles whose first row is given.
func (p *product) strip(row *ir.Value) patch {
	switch f := p.left; {
	case f.packed == nil:
		return p.lying(f, row)
	case f.alongK:
		return p.packLines(f, f.packed, row, p.tileRows)
	default:
		return patch{f.packed, p.Sub(row, p.back(p.top, p.tileRows, p.m)), 1, padded(p.rows)}
	}
}

// panelDepth leaves room for the whole squares in which a panel is turned.
func (t *tiling) panelDepth() int { return ceilDiv(t.depth, t.lanes) * t.lanes }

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
				if p.fetchesRight {
					from := p.lying(f, first)
					p.Prefetch(from.buffer, p.place(from, j*p.lanes, p.plus(k, rowsAhead)))
				}
				p.Lanes(zero, p.Index(filled), func(i *ir.Value) {
					p.Store(f.packed, p.Add(p.plus(to, j*p.lanes), i), p.element(f, p.Add(p.plus(first, p.column(j)), i), p.along(k)))
				})
			}
		})
	})
}

// turn copies as many lines as a vector has lanes, so that each gets one lane.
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
	p.For(zero, p.deep, p.lanes, func(k *ir.Value) {
		square := make([]*ir.Value, p.lanes)
		for i := range square {
			square[i] = p.LoadLanes(from.buffer, p.place(from, i, k), p.lanes)
		}
		for i, row := range p.turnSquare(square) {
			p.Store(to.buffer, p.plus(p.place(to, 0, k), i*to.kStep), row)
		}
	})
}
