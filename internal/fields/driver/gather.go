package driver

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
)

// An accumulator gathers what one Update or Combine brings in all the turns of a loop, to be applied once:
//
//	for i := range a {             part := 0
//	  total[k] -= a[i]             for i := range chunk { part += -a[i] }
//	}                              if part != 0 { atomic add total[k], part }
type accumulator struct {
	action *ir.Value
	op     ir.Op
	place  []*ir.Value
	value  *ir.Value    // a variable
	ran    *ir.Value    // a variable, unless it does no harm to leave out the operation's identity
	outer  *accumulator // of the same action, for a loop around this one
}

// commutes reports whether nothing in a loop, whose instructions are given, could tell if the
// Update or Combine v took effect only after the loop.
func (f *facts) commutes(v *ir.Value, all []*ir.Value) bool {
	if !f.is(v, routine.Update, routine.Combine) || f.used[v] {
		return false
	}
	a := f.Action(v)
	if a.Verb == routine.Update && a.Root.IsQuantised() { // each update rounds or saturates
		return false
	}
	return every(all, func(u *ir.Value) bool {
		alike := f.is(u, a.Verb) && !f.used[u] && f.Action(u).GatherOp() == a.GatherOp() && operand(u).Type == operand(v).Type
		switch {
		case alike:
			return true
		case a.Verb == routine.Combine:
			return u != v.Args[0] && !slices.Contains(u.Args, v.Args[0])
		case f.is(u, routine.Read, routine.Write, routine.Update):
			return f.Action(u).Root != a.Root || f.apart(u, v)
		case f.is(u, routine.Declare):
			return f.Action(u).Root != a.Root
		case f.is(u, routine.Deactivate, routine.IsActive, routine.Len, routine.Append):
			return !a.Root.IsSparse() || memoryOf(f.Action(u).Root) != memoryOf(a.Root)
		}
		return true
	})
}

// apart reports whether two accesses to one root never meet, whatever their turns.
func (f *facts) apart(u, v *ir.Value) bool {
	for axis := range f.Action(u).Axes() {
		if x, y := u.Args[axis], v.Args[axis]; x.Op == ir.Const && y.Op == ir.Const && x.Imm != y.Imm {
			return true
		}
	}
	// Scalars never overlap in part, so they meet only if their offsets are equal, which their strides may rule out.
	gap, period := 0, 0
	for n, access := range []*ir.Value{u, v} {
		a, sign := f.Action(access), 1-2*n
		gap += sign * a.Offset
		for i, step := range a.Steps {
			if index, known := constant(access.Args[a.Axes()+i]); known {
				gap += sign * index * step.Stride
			} else {
				period = ints.GCD(period, step.Stride)
			}
		}
	}
	return gap != 0 && (period == 0 || gap%period != 0)
}

// gatherable returns the actions in a loop that can have accumulators.
func (f *facts) gatherable(loop *ir.Value) []*ir.Value {
	all, invariant := f.inside(loop), f.invariantIn(loop)
	return slices.DeleteFunc(slices.Clone(all), func(v *ir.Value) bool {
		return !f.is(v, routine.Update, routine.Combine) || !every(v.Args[:len(v.Args)-1], invariant) || !f.commutes(v, all)
	})
}

// sideBySide has write write the turns of a loop, which do not follow each other.
func (w *writer) sideBySide(loop *ir.Value, write func()) {
	early := memoise(func(v *ir.Value, early func(*ir.Value) *ir.Value) *ir.Value {
		if !w.within(v, loop) {
			return w.Of(v)
		}
		var args []*ir.Value
		for _, a := range v.Args {
			args = append(args, early(a))
		}
		return w.Like(v, v.Type, args, nil, nil)
	})
	var list []*accumulator
	for _, v := range w.gatherable(loop) {
		a, t := w.Action(v), operand(v).Type
		acc := &accumulator{action: v, op: a.GatherOp(), outer: w.gathering[v]}
		acc.value = w.Var(w.Word(t, acc.op.Identity(t.Kind)))
		if a.Verb == routine.Update {
			for _, index := range v.Args[:len(v.Args)-1] {
				acc.place = append(acc.place, early(index))
			}
			// Even adding zero activates a sparse cell, and has a gradient.
			if a.Root.IsSparse() || w.recording && t.IsFloat() {
				acc.ran = w.Var(w.Word(ir.Scalar(ir.Int32), 0))
			}
		}
		w.gathering[v], list = acc, append(list, acc)
	}

	w.racing = append(w.racing, w.verdict(loop))
	write()
	if w.task == nil || loop != w.task.loop { // other tasks are still running
		w.racing = w.racing[:len(w.racing)-1]
	}
	for _, acc := range list {
		w.gathering[acc.action] = acc.outer
		acc.apply(w)
	}
}

func (acc *accumulator) gather(w *writer, op ir.Op, x *ir.Value) {
	if op == ir.Sub {
		x = w.Op(ir.Neg, x)
	}
	w.Accumulate(acc.op, acc.value, x)
	if acc.ran != nil {
		w.Accumulate(ir.Or, acc.ran, w.Word(acc.ran.Type, 1))
	}
}

// apply leaves a place alone if the action never ran, since then its indices were never checked.
func (acc *accumulator) apply(w *writer) {
	x, ran := w.Get(acc.value), w.True()
	if acc.ran != nil {
		ran = w.With(ir.Ne, w.Get(acc.ran), 0)
	} else if w.is(acc.action, routine.Update) {
		ran = w.Op(ir.Ne, x, w.Word(x.Type, acc.op.Identity(x.Type.Kind)))
	}
	w.If(ran, func() { w.update(acc.action, acc.op, acc.place, x) }, nil)
}

// partialSums is each task's part of a float sum or product. Go folds them in order, and so
// gets the same result every time, as atomics would not.
type partialSums struct {
	variable scalar
	op       ir.Op
	first    slot
}

func (p *parallelLoop) planSums() {
	if p.recording {
		return
	}
	p.sums = map[*ir.Value]*partialSums{}
	for _, v := range p.gatherable(p.loop) {
		if op := p.Action(v).GatherOp(); p.is(v, routine.Combine) && operand(v).Type.IsFloat() && (op == ir.Add || op == ir.Mul) {
			p.sums[v] = &partialSums{p.scalarOf(v.Args[0]), op, p.newSlots(taskLimit(p.device.Caps))}
			p.sumsInOrder = append(p.sumsInOrder, p.sums[v])
		}
	}
}

func (s *partialSums) fold(f *frame, parts []uint64) {
	k := s.variable.kind
	total := ir.CastWord(f.read(s.variable.slot, k), k, ir.Float64)
	for _, part := range parts {
		total = ir.FoldFloat(s.op, ir.Float64, total, ir.CastWord(k.Wrap(part), k, ir.Float64))
	}
	f.words[s.variable.slot] = ir.CastWord(total, ir.Float64, k)
}
