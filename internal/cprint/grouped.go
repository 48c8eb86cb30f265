package cprint

import (
	"fmt"
	"math"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	widestAccess = 16 // bytes; arrays and vectors are aligned for it
	longestName  = 48 // some drivers name a folder after each kernel
)

// PrintGrouped returns a kernel that has been through the passes for a target with work groups.
//
// The function takes the Argument buffers in order, a 64-bit word for each Param, and then one for
// the launch's first task. A group's task is that plus its number along x, so a launch may be cut in several.
func PrintGrouped(k *ir.Kernel, d Dialect) Function {
	p := &printer{dialect: &d, depth: 1, defined: map[string]bool{}, hidden: map[*ir.Value]bool{}}
	if d.HidesTests {
		p.hideBesideBarriers(k.Body)
	}
	p.declareArrays(k)
	p.line("i64 task = first + %s;", d.group)
	for _, v := range k.Body.Values {
		p.statement(v)
	}
	parameters := strings.Join(d.parameters(k), ", ")
	name := identifier(k.Name)
	symbol := symbolFor(name[:min(len(name), longestName)], fmt.Sprint(k.Group, parameters, p.out.String()))
	head := fmt.Sprintf(d.head, k.Group, symbol, parameters)
	return Function{Symbol: symbol, needs: p.needs, text: head + " {\n" + p.out.String() + "}\n"}
}

// hideBesideBarriers marks the branches of each block that has a barrier, at any depth, and reports whether blk is one.
func (p *printer) hideBesideBarriers(blk *ir.Block) (found bool) {
	if blk == nil {
		return false
	}
	for _, v := range blk.Values {
		inBody, inElse := p.hideBesideBarriers(v.Body), p.hideBesideBarriers(v.Else)
		found = found || inBody || inElse || v.Op == ir.Barrier
	}
	for _, v := range blk.Values {
		if found && v.Op == ir.If {
			p.hidden[v] = true
		}
	}
	return found
}

func (d *Dialect) parameters(k *ir.Kernel) []string {
	changes, contended, synchronises := map[*ir.Buffer]bool{}, map[*ir.Buffer]bool{}, false
	k.Body.Walk(func(v *ir.Value) {
		if v.Op.Writes() {
			changes[v.Buffer] = true
			contended[v.Buffer] = contended[v.Buffer] || v.Op != ir.Store
		}
		synchronises = synchronises || v.Op == ir.Barrier || v.Op == ir.Swap
	})
	var list []string
	for _, buf := range k.Buffers {
		if buf.Space != ir.Argument {
			continue
		}
		constant, restrict := "", d.restrict
		switch {
		case !changes[buf]:
			constant = "const "
		case synchronises || contended[buf]:
			restrict = "" // it would promise that no barrier or fence shows another thread's stores
		}
		list = append(list, fmt.Sprintf("%s%s%s *%s%v", d.pointsTo[ir.Argument], constant, scalarName(arrayKind(buf)), restrict, buf))
	}
	for i := range k.Params {
		list = append(list, fmt.Sprintf("u64 param%d", i))
	}
	return append(list, "i64 first")
}

// arrayKind returns what a buffer is declared as. A table has floats as their bits, since infinities have no constant spelling.
func arrayKind(buf *ir.Buffer) ir.Kind {
	switch {
	case buf.Elem == ir.Mixed:
		return ir.Uint8
	case buf.Space == ir.Table && buf.Elem.IsFloat():
		return buf.Elem.Unsigned()
	}
	return buf.Elem.Stored()
}

func (p *printer) declareArrays(k *ir.Kernel) {
	for _, buf := range k.Buffers {
		if buf.Space == ir.Argument {
			continue
		}
		kind, contents := arrayKind(buf), ""
		if buf.Space == ir.Table {
			words := make([]string, len(buf.Words))
			for i, word := range buf.Words {
				words[i] = p.dialect.literal(kind, word)
			}
			contents = " = {" + strings.Join(words, ", ") + "}"
		}
		bytes := max(4, (buf.Len*kind.Size()+3)&^3) // an atomic takes a whole word
		p.line("%s%s %v[%d] __attribute__((aligned(%d)))%s;",
			p.dialect.declares[buf.Space], scalarName(kind), buf, bytes/kind.Size(), widestAccess, contents)
	}
}

func (d *Dialect) literal(k ir.Kind, word uint64) string {
	if !k.IsFloat() {
		return strings.ReplaceAll(literal(k, word), "ll", d.long)
	}
	if x := k.ToFloat(word); math.IsNaN(x) || math.IsInf(x, 0) {
		return d.fromBits[k] + "(" + d.literal(k.Unsigned(), word) + ")"
	}
	return literal(k, word)
}

var openCLNames = map[ir.Kind]string{
	ir.Int8: "char", ir.Int16: "short", ir.Int32: "int", ir.Int64: "long", ir.Index: "long", ir.Float32: "float",
	ir.Uint8: "uchar", ir.Uint16: "ushort", ir.Uint32: "uint", ir.Uint64: "ulong", ir.Float64: "double",
}

func (p *printer) groupedType(t ir.Type) string {
	switch {
	case t.Kind == ir.Bool:
		return "bool"
	case !t.IsVector():
		return scalarName(t.Kind)
	}
	name := fmt.Sprintf("%sx%d", scalarName(t.Kind), t.Lanes)
	if !p.defined[name] {
		p.defined[name] = true
		half := p.groupedType(ir.Type{Kind: t.Kind, Lanes: t.Lanes / 2})
		p.needs = append(p.needs, fmt.Sprintf(p.dialect.vector, name, half, min(t.Size()*t.Lanes, widestAccess), openCLNames[t.Kind], t.Lanes))
	}
	return name
}

// groupedStatement prints v if it is not as on the CPU, and reports whether it did.
func (p *printer) groupedStatement(v *ir.Value, a []string) bool {
	switch v.Op {
	case ir.Param:
		p.defineParam(v, fmt.Sprint("param", v.Imm))
	case ir.Thread:
		p.define(v, p.dialect.thread)
	case ir.Barrier:
		p.line("%s", p.dialect.barrier)
	case ir.If:
		if p.hidden[v] {
			p.line("volatile bool test%d = %s;", v.ID, a[0])
			a[0] = fmt.Sprint("test", v.ID)
		}
		return false
	case ir.Halt:
		p.line("return;")
	case ir.Load:
		p.define(v, p.element(v, v.Type, a[0], "const "))
	case ir.Store:
		p.line("%s = %s;", p.element(v, v.Args[3].Type, a[0], ""), a[3])
	case ir.Watch:
		p.define(v, fmt.Sprintf("((%svolatile u32 *)%v)[%s]", p.dialect.pointsTo[v.Buffer.Space], v.Buffer, a[0]))
	case ir.Atomic, ir.Swap:
		p.define(v, p.atomic(v, a))
	default:
		return false
	}
	return true
}

// start returns a pointer to a buffer's first element of kind k.
func (p *printer) start(buf *ir.Buffer, k ir.Kind, qualifier string) string {
	if arrayKind(buf) == k {
		return buf.String()
	}
	return fmt.Sprintf("((%s%s%s *)%v)", p.dialect.pointsTo[buf.Space], qualifier, scalarName(k), buf)
}

// element returns the t in memory that v loads or stores.
func (p *printer) element(v *ir.Value, t ir.Type, index, qualifier string) string {
	if v.Buffer.Space == ir.Table {
		qualifier = ""
	}
	place := p.start(v.Buffer, t.Kind, qualifier) + "[" + index + "]"
	if t.IsVector() {
		return fmt.Sprintf("*(%s%s%s *)&%s", p.dialect.pointsTo[v.Buffer.Space], qualifier, p.typeName(t), place)
	}
	return place
}

// groupedExpression returns the text of a pure instruction that is not as on the CPU, or nothing.
func (p *printer) groupedExpression(v *ir.Value, a []string) string {
	d, t := p.dialect, v.Type
	switch {
	case v.Op == ir.Half:
		return a[0] + [...]string{".lo", ".hi"}[v.Imm]
	case v.Op == ir.Join:
		return fmt.Sprintf(d.join, p.typeName(t), p.typed(v.Args[0], a[0]), p.typed(v.Args[1], a[1]))
	case v.Op == ir.Repack:
		return p.helper("repack", t, "T", p.typeName(v.Args[0].Type)+" a", a, func() string { return d.repack[t.Kind] })
	case t.IsInt():
		return p.wrapping(v.Op, t, a)
	case !t.IsFloat():
		return ""
	case v.Op == ir.MulAdd:
		return "muladd_" + p.typeName(t) + "(" + strings.Join(a, ", ") + ")"
	case v.Op == ir.Abs || v.Op >= ir.Sqrt && v.Op <= ir.FMA || v.Op.IsMaths():
		name := libraryName(v.Op)
		if t.Kind == ir.Float32 {
			name += d.single
		}
		return name + "(" + strings.Join(a, ", ") + ")"
	}
	return ""
}

// typed gives a literal the type of its value, which C would take to be int if it is narrower.
func (p *printer) typed(v *ir.Value, text string) string {
	if v.Op == ir.Const {
		return "(" + p.typeName(v.Type) + ")" + text
	}
	return text
}

// wrapping returns integer arithmetic that might overflow a signed type, done in an unsigned one. There is
// no -fwrapv here, and C promotes even an unsigned narrow type to int.
func (p *printer) wrapping(op ir.Op, t ir.Type, a []string) string {
	wide := "(u32)"
	switch {
	case t.Kind == ir.Uint32, t.Kind == ir.Uint64, t.Kind == ir.Index && op != ir.Shl:
		wide = ""
	case t.Size() == 8:
		wide = "(u64)"
	}
	switch op {
	case ir.Add, ir.Sub, ir.Mul, ir.Shl:
		return wide + a[0] + " " + operators[op] + " " + a[1]
	case ir.MulAdd:
		return wide + a[0] + " * " + a[1] + " + " + a[2]
	case ir.Neg:
		return "-" + wide + a[0]
	case ir.Abs:
		if t.IsUnsigned() {
			return a[0]
		}
		return fmt.Sprintf("%[1]s < 0 ? -%[2]s%[1]s : %[2]s%[1]s", a[0], wide)
	}
	return ""
}

func (d *Dialect) bitcast(x string, from, to ir.Kind) string {
	if to.IsFloat() {
		return fmt.Sprintf("%s((%s)%s)", d.fromBits[to], scalarName(to.Unsigned()), x)
	}
	return d.toBits[from] + "(" + x + ")"
}
