package randprog

import (
	"fmt"
	"slices"
	"strings"
)

const maxDepth = 4

func (g *generator) print(places []place) {
	g.line("fmt.Println(%s)", list(places, func(p place) string { return p.text }))
}

// block writes up to most statements, and prints the variables that they declare.
func (g *generator) block(most int) {
	outer := g.scope
	g.depth++
	for range 1 + g.IntN(most) {
		if g.depth < maxDepth && g.IntN(g.depth+1) == 0 {
			pick(g, g.branch, g.loop, g.loop, g.valueSwitch, g.typeSwitch, g.closure, g.deferred, g.captureEachTurn)()
		} else {
			pick(g, g.define, g.define, g.assign, g.assign, g.update, g.call, g.call, g.collection, g.risk, g.leave)()
		}
	}
	g.print(append(slices.Clone(g.places[len(outer.places):]), pick(g, g.places...)))
	g.scope = outer
}

// blockWith writes a block that can use variables which its header declares.
func (g *generator) blockWith(vars ...place) {
	outer := g.scope
	if vars != nil {
		g.print(vars)
	}
	g.places = append(g.places, vars...)
	g.block(3)
	g.scope = outer
}

func (g *generator) define() {
	t := g.typeOf()
	switch value, target := g.expr(t), g.place(t); g.IntN(5) {
	case 0:
		g.line("var %s %s", g.newVar(t), t.name)
	case 1:
		p := g.name("p")
		g.line("%s := &%s", p, target)
		g.places = append(g.places, place{"(*" + p + ")", t})
	default:
		g.line("%s := %s", g.newVar(t), value)
	}
}

func (g *generator) assign() {
	t, u := g.typeOf(), g.typeOf()
	a, b := g.place(t), g.place(t)
	g.line("%s", pick(g, a+" = "+g.expr(t), a+", "+b+" = "+b+", "+a, a+", "+g.place(u)+" = "+g.expr(t)+", "+g.expr(u)))
}

func (g *generator) update() {
	t := g.typeOf(integer)
	g.line("%s%s", g.place(t), pick(g, "++", "--", pick(g, " <<= ", " >>= ")+g.below(40), pick(g, " += ", " -= ", " *= ", " ^= ", " &^= ", " |= ")+g.expr(t)))
}

func (g *generator) collection() {
	t := g.typeOf(slice, mapping)
	c := g.place(t)
	switch choice := g.IntN(4); {
	case t.kind == slice && choice == 0:
		g.line("copy(%s, %s)", c, g.expr(t))
	case t.kind == slice: // how far append grows a slice is not defined
		g.line("{ s := append(%s, %s); %[1]s = s[:len(s):len(s)] }", c, g.expr(t.elem))
	case choice == 0:
		g.line("delete(%s, %s)", c, g.expr(t.key))
	case choice == 1:
		key := g.expr(t.key)
		g.line("%s, %s := %s[%s]", g.newVar(t.elem), g.newVar(boolType), c, key)
	default:
		g.line("%s[%s] = %s", c, g.expr(t.key), g.expr(t.elem))
	}
}

// risk writes one operation that may panic.
func (g *generator) risk() {
	n, s, a, other := g.typeOf(integer), g.typeOf(slice), g.typeOf(array), g.typeOf()
	index := "(" + g.below(5) + " - " + pick(g, "0", "0", "1") + ")"
	g.line("%s", pick(g,
		fmt.Sprintf("%s %s %s", g.place(n), pick(g, "/=", "%="), g.expr(n)),
		fmt.Sprintf("%s <<= %s", g.place(n), g.expr(g.typeOf(integer))),
		fmt.Sprintf("%s[%s] = %s", g.place(s), index, g.expr(s.elem)),
		fmt.Sprintf("fmt.Println(%s[%s])", g.place(g.typeOf(array, slice, text)), index),
		fmt.Sprintf("%s = %s[%s:%s]", g.place(s), g.place(s), g.below(2), index),
		fmt.Sprintf("fmt.Println(%s[%s:%s:%s])", g.place(a), g.below(2), g.below(3), index),
		fmt.Sprintf("fmt.Printf(\"%%q\\n\", %s[%s:])", g.place(stringType), index),
		fmt.Sprintf("%s = make(%s, %s)", g.place(s), s.name, index),
		fmt.Sprintf("fmt.Println(any(%s).(%s))", g.expr(other), pick(g, other, n).name),
		fmt.Sprintf("fmt.Println(any(%s) == any(%s))", g.expr(other), g.expr(other)),
		fmt.Sprintf("{ var p *%s; if %s { p = &%s }; fmt.Println(*p) }", other.name, g.expr(boolType), g.place(other)),
		fmt.Sprintf("if %s { panic(%s) }", g.expr(boolType), g.expr(other)),
	))
}

func (g *generator) leave() {
	how := "return " + g.exprs(g.results)
	if g.labels != nil {
		how = pick(g, "break", "continue") + " " + pick(g, "", pick(g, g.labels...))
	}
	g.line("if %s && %s { %s }", g.expr(boolType), g.expr(boolType), how)
}

func (g *generator) call() {
	if g.funcs == nil {
		return
	}
	f := pick(g, g.funcs...)
	callee, args := f.name, g.exprs(f.params)
	if f.receiver != nil {
		x := g.place(f.receiver)
		method := fmt.Sprintf("interface{ %s(%s) (%s) }", f.name, list(f.params, nameOf), list(f.results, nameOf))
		receivers := []string{x, "(&" + x + ")", method + "(&" + x + ")"}
		if !f.pointer {
			receivers = append(receivers, "any("+x+").("+method+")")
		}
		callee = pick(g, receivers...) + "." + f.name
		switch g.IntN(4) {
		case 0: // a method value holds a copy of a value receiver
			bound := g.name("m")
			g.line("%s := %s\n%s = %s", bound, callee, x, g.expr(f.receiver))
			callee = bound
		case 1:
			callee, args = "(*"+f.receiver.name+")."+f.name, "&"+x+", "+args
		}
	}
	switch {
	case g.IntN(6) == 0:
		g.out.WriteString("defer ")
	case f.results != nil:
		g.out.WriteString(list(f.results, g.newVar) + " := ")
	}
	g.line("%s(%s)", callee, args)
}

func (g *generator) closure() {
	f := function{name: g.name("f"), params: g.someTypes(2), results: g.someTypes(2)}
	g.out.WriteString(f.name + " := func")
	g.funcBody(f)
	g.line("\n_ = %s", f.name)
	g.funcs = append(g.funcs, f)
	g.call()
}

func (g *generator) deferred() {
	outer, t := g.scope, g.typeOf()
	g.labels, g.results = nil, nil
	arg := place{g.name("v"), t}
	g.line("defer func(%s %s) {%s", arg.text, t.name, pick(g, "", " fmt.Println(recover())"))
	g.blockWith(arg)
	g.scope = outer
	g.line("}(%s)", g.expr(t))
}

func (g *generator) captureEachTurn() {
	g.line("{\nvar fs []func() int\nfor i := 0; i < 4; i++ {\nfs = append(fs, func() int { i += %s; return i })", g.below(3))
	g.line("if %s { fs[len(fs)-1]() }\n}\nfor _, f := range fs { fmt.Println(f()) }\n}", g.expr(boolType))
}

func (g *generator) branch() {
	g.line("if %s {", g.expr(boolType))
	g.block(3)
	if g.IntN(2) == 0 {
		g.line("} else %s{", pick(g, "", "if "+g.expr(boolType)+" "))
		g.block(2)
	}
	g.line("}")
}

func (g *generator) loop() {
	label, i, v := g.name("L"), place{g.name("i"), intType}, place{t: g.typeOf(array, slice)}
	outer, vars := g.scope, []place{i}
	switch g.IntN(5) {
	case 0: // the body must not change the counter
		g.line("%s: for n := 0; n < 3; n++ {\n%s := n", label, i.text)
	case 1:
		g.line("%s: for %s := range %s {", label, i.text, pick(g, g.below(4), "upTo("+g.below(4)+")"))
	case 2:
		g.line("%s: for %s, c := range %s {\nfmt.Println(c)\nif %[2]s > 3 { break }", label, i.text, g.expr(stringType))
	default:
		over := g.place(v.t)
		v = place{g.name("v"), v.t.elem}
		g.line("%s: for %s, %s := range %s {\nif %[2]s > 3 { break }", label, i.text, v.text, over)
		vars = append(vars, v)
	}
	g.line("if %s < 0 { continue %s }", i.text, label)
	g.labels = append(g.labels, label)
	g.blockWith(vars...)
	g.scope = outer
	g.line("}")
}

func (g *generator) valueSwitch() {
	t := g.typeOf(integer, text, boolean)
	tag, condition := g.expr(t), func() string { return g.exprs([]*typ{t, t}) }
	switch next := 0; g.IntN(3) {
	case 0:
		tag, condition = "", func() string { return g.expr(boolType) }
	case 1:
		tag, condition = g.below(6), func() string { next += 2; return fmt.Sprint(next-2, ", ", next-1) }
	}
	g.line("switch %s {", tag)
	cases, fallback := 2+g.IntN(2), g.IntN(4)
	for i := range cases {
		if i == fallback {
			g.line("default:")
		} else {
			g.line("case %s:", condition())
		}
		g.block(1)
		if i < cases-1 && g.IntN(4) == 0 {
			g.line("fallthrough")
		}
	}
	g.line("}")
}

func (g *generator) typeSwitch() {
	order, v := g.Perm(len(g.types)), g.name("v")
	a, b, c := g.types[order[0]], g.types[order[1]], g.types[order[2]]
	g.line("switch %s := []any{%s, nil}[%s].(type) {\ncase %s:", v, g.exprs([]*typ{a, b, g.typeOf()}), g.below(4), a.name)
	g.blockWith(place{v, a})
	g.line("case %s, nil:\nfmt.Printf(\"%%T %%+v\\n\", %s, %[2]s)\n}", strings.Join([]string{b.name, c.name}, ", "), v)
}
