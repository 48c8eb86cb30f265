package cprint

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

var operators = map[ir.Op]string{
	ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.Div: "/", ir.Rem: "%", ir.And: "&", ir.Or: "|", ir.Xor: "^",
	ir.Shl: "<<", ir.Shr: ">>", ir.Eq: "==", ir.Ne: "!=", ir.Lt: "<", ir.Le: "<=",
}

// expression returns the C for a pure instruction whose operands are spelled a.
func (p *printer) expression(v *ir.Value, a []string) string {
	t := v.Type
	if p.dialect != nil {
		if text := p.groupedExpression(v, a); text != "" {
			return text
		}
	}
	if v.Op.IsComparison() {
		return p.compare(v.Op, v.Args[0].Type, a[0], a[1])
	}
	if v.Op == ir.And && p.isBitMask(t) && p.isComparisons(v.Args[1], 2) {
		return p.within(a[0], v.Args[1])
	}
	if operator, ok := operators[v.Op]; ok {
		return a[0] + " " + operator + " " + a[1]
	}
	switch v.Op {
	case ir.Neg:
		return "-" + a[0]
	case ir.Not:
		if t == ir.Scalar(ir.Bool) {
			return "!" + a[0]
		}
		if p.isBitMask(t) {
			return a[0] + " ^ " + allLanes(t)
		}
		return "~" + a[0]
	case ir.Select:
		if text := p.maskedArithmetic(v, a); text != "" {
			return text
		}
		return p.choose(t, a[0], a[1], a[2])
	case ir.Convert:
		return p.convert(a[0], v.Args[0].Type, t)
	case ir.Bitcast:
		return p.bitcast(a[0], v.Args[0].Type, t)
	case ir.Repack:
		return p.repack(a[0], v.Args[0].Type, t)
	case ir.MulAdd:
		if _, fused := p.isa.floats[ir.FMA]; !fused || !t.IsFloat() {
			return a[0] + " * " + a[1] + " + " + a[2]
		}
		return p.function(ir.FMA, t, a)
	case ir.Splat, ir.Ramp, ir.Half, ir.Join, ir.Zip, ir.Unzip, ir.Slide, ir.Any:
		return p.acrossLanes(v, a)
	}
	return p.function(v.Op, t, a)
}

// function returns a call of an operation that C has no operator for.
func (p *printer) function(op ir.Op, t ir.Type, a []string) string {
	names := []string{"a", "b", "c"}[:len(a)]
	extreme := op == ir.Min || op == ir.Max
	if !t.IsVector() && t.IsFloat() && !extreme {
		return "__builtin_" + libraryName(op) + floatSuffix(t.Kind) + "(" + strings.Join(a, ", ") + ")"
	}
	return p.helper(op.String(), t, "T", "T "+strings.Join(names, ", T "), a, func() string {
		if statements, ok := p.isa.assembly(op, t); ok {
			return "T r; " + statements + " return r;"
		}
		switch {
		case extreme:
			takeA := p.compare(ir.Lt, t, "a", "b")
			if op == ir.Max {
				takeA = p.compare(ir.Lt, t, "b", "a")
			}
			if t.IsFloat() {
				takeA = "(" + takeA + ") | (" + p.compare(ir.Ne, t, "a", "a") + ")"
			}
			return "return " + p.choose(t, takeA, "a", "b") + ";"
		case op == ir.Abs && t.IsFloat():
			bits := t.With(t.Signed())
			return fmt.Sprintf("return (T)((%s)a & %s);", p.typeName(bits), literal(bits.Kind, bits.Highest()))
		case op == ir.Abs:
			return "return " + p.choose(t, p.compare(ir.Lt, t, "a", "(T){0}"), "-a", "a") + ";"
		}
		lane := make([]string, len(a))
		for i, name := range names {
			lane[i] = name + "[i]"
		}
		return fmt.Sprintf("T r = a; %s r[i] = %s; return r;", eachLane(t), p.function(op, ir.Scalar(t.Kind), lane))
	})
}

// libraryName returns what C calls an operation on doubles.
func libraryName(op ir.Op) string {
	return cmp.Or(map[ir.Op]string{ir.Abs: "fabs", ir.Round: "rint"}[op], op.String())
}

func eachLane(t ir.Type) string { return fmt.Sprintf("for (int i = 0; i < %d; i++)", t.Lanes) }

// listLanes joins format with # replaced by each lane's number.
func listLanes(t ir.Type, format, separator string) string {
	items := make([]string, t.Lanes)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "#", strconv.Itoa(i))
	}
	return strings.Join(items, separator)
}

func (p *printer) acrossLanes(v *ir.Value, a []string) string {
	t := v.Type
	text := func(body string) func() string { return func() string { return body } }
	switch v.Op {
	case ir.Splat:
		if p.isBitMask(t) {
			return "-" + a[0] + " & " + allLanes(t)
		}
		if t.Kind == ir.Bool {
			a[0] = "-" + a[0]
		}
		// Subtracting zero, unlike adding it, keeps -0.
		return p.helper("splat", t, "T", "E x", a, text("return x - (T){0};"))
	case ir.Ramp:
		return "{" + listLanes(t, "#", ", ") + "}"
	case ir.Half:
		return p.half(t, a[0], int(v.Imm))
	case ir.Zip, ir.Unzip, ir.Slide:
		return p.helper(fmt.Sprint(v.Op.String(), v.Imm), t, "T", "T a, T b", a, func() string {
			order := make([]string, t.Lanes)
			for i := range order {
				order[i] = strconv.Itoa(v.Source(i))
			}
			return fmt.Sprintf("\n#ifdef __clang__\n  return __builtin_shufflevector(a, b, %[1]s);\n#else\n  return __builtin_shuffle(a, b, (%[2]s){%[1]s});\n#endif\n",
				strings.Join(order, ", "), p.typeName(t.With(t.Signed())))
		})
	case ir.Join:
		return p.join(t, a)
	}
	return p.maskBits(v.Args[0].Type, a[0]) + " != 0"
}

func (p *printer) half(t ir.Type, x string, which int) string {
	if p.isBitMask(t) {
		return fmt.Sprintf("%s >> %d & %s", x, which*t.Lanes, allLanes(t))
	}
	whole := p.held(ir.Type{Kind: t.Kind, Lanes: 2 * t.Lanes})
	half := t.With(whole.Kind)
	text := fmt.Sprintf("(union { %s all; %s half[2]; }){%s}.half[%d]", p.typeName(whole), p.typeName(half), x, which)
	if t.Kind == ir.Bool {
		return p.convert(text, half, t)
	}
	return text
}

func (p *printer) join(t ir.Type, a []string) string {
	from := ir.Type{Kind: t.Kind, Lanes: t.Lanes / 2}
	if p.isBitMask(t) {
		return fmt.Sprintf("%s | %s << %d", a[0], a[1], from.Lanes)
	}
	half := from.With(p.held(t).Kind)
	args := []string{p.convert(a[0], from, half), p.convert(a[1], from, half)}
	return p.helper("join", t, "T", fmt.Sprintf("%[1]s a, %[1]s b", p.typeName(half)), args, func() string {
		shuffles, otherwise := "defined __clang__ || __GNUC__ >= 12", "return (T){"+listLanes(half, "a[#]", ", ")+", "+listLanes(half, "b[#]", ", ")+"};"
		if insert, ok := p.isa.inserts[half.Size()*t.Lanes]; ok {
			shuffles, otherwise = "defined __clang__", `T r; __asm__("`+insert+`" : "=v"(r) : "v"(a), "vm"(b)); return r;`
		}
		return fmt.Sprintf("\n#if %s\n  return __builtin_shufflevector(a, b, %s);\n#else\n  %s\n#endif\n", shuffles, listLanes(t, "#", ", "), otherwise)
	})
}
