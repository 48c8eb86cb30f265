package driver

import (
	"slices"
	"sync"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/fields/depend"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/internal/passes"
)

// facts is what is known about a routine, however it is scheduled.
type facts struct {
	*routine.Routine

	parent      map[*ir.Value]*ir.Value // the loop or branch around an instruction
	live        map[*ir.Value]bool      // it has an effect, or something live needs it
	used        map[*ir.Value]bool      // something live needs its result
	resultKinds []ir.Kind
	declares    map[*routine.Root]*ir.Value

	outOfMemory int               // the fault of a sparse field that cannot grow
	outOfRoom   int               // and that of its mirror
	badLength   map[*ir.Value]int // the fault of each Declare

	working  sync.Mutex // held while planning or writing kernels, which may happen during a call
	verdicts map[*ir.Value]*depend.Verdict
}

func study(r *routine.Routine, d *device.Device) *facts {
	forwarded := *r
	forwarded.Kernel = passes.Forward(r.Kernel)
	f := &facts{
		Routine: &forwarded, resultKinds: make([]ir.Kind, r.Results),
		parent: map[*ir.Value]*ir.Value{}, live: map[*ir.Value]bool{}, used: map[*ir.Value]bool{},
		declares:  map[*routine.Root]*ir.Value{},
		badLength: map[*ir.Value]int{}, verdicts: map[*ir.Value]*depend.Verdict{},
	}
	fault := func(pos origin.Pos, value error) int {
		r.Faults = append(r.Faults, routine.Fault{Pos: pos, Value: func(int64, int64) any { return value }})
		return len(r.Faults) - 1
	}
	if f.outOfMemory = fault(r.Pos, storage.ErrFull); d.Caps.Apart {
		f.outOfRoom = fault(r.Pos, storage.FullOn(d))
	}
	f.Body.Walk(func(v *ir.Value) {
		for _, inner := range children(v) {
			f.parent[inner] = v
		}
		switch a := f.Action(v); f.verb(v) {
		case routine.Return:
			f.resultKinds[a.Number] = v.Args[0].Type.Kind
		case routine.Declare:
			f.declares[a.Root], f.badLength[v] = v, fault(a.Pos, runtimeError("makeslice: len out of range"))
		}
	})
	f.findLive()
	return f
}

// A runtimeError is a runtime.Error.
type runtimeError string

func (e runtimeError) Error() string { return "runtime error: " + string(e) }

func (runtimeError) RuntimeError() {}

// findLive also sees through variables that are never read, where a helper may have left an atomic's result.
func (f *facts) findLive() {
	var pending []*ir.Value
	sets := map[*ir.Value][]*ir.Value{}
	f.Body.Walk(func(v *ir.Value) {
		switch {
		case v.Op == ir.Set:
			sets[v.Args[0]] = append(sets[v.Args[0]], v)
		case v.Op.IsPure(), v.Op == ir.Var, v.Op == ir.Get, f.is(v, routine.Name, routine.Read, routine.IsActive, routine.Len):
		default:
			pending = append(pending, v)
		}
	})
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !f.live[v] {
			f.live[v] = true
			pending = append(append(pending, v.Args...), sets[v]...)
			for _, a := range v.Args {
				f.used[a] = true
			}
		}
	}
}

func children(v *ir.Value) []*ir.Value {
	switch {
	case v.Else != nil:
		return slices.Concat(v.Body.Values, v.Else.Values)
	case v.Body != nil:
		return v.Body.Values
	}
	return nil
}

// operand returns the value that a Write, Update or Combine brings.
func operand(v *ir.Value) *ir.Value { return v.Args[len(v.Args)-1] }

func (f *facts) verb(v *ir.Value) routine.Verb {
	if a := f.Action(v); a != nil {
		return a.Verb
	}
	return 0
}

func (f *facts) is(v *ir.Value, verbs ...routine.Verb) bool {
	return v.Op == ir.Extern && slices.Contains(verbs, f.verb(v))
}

func isLoop(v *ir.Value) bool { return v.Body != nil && v.Op != ir.If }

func (f *facts) isSparseRange(v *ir.Value) bool {
	return f.is(v, routine.Range) && f.Action(v).Root != nil
}

// place returns the operands that say where a Read, Write or Update is, and the kind of scalar there.
func (f *facts) place(v *ir.Value) ([]*ir.Value, ir.Kind) {
	if f.is(v, routine.Read) {
		return v.Args, v.Type.Kind
	}
	return v.Args[:len(v.Args)-1], operand(v).Type.Kind
}

// inside returns the live instructions in v's blocks, at any depth, in order.
func (f *facts) inside(v *ir.Value) []*ir.Value {
	var all []*ir.Value
	keep := func(inner *ir.Value) {
		if f.live[inner] {
			all = append(all, inner)
		}
	}
	v.Body.Walk(keep)
	v.Else.Walk(keep)
	return all
}

// whole returns the values and all that is inside them.
func (f *facts) whole(values ...*ir.Value) []*ir.Value {
	var all []*ir.Value
	for _, v := range values {
		all = append(append(all, v), f.inside(v)...)
	}
	return all
}

func (f *facts) contains(outer *ir.Value, verbs ...routine.Verb) bool {
	return slices.ContainsFunc(f.inside(outer), func(v *ir.Value) bool { return f.is(v, verbs...) })
}

// within reports whether v is outer or is inside it.
func (f *facts) within(v, outer *ir.Value) bool {
	return v == outer || f.around(v, func(p *ir.Value) bool { return p == outer })
}

// around reports whether any loop or branch around v passes the test.
func (f *facts) around(v *ir.Value, test func(*ir.Value) bool) bool {
	for p := f.parent[v]; p != nil; p = f.parent[p] {
		if test(p) {
			return true
		}
	}
	return false
}

// invariantIn returns a test of whether a value could be computed before the loop.
func (f *facts) invariantIn(loop *ir.Value) func(*ir.Value) bool {
	return memoise(func(v *ir.Value, invariant func(*ir.Value) bool) bool {
		return !f.within(v, loop) || v.Op.IsPure() && every(v.Args, invariant)
	})
}

func (f *facts) verdict(loop *ir.Value) *depend.Verdict {
	if f.verdicts[loop] == nil {
		f.verdicts[loop] = depend.Examine(f.Routine, loop)
	}
	return f.verdicts[loop]
}

// warning returns w, unless the loop is quiet or the user has heard about it or one around it.
func (f *facts) warning(loop *ir.Value, w *routine.Warning) *routine.Warning {
	told := func(v *ir.Value) bool {
		if !f.is(v, routine.Range) {
			return false
		}
		said, verdict := f.Action(v).Loop, f.verdict(v)
		return said.InOrder || !said.Quiet && (verdict.Obstacle != nil || verdict.Condition != nil)
	}
	if said := f.Action(loop).Loop; said.Quiet || said.InOrder || f.around(loop, told) {
		return nil
	}
	return w
}

// constant returns the integer that v is, if that is known.
func constant(v *ir.Value) (n int, known bool) { return int(v.Imm), v.Op == ir.Const }

func every[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(x T) bool { return !test(x) })
}

// memoise ties the knot of a recursive function of values, so that each is worked out once.
func memoise[T any](work func(v *ir.Value, self func(*ir.Value) T) T) func(*ir.Value) T {
	done := map[*ir.Value]T{}
	var self func(*ir.Value) T
	self = func(v *ir.Value) T {
		result, ok := done[v]
		if !ok {
			result = work(v, self)
			done[v] = result
		}
		return result
	}
	return self
}
