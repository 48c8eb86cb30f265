package compute

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/kiln-nb/kiln/internal/ir"
)

const interfacesRefused = "a kernel cannot use an interface value; use a concrete type, or a type parameter"

func (t *translator) typeOf(e ast.Expr) types.Type {
	return t.frame.binding.apply(t.frame.info.TypeOf(e))
}
func (t *translator) shapeOf(typ types.Type) *shape { return t.shape(t.frame.binding.apply(typ)) }

func (t *translator) mustBeSupported(s *shape) {
	if s.class != unsupported {
		return
	}
	switch s.Underlying().(type) {
	case *types.Map:
		t.refuse("a kernel cannot use a map; use a slice or a field, indexed by the key")
	case *types.Chan:
		t.refuse("a kernel cannot use a channel; write to a slice or a field")
	case *types.Interface:
		t.refuse("%s", interfacesRefused)
	}
	t.refuse("a kernel cannot use a value of type %v; use numbers, fields, and arrays, structs and slices of numbers", s)
}

// exprFor translates an expression that is assigned to something of shape s.
func (t *translator) exprFor(s *shape, e ast.Expr) value {
	t.frame.at = e.Pos()
	if t.mustBeSupported(s); t.frame.info.Types[e].IsNil() {
		return t.zero(s)
	}
	return t.expr(e)
}

// exprsFor translates a list of expressions, or one call with several results.
func (t *translator) exprsFor(list []ast.Expr, shapeOf func(i int) *shape) []value {
	if len(list) == 1 {
		if several, ok := t.frame.info.TypeOf(list[0]).(*types.Tuple); ok {
			values := t.expr(list[0]).(tuple)
			for i := range several.Len() {
				if s := shapeOf(i); s != nil {
					t.mustBeUsable(s, values[i])
				}
			}
			return values
		}
	}
	values := make([]value, len(list))
	for i, e := range list {
		if s := shapeOf(i); s != nil {
			values[i] = t.exprFor(s, e)
		} else {
			values[i] = t.expr(e)
		}
	}
	return values
}

func (t *translator) scalar(e ast.Expr) *ir.Value { return t.expr(e).(*ir.Value) }

func (t *translator) condition(e ast.Expr) *ir.Value { return t.alone(e).(*ir.Value) }

func (t *translator) expr(e ast.Expr) value {
	t.frame.at = e.Pos()
	if v, ok := t.frame.made[e]; ok {
		delete(t.frame.made, e)
		return v
	}
	if t.expressions++; t.expressions > maxExpressions {
		t.refuse("this kernel has more than %d expressions once its helpers are inlined; split it into several", maxExpressions)
	}
	tv := t.frame.info.Types[e]
	if _, several := tv.Type.(*types.Tuple); several {
		return t.evaluate(e) // a call, or else it has a map, a channel or an interface and is refused for that
	}
	if tv.IsNil() {
		return t.referTo(nil)
	}
	s := t.shape(t.typeOf(e))
	if tv.Value != nil {
		return t.constant(s, tv.Value)
	}
	if _, isCall := e.(*ast.CallExpr); !isCall {
		t.mustBeSupported(s)
	}
	v := t.evaluate(e)
	t.frame.at = e.Pos()
	t.mustBeUsable(s, v)
	return v
}

func (t *translator) mustBeUsable(s *shape, v value) {
	t.mustBeSupported(s)
	r, _ := v.(reference)
	f, isForeign := r.to.(foreign)
	switch {
	case !isForeign:
	case s.class == funcValue:
		t.refuse("%s is a function value from outside the kernel, which inlines what it calls; declare it with func, and call it by name", f.name)
	case s.class == text:
		t.refuse("%s is a string, and a kernel has only constant ones; pass a []byte, or print it in the caller", f.name)
	case s.class == slice:
		t.refuse("%s has type %v, whose elements hold pointers; use a field, one flat slice, or a slice of arrays", f.name, s)
	default:
		t.refuse("%s of a print is not known in a kernel; leave it out", f.name)
	}
}

func (t *translator) constant(s *shape, c constant.Value) value {
	typ := ir.Scalar(s.kind)
	switch {
	case s.class == text:
		return t.referTo(constant.StringVal(c))
	case s.isComplex():
		return tuple{t.constant(s.members[0].shape, constant.Real(c)), t.constant(s.members[1].shape, constant.Imag(c))}
	case s.kind == ir.Bool:
		return t.bool(constant.BoolVal(c))
	case s.kind == ir.Float32:
		x, _ := constant.Float32Val(constant.ToFloat(c))
		return t.Number(typ, float64(x+0)) // a constant is never -0
	case s.kind == ir.Float64:
		x, _ := constant.Float64Val(constant.ToFloat(c))
		return t.Number(typ, x+0)
	}
	if n, exact := constant.Int64Val(constant.ToInt(c)); exact {
		return t.Word(typ, uint64(n))
	}
	n, _ := constant.Uint64Val(constant.ToInt(c))
	return t.Word(typ, n)
}

func (t *translator) evaluate(e ast.Expr) value {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return t.expr(e.X)
	case *ast.FuncLit:
		return t.closure(e)
	case *ast.CompositeLit:
		return t.literal(e)
	case *ast.CallExpr:
		return t.callForValue(e)
	case *ast.UnaryExpr:
		return t.unary(e)
	case *ast.BinaryExpr:
		return t.binary(e)
	case *ast.SliceExpr:
		return t.slice(e)
	case *ast.TypeAssertExpr:
		t.refuse("%s", interfacesRefused)
	}
	if c := t.namedFunction(e); c != nil {
		return t.referTo(c)
	}
	return t.load(t.place(e))
}

// namedFunction returns the function or method that e names, or nil.
func (t *translator) namedFunction(e ast.Expr) *callee {
	info := t.frame.info
	switch e := e.(type) {
	case *ast.Ident:
		if f, ok := info.Uses[e].(*types.Func); ok {
			return t.function(f, t.frame.binding.applyAll(info.Instances[e].TypeArgs))
		}
	case *ast.SelectorExpr:
		if selection := info.Selections[e]; selection == nil {
			return t.namedFunction(e.Sel)
		} else if selection.Kind() != types.FieldVal {
			return t.method(e, selection)
		}
	case *ast.IndexExpr:
		if info.Types[e.Index].IsType() {
			return t.namedFunction(ast.Unparen(e.X))
		}
	case *ast.IndexListExpr:
		return t.namedFunction(ast.Unparen(e.X))
	}
	return nil
}

// literal translates a composite literal, also one whose & is left out.
func (t *translator) literal(e *ast.CompositeLit) value {
	s := t.shape(t.typeOf(e))
	if s.class == pointer {
		return t.referTo(t.filled(e, t.shape(s.elem)).place)
	}
	if s.class == slice {
		indices, length := t.literalIndices(e)
		elem := t.shape(s.elem)
		r := t.newSlice(e, elem, length)
		for i, item := range e.Elts {
			t.store(t.element(r.to, length, elem, t.int(indices[i])), t.exprFor(elem, withoutKey(item)))
		}
		return r
	}
	p := t.filled(e, s)
	if s.bulky {
		return p.place
	}
	return t.load(p)
}

func (t *translator) filled(e *ast.CompositeLit, s *shape) typed {
	t.mustBeSupported(s)
	p := typed{t.local("a literal", e, s, t.zero(s)), s}
	if s.class == array {
		indices, _ := t.literalIndices(e)
		elem := t.shape(s.elem)
		for i, item := range e.Elts {
			t.store(t.element(p.place, s.length, elem, t.int(indices[i])), t.exprFor(elem, withoutKey(item)))
		}
		return p
	}
	if s.class != record {
		t.refuse("a kernel cannot take the address of a %v literal; assign it to a variable first", s)
	}
	for i, item := range e.Elts {
		if keyed, ok := item.(*ast.KeyValueExpr); ok {
			for i = 0; s.members[i].name != keyed.Key.(*ast.Ident).Name; i++ {
			}
		}
		if v := t.exprFor(s.members[i].shape, withoutKey(item)); s.members[i].name != "_" {
			t.store(t.part(p.place, i, s.members[i]), v)
		}
	}
	return p
}

func withoutKey(item ast.Expr) ast.Expr {
	if keyed, ok := item.(*ast.KeyValueExpr); ok {
		return keyed.Value
	}
	return item
}

func (t *translator) literalIndices(e *ast.CompositeLit) (indices []int, length int) {
	next := 0
	for _, item := range e.Elts {
		if keyed, ok := item.(*ast.KeyValueExpr); ok {
			n, _ := constant.Int64Val(constant.ToInt(t.frame.info.Types[keyed.Key].Value))
			next = int(n)
		}
		indices, next = append(indices, next), next+1
		length = max(length, next)
	}
	return indices, length
}

// newSlice returns a slice of a new array of zeros.
func (t *translator) newSlice(about ast.Node, elem *shape, length int) reference {
	s := t.shape(types.NewArray(elem.Type, int64(length)))
	t.mustBeSupported(elem)
	t.mustBeSupported(s)
	return t.whole(typed{t.local("a slice", about, s, t.zero(s)), s})
}

// whole returns a slice of all of an array.
func (t *translator) whole(p typed) reference {
	r := t.referTo(p.place)
	r.count = p.length
	r.len, r.cap, r.limit = t.int(p.length), t.int(p.length), t.int(p.length)
	return r
}

func (t *translator) unary(e *ast.UnaryExpr) value {
	if e.Op == token.AND {
		if literal, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return t.referTo(t.filled(literal, t.shape(t.typeOf(literal))).place)
		}
		return t.referTo(t.place(e.X).place)
	}
	switch v := t.expr(e.X); e.Op {
	case token.NOT:
		return t.not(v.(*ir.Value))
	case token.XOR:
		return t.With(ir.Xor, v.(*ir.Value), -1)
	case token.SUB:
		return lanewise(v, v, func(x, _ *ir.Value) *ir.Value { return t.negate(x) })
	default:
		return v
	}
}

func (t *translator) binary(e *ast.BinaryExpr) value {
	if e.Op == token.LAND || e.Op == token.LOR {
		return t.shortCircuit(e)
	}
	info := t.frame.info
	if info.Types[e.X].IsNil() || info.Types[e.Y].IsNil() {
		x, y := t.expr(e.X).(reference), t.expr(e.Y).(reference)
		if isSet := t.Op(ir.Or, x.valid, y.valid); e.Op == token.NEQ {
			return isSet
		} else {
			return t.not(isSet)
		}
	}
	x, y := t.expr(e.X), t.expr(e.Y)
	t.frame.at = e.OpPos
	return t.checked("the operator "+e.Op.String(), t.operate(e.Op, t.shape(t.typeOf(e.X)), x, y), x, y)
}

func (t *translator) shortCircuit(e *ast.BinaryExpr) *ir.Value {
	x, op := t.condition(e.X), ir.And
	goesOn := x
	if e.Op == token.LOR {
		goesOn, op = t.not(x), ir.Or
	}
	if goesOn.Op != ir.Const && t.isHarmless(e.Y) {
		return t.Op(op, x, t.scalar(e.Y))
	}
	result := t.newCell("", nil, 0, x)
	t.when(goesOn, func() { t.set(result, t.condition(e.Y)) }, nil)
	return t.get(result)
}

// isHarmless reports whether evaluating e can neither panic nor change anything.
func (t *translator) isHarmless(e ast.Expr) bool {
	info := t.frame.info
	if info.Types[e].Value != nil {
		return true
	}
	if t.mayRaiseAlarm(e) {
		return false
	}
	switch e := e.(type) {
	case *ast.Ident:
		return true
	case *ast.ParenExpr:
		return t.isHarmless(e.X)
	case *ast.SelectorExpr:
		return info.Selections[e] != nil && !info.Selections[e].Indirect() && t.isHarmless(e.X)
	case *ast.UnaryExpr:
		return t.isHarmless(e.X)
	case *ast.BinaryExpr:
		mayPanic := e.Op == token.QUO || e.Op == token.REM || e.Op == token.SHL || e.Op == token.SHR
		return (!mayPanic || info.Types[e.Y].Value != nil) && t.isHarmless(e.X) && t.isHarmless(e.Y)
	case *ast.CallExpr:
		id, _ := e.Fun.(*ast.Ident)
		return (info.Uses[id] == types.Universe.Lookup("len") || info.Types[e.Fun].IsType() && t.shape(t.typeOf(e)).class == scalar) && t.isHarmless(e.Args[0])
	}
	return false
}
