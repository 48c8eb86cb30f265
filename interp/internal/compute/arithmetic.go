package compute

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// commutes has the operators whose updates may be made in any order, and so are atomic in a parallel loop.
var commutes = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor,
}

// comparisons gives > and >= as they are with their operands swapped.
var comparisons = map[token.Token]ir.Op{token.NEQ: ir.Ne, token.LSS: ir.Lt, token.LEQ: ir.Le, token.GTR: ir.Lt, token.GEQ: ir.Le}

// lanewise applies f to the matching scalars of two values of one shape.
func lanewise(x, y value, f func(x, y *ir.Value) *ir.Value) value {
	if parts, ok := x.(tuple); ok {
		result := make(tuple, len(parts))
		for i := range parts {
			result[i] = lanewise(parts[i], y.(tuple)[i], f)
		}
		return result
	}
	return f(x.(*ir.Value), y.(*ir.Value))
}

func (t *translator) negate(x *ir.Value) *ir.Value {
	if x.Type.IsInt() {
		return t.Sub(t.Word(x.Type, 0), x)
	}
	return t.Op(ir.Neg, x)
}

// operate applies a binary operator to values whose left one has shape s.
func (t *translator) operate(op token.Token, s *shape, left, right value) value {
	switch {
	case op == token.EQL:
		return t.equal(s, left, right)
	case op == token.NEQ && s.class != scalar:
		return t.not(t.equal(s, left, right))
	case s.isComplex():
		return t.operateComplex(op, s, left.(tuple), right.(tuple))
	case s.class == text:
		t.refuse("a kernel cannot compute with strings; print the parts with fmt.Println or fmt.Printf")
	}
	x, y := left.(*ir.Value), right.(*ir.Value)
	switch op {
	case token.NEQ, token.LSS, token.LEQ:
		return t.Op(comparisons[op], x, y)
	case token.GTR, token.GEQ:
		return t.Op(comparisons[op], y, x)
	case token.AND_NOT:
		return t.Op(ir.And, x, t.With(ir.Xor, y, -1))
	case token.QUO:
		return t.computed(t.divide(ir.Div, x, y))
	case token.REM:
		return t.divide(ir.Rem, x, y)
	case token.SHL:
		return t.shift(ir.Shl, x, y)
	case token.SHR:
		return t.shift(ir.Shr, x, y)
	}
	return t.computed(t.Op(commutes[op], x, y))
}

func (t *translator) divide(op ir.Op, x, y *ir.Value) *ir.Value {
	if n, ok := known(y); x.Type.IsFloat() || ok && n != 0 && n != -1 {
		return t.Op(op, x, y)
	}
	return t.Quotient(op, x, y, t.fault(func(_, _ int64) any { return divisionError(0) }))
}

func divisionError(zero int) any { return provoked(func() { _ = 1 / zero }) }

func (t *translator) shift(op ir.Op, x, count *ir.Value) *ir.Value {
	if n, ok := known(count); ok && n >= 0 && n < x.Type.Bits() {
		return t.Op(op, x, t.Word(x.Type, uint64(n)))
	}
	if count.Type.IsSigned() {
		negative := func(n int64) any { return provoked(func() { _ = 1 << n }) }
		t.require(t.Op(ir.Le, t.Word(count.Type, 0), count), negative, count)
	}
	const pastAnyWidth = 64
	return t.Shift(op, x, t.Convert(t.With(ir.Min, count, pastAnyWidth), x.Type.Kind))
}

// operateComplex multiplies and divides in float64, as Go does, if the device can.
func (t *translator) operateComplex(op token.Token, s *shape, x, y tuple) value {
	if op == token.ADD || op == token.SUB {
		return lanewise(x, y, func(x, y *ir.Value) *ir.Value { return t.computed(t.Op(commutes[op], x, y)) })
	}
	if k := s.members[0].kind; t.lacksFloat64() {
		t.needArithmetic(k)
		name := map[token.Token]string{token.MUL: "ComplexMul", token.QUO: "ComplexDiv"}[op]
		return t.inlinePrelude(name, k, slices.Concat(x, y))
	}
	wide := func(v value) *ir.Value { return t.Convert(v.(*ir.Value), ir.Float64) }
	a, b, c, d := wide(x[0]), wide(x[1]), wide(y[0]), wide(y[1])
	result := tuple{t.Sub(t.Mul(a, c), t.Mul(b, d)), t.Add(t.Mul(a, d), t.Mul(b, c))}
	if op == token.QUO {
		result = t.inlinePrelude("ComplexDiv", ir.Float64, []value{a, b, c, d})
	}
	return t.convert(result, t.shape(types.Typ[types.Complex128]), s)
}

func (t *translator) equal(s *shape, x, y value) *ir.Value {
	switch {
	case s.bulky:
		all := t.newCell("", t.frame.at, 0, t.True())
		t.inBulk(s, []place{t.temporary(s, x).place, t.temporary(s, y).place}, func(s *shape, at []place) {
			t.set(all, t.Op(ir.And, t.get(all), t.equal(s, t.load(typed{at[0], s}), t.load(typed{at[1], s}))))
		})
		return t.get(all)
	case s.class == scalar:
		return t.Op(ir.Eq, x.(*ir.Value), y.(*ir.Value))
	case s.class == record || s.class == array:
		all := t.True()
		for i, m := range t.parts(s) {
			if m.name != "_" {
				all = t.Op(ir.And, all, t.equal(m.shape, x.(tuple)[i], y.(tuple)[i]))
			}
		}
		return all
	}
	a, isText := x.(reference).to.(string)
	b, isTextToo := y.(reference).to.(string)
	if !isText || !isTextToo {
		t.refuse("a kernel cannot compare values of type %v; compare indices instead", s)
	}
	return t.bool(a == b)
}

// extreme is the built-in min or max, for which -0 is less than 0.
func (t *translator) extreme(op ir.Op, x, y *ir.Value) *ir.Value {
	if x.Op == ir.Const {
		x, y = y, x
	}
	switch zero := t.Word(x.Type, 0); {
	case !x.Type.IsFloat() || y.Op == ir.Const && y.Type.ToFloat(y.Imm) != 0:
		return t.Op(op, x, y)
	case y == zero && op == ir.Max:
		return t.Select(t.Op(ir.Le, x, zero), zero, x)
	case y == zero:
		return t.Select(t.Op(ir.Lt, zero, x), zero, x)
	}
	less, greater := x, y
	if op == ir.Max {
		less, greater = y, x
	}
	return t.Select(t.Op(ir.Eq, x, y), t.Select(t.signbit(x), less, greater), t.Op(op, x, y))
}

func (t *translator) conversion(e *ast.CallExpr) value {
	to, arg := t.shape(t.typeOf(e)), e.Args[0]
	if t.mustBeSupported(to); t.frame.info.Types[arg].IsNil() {
		return t.zero(to)
	}
	if c := t.frame.info.Types[arg].Value; c != nil && to.plain { // to a type parameter
		return t.constant(to, c)
	}
	if x := t.narrowMaths(to, arg); x != nil {
		return x
	}
	v := t.expr(arg)
	t.frame.at = e.Pos()
	return t.convert(v, t.shape(t.typeOf(arg)), to)
}

func (t *translator) convert(v value, from, to *shape) value {
	switch {
	case to.class == scalar:
		return t.convertScalar(v.(*ir.Value), to.kind)
	case to.isComplex():
		return lanewise(v, v, func(x, _ *ir.Value) *ir.Value { return t.convertScalar(x, to.members[0].kind) })
	case from.class == slice && to.class == array && !to.bulky:
		r := v.(reference)
		t.require(t.Op(ir.Le, t.int(to.length), r.len), func(n int64) any {
			return runtimeError("cannot convert slice with length %d to array or pointer to array with length %d", n, to.length)
		}, r.len)
		return t.eachPart(to, func(i int, m member) value { return t.load(t.item(r, m.shape, t.int(i))) })
	case from.class != to.class:
		t.refuse("a kernel cannot convert %v to %v; do that in the caller", from, to)
	}
	return v
}

func (t *translator) convertScalar(x *ir.Value, to ir.Kind) *ir.Value {
	if narrow := widened(x); narrow != nil {
		x = narrow
	}
	// Go leaves it open what a float out of range gives. These are the steps that its compilers take.
	if x.Type.IsFloat() && to == ir.Uint32 {
		x = t.Convert(x, ir.Int64)
	} else if x.Type.IsFloat() && to.IsInt() && to.Size() < 4 {
		x = t.Convert(x, ir.Int32)
	}
	converted := t.Convert(x, to)
	t.checkConversion(x, converted)
	return converted
}

// widened returns the Float32 that x is exactly, or nil if it was not made from one.
func widened(x *ir.Value) *ir.Value {
	if x.Op == ir.Convert && x.Type.Kind == ir.Float64 && x.Args[0].Type.Kind == ir.Float32 {
		return x.Args[0]
	}
	return nil
}
