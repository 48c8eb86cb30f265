package driver

import "github.com/kiln-nb/kiln/internal/ir"

// A formula is pure arithmetic that Go does between launches: a loop's length, a condition, a result.
type formula struct {
	code   []instruction
	result scalar
}

// A scalar is a slot and what it holds.
type scalar struct {
	slot slot
	kind ir.Kind
}

type instruction struct {
	op     ir.Op
	imm    uint64
	args   []scalar
	result scalar
}

func (x *formula) eval(f *frame) uint64 {
	for i := range x.code {
		in := &x.code[i]
		var args [3]uint64
		for n, a := range in.args {
			args[n] = f.read(a.slot, a.kind)
		}
		f.words[in.result.slot] = in.apply(args[0], args[1], args[2])
	}
	return f.read(x.result.slot, x.result.kind)
}

func (x *formula) int(f *frame) int { return int(x.eval(f)) }

// goComputes reports whether Go gets the same bits from the pure instruction as every device.
func goComputes(v *ir.Value) bool {
	switch v.Op {
	case ir.Const, ir.Param, ir.Select, ir.Cast, ir.Convert, ir.Bitcast, ir.Eq, ir.Ne, ir.Lt, ir.Le,
		ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Min, ir.Max, ir.Neg, ir.Abs, ir.Sqrt,
		ir.Rem, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr, ir.Not, ir.Floor, ir.Ceil, ir.Trunc:
		return true
	}
	return false
}

func (in *instruction) apply(x, y, z uint64) uint64 {
	if in.op == ir.Const {
		return in.imm
	}
	switch k := in.args[0].kind; {
	case in.op == ir.Select && x != 0:
		return y
	case in.op == ir.Select:
		return z
	case in.op == ir.Bitcast:
		return x
	case in.op == ir.Cast || in.op == ir.Convert:
		return ir.CastWord(x, k, in.result.kind)
	case k.IsFloat() && in.op.IsComparison():
		return compare(in.op, k.ToFloat(x), k.ToFloat(y))
	case k.IsFloat():
		return ir.FoldFloat(in.op, k, x, y)
	case k == ir.Bool && in.op == ir.Not:
		return x ^ 1
	case in.op == ir.Not:
		return ^x
	case in.op == ir.Neg || in.op == ir.Abs && k.IsSigned() && int64(x) < 0:
		return -x
	case in.op == ir.Abs:
		return x
	default:
		word, _ := ir.FoldInteger(in.op, k, x, y) // the IR never divides by zero
		return word
	}
}

func compare(op ir.Op, x, y float64) uint64 {
	if op == ir.Eq && x == y || op == ir.Ne && x != y || op == ir.Lt && x < y || op == ir.Le && x <= y {
		return 1
	}
	return 0
}

// formula returns v for Go to compute after the steps so far. What Go
// cannot compute is added to the open segment, so the caller must flush that.
func (s *schedule) formula(v *ir.Value) *formula {
	x := &formula{}
	x.result = memoise(func(v *ir.Value, of func(*ir.Value) scalar) scalar {
		if v.Op == ir.Param || !v.Op.IsPure() {
			return s.scalarOf(v)
		}
		if !goComputes(v) {
			s.open = append(s.open, v)
			return s.scalarOf(v)
		}
		in := instruction{op: v.Op, imm: v.Imm, result: scalar{s.newSlot(), v.Type.Kind}}
		for _, a := range v.Args {
			in.args = append(in.args, of(a))
		}
		x.code = append(x.code, in)
		return in.result
	})(v)
	return x
}

// computableFrom returns a test of whether Go can compute a value alone, from the impure values that pass a test.
func computableFrom(has func(*ir.Value) bool) func(*ir.Value) bool {
	return memoise(func(v *ir.Value, computable func(*ir.Value) bool) bool {
		if !v.Op.IsPure() {
			return has(v)
		}
		return goComputes(v) && every(v.Args, computable)
	})
}

// derive returns what write computes from a routine's values and variables, for use in a formula.
func derive(write func(c *ir.Copier) *ir.Value) *ir.Value {
	b := ir.NewBuilder("")
	result := write(&ir.Copier{Builder: b, Outside: func(v *ir.Value) *ir.Value { return v }})
	for _, v := range b.Kernel().Body.Values {
		if v.Op == ir.Get { // no step has made this one, so the formula reads the variable itself
			v.Op = ir.Convert
		}
	}
	return result
}
