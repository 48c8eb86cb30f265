package passes

import (
	"cmp"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A widener writes one copy of a loop's body that does several turns at once.
type widener struct {
	*ir.Builder
	*widening
	forms map[*ir.Value]form
	parts map[*ir.Value]*ir.Value // the vector that gathers each outer variable's updates
	mask  *ir.Value               // the lanes that are running; nil for all, and never none
	// In the loop's last turns the mask starts as tail, which holds the lanes below count.
	tail, count *ir.Value
	waiting     []*ir.Value // writes that are put off, so that they can share one loop over the lanes
	checks      []*ir.Value // likewise, to share one test
}

// A form is how a scalar of the old loop is held in the new one. Lane i is scalar + i*stride + vector[i],
// and what is nil is left out. Only an Index or an Int64 has more than one of these terms. Keeping
// them apart lets neighbouring elements of a grid share one vector of indices.
type form struct {
	scalar, stride, vector *ir.Value
	mask                   *ir.Value // for a variable, the lanes that were running when it was declared
}

func (w *widener) of(v *ir.Value) form {
	if f, ok := w.forms[v]; ok {
		return f
	}
	return form{scalar: w.outer.Of(v)}
}

func (w *widener) strideOf(v *ir.Value) *ir.Value {
	if f := w.of(v); f.stride != nil {
		return f.stride
	}
	return w.Word(v.Type, 0)
}

func (w *widener) wide(k ir.Kind) ir.Type { return ir.Type{Kind: k, Lanes: w.lanes} }

// plus returns x + y, either of which may be nil.
func (w *widener) plus(x, y *ir.Value) *ir.Value {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return w.Add(x, y)
}

// vector returns v with a value in every lane.
func (w *widener) vector(v *ir.Value) *ir.Value { return w.spread(w.of(v), v.Type.Kind) }

// spread sums a form's terms as a vector of kind k.
func (w *widener) spread(f form, k ir.Kind) *ir.Value {
	sum := f.vector
	if f.stride != nil {
		sum = w.plus(sum, w.Mul(w.Pure(ir.Ramp, w.wide(k), 0), w.Splat(w.Convert(f.stride, k), w.lanes)))
	}
	if f.scalar != nil {
		sum = w.plus(sum, w.Splat(w.Convert(f.scalar, k), w.lanes))
	}
	return sum
}

// firstLanes returns the mask of the lanes below the Index n.
func (w *widener) firstLanes(n *ir.Value) *ir.Value {
	n = w.With(ir.Min, w.With(ir.Max, n, 0), int64(w.lanes))
	return w.Op(ir.Lt, w.Pure(ir.Ramp, w.wide(w.counter), 0), w.Splat(w.Convert(n, w.counter), w.lanes))
}

// running narrows cond to the lanes that are running.
func (w *widener) running(cond *ir.Value) *ir.Value {
	if w.mask == nil {
		return cond
	}
	return w.Op(ir.And, w.mask, cond)
}

func (w *widener) block(blk *ir.Block) { w.blockUpTo(blk, nil) }

// blockUpTo writes the instructions of blk that come before stop.
func (w *widener) blockUpTo(blk *ir.Block, stop *ir.Value) {
	values := blk.Values
	if w.chooses {
		values = w.checksFirst(values)
	}
	for i, v := range values {
		if v == stop {
			break
		}
		if w.mustFollowWaiting(v) {
			w.flush()
		} else if v.Op == ir.Load || v.Op == ir.Store || v.Op == ir.Poll {
			w.flushChecks()
		}
		switch diverges := w.diverges(v); {
		case v.Op == ir.Load && w.forms[v].vector != nil: // it came with a mate
		case isCheck(v) && (diverges || len(w.checks) > 0):
			w.checks = append(w.checks, v)
		case v.Op == ir.Load && w.isScattered(v):
			w.loadMates(values[i:])
		case v.Op == ir.Store && w.isScattered(v):
			w.waiting = append(w.waiting, v)
		case laneByLane(v):
			w.alone(v)
		case v.Op == ir.Var && w.variances[v] == varying:
			w.forms[v] = form{vector: w.Var(w.vector(v.Args[0])), mask: w.mask}
		case v.Op == ir.Accumulate || v.Op == ir.Set && diverges:
			w.update(v, values[max(0, i-shortBody):i])
		case v.Op == ir.Lanes && !diverges:
			w.For(w.of(v.Args[0]).scalar, w.of(v.Args[1]).scalar, 1, func(i *ir.Value) {
				w.defineUniform(v, i)
				w.block(v.Body)
			})
		case !diverges:
			w.defineUniform(v, w.scalar(v))
		case v.Op == ir.Load || v.Op == ir.Store:
			w.access(v)
		case v.Body != nil:
			w.divergent(values, i)
		case v.Op == ir.Get:
			w.forms[v] = form{vector: w.Get(w.of(v.Args[0]).vector)}
		case distributes(v, w.variances):
			w.forms[v] = w.termByTerm(v)
		default:
			w.forms[v] = form{vector: w.varying(v)}
		}
	}
	w.flush()
}

func (w *widener) defineUniform(v, scalar *ir.Value) { w.forms[v] = form{scalar: scalar} }

// scalar writes v once for all lanes.
func (w *widener) scalar(v *ir.Value) *ir.Value {
	args := make([]*ir.Value, len(v.Args))
	for i, a := range v.Args {
		args[i] = w.of(a).scalar
	}
	return w.Like(v, v.Type, args, w.defineUniform, w.block)
}

// termByTerm returns the form of an instruction that distributes.
func (w *widener) termByTerm(v *ir.Value) form {
	x, y := w.of(v.Args[0]), w.of(v.Args[len(v.Args)-1])
	if v.Op == ir.Mul && w.variances[v.Args[0]] == uniform {
		x, y = y, x
	}
	factor := y.scalar
	term := func(x, y *ir.Value) *ir.Value {
		switch {
		case v.Op == ir.Add:
			return w.plus(x, y)
		case v.Op == ir.Sub && y == nil:
			return x
		case v.Op == ir.Sub && x == nil:
			return w.Op(ir.Neg, y)
		case v.Op == ir.Sub:
			return w.Sub(x, y)
		case x == nil:
			return nil
		case v.Op == ir.Mul || v.Op == ir.Shl:
			return w.Op(v.Op, x, w.Splat(factor, x.Type.Lanes))
		}
		return w.Pure(v.Op, x.Type.With(v.Type.Kind), 0, x)
	}
	return form{scalar: term(x.scalar, y.scalar), stride: term(x.stride, y.stride), vector: term(x.vector, y.vector)}
}

func (w *widener) varying(v *ir.Value) *ir.Value {
	// These two cases spare a 32-bit loop from vectors of 64-bit indices.
	if x := w.of(v.Args[0]); v.Op == ir.Convert && v.Type.IsInt() && x.vector == nil {
		return w.spread(x, v.Type.Kind)
	}
	if (v.Op == ir.Lt || v.Op == ir.Le) && v.Args[0].Type.Kind == ir.Index {
		if mask := w.compareLinear(v); mask != nil {
			return mask
		}
	}
	args := make([]*ir.Value, len(v.Args))
	for i, a := range v.Args {
		args[i] = w.vector(a)
	}
	return w.Like(v, w.wide(v.Type.Kind), args, nil, nil)
}

// compareLinear returns x < y or x <= y if the gap between them moves by one each lane, and otherwise nil.
func (w *widener) compareLinear(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[1]
	if w.of(x).vector != nil || w.of(y).vector != nil {
		return nil
	}
	gap := w.Sub(w.of(y).scalar, w.of(x).scalar)
	if v.Op == ir.Le {
		gap = w.With(ir.Add, gap, 1)
	}
	switch {
	case w.Sub(w.strideOf(x), w.strideOf(y)).Is(1):
		return w.firstLanes(gap)
	case w.Sub(w.strideOf(y), w.strideOf(x)).Is(1):
		return w.Op(ir.Not, w.firstLanes(w.Sub(w.Index(1), gap)))
	}
	return nil
}

func (w *widener) access(v *ir.Value) {
	index := w.of(v.Args[0])
	args := []*ir.Value{index.scalar, w.strideOf(v.Args[0]), w.True()}
	if index.vector != nil {
		args[0], args[1] = w.vector(v.Args[0]), w.Index(0)
	}
	if w.mask != nil {
		args[2] = w.mask
	}
	if v.Op == ir.Store {
		w.Like(v, v.Type, append(args, w.vector(v.Args[3])), nil, nil)
		return
	}
	w.forms[v] = form{vector: w.Like(v, w.wide(v.Type.Kind), args, nil, nil)}
}

// update writes a Set or an Accumulate, which comes after recent in its block.
func (w *widener) update(v *ir.Value, recent []*ir.Value) {
	variable := w.of(v.Args[0])
	if w.target.PaysPerLane && w.declaredIn[v.Args[0]] == nil {
		op := ir.Op(v.Imm)
		w.Set(variable.scalar, w.Op(op, w.Get(variable.scalar), w.fold(op, w.vector(v.Args[1]))))
		return
	}
	if part := w.parts[v.Args[0]]; part != nil {
		variable.vector = part
	}
	if variable.vector == nil {
		w.Set(variable.scalar, w.Op(ir.Op(v.Imm), w.Get(variable.scalar), w.of(v.Args[1]).scalar))
		return
	}
	x := w.vector(v.Args[1])
	if v.Op == ir.Accumulate {
		x = w.Op(ir.Op(v.Imm), x, w.Get(variable.vector)) // Min and Max wait longer for their first operand
	}
	if w.mask != variable.mask {
		x = w.blend(w.mask, x, w.Get(variable.vector))
		// In the running lanes the blend is the sum, so one masked instruction can serve for both.
		if sum := v.Args[1]; v.Op == ir.Set && sum.Op == ir.Add && w.variances[sum] == varying && slices.Contains(recent, sum) {
			w.forms[sum] = form{vector: x}
		}
	}
	w.Set(variable.vector, x)
}

// fold combines the running lanes of x.
func (w *widener) fold(op ir.Op, x *ir.Value) *ir.Value {
	if w.mask != w.tail {
		x = w.Select(w.mask, x, w.Word(x.Type, op.Identity(x.Type.Kind)))
	}
	return w.Pure(ir.Fold, ir.Scalar(x.Type.Kind), uint64(op), x, cmp.Or(w.count, w.Index(w.lanes)))
}

func (w *widener) blend(mask, x, old *ir.Value) *ir.Value {
	if _, constant := x.Constant(); x.Type.Kind == ir.Bool && !constant {
		return w.Op(ir.Xor, old, w.Op(ir.And, mask, w.Op(ir.Xor, old, x)))
	}
	return w.Select(mask, x, old)
}
