package core

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// align broadcasts values against each other, in place.
func align(values ...*Value) {
	shape, lanes := values[0].shape, values[0].lanes
	for _, v := range values[1:] {
		sameDevice(*values[0], *v)
		if !slices.Equal(shape, v.shape) {
			whole, ok := broadcast(shape, v.shape)
			if !ok {
				Fail("cannot broadcast shapes %v and %v: from the last axis back, lengths must be equal or 1", shape, v.shape)
			}
			shape = whole
		}
		lanes = sharedLanes(lanes, v.lanes)
	}
	for _, v := range values {
		if v.lanes != lanes || !slices.Equal(v.shape, shape) {
			*v = v.spread(shape, lanes)
		}
	}
}

// sharedLanes returns the lanes in which two operands are combined. A scalar dtype is repeated into the other's.
func sharedLanes(a, b int) int {
	if a != b && min(a, b) > 0 {
		Fail("cannot combine vector dtypes of %d and %d lanes", a, b)
	}
	return max(a, b)
}

// Binary applies an arithmetic operation or a comparison, with promotion and broadcasting.
// Div is Go's: see Value.Div for true division.
func Binary(op ir.Op, v, u Value) Value {
	if v.isPlainFor(op) && u.isPlainFor(op) && v.isLike(&u) {
		return v.plainBinary(op, &u)
	}
	if outgrowDevice(v, u) {
		return aside(func(x ...Value) Value { return Binary(op, x[0], x[1]) }, v, u)
	}
	k := Promote(v.Kind(), u.Kind())
	switch bitwise := op == ir.And || op == ir.Or || op == ir.Xor; {
	case k.IsFloat() && (bitwise || op == ir.Rem || op == ir.Shl || op == ir.Shr):
		Fail("%v takes integers, not %v and %v", op, v.Kind(), u.Kind())
	case k != ir.Bool || bitwise || op.IsComparison():
	case op == ir.Add || op == ir.Max:
		op = ir.Or
	case op == ir.Mul || op == ir.Min:
		op = ir.And
	default:
		Fail("%v does not take two bool operands; use Xor, And or Or, or Cast first", op)
	}
	if v.Kind() != u.Kind() {
		v, u = v.Cast(k), u.Cast(k)
	}
	align(&v, &u)
	if op.IsComparison() {
		return mapNodes(op, ir.Bool, v, u)
	}
	out := mapNodes(op, k, v, u)
	if v.history == nil && u.history == nil {
		return out
	}
	return Record(out, binaryRule(op, v, u), v, u)
}

// isPlainFor reports whether op, with another value like v, needs no check, cast or change of layout.
// On a small tensor, finding that out step by step takes as long as the launch.
func (v *Value) isPlainFor(op ir.Op) bool {
	n := v.node
	return (n.Kind == ir.Float32 || n.Kind == ir.Float64) && n.Turn.Load() == nil &&
		(op == ir.Add || op == ir.Sub || op == ir.Mul || op == ir.Div || op == ir.Min || op == ir.Max)
}

func (v *Value) isLike(u *Value) bool {
	return v.node.Device == u.node.Device && v.node.Kind == u.node.Kind && v.lanes == u.lanes && slices.Equal(v.shape, u.shape)
}

func (v *Value) plainBinary(op ir.Op, u *Value) Value {
	node := graph.NewMap(op, 0, v.node.Kind, v.node, u.node)
	if v.history == nil && u.history == nil {
		return Value{node: node, shape: v.shape, lanes: v.lanes}
	}
	return Record(v.like(node, v.shape), binaryRule(op, *v, *u), *v, *u)
}

func binaryRule(op ir.Op, v, u Value) Rule {
	switch op {
	case ir.Add:
		return func(g, _ Value, _ int) Value { return g }
	case ir.Sub:
		return func(g, _ Value, input int) Value {
			if input == 0 {
				return g
			}
			return g.Neg()
		}
	case ir.Mul:
		return func(g, _ Value, input int) Value { return g.Mul([]Value{u, v}[input]) }
	case ir.Div:
		return func(g, out Value, input int) Value {
			if input == 0 {
				return g.Div(u)
			}
			return g.Neg().Mul(out.Div(u))
		}
	}
	// Min and Max: a tie shares the gradient.
	return func(g, _ Value, input int) Value {
		self, other := v, u
		if (input == 1) != (op == ir.Min) {
			self, other = u, v
		}
		return Where(self.Lt(other), g.Literal(0), Where(self.Eq(other), g.Mul(g.Literal(0.5)), g))
	}
}

// BinaryNumber is Binary with a Go number, which comes first if swapped.
func BinaryNumber(op ir.Op, v Value, x Number, swapped bool) Value {
	if n := v.node; v.isPlainFor(op) && !swapped {
		return v.plainBinary(op, &Value{node: graph.NewScalar(n.Device, n.Kind, n.Size, x.as(n.Kind)), shape: v.shape, lanes: v.lanes})
	}
	k := x.Beside(v.Kind())
	apply := func(v Value) Value {
		if swapped {
			return Binary(op, v.Filled(x), v)
		}
		return Binary(op, v, v.Filled(x))
	}
	switch wraps := op == ir.Add || op == ir.Sub || op == ir.Mul || op == ir.And || op == ir.Or || op == ir.Xor; {
	case k.IsNarrow() && !op.IsComparison():
		return v.Widely(apply) // so that 1e-8 is not first rounded to zero
	case op.IsComparison() && k.IsInt() && !x.fits(k):
		// Every element lies on one side of the number, as zero does.
		below := (x.Float() > 0) != swapped
		holds := op == ir.Ne || op != ir.Eq && below
		never := Binary(ir.Ne, v, v)
		if holds {
			return never.Not()
		}
		return never
	case !wraps:
		x.MustFit(k)
	}
	return apply(v.Cast(k))
}

// Add returns v + u.
func (v Value) Add(u Value) Value { return Binary(ir.Add, v, u) }

// Sub returns v - u.
func (v Value) Sub(u Value) Value { return Binary(ir.Sub, v, u) }

// Mul returns v * u.
func (v Value) Mul(u Value) Value { return Binary(ir.Mul, v, u) }

// Div is true division.
func (v Value) Div(u Value) Value {
	if !Promote(v.Kind(), u.Kind()).IsFloat() {
		v, u = v.Floating(), u.Floating()
	}
	return Binary(ir.Div, v, u)
}

// Eq returns v == u.
func (v Value) Eq(u Value) Value { return Binary(ir.Eq, v, u) }

// Ne returns v != u.
func (v Value) Ne(u Value) Value { return Binary(ir.Ne, v, u) }

// Lt returns v < u.
func (v Value) Lt(u Value) Value { return Binary(ir.Lt, v, u) }

// Le returns v <= u.
func (v Value) Le(u Value) Value { return Binary(ir.Le, v, u) }

// Plus returns v + x. Changing x compiles nothing.
func (v Value) Plus(x float64) Value { return BinaryNumber(ir.Add, v, Float(x), false) }

// Times returns v * x. Changing x compiles nothing.
func (v Value) Times(x float64) Value { return BinaryNumber(ir.Mul, v, Float(x), false) }

// Over returns v / x. Changing x compiles nothing.
func (v Value) Over(x float64) Value { return BinaryNumber(ir.Div, v, Float(x), false) }

// Where picks a where cond holds, and b elsewhere.
func Where(cond, a, b Value) Value {
	if cond.Kind() != ir.Bool {
		Fail("a condition must be bool, not %v; compare it with Ne(0)", cond.Kind())
	}
	k := Promote(a.Kind(), b.Kind())
	a, b = a.Cast(k), b.Cast(k)
	align(&cond, &a, &b)
	out := mapNodes(ir.Select, k, cond, a, b)
	if a.history == nil && b.history == nil {
		return out
	}
	return Record(out, whereRule(cond), a, b)
}

func whereRule(cond Value) Rule {
	return func(g, _ Value, input int) Value {
		if input == 0 {
			return Where(cond, g, g.Literal(0))
		}
		return Where(cond, g.Literal(0), g)
	}
}
