package cprint

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

func scalarName(k ir.Kind) string {
	switch {
	case k == ir.Bool:
		return "_Bool"
	case k.IsFloat():
		return "f" + strconv.Itoa(k.Bits())
	case k.IsSigned():
		return "i" + strconv.Itoa(k.Bits())
	}
	return "u" + strconv.Itoa(k.Bits())
}

// held returns the type that C holds t in. A mask of integers has
// lanes as wide as those that its loop mostly compares.
func (p *printer) held(t ir.Type) ir.Type {
	switch {
	case p.isBitMask(t):
		return ir.Scalar(ir.Uint16)
	case t.Kind == ir.Index, t.Kind == ir.Bool && t.IsVector() && 8*t.Lanes <= p.isa.VectorBytes:
		return t.With(ir.Int64)
	case t.Kind == ir.Bool && t.IsVector():
		return t.With(ir.Int32)
	}
	return t
}

func (p *printer) elementName(t ir.Type) string { return scalarName(p.held(t).Kind) }

// typeName returns t's name in C, and defines it. With the suffix u it is the same type at any address.
func (p *printer) typeName(t ir.Type) string {
	if p.dialect != nil {
		return p.groupedType(t)
	}
	t = p.held(t)
	elem := scalarName(t.Kind)
	if !t.IsVector() {
		return elem
	}
	name := elem + "x" + strconv.Itoa(t.Lanes)
	if !p.defined[name] {
		p.defined[name] = true
		p.needs = append(p.needs, fmt.Sprintf(
			"typedef %[1]s %[2]s __attribute__((vector_size(%[3]d))), %[2]su __attribute__((vector_size(%[3]d), aligned(1)));\n",
			elem, name, t.Size()*t.Lanes))
	}
	return name
}

func operand(v *ir.Value) string {
	switch v.Op {
	case ir.Const:
		return literal(v.Type.Kind, v.Imm)
	case ir.Task:
		return "task"
	case ir.For:
		return "j" + strconv.Itoa(v.ID)
	}
	return "v" + strconv.Itoa(v.ID)
}

func literal(k ir.Kind, word uint64) string {
	var text string
	switch {
	case k.IsFloat():
		text = floatLiteral(k, word)
	case k == ir.Uint64:
		text = fmt.Sprintf("%#xull", word)
	case k == ir.Uint32:
		text = fmt.Sprintf("%#xu", word)
	case k.Size() >= 4 && word == k.Lowest():
		text = "-" + literal(k, k.Highest()) + " - 1" // its magnitude has no literal
	case k.Size() == 8:
		text = fmt.Sprintf("%dll", int64(word))
	default:
		text = strconv.FormatInt(int64(word), 10)
	}
	if text[0] == '-' {
		return "(" + text + ")"
	}
	return text
}

func floatLiteral(k ir.Kind, word uint64) string {
	x, suffix, sign := k.ToFloat(word), floatSuffix(k), ""
	if word>>(k.Bits()-1) != 0 {
		sign = "-"
	}
	switch {
	case math.IsNaN(x):
		payload := word &^ k.Lowest()
		return fmt.Sprintf(`%s__builtin_nan%s("%#x")`, sign, suffix, payload)
	case math.IsInf(x, 0):
		return sign + "__builtin_inf" + suffix + "()"
	}
	text := strconv.FormatFloat(x, 'g', -1, k.Bits())
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text + suffix
}

func floatSuffix(k ir.Kind) string {
	if k == ir.Float32 {
		return "f"
	}
	return ""
}

func (p *printer) bitcast(x string, from, to ir.Type) string {
	if to.IsVector() || !from.IsFloat() && !to.IsFloat() {
		return "(" + p.typeName(to) + ")" + x
	}
	if p.dialect != nil {
		return p.dialect.bitcast(x, from.Kind, to.Kind)
	}
	return fmt.Sprintf("(union { %s from; %s to; }){%s}.to", p.typeName(from), p.typeName(to), x)
}

// convert changes a vector's element size by a factor of two at a time, and between
// integer and float at 32 bits or more: gcc would do anything else lane by lane.
func (p *printer) convert(x string, from, to ir.Type) string {
	from, to = p.held(from), p.held(to)
	if !to.IsVector() {
		return "(" + p.typeName(to) + ")" + x
	}
	if from.Kind == ir.Float32 && to.Kind == ir.Float64 && p.isa.Repacks && p.isa.fills(4*to.Lanes) && p.isa.fills(8*to.Lanes) {
		// gcc would take four of x86's instructions where one does.
		return p.helper("widen", to, "T", p.typeName(from)+" a", []string{x}, func() string {
			return `T r; __asm__("vcvtps2pd %1, %0" : "=v"(r) : "v"(a)); return r;`
		})
	}
	if p.isa.hasMaskRegisters && from.Kind == ir.Float32 && to == (ir.Type{Kind: ir.Int64, Lanes: 8}) { // gcc would do it in halves
		return p.helper("truncate", to, "T", p.typeName(from)+" a", []string{x}, func() string {
			return `T r; __asm__("vcvttps2qq %1, %0" : "=v"(r) : "v"(a)); return r;`
		})
	}
	for from != to {
		next := to
		switch {
		case from.IsFloat() && to.Size() < 4:
			next.Kind = ir.Int32
		case from.IsInt() && (from.Size() < 4 && to.IsFloat() || to.Size() > 2*from.Size()):
			next.Kind = [...]ir.Kind{1: ir.Int16, 2: ir.Int32}[from.Size()]
		case from.IsInt() && 2*to.Size() < from.Size():
			next.Kind = [...]ir.Kind{4: ir.Int16, 8: ir.Int32}[from.Size()]
		}
		x, from = fmt.Sprintf("__builtin_convertvector(%s, %s)", x, p.typeName(next)), next
	}
	return x
}

// repack converts between floats and halves by x86's instructions, which take at least 8 lanes here.
func (p *printer) repack(x string, from, to ir.Type) string {
	const fewest = 8
	return p.helper("repack", to, "T", p.typeName(from)+" a", []string{x}, func() string {
		if to.Lanes >= fewest {
			instruction := map[ir.Kind]string{ir.Float32: "vcvtph2ps", ir.Uint16: "vcvtps2ph $0,"}[to.Kind]
			return `T r; __asm__("` + instruction + ` %1, %0" : "=v"(r) : "v"(a)); return r;`
		}
		wideFrom, wideTo, lane := ir.Type{Kind: from.Kind, Lanes: fewest}, ir.Type{Kind: to.Kind, Lanes: fewest}, "a"
		if to.IsVector() {
			lane = "a[#]"
		}
		wide := p.repack(fmt.Sprintf("(%s){%s}", p.typeName(wideFrom), listLanes(to, lane, ", ")), wideFrom, wideTo)
		return fmt.Sprintf("%s r = %s; return (T){%s};", p.typeName(wideTo), wide, listLanes(to, "r[#]", ", "))
	})
}
