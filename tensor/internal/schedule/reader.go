package schedule

import (
	"cmp"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/index"
)

// A reader writes the IR for single elements of the nodes that a stage reads or inlines.
type reader struct {
	*writer
	*index.Algebra
	stage    *stage
	anchor   *ir.Value // the element of the stage's anchor at the index being stored
	elements map[element]*ir.Value
	shifts   map[*graph.Node]index.Expr
	accesses []access
	ahead    int       // how far on the next task reads, if this stage should fetch that
	streams  *ir.Value // whether the result goes past the caches, if it may
	aligns   bool      // it does, and its rows may start in the middle of a cache line
	pane     *pane
	// irregular is set once an index has been used for more than a plain load or store.
	irregular bool
}

type element struct {
	node *graph.Node
	at   string
}

// An access is one load from a stored node.
type access struct {
	node *graph.Node
	at   index.Expr
}

func (w *writer) newReader(s *stage) *reader {
	algebra := &index.Algebra{MarksShort: inCrews(s.out)}
	return &reader{writer: w, Algebra: algebra, stage: s, elements: map[element]*ir.Value{}, shifts: map[*graph.Node]index.Expr{}}
}

// read returns element at of n.
func (r *reader) read(n *graph.Node, at index.Expr) *ir.Value {
	e := element{n, at.Key()}
	if v := r.elements[e]; v != nil && r.Reaches(v) {
		return v
	}
	var v *ir.Value
	switch {
	case r.stage.fusion.stored[n.Number] && n != r.stage.out:
		v = r.load(access{n, at})
	case n == r.stage.anchor:
		v = r.anchor
	default:
		v = r.compute(n, at)
	}
	r.elements[e] = v
	return v
}

func (r *reader) load(a access) *ir.Value {
	r.accesses = append(r.accesses, a)
	if r.pane != nil {
		if v := r.readCopy(a); v != nil {
			return v
		}
	}
	buffer, place := r.address(a.node, a.at)
	ahead := 0
	if buffer.Space == ir.Argument && a.node.Size == r.stage.turns() {
		ahead = r.ahead
	}
	return r.LoadAhead(buffer, place, ahead)
}

func (r *reader) compute(n *graph.Node, at index.Expr) *ir.Value {
	r.irregular = r.irregular || n.Op == graph.Iota || n.Op == graph.Random || n.Op == graph.Pad || n.Op == graph.Gather
	switch n.Op {
	case graph.Literal:
		return r.Word(ir.Scalar(n.Kind), n.Imm)
	case graph.Scalar:
		return r.arg(n, n.Kind)
	case graph.Iota:
		return r.Cast(at.Emit(r.Builder), n.Kind)
	case graph.Random:
		r.mention("random")
		return random(r.Builder, n, r.arg(n, ir.Uint64), at.Emit(r.Builder))
	case graph.View:
		return r.view(n, at)
	case graph.Pad:
		return r.pad(n, at)
	case graph.Gather:
		r.mention("gather")
		a := n.Axis()
		outer, _, inner := r.unflatten(at, n.Size/(a.Outer*a.Inner), a.Inner)
		return r.read(n.Src[0], flatten(a, outer, r.checkedIndex(n, at), inner))
	}
	return r.apply(n, at)
}

func (r *reader) apply(n *graph.Node, at index.Expr) *ir.Value {
	args := make([]*ir.Value, len(n.Src))
	for i, src := range n.Src {
		args[i] = r.read(src, at)
	}
	if n.Fn != ir.Cast {
		r.mention(cmp.Or(n.Label, n.Fn.String()))
		r.operations++
	}
	switch {
	case (n.Fn == ir.Div || n.Fn == ir.Rem) && n.Kind.IsInt():
		return r.Quotient(n.Fn, args[0], args[1], r.fault(n))
	case n.Fn == ir.Shl || n.Fn == ir.Shr:
		return r.Shift(n.Fn, args[0], args[1])
	}
	return r.Pure(n.Fn, ir.Scalar(n.Kind), n.Imm, args...)
}

func isWidening(n *graph.Node) bool {
	return n.Fn == ir.Cast && len(n.Src) == 1 && n.Kind.Size() > n.Src[0].Kind.Size()
}

// shift returns n's Arg as a variable that is at most slack.
func (r *reader) shift(n *graph.Node, slack int) index.Expr {
	if _, ok := r.shifts[n]; !ok && slack > 0 {
		r.shifts[n] = r.Variable(r.arg(n, ir.Index), slack+1)
	}
	return r.shifts[n]
}

func (r *reader) view(n *graph.Node, at index.Expr) *ir.Value {
	w := n.Window()
	from := r.shift(n, w.Slack).Times(w.Step).Plus(index.Const(w.Offset))
	for axis, size := range slices.Backward(w.Sizes) {
		along := at
		if axis > 0 {
			at, along = r.DivMod(at, size)
		}
		from = from.Plus(along.Times(w.Strides[axis]))
	}
	return r.read(n.Src[0], from)
}

func (r *reader) pad(n *graph.Node, at index.Expr) *ir.Value {
	r.mention("pad")
	a, total := n.Axis(), n.Dims[3]
	outer, along, inner := r.unflatten(at, total, a.Inner)
	along = along.Plus(r.shift(n, total-a.Len).Times(-1))
	place := along.Emit(r.Builder)
	inside := r.Op(ir.And, r.Op(ir.Le, r.Index(0), place), r.With(ir.Lt, place, int64(a.Len)))
	return r.readIf(inside, r.Word(ir.Scalar(n.Kind), n.Imm), n.Src[0], flatten(a, outer, r.Below(along, a.Len), inner))
}

// readIf returns element at of n where cond holds. Elsewhere it gives otherwise, and touches nothing.
func (r *reader) readIf(cond, otherwise *ir.Value, n *graph.Node, at index.Expr) *ir.Value {
	if cond.Is(1) {
		return r.read(n, at)
	}
	result := r.Var(otherwise)
	r.If(cond, func() { r.Set(result, r.read(n, at)) }, nil)
	return r.Get(result)
}

// checkedIndex reads element at of the index of a Gather or ScatterAdd.
func (r *reader) checkedIndex(n *graph.Node, at index.Expr) index.Expr {
	picked, length := r.read(n.Src[1], at), n.Axis().Len
	// A negative index is a huge one when seen as unsigned.
	r.Check(r.With(ir.Lt, r.Cast(picked, ir.Uint64), int64(length)), r.fault(n), picked)
	return r.Variable(r.Cast(picked, ir.Index), length)
}

func (r *reader) unflatten(at index.Expr, length, innerLength int) (outer, along, inner index.Expr) {
	at, inner = r.DivMod(at, innerLength)
	outer, along = r.DivMod(at, length)
	return outer, along, inner
}

func flatten(a graph.Axis, outer, along, inner index.Expr) index.Expr {
	return outer.Times(a.Len).Plus(along).Times(a.Inner).Plus(inner)
}

// loop runs body for each of [lo, hi), as a variable known to be below n.
func (r *reader) loop(lo, hi *ir.Value, n int, inLanes bool, body func(i index.Expr)) {
	each := func(i *ir.Value) { body(r.Variable(i, n)) }
	if inLanes {
		r.Lanes(lo, hi, each)
	} else {
		r.For(lo, hi, 1, each)
	}
}

// count is loop over [0, n).
func (r *reader) count(n int, inLanes bool, body func(i index.Expr)) {
	r.loop(r.Index(0), r.Index(n), n, inLanes, body)
}

// store writes element at of the stage's result.
func (r *reader) store(at index.Expr, v *ir.Value) {
	if s := r.stage; s.out.Op == graph.Concat {
		r.irregular = true
		rows := s.out.Dims[0]
		row, column := r.DivMod(at, s.root.Size/rows)
		offset := r.Variable(r.fixed(s.offset), s.out.Size)
		at = row.Times(s.out.Size / rows).Plus(column).Plus(offset)
	}
	buffer, place := r.address(r.stage.out, at)
	if r.streams == nil {
		r.Store(buffer, place, v)
		return
	}
	r.If(r.streams, func() { r.Stream(buffer, place, v) }, func() { r.Store(buffer, place, v) })
}
