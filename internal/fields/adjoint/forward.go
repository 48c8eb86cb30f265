package adjoint

import "github.com/kiln-nb/kiln/internal/ir"

const (
	// tapeFull is a fault number beyond those of any routine.
	tapeFull = 1 << 24
	// A task takes the tape in pieces that double up to this size, unless one loop needs more.
	largestPiece = 16 << 10
)

// A recorder writes the forward kernel: the original, which also fills the slots that the reverse
// reads, and marks in the shadows which floats depend on the xs. A mark is an integer of the
// float's size, with all its bits set or none.
type recorder struct {
	*ir.Copier
	*study
	extras
	tape    *ir.Buffer
	shadows map[*ir.Buffer]*ir.Buffer
	marks   map[*ir.Value]*ir.Value // of each active value; for a variable, a variable
	at      site
	// Variables for the task's piece of the tape, and the size of its next one.
	next, end, piece *ir.Value
}

// forwardKernel takes the original's buffers, then the shadows, and then the tape.
func forwardKernel(s *study) *ir.Kernel {
	b := extend(s.kernel, s.kernel.Name+"_taped")
	r := &recorder{study: s, extras: addExtras(b), marks: map[*ir.Value]*ir.Value{}}
	r.Copier = &ir.Copier{Builder: b, Rule: r.record}
	r.shadows = addShadows(b, s, ir.Kind.Signed)
	r.tape = b.Argument(ir.Mixed)
	r.next, r.end, r.piece = b.Var(b.Index(0)), b.Var(b.Index(0)), b.Var(b.Index(0))
	r.at = r.taskSite(b, s, b.Task())
	r.CopyBlock(s.kernel.Body)
	return b.Kernel()
}

func addShadows(b *ir.Builder, s *study, elem func(ir.Kind) ir.Kind) map[*ir.Buffer]*ir.Buffer {
	shadows := map[*ir.Buffer]*ir.Buffer{}
	for _, buf := range s.shadowed {
		if buf.Space == ir.Scratch {
			shadows[buf] = b.Scratch(elem(buf.Elem), buf.Len)
		} else {
			shadows[buf] = b.Argument(ir.Mixed)
		}
	}
	return shadows
}

func (r *recorder) record(_ *ir.Copier, v *ir.Value) (*ir.Value, bool) {
	switch {
	case v.Body == nil:
	case v.Op == ir.If || !r.matters[v]:
		return nil, false
	case v.Op == ir.While:
		r.whileLoop(v)
		return nil, true
	default:
		r.countedLoop(v)
		return nil, true
	}
	copied := r.Like(v, v.Type, r.Args(v), nil, nil)
	r.keep(slot{v, result}, copied)
	if r.matters[v] {
		r.follow(v)
	}
	if r.operations != nil && r.active[v] && (v.Op.IsPure() || v.Op == ir.Get) {
		r.keep(slot{v, mark}, r.isSet(r.marks[v]))
	}
	if lost := r.loss(v); lost != 0 {
		r.Rarely(r.isSet(r.markOf(v.Args[0])), func() {
			r.Atomic(ir.Max, r.tape, r.Index(lostWord), r.Word(ir.Scalar(ir.Int64), uint64(lost)))
		})
	}
	return copied, true
}

// keep stores x if the reverse reads it.
func (r *recorder) keep(s slot, x *ir.Value) {
	if _, wanted := r.at.offsets[s]; wanted {
		r.Store(r.tape, r.at.index(r.Builder, s, x.Type.Kind), x)
	}
}

func (r *recorder) markOf(v *ir.Value) *ir.Value {
	if r.active[v] {
		return r.marks[v]
	}
	return r.Word(ir.Scalar(v.Type.Signed()), 0)
}

func (r *recorder) isSet(mark *ir.Value) *ir.Value { return r.With(ir.Ne, mark, 0) }

// follow does to the marks what v does to the floats.
func (r *recorder) follow(v *ir.Value) {
	shadow, first := r.shadows[v.Buffer], v.Args[0]
	switch v.Op {
	case ir.Load:
		r.marks[v] = r.LoadAs(v.Type.Signed(), shadow, r.Of(first))
		r.keep(slot{v, mark}, r.isSet(r.marks[v]))
	case ir.Store:
		if clears(v) {
			r.keep(slot{v, mark}, r.isSet(r.LoadAs(written(v).Type.Kind, shadow, r.Of(first))))
		}
		r.Store(shadow, r.Of(first), r.markOf(written(v)))
	case ir.Update:
		r.Update(ir.Or, shadow, r.Of(first), r.markOf(written(v)))
	case ir.Atomic:
		added := r.markOf(written(v))
		r.If(r.isSet(added), func() { r.Atomic(ir.Or, shadow, r.Of(first), added) }, nil)
	case ir.Var:
		r.marks[v] = r.Var(r.markOf(first))
	case ir.Get:
		r.marks[v] = r.Get(r.marks[first])
	case ir.Set:
		r.Set(r.marks[first], r.markOf(written(v)))
	case ir.Accumulate:
		r.Accumulate(ir.Or, r.marks[first], r.markOf(written(v)))
	case ir.Select:
		r.marks[v] = r.Select(r.Of(first), r.markOf(v.Args[1]), r.markOf(v.Args[2]))
	default:
		all := r.Convert(r.markOf(first), v.Type.Signed())
		for _, a := range v.Args[1:] {
			if other := r.markOf(a); other != all {
				all = r.Op(ir.Or, all, other)
			}
		}
		r.marks[v] = all
	}
}

func (r *recorder) countedLoop(v *ir.Value) {
	lo, hi, around := r.Of(v.Args[0]), r.Of(v.Args[1]), r.at
	siteOf := func(turn *ir.Value) site { return around.within(r.Builder, r.inline[v], turn) }
	if f := r.frames[v]; f != nil {
		turns := countTurns(r.Builder, v, lo, hi)
		first := r.claim(f, turns)
		r.keep(slot{v, start}, first)
		siteOf = func(turn *ir.Value) site { return newSite(r.Builder, f, first, turns, turn) }
	}
	body := func(i *ir.Value) {
		r.Define(v, i)
		r.at = siteOf(r.With(ir.Div, r.Sub(i, lo), int64(v.Imm)))
		r.CopyBlock(v.Body)
	}
	if r.wide[v] {
		r.Lanes(lo, hi, body)
	} else {
		r.For(lo, hi, int(v.Imm), body)
	}
	r.at = around
}

func (r *recorder) whileLoop(v *ir.Value) {
	around, last := r.at, r.Var(r.Index(0))
	r.While(r.Of(v.Args[0]), func() {
		r.at = singleSite(r.Builder, r.frames[v], r.claim(r.frames[v], r.Index(1)))
		r.keep(slot{v, link}, r.Get(last))
		r.Set(last, r.at.start)
		r.CopyBlock(v.Body)
	})
	r.at = around
	r.keep(slot{v, start}, r.Get(last))
}

// claim returns the start of room for so many frames.
func (r *recorder) claim(f *frame, count *ir.Value) *ir.Value {
	if f.bytes == 0 {
		return r.Index(0)
	}
	// More than any tape holds, and few enough that sizes cannot overflow.
	tooMany := int64(1 << 50 / f.bytes)
	bytes := r.With(ir.Mul, r.With(ir.Min, count, tooMany), int64(f.bytes))
	r.Rarely(r.Op(ir.Lt, r.Sub(r.Get(r.end), r.Get(r.next)), bytes), func() {
		size := r.With(ir.And, r.With(ir.Add, r.Op(ir.Max, bytes, r.Get(r.piece)), ir.ScratchAlignment-1), -ir.ScratchAlignment)
		first := r.Convert(r.Atomic(ir.Add, r.tape, r.Index(usedWord), r.Convert(size, ir.Int64)), ir.Index)
		r.Check(r.Op(ir.Le, r.Add(first, size), r.limit), tapeFull, size)
		r.Set(r.next, first)
		r.Set(r.end, r.Add(first, size))
		r.Set(r.piece, r.With(ir.Min, r.Add(r.Get(r.piece), size), largestPiece))
	})
	first := r.Get(r.next)
	r.Set(r.next, r.Add(first, bytes))
	return first
}
