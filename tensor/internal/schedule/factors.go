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
	// A plain factor's elements are loaded as they are, with these steps between them. A pieced one has only a kStep, within each run.
	plain, pieced   bool
	lineStep, kStep int
	far             bool // it is plain, and so large that it is worth fetching ahead
}

// A probe is what reading one element of a factor, into a kernel that is thrown away, showed of it.
type probe struct {
	*reader
	line, k index.Expr // k counts within a run
	loaded  bool       // it took one load and nothing else
}

func (p *product) probe(f *factor, run int) probe {
	r := newWriter(nil).newReader(p.stage)
	variable := func(n int) index.Expr { return r.Variable(r.Task(), n) }
	batch, line, piece, k := variable(p.node.Dims[0]), variable(f.lines), variable(p.k/run), variable(run)
	x := r.read(f.node, p.within(f, batch, line, piece.Times(run).Plus(k)))
	return probe{r, line, k, x.Op == ir.Load && len(r.accesses) == 1}
}

func (p *product) newFactor(side int) *factor {
	f := &factor{node: p.node.Src[side], wasLeft: side == 0, layout: layout{lines: p.node.Dims[1+side]}}
	t := p.probe(f, p.k)
	across, along := t.scattered(t.line), t.scattered(t.k)
	f.alongK = along < across || along == across && (f.wasLeft || f.lines == 1)
	f.run = runWithinSlab(t.Cut(t.k))
	if !t.loaded || !p.node.Device.Caps.FullSpeed {
		return f
	}
	var evenLines, evenK bool
	f.lineStep, evenLines = t.accesses[0].at.Stride(t.line)
	f.kStep, evenK = t.accesses[0].at.Stride(t.k)
	switch {
	case evenLines && evenK:
		f.plain, f.run, f.far = true, 0, f.node.Bytes() > farBytes
	case evenK:
		f.pieced, f.run = true, 0
	case f.run > 0:
		if t = p.probe(f, f.run); t.loaded {
			f.kStep, f.pieced = t.accesses[0].at.Stride(t.k)
		}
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

// within returns the index in a factor's node of element k of a line.
func (p *product) within(f *factor, batch, line, k index.Expr) index.Expr {
	if f.wasLeft {
		return flatten(graph.Axis{Len: f.lines, Inner: p.k}, batch, line, k)
	}
	return flatten(graph.Axis{Len: p.k, Inner: f.lines}, batch, k, line)
}

// element returns element k of a line.
func (p *product) element(f *factor, line *ir.Value, k index.Expr) *ir.Value {
	return p.read(f.node, p.within(f, p.batch, p.Variable(line, f.lines), k))
}

// eachRun runs body for each of a factor's runs in the slab, or once if it has none. A run has
// its start in the slab, its length, and a function that makes a k within it an index into the factor.
func (p *product) eachRun(f *factor, body func(start, length *ir.Value, along func(k *ir.Value) index.Expr)) {
	if f.run == 0 || p.depth%f.run != 0 {
		body(p.Index(0), p.deep, p.along)
		return
	}
	p.For(p.Index(0), p.deep, f.run, func(start *ir.Value) {
		piece := p.Variable(p.With(ir.Div, p.Add(p.slab, start), int64(f.run)), p.k/f.run).Times(f.run)
		body(start, p.Index(f.run), func(k *ir.Value) index.Expr { return piece.Plus(p.Variable(k, f.run)) })
	})
}

// fetch is element, with a hint that the element so far on in memory is wanted soon.
func (p *product) fetch(f *factor, line *ir.Value, k index.Expr, ahead int) *ir.Value {
	x := p.element(f, line, k)
	if !f.far || ahead <= 0 {
		return x
	}
	return p.LoadAhead(x.Buffer, x.Args[0], ahead)
}

// along returns the slab's k as an index into the factors.
func (p *product) along(k *ir.Value) index.Expr { return p.Variable(p.Add(p.slab, k), p.k) }
