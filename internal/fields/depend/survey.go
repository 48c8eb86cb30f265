package depend

import (
	"fmt"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
)

// An access is an action on memory that the turns share.
type access struct {
	*routine.Action
	args   []*node
	size   int // of its scalar
	guard  *guard
	checks []*check // of the parts of its indices
	race   storage.Race

	knowledge *knowledge
}

// A survey reads a loop's body, to find its accesses and what their indices are made of.
type survey struct {
	*symbols
	*effects
	routine  *routine.Routine
	axes     []*node
	accesses map[*ir.Value]*access
	ordered  []*access

	values  map[*ir.Value]*node
	held    map[*ir.Value]*node // by each of the turn's variables
	first   map[*ir.Value]*node // likewise, when it was declared
	undo    []assignment
	guard   *guard
	checks  map[*node]*check
	loads   map[string]*node
	appends map[*node]*access
	ranges  map[ranged]*knowledge
}

type assignment struct {
	variable *ir.Value
	node     *node
}

func newSurvey(r *routine.Routine, loop *ir.Value, e *effects) *survey {
	s := &survey{
		symbols: &symbols{nodes: map[expression]*node{}, divisions: map[division][2]atom{}},
		effects: e, routine: r, accesses: map[*ir.Value]*access{},
		values: map[*ir.Value]*node{}, held: map[*ir.Value]*node{}, first: map[*ir.Value]*node{},
		checks: map[*node]*check{}, loads: map[string]*node{}, appends: map[*node]*access{}, ranges: map[ranged]*knowledge{},
	}
	s.axes = s.grid(loop)
	s.block(loop.Body)
	return s
}

// of returns the node of a value that is in scope.
func (s *survey) of(v *ir.Value) *node {
	if s.values[v] != nil {
		return s.values[v]
	}
	n := opaque(v.Type.Kind, known)
	switch {
	case v.Op.IsPure():
		n = s.shared(v.Op, v.Type.Kind, v.Imm, s.args(v)...)
	case v.Op == ir.For:
		n.expression = expression{ir.For, ir.Int64, v.Imm, [3]*node{s.of(v.Args[0]), s.of(v.Args[1])}}
	case v.Op == ir.Var:
		n.op = ir.Var
	}
	n.class, n.outside, s.values[v] = known, v, n
	return n
}

func (s *survey) args(v *ir.Value) []*node {
	args := make([]*node, len(v.Args))
	for i, a := range v.Args {
		args[i] = s.of(a)
	}
	return args
}

func counter(lo, hi *node, step uint64) *node {
	return &node{expression: expression{ir.For, ir.Int64, step, [3]*node{lo, hi}}, class: varying}
}

// grid gives a Range's axes their counters.
func (s *survey) grid(loop *ir.Value) []*node {
	var axes []*node
	for _, length := range s.args(loop) {
		axes = append(axes, counter(s.constant(ir.Int64, 0), length, 1))
	}
	for _, v := range loop.Body.Values {
		if a := s.routine.Action(v); a != nil && a.Verb == routine.Axis {
			s.values[v] = axes[a.Number]
		}
	}
	return axes
}

func (s *survey) block(blk *ir.Block) {
	var passed []*node
	for _, v := range blk.Values {
		switch {
		case v.Op.IsPure():
			s.values[v] = s.shared(v.Op, v.Type.Kind, v.Imm, s.args(v)...)
		case v.Op == ir.Bound:
			if index := s.of(v.Args[0]); s.checks[index] == nil {
				s.checks[index] = &check{index: index, limit: s.of(v.Args[1]), guard: s.guard, parts: s.checksIn(index, partsDeep)}
				passed = append(passed, index)
			}
		case v.Op == ir.Var:
			s.first[v] = s.of(v.Args[0])
			s.assign(v, s.first[v])
		case v.Op == ir.Get:
			if s.values[v] = s.held[v.Args[0]]; s.values[v] == nil {
				s.values[v] = s.of(v.Args[0])
			}
		case v.Op == ir.Set:
			s.assign(v.Args[0], s.of(v.Args[1]))
		case v.Op == ir.If:
			s.branch(v)
		case v.Body != nil:
			s.loop(v)
		default:
			s.other(v)
		}
	}
	for _, index := range passed {
		delete(s.checks, index)
	}
}

func (s *survey) assign(variable *ir.Value, n *node) {
	s.undo = append(s.undo, assignment{variable, s.held[variable]})
	s.held[variable] = n
}

// forget makes one of the turn's variables hold something unknown.
func (s *survey) forget(variable *ir.Value) {
	if s.held[variable] == nil {
		return
	}
	n := opaque(variable.Type.Kind, varying)
	if step := s.drift[variable]; step != 0 {
		n.expression = expression{ir.Accumulate, n.kind, uint64(step), [3]*node{s.first[variable]}}
	}
	s.assign(variable, n)
}

func (s *survey) loop(v *ir.Value) {
	var changed []*ir.Value
	v.Body.Walk(func(w *ir.Value) {
		if variable := s.routine.ChangedVariable(w); variable != nil {
			changed = append(changed, variable)
		}
	})
	for _, variable := range changed {
		s.forget(variable)
	}
	switch v.Op {
	case ir.For, ir.Lanes:
		s.values[v] = counter(s.of(v.Args[0]), s.of(v.Args[1]), v.Imm)
	case ir.Extern:
		s.grid(v)
	}
	s.block(v.Body)
	for _, variable := range changed {
		s.forget(variable)
	}
}

func (s *survey) branch(v *ir.Value) {
	condition := s.of(v.Args[0])
	var changed []*ir.Value
	after := map[*ir.Value]*[2]*node{} // each arm
	for arm, blk := range []*ir.Block{v.Body, v.Else} {
		if blk == nil {
			continue
		}
		mark := len(s.undo)
		s.guard = &guard{outer: s.guard, condition: condition, truth: arm == 0}
		s.block(blk)
		s.guard = s.guard.outer
		for ; len(s.undo) > mark; s.undo = s.undo[:len(s.undo)-1] {
			last := s.undo[len(s.undo)-1]
			if after[last.variable] == nil {
				after[last.variable], changed = &[2]*node{}, append(changed, last.variable)
			}
			if after[last.variable][arm] == nil {
				after[last.variable][arm] = s.held[last.variable]
			}
			s.held[last.variable] = last.node
		}
	}
	for _, variable := range changed {
		before, arms := s.held[variable], after[variable]
		if before == nil || s.drift[variable] != 0 {
			s.forget(variable)
			continue
		}
		for arm := range arms {
			if arms[arm] == nil {
				arms[arm] = before
			}
		}
		s.assign(variable, s.shared(ir.Select, before.kind, 0, condition, arms[0], arms[1]))
	}
}

// other deals with an instruction that has no blocks, and that block does not look into.
func (s *survey) other(v *ir.Value) {
	if s.values[v] != nil { // an Axis
		return
	}
	result, a := opaque(v.Type.Kind, varying), s.routine.Action(v)
	s.values[v] = result
	if variable := s.routine.ChangedVariable(v); variable != nil {
		if s.held[variable] == nil && s.countsUp[variable] {
			result.ticket = variable.String()
		}
		s.forget(variable)
	}
	if a == nil || a.Root == nil || a.Verb == routine.Declare || s.private[a.Root] {
		return
	}
	at := &access{Action: a, args: s.args(v), size: v.Type.Size(), guard: s.guard}
	s.accesses[v], s.ordered = at, append(s.ordered, at)
	indices := at.args
	if a.Verb == routine.Write || a.Verb == routine.Update {
		indices, at.size = indices[:len(indices)-1], v.Args[len(v.Args)-1].Type.Size()
	}
	s.gatherChecks(at, indices)
	switch place := steadyPlace(at, indices); {
	case a.Verb == routine.Append:
		s.appends[result] = at
	case place == "":
	case a.Verb == routine.Update && s.countsUp[a.Root]:
		result.ticket = place
	case a.Verb == routine.Read && !s.written[a.Root] && !s.reshaped(a.Root):
		if place += result.kind.String(); s.loads[place] == nil {
			s.loads[place] = opaque(result.kind, uniform)
		}
		s.values[v] = s.loads[place]
	}
}

// steadyPlace names the place of an access if that is the same in every turn.
func steadyPlace(at *access, indices []*node) string {
	for _, n := range indices {
		if n.class == varying {
			return ""
		}
	}
	name := fmt.Sprint(at.Root.Number, at.Offset, at.Steps)
	for _, n := range indices {
		name += fmt.Sprintf("%p", n)
	}
	return name
}

// partsDeep is how far into a sum to look for parts that have been checked.
const partsDeep = 4

// checksIn finds the Bounds on what n is added up from, such as the index into a row.
func (s *survey) checksIn(n *node, depth int) []*check {
	if depth == 0 || n.op != ir.Add && n.op != ir.Sub && n.op != ir.Mul {
		return nil
	}
	var found []*check
	for _, part := range n.args[:2] {
		if c := s.checks[part]; c != nil {
			found = append(found, c)
		} else {
			found = append(found, s.checksIn(part, depth-1)...)
		}
	}
	return found
}

func (s *survey) gatherChecks(at *access, indices []*node) {
	open := 0
	for _, step := range at.Steps {
		if step.Len == 0 {
			open++
		}
	}
	for _, n := range indices {
		at.checks = append(at.checks, s.checksIn(n, partsDeep)...)
		// The check of a whole address against its slice's length would say nothing of use.
		if c := s.checks[n]; c != nil && open > 1 {
			at.checks = append(at.checks, c)
		}
	}
}
