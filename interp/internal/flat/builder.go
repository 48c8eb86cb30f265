// Package flat holds a function as three-address statements, and runs it in two ways.
//
// At first it is printed as the small subset of Go on which yaegi is verified. yaegi
// does the arithmetic, the comparisons and all control flow, on registers of basic
// types. Everything else is a step in package rt. For
//
//	for i := range s { sum += s[i] }
//
// it is given:
//
//	func F(r Frame) {
//		Op0(r)                       // r.R88 = len(s)
//		r.R96 = C0; r.R104 = C1
//	L1:	r.R112 = r.R96 + C2
//		if r.R112 < r.R88 { goto L2 }
//		...
//	L2:	Op1(r)                       // r.R120 = s[r.R112]
//		r.R128 = r.R104 + r.R120; r.R104 = r.R128; r.R96 = r.R112
//		Op2(r); if r.Failed { return }
//		goto L1
//	}
//
// Once the function is warm, each statement becomes a step too. Every register lies
// in the frame, so a call can change over at the end of any turn of a loop.
package flat

import (
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// An Expr is X Op Y, or without Y it is Op X, or without Op too it is X. Its registers are basic.
type Expr struct {
	X  Reg
	Op token.Token
	Y  Reg
}

type kind uint8

const (
	steps kind = iota
	assign
	ifStart
	ifEnd
	label
	jump
	loop
	leave
)

type statement struct {
	kind      kind
	pos       origin.Pos
	op        token.Token
	dst, x, y rt.Operand
	label     int
	steps     rt.Steps
}

// A Builder collects a function's statements and steps.
type Builder struct {
	fields     []reflect.StructField // of the frame
	size       uintptr
	statements []statement
	pending    rt.Steps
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
	b.fields = append(b.fields, reflect.StructField{Name: "F" + strconv.Itoa(len(b.fields)), Type: plainest(t)})
	return offset
}

// plainest returns a type that the collector takes for t. Frames then share their
// struct types, which are never freed, even when they hold types that a cell has changed.
func plainest(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func:
		return reflect.TypeFor[unsafe.Pointer]()
	case reflect.Slice:
		return reflect.TypeFor[[]byte]()
	case reflect.Struct:
		if t.NumField() == 1 && t.Field(0).Type.Size() == t.Size() {
			return plainest(t.Field(0).Type)
		}
	}
	return t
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

func (b *Builder) add(s statement) {
	if pending := b.TakeSteps(); pending != nil {
		b.statements = append(b.statements, statement{kind: steps, steps: pending})
	}
	b.statements = append(b.statements, s)
}

// Assign adds dst = e, which must not panic. yaegi folds constants, so an operator needs an operand that is not one.
func (b *Builder) Assign(pos origin.Pos, dst Reg, e Expr) {
	b.add(statement{kind: assign, pos: pos, dst: b.Operand(dst), x: b.Operand(e.X), op: e.Op, y: b.Operand(e.Y)})
}

// If adds an if statement, whose body is what then adds. The condition is a comparison or a boolean, and not constant.
func (b *Builder) If(condition Expr, then func()) {
	b.add(statement{kind: ifStart, x: b.Operand(condition.X), op: condition.Op, y: b.Operand(condition.Y)})
	then()
	b.add(statement{kind: ifEnd})
}

// Label adds the label n, outside any if statement.
func (b *Builder) Label(n int) { b.add(statement{kind: label, label: n}) }

// Goto jumps forward to a label.
func (b *Builder) Goto(n int) { b.add(statement{kind: jump, label: n}) }

// Loop jumps back to a label, unless the cell was interrupted.
func (b *Builder) Loop(pos origin.Pos, n int) { b.add(statement{kind: loop, pos: pos, label: n}) }

// Return ends the function.
func (b *Builder) Return() { b.add(statement{kind: leave}) }

// FrameType returns the type of the frame, once all registers have been placed.
func (b *Builder) FrameType() *rt.Type { return rt.NewType(reflect.StructOf(b.fields)) }

// Program returns the finished function.
func (b *Builder) Program() *Program { return &Program{statements: slices.Clone(b.statements)} }
