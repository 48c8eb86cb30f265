package depend

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// effects is what a loop's body changes, wherever and whenever it does so.
type effects struct {
	obstacle string // one that has nothing to do with indices

	private     map[*routine.Root]bool // declared by each turn
	varies      map[*ir.Value]bool     // it may differ between turns
	written     map[*routine.Root]bool
	deactivated map[int]bool // by tree
	surveys     []*routine.Action
	// drift is the longest step of each Int64 variable that only moves one way, by constants.
	drift map[*ir.Value]int64
	// countsUp has the variables and roots that are only ever changed by atomically adding one.
	countsUp map[any]bool
}

// reshaped reports whether a root's cells may be cleared without being written.
func (e *effects) reshaped(root *routine.Root) bool {
	return root.Layout != nil && e.deactivated[root.Tree]
}

func findEffects(r *routine.Routine, loop *ir.Value) *effects {
	e := &effects{
		private: map[*routine.Root]bool{}, written: map[*routine.Root]bool{}, deactivated: map[int]bool{},
		drift: map[*ir.Value]int64{}, countsUp: map[any]bool{}, varies: map[*ir.Value]bool{},
	}
	own, read := map[*ir.Value]bool{}, map[*ir.Value]bool{}
	var combined []*ir.Value
	loop.Body.Walk(func(v *ir.Value) {
		e.varies[v] = !v.Op.IsPure() || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return e.varies[a] })
		switch v.Op {
		case ir.Var:
			own[v] = true
		case ir.Get, ir.While:
			read[v.Args[0]] = true
		case ir.Extern:
			e.act(r.Action(v), v)
		}
		switch variable := r.ChangedVariable(v); {
		case variable == nil:
		case own[variable]:
			e.move(variable, v)
		case v.Op == ir.Extern:
			combined = append(combined, v)
			e.count(variable, r.Action(v), v)
		default:
			e.object(func() string { return assigned(r, variable) })
		}
	})
	first := map[*ir.Value]*routine.Action{}
	for _, v := range combined {
		if a, earlier := r.Action(v), first[v.Args[0]]; earlier == nil {
			first[v.Args[0]] = a
		} else if a.GatherOp() != earlier.GatherOp() && !r.Action(loop).Loop.Vouched {
			e.object(func() string {
				name, _ := nameOf(r, v.Args[0])
				return mixed(name, earlier, a)
			})
		}
		if read[v.Args[0]] {
			e.object(func() string { return readWhileCombined(r, v) })
		}
	}
	return e
}

func (e *effects) object(message func() string) {
	if e.obstacle == "" {
		e.obstacle = message()
	}
}

func (e *effects) act(a *routine.Action, v *ir.Value) {
	switch a.Verb {
	case routine.Write, routine.Update:
		e.written[a.Root] = true
		e.count(a.Root, a, v)
	case routine.Deactivate:
		e.deactivated[a.Root.Tree] = true
		e.count(a.Root, a, v)
	case routine.Declare:
		e.private[a.Root] = true
		if e.varies[v.Args[0]] || a.Root.Returned {
			e.object(func() string { return declared(a) })
		}
	case routine.Return:
		e.object(func() string { return leaves })
	case routine.Range:
		if a.Root != nil {
			e.surveys = append(e.surveys, a)
		}
	}
}

func (e *effects) count(target any, a *routine.Action, v *ir.Value) {
	up, seen := e.countsUp[target]
	adds := (a.Verb == routine.Update || a.Verb == routine.Combine) && a.Op == ir.Add && v.Args[len(v.Args)-1].Is(1)
	quantised := a.Root != nil && a.Root.IsQuantised()
	e.countsUp[target] = (up || !seen) && adds && !quantised && v.Type.IsSigned() && v.Type.Bits() >= 32
}

// move notes a change to one of the turn's own variables.
func (e *effects) move(variable, change *ir.Value) {
	var step int64
	if x := change.Args[1]; change.Op == ir.Set && x.Type.Kind == ir.Int64 && (x.Op == ir.Add || x.Op == ir.Sub) &&
		x.Args[0].Op == ir.Get && x.Args[0].Args[0] == variable && x.Args[1].Op == ir.Const {
		if step = int64(x.Args[1].Imm); x.Op == ir.Sub {
			step = -step
		}
	}
	switch longest, seen := e.drift[variable]; {
	case !seen:
	case longest > 0 && step > 0:
		step = max(longest, step)
	case longest < 0 && step < 0:
		step = min(longest, step)
	default:
		step = 0
	}
	e.drift[variable] = step
}
