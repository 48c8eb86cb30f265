// Package llprint prints kernels as the text of LLVM IR, for LLVM 14 and later.
//
// The text promises LLVM nothing that the IR does not: it has no fast-math flag and no inbounds,
// and only loop counters are said not to wrap. Variables are allocas, so it needs the pass mem2reg.
package llprint

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A Target is what the text depends on.
type Target struct {
	TypedPointers bool // LLVM 14 has no type ptr
	VectorBytes   int
	Fuses         bool // FMA is one instruction
	Streams       bool // it has x86's stores that go past the caches
	MaskRegisters bool // loads and stores skip lanes at no cost
}

// A Module is one kernel in LLVM IR. It defines a function that is called as a cprint.Function is.
type Module struct {
	Symbol string
	Text   string
}

// A val is an operand as LLVM spells it, which is mostly with its type.
type val struct{ typ, name string }

func (x val) String() string { return x.typ + " " + x.name }

type printer struct {
	Target
	entry, body strings.Builder
	out         *strings.Builder // one of those
	globals     []string
	values      map[*ir.Value]val
	buffers     map[*ir.Buffer]val
	names       int    // how many have been made up
	block       string // the label of the one being printed
	streamed    bool
}

const (
	rarely  = ", !prof !0"
	usually = ", !prof !1"
	// Only with a frame pointer will LLVM align the stack, so that a spilled vector lies in one cache line.
	trailer = `attributes #0 = { nounwind "frame-pointer"="all" }
!0 = !{!"branch_weights", i32 1, i32 2000}
!1 = !{!"branch_weights", i32 2000, i32 1}
`
)

var (
	index = ir.Scalar(ir.Index)
	// A kernel's name is its user's text, and must be nothing but a name.
	notInNames = regexp.MustCompile(`^[0-9]|[^A-Za-z0-9]`)
)

// Print returns the module for a kernel that has been through the passes.
func Print(k *ir.Kernel, target Target) Module {
	p := &printer{Target: target, values: map[*ir.Value]val{}, buffers: map[*ir.Buffer]val{}, block: "entry"}
	p.out = &p.entry
	p.prologue(k)
	p.out = &p.body
	p.loop(val{"i64", "%task"}, val{"i64", "%first"}, val{"i64", "%end"}, 1, k.Body)
	if p.streamed {
		p.call("void", "llvm.x86.sse.sfence")
	}
	p.line("ret i32 0")

	text := fmt.Sprintf("(%[1]s %%args, i64 %%first, i64 %%end, %[2]s %%scratch, %[1]s %%detail) #0 align 64 {\nentry:\n%[3]s%[4]s}\n\n%[5]s",
		p.pointerTo("i64"), p.pointerTo("i8"), &p.entry, &p.body, strings.Join(p.globals, "")+trailer)
	return newModule(k.Name, "i32", text)
}

// newModule names the function whose parameters start text. A hash lets different ones of one name be loaded side by side.
func newModule(name, result, text string) Module {
	hash := sha256.Sum256([]byte(text))
	symbol := fmt.Sprintf("%s_%x", notInNames.ReplaceAllString(name, "_"), hash[:8])
	return Module{Symbol: symbol, Text: "define " + result + " @" + symbol + text}
}

// prologue prints what is done once for all tasks.
func (p *printer) prologue(k *ir.Kernel) {
	args := val{p.pointerTo("i64"), "%args"}
	offsets, _ := k.ScratchLayout()
	for _, buf := range k.Buffers {
		switch buf.Space {
		case ir.Argument:
			p.buffers[buf] = p.load(p.pointerTo("i8"), p.element("i64", args, number(buf.Number)), 8)
		case ir.Scratch:
			p.buffers[buf] = p.element("i8", val{p.pointerTo("i8"), "%scratch"}, number(offsets[buf.Number]))
		case ir.Table:
			p.buffers[buf] = p.table(buf)
		}
	}
	polls := false
	k.Body.Walk(func(v *ir.Value) {
		switch v.Op {
		case ir.Param:
			p.values[v] = p.load(typeName(v.Type), p.element("i64", args, number(k.Count(ir.Argument)+int(v.Imm))), 8)
		case ir.Var:
			held := typeName(p.held(v.Type))
			p.values[v] = p.emit(p.pointerTo(held), "alloca %s", held)
		case ir.Poll:
			polls = true
		}
	})
	if polls {
		counter := p.pointerTo("i64")
		p.line("%%interrupts = load %s, %v", counter, p.pointAs(counter, p.detail(2)))
		p.line("%%seen = load i64, %v", p.detail(3))
	}
}

func (p *printer) table(buf *ir.Buffer) val {
	words := make([]val, len(buf.Words))
	for i, word := range buf.Words {
		words[i] = literal(buf.Elem.Stored(), word)
	}
	array := fmt.Sprintf("[%d x %s]", len(words), scalarName(buf.Elem.Stored()))
	name := "@table" + strconv.Itoa(buf.Number)
	p.global(fmt.Sprintf("%s = private constant %s [%s], align 64", name, array, list(words)))
	return val{p.pointerTo(array), name}
}

func (p *printer) detail(word int) val {
	return p.element("i64", val{p.pointerTo("i64"), "%detail"}, number(word))
}

func (p *printer) line(format string, args ...any) {
	p.out.WriteString("  ")
	fmt.Fprintf(p.out, format, args...)
	p.out.WriteByte('\n')
}

func (p *printer) fresh(prefix string) string {
	p.names++
	return prefix + strconv.Itoa(p.names)
}

// emit prints an instruction that has a result.
func (p *printer) emit(typ, format string, args ...any) val {
	result := val{typ, p.fresh("%v")}
	p.line("%s = %s", result.name, fmt.Sprintf(format, args...))
	return result
}

func (p *printer) global(text string) {
	if !slices.Contains(p.globals, text+"\n") {
		p.globals = append(p.globals, text+"\n")
	}
}

// call declares a function and calls it.
func (p *printer) call(result, name string, args ...val) val {
	types := make([]string, len(args))
	for i, a := range args {
		types[i] = a.typ
	}
	attributes := "" // LLVM knows those of its intrinsics
	if !strings.HasPrefix(name, "llvm.") {
		attributes = " nounwind readnone"
	}
	p.global(fmt.Sprintf("declare %s @%s(%s)%s", result, name, strings.Join(types, ", "), attributes))
	if result == "void" {
		p.line("call void @%s(%s)", name, list(args))
		return val{}
	}
	return p.emit(result, "call %s @%s(%s)", result, name, list(args))
}
