package schedule

import (
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

const (
	crewSide    = 16 // threads along each side of a square block
	crewDepth   = 16
	mostPerSide = 8 // a thread holds up to 8 × 8 sums
)

// A crewProduct writes a MatMul for work groups. Each owns one block of the result:
//
//	for each slab of k:
//	  together, copy the slab of each side into shared memory
//	  each thread adds to a few rows by a few columns of sums, which it holds in registers
//	each thread runs the epilogue on its sums and stores them
//
// Those sums outlive the barriers, which Lanes loops cannot say, so the kernel names its threads itself.
type crewProduct struct {
	*product
	sides [2]side // rows, then columns
}

// A side is how a block is cut along its rows or its columns.
type side struct {
	length       int  // of the whole result
	threads, own int  // each thread has so many
	alongK       bool // the operand's neighbours in memory differ in k

	first, thread index.Expr
	slab          *ir.Buffer
}

func (s *side) block() int  { return s.threads * s.own }
func (s *side) blocks() int { return ints.CeilDiv(s.length, s.block()) }

// step is the length of a slab's rows. The padding spreads a column over the banks, and keeps rows aligned.
func (s *side) step() int { return ints.CeilDiv(s.block(), 4)*4 + 4 }

// run is how many of a thread's rows or columns are neighbours.
func (s *side) run() int { return min(s.own, 4) }

// place returns where in the block the running thread's row or column number i is.
func (s *side) place(algebra *index.Algebra, i index.Expr) index.Expr {
	run, within := algebra.DivMod(i, s.run())
	return run.Times(s.threads).Plus(s.thread).Times(s.run()).Plus(within)
}

// cut takes the largest blocks that still give the whole device work.
func (p *crewProduct) cut() {
	caps, rows, columns := p.node.Device.Caps, &p.sides[0], &p.sides[1]
	threads, size := min(crewSize, floorPower(caps.Group)), max(4, p.node.Kind.Size())
	*rows, *columns = side{length: p.m, own: 1}, side{length: p.n, own: 1}
	columns.threads = min(ceilPower(p.n), max(min(crewSide, threads), threads/ceilPower(p.m)))
	rows.threads = min(threads/columns.threads, max(ceilPower(p.m), 32/columns.threads))
	for own := 1; own < mostPerSide*4/size; own *= 2 {
		for _, s := range []*side{columns, rows} {
			if s.blocks() > 1 && s.block() < crewSide*mostPerSide && p.node.Dims[0]*rows.blocks()*columns.blocks() >= caps.Threads/2 {
				s.own *= 2
			}
		}
	}
	p.depth = min(crewDepth, ceilPower(p.k), floorPower((caps.SharedBytes-ir.SharedAlignment)/size/(rows.step()+columns.step())))
}

func (r *reader) writeMatMulForCrews() {
	n := r.stage.anchor
	p := &crewProduct{product: &product{reader: r, node: n, m: n.Dims[1], n: n.Dims[2], k: n.Dims[3]}}
	p.cut()
	rows, columns := &p.sides[0], &p.sides[1]
	rows.alongK, columns.alongK = p.newFactor(0).alongK, p.newFactor(1).alongK
	r.headline("matmul", n)
	r.step.tasks, r.step.work = n.Dims[0]*rows.blocks()*columns.blocks(), n.Size*(1+p.k/8)
	r.step.flops = 2 * int64(n.Size) * int64(p.k)
	r.Kernel().Group = rows.threads * columns.threads

	thread := r.Variable(r.Thread(), r.Kernel().Group)
	rows.thread, columns.thread = r.DivMod(thread, columns.threads)
	p.batch, rows.first, columns.first = r.unflatten(r.Variable(r.Task(), r.step.tasks), rows.blocks(), columns.blocks())
	for _, s := range []*side{rows, columns} {
		s.first, s.slab = s.first.Times(s.block()), r.Shared(n.Kind, p.depth*s.step())
	}
	totals := make([]*ir.Value, rows.own*columns.own)
	for i := range totals {
		totals[i] = r.Var(r.Word(ir.Scalar(n.Kind), 0))
	}
	r.count(ints.CeilDiv(p.k, p.depth), false, func(slab index.Expr) {
		p.copySlab(0, slab.Times(p.depth), thread)
		p.copySlab(1, slab.Times(p.depth), thread)
		r.Barrier()
		r.count(p.depth, false, func(k index.Expr) {
			left, right := p.fetch(rows, k), p.fetch(columns, k)
			for i, total := range totals {
				r.Set(total, r.Op(ir.MulAdd, left[i/columns.own], right[i%columns.own], r.Get(total)))
			}
		})
		r.Barrier()
	})
	p.finish(totals)
}

// copySlab reads an operand through any views, in the order in which it lies, and pads it with zeros.
func (p *crewProduct) copySlab(which int, from, thread index.Expr) {
	s, threads := &p.sides[which], p.Kernel().Group
	elements := s.block() * p.depth
	p.count(ints.CeilDiv(elements, threads), false, func(round index.Expr) {
		element := round.Times(threads).Plus(thread)
		p.If(p.isBelow(element, elements), func() {
			element = p.Below(element, elements)
			k, i := p.DivMod(element, s.block())
			if s.alongK {
				i, k = p.DivMod(element, p.depth)
			}
			across, along := s.first.Plus(i), from.Plus(k)
			inside := p.Op(ir.And, p.isBelow(across, s.length), p.isBelow(along, p.k))
			across, along = p.Below(across, s.length), p.Below(along, p.k)
			at := flatten(graph.Axis{Len: p.m, Inner: p.k}, p.batch, across, along)
			if which == 1 {
				at = flatten(graph.Axis{Len: p.k, Inner: p.n}, p.batch, along, across)
			}
			x := p.readIf(inside, p.Word(ir.Scalar(p.node.Kind), 0), p.node.Src[which], at)
			p.Store(s.slab, k.Times(s.step()).Plus(i).Emit(p.Builder), x)
		}, nil)
	})
}

// fetch returns the running thread's part of one row of a slab.
func (p *crewProduct) fetch(s *side, k index.Expr) (values []*ir.Value) {
	lanes := max(1, min(s.run(), p.node.Device.Caps.VectorBytes/p.node.Kind.Size()))
	for i := 0; i < s.own; i += lanes {
		at := k.Times(s.step()).Plus(s.place(p.Algebra, index.Const(i)))
		values = append(values, p.Apart(p.LoadLanes(s.slab, at.Emit(p.Builder), lanes))...)
	}
	return values
}

// finish passes the sums through an array, so that the epilogue is written only once.
func (p *crewProduct) finish(totals []*ir.Value) {
	rows, columns := &p.sides[0], &p.sides[1]
	sums := p.Scratch(p.node.Kind, len(totals))
	for i, total := range totals {
		p.Store(sums, p.Index(i), p.Get(total))
	}
	p.count(rows.own, false, func(i index.Expr) {
		p.count(columns.own, false, func(j index.Expr) {
			row, column := rows.first.Plus(rows.place(p.Algebra, i)), columns.first.Plus(columns.place(p.Algebra, j))
			p.If(p.Op(ir.And, p.isBelow(row, p.m), p.isBelow(column, p.n)), func() {
				p.anchor = p.Load(sums, i.Times(columns.own).Plus(j).Emit(p.Builder))
				at := flatten(graph.Axis{Len: p.m, Inner: p.n}, p.batch, p.Below(row, p.m), p.Below(column, p.n))
				p.store(at, p.read(p.stage.root, at))
			}, nil)
		})
	})
}
