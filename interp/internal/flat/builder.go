// Package flat prints one function as the small subset of Go on which yaegi is
// verified, and has yaegi evaluate it.
//
// yaegi does the arithmetic, the comparisons and all control flow, on variables
// of basic types. Everything else is a step in package rt. For
//
//	for i := range s { sum += s[i] }
//
// it is given:
//
//	func F(r Frame) {
//		goto start; var t1 int; var t2 float64; start:
//		Op0(r)                       // r.R72 = len(s)
//		t1 = C0; t2 = C1
//	L1:	r.R80 = t1 + C2
//		if r.R80 < r.R72 { goto L2 }
//		...
//	L2:	Op2(r)                       // r.R96 = s[r.R80]
//		t2 = t2 + r.R96; t1 = r.R80
//		Op3(r); if r.Failed { return }
//		goto L1
//	}
//
// A register that any step uses lies in the frame; the others are yaegi's locals.
package flat

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// A Reg is a register or a constant. The zero Reg is an absent operand.
type Reg struct {
	T    *rt.Type
	home *home
}

type home struct {
	constant unsafe.Pointer
	offset   uintptr // in the frame, or zero
	name     string  // in the printed source
}

// NewReg returns a register of type t.
func NewReg(t *rt.Type) Reg { return Reg{t, new(home)} }

// Const returns the constant of type t that lies at p.
func Const(t *rt.Type, p unsafe.Pointer) Reg { return Reg{t, &home{constant: p}} }

// As returns the same register, seen as a type of the same layout.
func (r Reg) As(t *rt.Type) Reg { return Reg{t, r.home} }

// Is reports whether r and other are the same register.
func (r Reg) Is(other Reg) bool { return r.home == other.home }

// Constant returns r's value, which is invalid unless r is a constant.
func (r Reg) Constant() reflect.Value {
	if r.home.constant == nil {
		return reflect.Value{}
	}
	return r.T.Value(r.home.constant)
}

// Basic reports whether r may appear in a statement.
func (r Reg) Basic() bool { return basicTypes[r.T.Kind] != nil }

var basicTypes = func() map[reflect.Kind]reflect.Type {
	all := map[reflect.Kind]reflect.Type{}
	for _, v := range []any{false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0),
		uint32(0), uint64(0), uintptr(0), float32(0), 0.0, complex64(0), 0i} {
		all[reflect.TypeOf(v).Kind()] = reflect.TypeOf(v)
	}
	return all
}()

// A Builder collects a function's statements and steps.
type Builder struct {
	fields     []reflect.StructField // of the frame
	size       uintptr
	statements []statement
	ops        []rt.Steps
	pending    rt.Steps
}

type statement struct {
	format string
	regs   []Reg
}

// NewBuilder returns a builder for an empty function.
func NewBuilder() *Builder {
	b := new(Builder)
	b.addField(reflect.TypeFor[rt.Frame]())
	return b
}

func (b *Builder) addField(t reflect.Type) (offset uintptr) {
	align := uintptr(t.FieldAlign())
	offset = (b.size + align - 1) / align * align
	b.size = offset + t.Size()
	b.fields = append(b.fields, reflect.StructField{Name: "F" + strconv.Itoa(len(b.fields)), Type: t})
	return offset
}

// Operand returns r as steps know it, which places a register in the frame.
func (b *Builder) Operand(r Reg) rt.Operand {
	if r.home == nil {
		return rt.Operand{}
	}
	if r.home.constant == nil && r.home.offset == 0 {
		r.home.offset = b.addField(r.T.Reflect())
	}
	return rt.Operand{T: r.T, Offset: r.home.offset, Const: r.home.constant}
}

// Operands calls Operand for each register.
func (b *Builder) Operands(regs []Reg) []rt.Operand {
	operands := make([]rt.Operand, len(regs))
	for i, r := range regs {
		operands[i] = b.Operand(r)
	}
	return operands
}

// Step adds a step. Steps that follow one another become one statement, since
// each statement costs yaegi an allocation on every call of the function.
func (b *Builder) Step(pos origin.Pos, op rt.Op) {
	b.pending = append(b.pending, rt.Step{Pos: pos, Do: op})
}

// TakeSteps removes the steps added since the last statement, and returns them.
func (b *Builder) TakeSteps() rt.Steps {
	steps := b.pending
	b.pending = nil
	return steps
}

// Emit adds a line of source, in which each %s stands for a basic register.
func (b *Builder) Emit(format string, regs ...Reg) {
	if steps := b.TakeSteps(); steps != nil {
		b.statements = append(b.statements, statement{format: opName(len(b.ops)) + "(r)"})
		b.ops = append(b.ops, steps)
	}
	b.statements = append(b.statements, statement{format, regs})
}

// Label adds a label.
func (b *Builder) Label(name string) {
	if b.atLabel() { // yaegi does not see a label that directly follows another
		b.Emit("goto " + name)
	}
	b.Emit(name + ":")
}

// Return ends the function.
func (b *Builder) Return() {
	if b.atLabel() { // yaegi recurses for ever on a return that two gotos reach
		b.Label("R" + strconv.Itoa(len(b.statements)))
	}
	b.Emit("return")
}

func (b *Builder) atLabel() bool {
	return b.pending == nil && (b.statements == nil || strings.HasSuffix(b.statements[len(b.statements)-1].format, ":"))
}

// FrameType returns the type of the frame, once all registers have been placed.
func (b *Builder) FrameType() *rt.Type { return rt.NewType(reflect.StructOf(b.fields)) }

// Program prints the function.
func (b *Builder) Program() *Program {
	p := &Program{ops: b.ops, view: b.view(), constants: map[string]reflect.Value{}}
	var locals, body strings.Builder
	for _, s := range b.statements {
		names := make([]any, len(s.regs))
		for i, r := range s.regs {
			if r.home.name == "" {
				r.home.name = p.declare(r, &locals)
			}
			names[i] = r.home.name
		}
		fmt.Fprintf(&body, s.format+"\n", names...)
	}
	// yaegi zeroes a call's locals anyway, and jumping over the declarations stops it doing so twice.
	p.Source = fmt.Sprintf("package main\nimport . %q\nfunc F(r Frame) {\ngoto start\n%sstart:\n%s}\n", symbolsPath, &locals, &body)
	return p
}

func (p *Program) declare(r Reg, locals *strings.Builder) (name string) {
	basic := basicTypes[r.T.Kind]
	if r.home.constant != nil {
		name = "C" + strconv.Itoa(len(p.constants))
		p.constants[name] = reflect.ValueOf(reflect.NewAt(basic, r.home.constant).Elem().Interface())
	} else {
		name = "t" + strconv.Itoa(p.locals)
		p.locals++
		fmt.Fprintf(locals, "var %s %v\n", name, basic)
	}
	return name
}
