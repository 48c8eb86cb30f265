package randprog

import (
	"fmt"
	"strconv"
)

// constant returns a value of a type, favouring the edges of its range.
func (g *generator) constant(t *typ) string {
	switch t.kind {
	case integer:
		n := pick(g, 0, 1, 2, 3, 7, 8, 31, 64, ^uint64(0), 1<<(t.bits-1), 1<<(t.bits-1)-1, g.Uint64(), g.Uint64()) << (64 - t.bits)
		if t.signed {
			return fmt.Sprintf("%s(%d)", t.name, int64(n)>>(64-t.bits))
		}
		return fmt.Sprintf("%s(%d)", t.name, n>>(64-t.bits))
	case float:
		return t.name + "(" + pick(g, "0", "1", "-2.5", "0.1", "1e30", "-1e-40", "16777217", "1.0/3") + ")"
	case text:
		return strconv.Quote(pick(g, "", "a", "b", "go", "héé", "世界", "\xff!"))
	case boolean:
		return pick(g, "true", "false")
	}
	return g.literal(t, g.constant)
}

// literal returns a value whose parts come from part.
func (g *generator) literal(t *typ, part func(*typ) string) string {
	var parts string
	switch t.kind {
	case structure:
		parts = pick(g, list(t.fields, part), "f0: "+part(t.fields[0]))
	case array, slice:
		for range pick(g, t.length, g.IntN(t.length+1)) + map[kind]int{slice: g.IntN(4)}[t.kind] {
			parts += part(t.elem) + ", "
		}
	case mapping:
		if g.IntN(8) == 0 {
			return t.name + "(nil)"
		}
		parts = part(t.key) + ": " + part(t.elem)
	default:
		return part(t)
	}
	return "(" + t.name + "{" + parts + "})"
}

// place returns a variable of type t, or a part of one.
func (g *generator) place(t *typ) string {
	for {
		// Of two variables the later is taken, so that locals are used more than globals.
		p := g.places[max(g.IntN(len(g.places)), g.IntN(len(g.places)+1)-1)]
		for p.t != t && (p.t.kind == structure || p.t.kind == array) {
			if p.t.kind == array {
				p = place{fmt.Sprintf("%s[%s]", p.text, g.below(p.t.length)), p.t.elem}
			} else {
				i := g.IntN(len(p.t.fields))
				p = place{fmt.Sprint(p.text, ".f", i), p.t.fields[i]}
			}
		}
		if p.t == t {
			return p.text
		}
	}
}

// below returns a number from 0 up to n, which is not a constant.
func (g *generator) below(n int) string {
	for {
		if p := pick(g, g.places...); p.t.kind == integer {
			return fmt.Sprintf("int(uint8(%s)%%%d)", p.text, n)
		}
	}
}

func (g *generator) expr(t *typ) string { return g.nested(t, 3) }

func (g *generator) exprs(types []*typ) string { return list(types, g.expr) }

// nested returns an expression that is not a constant, since the compiler refuses those that overflow.
func (g *generator) nested(t *typ, depth int) string {
	if depth == 0 || g.IntN(5) == 0 {
		return g.place(t)
	}
	sub := func(t *typ) string { return g.nested(t, depth-1) }
	binary := func(t *typ, ops ...string) string {
		x, y := sub(t), sub(t)
		switch g.IntN(5) {
		case 0:
			x = g.constant(t)
		case 1:
			y = g.constant(t)
		}
		return "(" + x + " " + pick(g, ops...) + " " + y + ")"
	}
	if from := g.typeOf(slice, mapping); from.elem == t && g.IntN(3) == 0 {
		if from.kind == slice {
			return fmt.Sprintf("get(%s, uint(%s))", sub(from), sub(g.typeOf(integer)))
		}
		return sub(from) + "[" + sub(from.key) + "]"
	}
	choice := g.IntN(10)
	switch t.kind {
	case integer:
		switch choice {
		case 0:
			return fmt.Sprintf("(%s %s (%s | 1))", sub(t), pick(g, "/", "%"), sub(t))
		case 1, 2:
			count := pick(g, g.below(70), "uint64("+sub(g.typeOf(integer))+")", strconv.Itoa(g.IntN(66)))
			return fmt.Sprintf("(%s %s %s)", sub(t), pick(g, "<<", ">>"), count)
		case 3, 4:
			return t.name + "(" + sub(g.typeOf(integer)) + ")"
		case 5:
			return pick(g, "(-"+sub(t)+")", "(^"+sub(t)+")", "min("+sub(t)+", "+sub(t)+")", t.name+"(len("+sub(g.typeOf(text, slice, mapping))+"))")
		}
		return binary(t, "+", "-", "*", "&", "|", "^", "&^")
	case float: // a conversion forbids fusing a multiply with an add
		switch choice {
		case 0, 1, 2:
			return t.name + "(" + sub(g.typeOf(integer, float)) + ")"
		case 3:
			return pick(g, "(-"+sub(t)+")", "max("+sub(t)+", "+sub(t)+")", "("+sub(t)+" / "+sub(t)+")")
		}
		return t.name + binary(t, "+", "-", "*")
	case text:
		return pick(g, "cut"+binary(t, "+"), "string(rune("+sub(g.typeOf(integer))+"))", "string([]rune("+sub(t)+"))", "cut(fmt.Sprint("+sub(g.typeOf())+"))")
	case boolean:
		if other := g.typeOf(); other.comparable() && choice < 3 {
			return pick(g, binary(other, "==", "!="), "(any("+sub(other)+") == any("+sub(other)+"))")
		}
		return pick(g, binary(t, "&&", "||"), "(!"+sub(t)+")", binary(g.typeOf(integer, float, text), "<", "<=", ">", ">=", "==", "!="))
	}
	return g.literal(t, sub)
}
