// Package cprint prints kernels as C with the vector types that gcc and clang share.
//
// The text includes no header, since reading one takes longer than compiling a kernel. It
// needs -fwrapv, -fno-strict-aliasing and -ffp-contract=off to mean what the IR means.
//
// PrintGrouped prints kernels for work groups instead, in a Dialect: OpenCL C or CUDA C.
package cprint

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A Function is one kernel in C. From Print, its signature is
//
//	int Symbol(const u64 *args, i64 first, i64 end, char *scratch, i64 *detail)
//
// where args holds the buffers' addresses and then the scalars. It runs tasks first
// to end-1 and returns 0, or returns a fault's number plus one and sets detail[0] and detail[1].
// It returns -1 on finding that the word at the address in detail[2] is no longer detail[3].
type Function struct {
	Symbol string
	needs  []string // type and helper definitions, each after those that it uses
	text   string
}

const prelude = `typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef float f32; typedef double f64;
#define RARE(x) __builtin_expect(x, 0)
#define INLINE static inline __attribute__((always_inline))
`

// Unit returns a translation unit that defines the functions.
func Unit(functions ...Function) string { return prelude + definitions(functions) }

func definitions(functions []Function) string {
	var needs []string
	var texts strings.Builder
	for _, f := range functions {
		for _, need := range f.needs {
			if !slices.Contains(needs, need) {
				needs = append(needs, need)
			}
		}
		texts.WriteString("\n" + f.text)
	}
	return strings.Join(needs, "") + texts.String()
}

type printer struct {
	isa      ISA
	dialect  *Dialect // nil on the CPU
	out      strings.Builder
	depth    int
	block    *ir.Block // the one being printed
	needs    []string
	defined  map[string]bool
	hidden   map[*ir.Value]bool // branches; see Dialect.HidesTests
	streamed bool
	names    []string // of a Program's functions
}

// Print returns the C for a kernel that has been through the passes.
func Print(k *ir.Kernel, isa ISA) Function {
	p := &printer{isa: isa, depth: 1, defined: map[string]bool{}}
	p.declareBuffers(k)
	polls := false
	k.Body.Walk(func(v *ir.Value) { polls = polls || v.Op == ir.Poll })
	if polls {
		p.line("const volatile i64 *interrupts = (i64 *)detail[2]; i64 seen = detail[3];")
	}
	for _, v := range k.Body.Values {
		if v.Op == ir.Param {
			p.defineParam(v, fmt.Sprintf("args[%d]", k.Count(ir.Argument)+int(v.Imm)))
		}
	}
	p.nested("for (i64 task = first; task < end; task++)", k.Body)
	if p.streamed {
		p.line(`__asm__ volatile("sfence" ::: "memory");`)
	}
	p.line("return 0;")

	symbol := symbolFor(identifier(k.Name), p.out.String())
	head := fmt.Sprintf("int %s(const u64 *args, i64 first, i64 end, char *scratch, i64 *detail) {\n", symbol)
	return Function{Symbol: symbol, needs: p.needs, text: head + p.out.String() + "}\n"}
}

// symbolFor adds a hash of a function's text to its name, so that different ones of one name can share a translation unit.
func symbolFor(name, text string) string {
	hash := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s_%x", name, hash[:6])
}

// identifier keeps a kernel's name from being anything but a name.
func identifier(name string) string {
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if name == "" || name[0] <= '9' {
		return "k" + name
	}
	return name
}

func (p *printer) line(format string, args ...any) {
	p.out.WriteString(strings.Repeat("  ", p.depth))
	fmt.Fprintf(&p.out, format, args...)
	p.out.WriteByte('\n')
}

func (p *printer) declareBuffers(k *ir.Kernel) {
	offsets, _ := k.ScratchLayout()
	for _, buf := range k.Buffers {
		elem := scalarName(buf.Elem.Stored())
		if buf.Elem == ir.Mixed {
			elem = "void"
		}
		switch buf.Space {
		case ir.Argument:
			p.line("%s *%v = (%s *)args[%d];", elem, buf, elem, buf.Number)
		case ir.Scratch:
			p.line("%s *%v = (%s *)(scratch + %d);", elem, buf, elem, offsets[buf.Number])
		case ir.Table:
			words := make([]string, len(buf.Words))
			for i, word := range buf.Words {
				words[i] = literal(buf.Elem.Stored(), word)
			}
			p.line("static const %s %v[] = {%s};", elem, buf, strings.Join(words, ", "))
		}
	}
}

// defineParam defines a Param from the 64-bit word that holds it.
func (p *printer) defineParam(v *ir.Value, word string) {
	if v.Type.IsFloat() {
		word = p.bitcast(word, v.Type.With(v.Type.Unsigned()), v.Type)
	}
	p.define(v, word)
}

func (p *printer) define(v *ir.Value, expression string) {
	p.line("%s %s = %s;", p.typeName(v.Type), operand(v), expression)
}

func (p *printer) nested(head string, blk *ir.Block) {
	p.line("%s {", head)
	p.depth++
	for _, v := range blk.Values {
		p.block = blk
		p.statement(v)
	}
	p.depth--
	p.line("}")
}

func (p *printer) statement(v *ir.Value) {
	a := make([]string, len(v.Args))
	for i, arg := range v.Args {
		a[i] = operand(arg)
		if p.dialect != nil && arg.Op == ir.Const {
			a[i] = p.dialect.literal(arg.Type.Kind, arg.Imm)
		}
	}
	if p.dialect != nil && p.groupedStatement(v, a) {
		return
	}
	switch v.Op {
	case ir.Const, ir.Param, ir.Task:
	case ir.For:
		p.nested(fmt.Sprintf("for (i64 %[1]s = %[2]s; %[1]s < %[3]s; %[1]s += %[4]d)", operand(v), a[0], a[1], v.Imm), v.Body)
	case ir.If:
		if v.Imm == ir.Rare {
			a[0] = "RARE(" + a[0] + ")"
		}
		p.nested("if ("+a[0]+")", v.Body)
		if v.Else != nil {
			p.nested("else", v.Else)
		}
	case ir.Check:
		p.line("if (RARE(!%s)) { detail[0] = %s; return %d; }", a[0], a[1], v.Imm+1)
	case ir.Bound:
		p.line("if (RARE((u64)%[1]s >= (u64)%[2]s)) { detail[0] = %[1]s; detail[1] = %[2]s; return %[3]d; }", a[0], a[1], v.Imm+1)
	case ir.Poll:
		p.line("if (RARE(*interrupts != seen)) return -1;")
	case ir.Prefetch:
		p.line("__builtin_prefetch(%v + %s);", v.Buffer, a[0])
	case ir.While:
		p.nested("while ("+a[0]+")", v.Body)
	case ir.Var, ir.Get:
		p.define(v, a[0])
	case ir.Set:
		p.line("%s = %s;", a[0], a[1])
	case ir.Load:
		if v.Imm != 0 && v.Type.IsVector() && !v.Args[0].Type.IsVector() && v.Args[1].Is(1) {
			p.line("__builtin_prefetch(%s + %s + %d);", base(v, v.Type), a[0], v.Imm)
		}
		p.define(v, p.access(v, v.Type, a))
	case ir.Store:
		p.line("%s%s;", p.streamOr(v, a), p.access(v, v.Args[3].Type, a))
	case ir.Atomic, ir.Swap, ir.Update:
		p.define(v, p.update(v, a))
	case ir.Peek, ir.Poke, ir.Address, ir.Labelled, ir.Goto, ir.Call, ir.Foreign, ir.Return:
		p.programStatement(v, a)
	default:
		p.define(v, p.expression(v, a))
	}
}

// helper defines a function the first time it is needed, and returns a call of it.
// Throughout its text the capitals T and E stand for t and its element.
func (p *printer) helper(name string, t ir.Type, result, params string, args []string, body func() string) string {
	name += "_" + p.typeName(t)
	if !p.defined[name] {
		p.defined[name] = true
		text := fmt.Sprintf("%s %s(%s) { %s }\n", result, name, params, body())
		text = strings.NewReplacer("T", p.typeName(t), "E", p.elementName(t)).Replace(text)
		p.needs = append(p.needs, "INLINE "+text)
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}
