package flat

import (
	"fmt"
	"go/token"
	"reflect"
	"strconv"
	"strings"
	"unsafe"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// A printer writes a function as the Go that yaegi is given, and gathers the symbols that it uses.
type printer struct {
	body    strings.Builder
	atLabel bool

	registers map[uintptr]string // by offset
	constants map[unsafe.Pointer]string
	symbols   map[string]reflect.Value
	ops       []rt.Steps
}

func (p *Program) print() *printer {
	w := &printer{registers: map[uintptr]string{}, constants: map[unsafe.Pointer]string{}, symbols: map[string]reflect.Value{}}
	w.symbols["Frame"] = typeSymbol(reflect.PointerTo(reflect.StructOf(w.view(p.statements))))
	for i, s := range p.statements {
		switch s.kind {
		case steps:
			w.steps(s.steps)
		case assign:
			w.line(w.name(s.dst), "=", w.expression(s))
		case ifStart:
			w.line("if", w.expression(s), "{")
		case ifEnd:
			w.line("}")
		case label:
			w.label(labelName(s.label))
		case loop:
			w.steps(rt.Steps{{Pos: s.pos, Do: p.turn(s.label)}})
			w.line("if r.Failed { return }")
			w.line("goto", labelName(s.label))
		case jump:
			w.line("goto", labelName(s.label))
		case leave:
			if w.atLabel { // yaegi recurses for ever on a return that two gotos reach
				w.label("R" + strconv.Itoa(i))
			}
			w.line("return")
		}
	}
	return w
}

func (w *printer) source() string {
	return fmt.Sprintf("package main\nimport . %q\nfunc F(r Frame) {\n%s}\n", symbolsPath, &w.body)
}

func (w *printer) line(words ...string) {
	w.body.WriteString(strings.Join(words, " ") + "\n")
	w.atLabel = false
}

func labelName(n int) string { return "L" + strconv.Itoa(n) }

func (w *printer) label(name string) {
	if w.atLabel { // yaegi does not see a label that directly follows another
		w.line("goto", name)
	}
	w.line(name + ":")
	w.atLabel = true
}

func (w *printer) steps(steps rt.Steps) {
	w.line(opName(len(w.ops)) + "(r)")
	w.ops = append(w.ops, steps)
}

func (w *printer) expression(s statement) string {
	switch {
	case s.op == token.ILLEGAL:
		return w.name(s.x)
	case s.y.T == nil:
		return s.op.String() + w.name(s.x)
	}
	return w.name(s.x) + " " + s.op.String() + " " + w.name(s.y)
}

func (w *printer) name(o rt.Operand) string {
	if o.Const == nil {
		return w.registers[o.Offset]
	}
	name := w.constants[o.Const]
	if name == "" {
		name = "C" + strconv.Itoa(len(w.constants))
		w.constants[o.Const] = name
		w.symbols[name] = reflect.ValueOf(reflect.NewAt(basicTypes[o.T.Kind], o.Const).Elem().Interface())
	}
	return name
}
