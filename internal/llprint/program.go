package llprint

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

// PrintProgram returns the module for a program. Its Symbol has the signature of the first function.
func PrintProgram(program *ir.Program, target Target) Module {
	var definitions, globals []string
	for i, f := range program.Functions {
		p := &printer{Target: target, globals: globals, values: map[*ir.Value]val{}, buffers: map[*ir.Buffer]val{}, block: "entry"}
		params, attributes := p.function(f), "nounwind"
		if f.Outlined {
			attributes += " noinline"
		}
		definition := fmt.Sprintf("(%s) %s align 64 {\nentry:\n%s%s}\n\n", list(params), attributes, &p.entry, &p.body)
		if i > 0 {
			definition = fmt.Sprintf("define internal %s @f%d", scalarName(f.Result), i) + definition
		}
		definitions, globals = append(definitions, definition), p.globals
	}
	text := strings.Join(definitions, "") + strings.Join(globals, "") + trailer
	return newModule(program.Name, scalarName(program.Functions[0].Result), text)
}

// function prints f's body, and returns its parameters.
func (p *printer) function(f *ir.Function) (params []val) {
	for i, k := range f.Params {
		params = append(params, val{scalarName(k), "%p" + strconv.Itoa(i)})
	}
	p.out = &p.entry
	for _, buf := range f.Buffers {
		words := fmt.Sprintf("[%d x i64]", buf.Len/8+1)
		p.buffers[buf] = p.emit(p.pointerTo(words), "alloca %s", words)
	}
	f.Body.Walk(func(v *ir.Value) {
		switch v.Op {
		case ir.Param:
			p.values[v] = params[v.Imm]
		case ir.Var:
			p.values[v] = p.emit(p.pointerTo(typeName(v.Type)), "alloca %s", typeName(v.Type))
		}
	})
	p.out = &p.body
	p.statements(f.Body)
	p.line("unreachable")
	return params
}

func (p *printer) programStatement(v *ir.Value, a []val) (result val) {
	pointer := func(typ string) val { return p.cast("inttoptr", a[0], p.pointerTo(typ)) }
	switch v.Op {
	case ir.Peek:
		typ, qualifier := typeName(v.Type), ""
		if v.Imm == ir.Afresh {
			qualifier = "volatile "
		}
		return p.emit(typ, "load %s%s, %v, align %d", qualifier, typ, pointer(typ), v.Type.Size())
	case ir.Poke:
		p.store(a[1], pointer(a[1].typ), v.Args[1].Type.Size())
	case ir.Address:
		return p.cast("ptrtoint", p.buffers[v.Buffer], "i64")
	case ir.Labelled:
		p.jump(fmt.Sprint("L", v.Imm))
		p.label(fmt.Sprint("L", v.Imm))
		p.statements(v.Body)
	case ir.Goto:
		p.jump(fmt.Sprint("L", v.Imm))
		p.label(p.fresh("dead"))
	case ir.Call:
		return p.emit(typeName(v.Type), "call %s @f%d(%s)", typeName(v.Type), v.Imm, list(a))
	case ir.Foreign:
		p.line("call void %s(%v)", pointer("void (i64)").name, a[1])
	default:
		p.line("ret %v", a[0])
		p.label(p.fresh("dead"))
	}
	return val{}
}
