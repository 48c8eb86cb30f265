package cprint

import (
	"fmt"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

// namespace stands for a program's symbol until its text, and so its hash, is known.
const namespace = "\x00"

// smallFunction is the most instructions in a function that is always inlined.
const smallFunction = 160

// PrintProgram returns the C for a program. Its Symbol has the signature of the first function.
func PrintProgram(program *ir.Program, isa ISA) Function {
	p := &printer{isa: isa, defined: map[string]bool{}, names: []string{namespace}}
	for i, f := range program.Functions[1:] {
		p.names = append(p.names, fmt.Sprintf("%s_%s%d", namespace, identifier(f.Name), i+1))
	}
	heads := make([]string, len(program.Functions))
	for i, f := range program.Functions {
		params := make([]string, len(f.Params))
		for n, k := range f.Params {
			params[n] = fmt.Sprintf("%s p%d", scalarName(k), n)
		}
		heads[i] = fmt.Sprintf("%s %s(%s)", scalarName(f.Result), p.names[i], strings.Join(params, ", "))
		if i > 0 {
			heads[i] = linkage(f) + heads[i]
			p.line("%s;", heads[i])
		}
	}
	for i, f := range program.Functions {
		p.line("\n%s {", heads[i])
		p.functionBody(f)
		p.line("}")
	}
	symbol := symbolFor(identifier(program.Name), p.out.String())
	return Function{Symbol: symbol, needs: p.needs, text: strings.ReplaceAll(p.out.String(), namespace, symbol)}
}

func linkage(f *ir.Function) string {
	size, calls := 0, false
	f.Body.Walk(func(v *ir.Value) { size, calls = size+1, calls || v.Op == ir.Call })
	switch {
	case f.Outlined:
		return "static __attribute__((noinline)) "
	case size <= smallFunction && !calls:
		return "INLINE "
	}
	return "static inline "
}

func (p *printer) functionBody(f *ir.Function) {
	p.depth++
	for _, buf := range f.Buffers {
		p.line("u64 %v[%d];", buf, buf.Len/8+1)
	}
	for _, v := range f.Body.Values {
		if p.block = f.Body; v.Op == ir.Param {
			p.define(v, fmt.Sprint("p", v.Imm))
		}
		p.statement(v)
	}
	p.depth--
}

func (p *printer) programStatement(v *ir.Value, a []string) {
	switch v.Op {
	case ir.Peek:
		qualifier := ""
		if v.Imm == ir.Afresh {
			qualifier = "volatile "
		}
		p.define(v, fmt.Sprintf("*(%s%s *)%s", qualifier, p.typeName(v.Type), a[0]))
	case ir.Poke:
		p.line("*(%s *)%s = %s;", p.typeName(v.Args[1].Type), a[0], a[1])
	case ir.Address:
		p.define(v, "(i64)"+v.Buffer.String())
	case ir.Labelled:
		p.nested(fmt.Sprintf("L%d:", v.Imm), v.Body)
	case ir.Goto:
		p.line("goto L%d;", v.Imm)
	case ir.Call:
		p.define(v, p.names[v.Imm]+"("+strings.Join(a, ", ")+")")
	case ir.Foreign:
		p.line("((void (*)(i64))%s)(%s);", a[0], a[1])
	default:
		p.line("return %s;", a[0])
	}
}
