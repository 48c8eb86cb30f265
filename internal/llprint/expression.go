package llprint

import (
	"math"
	"strconv"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A spelling is an operation's name for each family of kinds.
type spelling struct{ float, signed, unsigned string }

func (s spelling) of(k ir.Kind) string {
	switch {
	case k.IsFloat():
		return s.float
	case k.IsSigned():
		return s.signed
	}
	return s.unsigned
}

var (
	instructions = map[ir.Op]spelling{
		ir.Add: {"fadd", "add", "add"}, ir.Sub: {"fsub", "sub", "sub"}, ir.Mul: {"fmul", "mul", "mul"},
		ir.Div: {"fdiv", "sdiv", "udiv"}, ir.Rem: {"", "srem", "urem"},
		ir.And: {"", "and", "and"}, ir.Or: {"", "or", "or"}, ir.Xor: {"", "xor", "xor"},
		ir.Shl: {"", "shl", "shl"}, ir.Shr: {"", "ashr", "lshr"},
	}
	comparisons = map[ir.Op]spelling{
		ir.Eq: {"fcmp oeq", "icmp eq", "icmp eq"}, ir.Ne: {"fcmp une", "icmp ne", "icmp ne"},
		ir.Lt: {"fcmp olt", "icmp slt", "icmp ult"}, ir.Le: {"fcmp ole", "icmp sle", "icmp ule"},
	}
	intrinsics = map[ir.Op]spelling{
		ir.Min: {"", "smin", "umin"}, ir.Max: {"", "smax", "umax"},
		ir.Abs: {float: "fabs"}, ir.Sqrt: {float: "sqrt"}, ir.FMA: {float: "fma"},
		ir.Floor: {float: "floor"}, ir.Ceil: {float: "ceil"}, ir.Round: {float: "rint"}, ir.Trunc: {float: "trunc"},
	}
)

// expression prints a pure instruction whose operands are a.
func (p *printer) expression(v *ir.Value, a []val) val {
	t := v.Type
	switch v.Op {
	case ir.Const:
		return literal(t.Kind, v.Imm)
	case ir.Task:
		return val{"i64", "%task"}
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		return p.compare(v.Op, v.Args[0].Type, a[0], a[1])
	case ir.Min, ir.Max:
		if word, known := v.Args[1].Constant(); known && t.IsFloat() && !math.IsNaN(t.ToFloat(word)) {
			// Only a can be NaN, so one comparison that a NaN passes will do.
			test := map[ir.Op]string{ir.Min: "ult", ir.Max: "ugt"}[v.Op]
			return p.choose(p.emit(typeName(t.With(ir.Bool)), "fcmp %s %v, %s", test, a[0], a[1].name), a[0], a[1])
		}
	case ir.Shl, ir.Shr:
		if _, known := v.Args[1].Constant(); !known {
			// Should a lane that nothing uses have too large a count, its poison must not reach a mask.
			return p.freeze(p.arithmetic(v.Op, t, a...))
		}
	case ir.Select:
		return p.choose(a[0], a[1], a[2])
	case ir.Convert:
		return p.convert(a[0], v.Args[0].Type, t)
	case ir.Bitcast:
		return p.cast("bitcast", a[0], typeName(t))
	case ir.Repack:
		half := typeName(t.With(ir.Float16))
		if t.IsFloat() {
			return p.cast("fpext", p.cast("bitcast", a[0], half), typeName(t))
		}
		return p.cast("bitcast", p.cast("fptrunc", a[0], half), typeName(t))
	case ir.Splat:
		return p.splat(t, a[0])
	case ir.Ramp:
		return constant(t, func(i int) int { return i })
	case ir.Half:
		if !t.IsVector() {
			return p.lane(t.Kind, a[0], int(v.Imm))
		}
		return p.shuffle(t, a[0], a[0], func(i int) int { return int(v.Imm)*t.Lanes + i })
	case ir.Join:
		return p.shuffle(t, a[0], a[1], func(i int) int { return i })
	case ir.Zip, ir.Unzip, ir.Slide:
		return p.shuffle(t, a[0], a[1], v.Source)
	case ir.Any:
		return p.emit("i1", "icmp ne %v, 0", p.bits(v.Args[0].Type.Lanes, a[0]))
	}
	return p.arithmetic(v.Op, t, a...)
}

// arithmetic prints an operation whose operands and result are all of type t.
func (p *printer) arithmetic(op ir.Op, t ir.Type, a ...val) val {
	typ := typeName(t)
	if name := instructions[op].of(t.Kind); name != "" {
		return p.emit(typ, "%s %v, %s", name, a[0], a[1].name)
	}
	if name := intrinsics[op].of(t.Kind); name != "" {
		return p.call(typ, "llvm."+name+"."+suffix(t), a...)
	}
	switch {
	case op == ir.Min:
		return p.keepNaN(t, a[0], p.choose(p.compare(ir.Lt, t, a[0], a[1]), a[0], a[1]))
	case op == ir.Max:
		return p.keepNaN(t, a[0], p.choose(p.compare(ir.Lt, t, a[1], a[0]), a[0], a[1]))
	case op == ir.Neg && t.IsFloat():
		return p.emit(typ, "fneg %v", a[0])
	case op == ir.Neg:
		return p.arithmetic(ir.Sub, t, zero(t), a[0])
	case op == ir.Abs && t.IsSigned():
		return p.call(typ, "llvm.abs."+suffix(t), a[0], literal(ir.Bool, 0)) // false: the lowest integer wraps
	case op == ir.Abs:
		return a[0]
	case op == ir.Not:
		return p.arithmetic(ir.Xor, t, a[0], p.splat(t, literal(t.Kind, math.MaxUint64)))
	case op == ir.MulAdd && t.IsFloat() && p.Fuses:
		return p.arithmetic(ir.FMA, t, a...)
	case op == ir.MulAdd:
		return p.arithmetic(ir.Add, t, p.arithmetic(ir.Mul, t, a[0], a[1]), a[2])
	case op.IsMaths():
		return p.library(op, t, a)
	}
	return p.emit(typ, "%v is not for this device", op) // which LLVM's parser reports
}

// keepNaN returns x where that is NaN, and otherwise y. LLVM's own minimum and maximum
// would do it all, but before version 17 they abort the code generator for x86.
func (p *printer) keepNaN(t ir.Type, x, y val) val {
	return p.choose(p.compare(ir.Ne, t, x, x), x, y)
}

// library calls the C library's function for each lane.
func (p *printer) library(op ir.Op, t ir.Type, a []val) val {
	name := op.String()
	if t.Kind == ir.Float32 {
		name += "f"
	}
	if !t.IsVector() {
		return p.call(typeName(t), name, a...)
	}
	return p.assemble(t, func(i int) val {
		lanes := make([]val, len(a))
		for n, x := range a {
			lanes[n] = p.lane(t.Kind, x, i)
		}
		return p.call(scalarName(t.Kind), name, lanes...)
	})
}

func (p *printer) compare(op ir.Op, t ir.Type, x, y val) val {
	return p.emit(typeName(t.With(ir.Bool)), "%s %v, %s", comparisons[op].of(t.Kind), x, y.name)
}

func (p *printer) choose(cond, x, y val) val { return p.emit(x.typ, "select %v, %v, %v", cond, x, y) }

// freeze makes any one value of poison, which would spread to whatever depends on it.
func (p *printer) freeze(x val) val { return p.emit(x.typ, "freeze %v", x) }

func (p *printer) cast(instruction string, x val, to string) val {
	if x.typ == to {
		return x
	}
	return p.emit(to, "%s %v to %s", instruction, x, to)
}

func (p *printer) convert(x val, from, to ir.Type) val {
	typ := typeName(to)
	switch {
	case from.IsFloat() && to.IsInt():
		return p.freeze(p.cast(spelling{"", "fptosi", "fptoui"}.of(to.Kind), x, typ)) // it may be out of range
	case from.IsInt() && to.IsFloat():
		return p.cast(spelling{"", "sitofp", "uitofp"}.of(from.Kind), x, typ)
	case to.Size() < from.Size():
		return p.cast(spelling{"fptrunc", "trunc", "trunc"}.of(from.Kind), x, typ)
	}
	return p.cast(spelling{"fpext", "sext", "zext"}.of(from.Kind), x, typ)
}

func (p *printer) splat(t ir.Type, x val) val {
	if !t.IsVector() {
		return x
	}
	typ := typeName(t)
	first := p.emit(typ, "insertelement %s poison, %v, i32 0", typ, x)
	return p.emit(typ, "shufflevector %v, %s poison, %v", first, typ, zero(t.With(ir.Int32)))
}

// shuffle returns the t whose lane i is lane source(i) of x, counting on through y.
func (p *printer) shuffle(t ir.Type, x, y val, source func(i int) int) val {
	return p.emit(typeName(t), "shufflevector %v, %v, %v", x, y, constant(t.With(ir.Int32), source))
}

func (p *printer) lane(k ir.Kind, x val, i int) val {
	return p.emit(scalarName(k), "extractelement %v, i32 %d", x, i)
}

func (p *printer) assemble(t ir.Type, lane func(i int) val) val {
	x := val{typeName(t), "poison"}
	for i := range t.Lanes {
		x = p.emit(x.typ, "insertelement %v, %v, i32 %d", x, lane(i), i)
	}
	return x
}

// bits returns an integer with a bit for each lane of a mask.
func (p *printer) bits(lanes int, mask val) val {
	return p.cast("bitcast", mask, "i"+strconv.Itoa(lanes))
}
