package goeval

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

//go:generate go run ./internal/generate

// A loop is assembly that goes through a call's lanes, a group at a time.
type loop = func(*call)

type call struct {
	count  int // of lanes
	result *view
	inputs []*view
}

// A loopTable has the loops for this processor. Each is named for its work and then for a kind, as in "add float32".
type loopTable map[string]loop

// A shortcut is a loop that does an instruction, and perhaps some of those that give it its operands.
type shortcut struct {
	loop     loop
	operands []*ir.Value
}

// shortcut returns the best one for v, or nil. It takes in only such operands as are part of their user.
func (t loopTable) shortcut(v *ir.Value, isPartOf func(operand, v *ir.Value) bool) *shortcut {
	if len(t) == 0 || v.Op != ir.Fold && v.Op != ir.Splat && (!isLanewise(v) || !v.Type.IsVector()) {
		return nil
	}
	first := v.Args[0]
	switch {
	case v.Op == ir.Fold:
		return t.find("fold "+ir.Op(v.Imm).String(), v.Type.Kind, v.Args...)
	case v.Op == ir.Convert:
		return t.find("convert "+first.Type.Kind.String(), v.Type.Kind, first)
	case v.Op == ir.Select && first.Op.IsComparison() && isLanewise(first) && isPartOf(first, v):
		if s := t.choice(first, v.Args[1], v.Args[2]); s != nil {
			return s
		}
	case v.Op == ir.FMA && isConstant(v.Args[2]):
		return t.polynomial(v, isPartOf)
	}
	return t.find(v.Op.String(), v.Args[len(v.Args)-1].Type.Kind, v.Args...)
}

func (t loopTable) find(work string, k ir.Kind, operands ...*ir.Value) *shortcut {
	if f := t[work+" "+k.String()]; f != nil {
		return &shortcut{f, operands}
	}
	return nil
}

// choice returns a shortcut that compares and selects, with no Bools in between.
func (t loopTable) choice(comparison, then, otherwise *ir.Value) *shortcut {
	x, y := comparison.Args[0], comparison.Args[1]
	switch {
	case x.Type.Size() != then.Type.Size():
		return nil
	case comparison.Op == ir.Lt && x.Type.IsFloat() && then == x && otherwise == y:
		return t.find("lesser", x.Type.Kind, x, y)
	case comparison.Op == ir.Lt && x.Type.IsFloat() && then == y && otherwise == x:
		return t.find("greater", x.Type.Kind, y, x)
	}
	return t.find("select "+comparison.Op.String(), x.Type.Kind, x, y, then, otherwise)
}

// polynomial returns a shortcut for the steps of Horner's rule that end in v.
// Its operands are the variable, the value to start from, and the constants to add.
func (t loopTable) polynomial(v *ir.Value, isPartOf func(operand, v *ir.Value) bool) *shortcut {
	x, start, constants := v.Args[1], v.Args[0], []*ir.Value{v.Args[2]}
	for start.Op == ir.FMA && start.Args[1] == x && isConstant(start.Args[2]) && isPartOf(start, v) {
		start, constants = start.Args[0], append(constants, start.Args[2])
	}
	slices.Reverse(constants)
	return t.find("horner", v.Type.Kind, append([]*ir.Value{x, start}, constants...)...)
}

func (s *shortcut) lanewise(d *register, operands []*register) step {
	f, c := s.loop, &call{count: d.lanes, result: &d.view}
	for _, r := range operands[:len(s.operands)] {
		c.inputs = append(c.inputs, &r.view)
	}
	return func() { f(c) }
}

func (s *shortcut) fold(op ir.Op, k ir.Kind, d, x, count *register) step {
	identity := newRegister(shape{x.size, group})
	for i := range group {
		moversOf(k).put(identity.lane(i), op.Identity(k))
	}
	f, c := s.loop, &call{result: &d.view, inputs: []*view{&x.view, &identity.view}}
	return func() {
		c.count = x.atMost(count)
		f(c)
	}
}
