package hot

import (
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/ir"
)

var operators = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.SHL: ir.Shl, token.SHR: ir.Shr, token.LSS: ir.Lt, token.LEQ: ir.Le,
}

func (t *translator) unary(v *ssa.UnOp) (result scalars) {
	op := ir.Not
	if v.Op == token.SUB {
		op = ir.Neg
	}
	for _, x := range t.value(v.X) {
		result = append(result, t.Op(op, x))
	}
	return result
}

func (t *translator) binary(v *ssa.BinOp) scalars {
	switch {
	case v.Op == token.EQL:
		return scalars{t.equal(v)}
	case v.Op == token.NEQ:
		return scalars{t.Op(ir.Not, t.equal(v))}
	case basicInfo(v.Type())&types.IsComplex != 0:
		return t.complex(v.Op, t.value(v.X), t.value(v.Y))
	}
	return scalars{t.operate(v.Op, t.scalar(v.X), t.scalar(v.Y))}
}

func (t *translator) operate(op token.Token, x, y *ir.Value) *ir.Value {
	switch {
	case op == token.GTR:
		return t.Op(ir.Lt, y, x)
	case op == token.GEQ:
		return t.Op(ir.Le, y, x)
	case op == token.AND_NOT:
		return t.Op(ir.And, x, t.Op(ir.Not, y))
	case op == token.SHL || op == token.SHR:
		t.require(t.Op(ir.Le, t.zero(y.Type.Kind), y), func(d [4]int) { _ = 1 << d[0] }, t.Convert(y, ir.Int64))
		const pastAnyWidth = 64
		return t.Shift(operators[op], x, t.Convert(t.With(ir.Min, y, pastAnyWidth), x.Type.Kind))
	case (op == token.QUO || op == token.REM) && x.Type.IsInt():
		return t.divide(operators[op], x, y)
	}
	return t.Op(operators[op], x, y)
}

func (t *translator) divide(op ir.Op, x, y *ir.Value) *ir.Value {
	t.require(t.With(ir.Ne, y, 0), func(d [4]int) { _ = 1 / d[0] }, t.int(0))
	switch {
	case y.Is(0):
		return y
	case !y.Type.IsSigned():
		return t.Op(op, x, y)
	}
	// The processor traps on the least integer over -1.
	return t.either(t.With(ir.Eq, y, -1), x.Type.Kind, func() *ir.Value {
		if op == ir.Rem {
			return t.zero(x.Type.Kind)
		}
		return t.Op(ir.Neg, x)
	}, func() *ir.Value { return t.Op(op, x, y) })
}

// either computes only one of two values: the second, unless the rare condition holds.
func (t *translator) either(rare *ir.Value, k ir.Kind, then, otherwise func() *ir.Value) *ir.Value {
	if rare.Is(0) {
		return otherwise()
	}
	result := t.variable(k)
	t.If(rare, func() { t.Set(result, then()) }, func() { t.Set(result, otherwise()) })
	return t.Get(result)
}

func (t *translator) equal(v *ssa.BinOp) *ir.Value {
	x, y, all := t.value(v.X), t.value(v.Y), t.True()
	if comparesWithNil(v) {
		return t.Op(ir.Eq, x[0], y[0])
	}
	for i, l := range t.leaves(v.X.Type()) {
		switch {
		case l.blank:
		case l.kind == ir.Bool:
			all = t.Op(ir.And, all, t.Op(ir.Not, t.Op(ir.Xor, x[i], y[i])))
		default:
			all = t.Op(ir.And, all, t.Op(ir.Eq, x[i], y[i]))
		}
	}
	return all
}

// complex multiplies and divides in float64, as Go does.
func (t *translator) complex(op token.Token, x, y scalars) scalars {
	if op == token.ADD || op == token.SUB {
		return scalars{t.Op(operators[op], x[0], y[0]), t.Op(operators[op], x[1], y[1])}
	}
	wide := func(part *ir.Value) *ir.Value { return t.Convert(part, ir.Float64) }
	a, b, c, d := wide(x[0]), wide(x[1]), wide(y[0]), wide(y[1])
	var z scalars
	if op == token.MUL {
		z = scalars{t.Sub(t.Mul(a, c), t.Mul(b, d)), t.Add(t.Mul(a, d), t.Mul(b, c))}
	} else {
		z = t.callGo(reflect.ValueOf(quotient), scalars{a, b, c, d})
	}
	return scalars{t.Convert(z[0], x[0].Type.Kind), t.Convert(z[1], x[0].Type.Kind)}
}

func quotient(x, y complex128) complex128 { return x / y }

// extreme is the built-in min or max, for which -0 is less than 0.
func (t *translator) extreme(op ir.Op, x, y *ir.Value) *ir.Value {
	if !x.Type.IsFloat() {
		return t.Op(op, x, y)
	}
	bits := x.Type.Unsigned()
	ofZeros := t.Op(map[ir.Op]ir.Op{ir.Min: ir.Or, ir.Max: ir.And}[op], t.Bitcast(x, bits), t.Bitcast(y, bits))
	return t.Select(t.Op(ir.Eq, x, y), t.Bitcast(ofZeros, x.Type.Kind), t.Op(op, x, y))
}

func (t *translator) convert(v *ssa.Convert) (result scalars) {
	for i, l := range t.leaves(v.Type()) {
		x := t.value(v.X)[i]
		if x.Type.IsFloat() && l.kind.IsInt() {
			return scalars{t.truncate(x, l.kind)}
		}
		result = append(result, t.Convert(x, l.kind))
	}
	return result
}

// truncate leaves a float that is out of range to Go, since what that gives depends on the processor.
func (t *translator) truncate(x *ir.Value, to ir.Kind) *ir.Value {
	above := t.Op(ir.Le, t.Number(x.Type, to.ToFloat(to.Lowest())), x)
	below := t.Op(ir.Lt, x, t.Number(x.Type, to.ToFloat(to.Highest())+1))
	return t.either(t.Op(ir.Not, t.Op(ir.And, above, below)), to,
		func() *ir.Value {
			return t.Convert(t.callGo(reflect.ValueOf(truncated), scalars{t.Convert(x, ir.Float64), t.int(uintptr(x.Type.Kind)), t.int(uintptr(to))})[0], to)
		},
		func() *ir.Value { return t.Convert(x, to) })
}

func truncated(x float64, from, to ir.Kind) uint64 {
	if from == ir.Float32 {
		return truncatedFrom(float32(x), to)
	}
	return truncatedFrom(x, to)
}

func truncatedFrom[F float32 | float64](x F, to ir.Kind) uint64 {
	switch to {
	case ir.Int8:
		return uint64(int8(x))
	case ir.Int16:
		return uint64(int16(x))
	case ir.Int32:
		return uint64(int32(x))
	case ir.Int64:
		return uint64(int64(x))
	case ir.Uint8:
		return uint64(uint8(x))
	case ir.Uint16:
		return uint64(uint16(x))
	case ir.Uint32:
		return uint64(uint32(x))
	}
	return uint64(x)
}
