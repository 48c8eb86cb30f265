package cprint

import (
	"fmt"

	"github.com/kiln-nb/kiln/internal/ir"
)

// Where the processor has mask registers, a Bool vector is a word with a bit for each lane.
// Elsewhere it is a vector of integers, 0 or -1 (see held).

func (p *printer) isBitMask(t ir.Type) bool {
	return p.isa.hasMaskRegisters && t.Kind == ir.Bool && t.IsVector()
}

func allLanes(t ir.Type) string { return fmt.Sprintf("%#x", 1<<t.Lanes-1) }

// x86Lane is the letter that instructions use for an integer lane of t's size.
func x86Lane(t ir.Type) string { return [...]string{1: "b", 2: "w", 4: "d", 8: "q"}[t.Size()] }

func (p *printer) compare(op ir.Op, t ir.Type, x, y string) string {
	text := x + " " + operators[op] + " " + y
	switch {
	case !t.IsVector():
		return text
	case !p.isa.hasMaskRegisters:
		native := t.With(t.Signed())
		return p.convert("("+p.typeName(native)+")("+text+")", native, t.With(ir.Bool))
	}
	return p.helper(op.String(), t, "u16", "T a, T b", []string{x, y}, func() string {
		if !p.isa.fills(t.Size() * t.Lanes) {
			return "return " + listLanes(t, "(a[#] "+operators[op]+" b[#]) << #", " | ") + ";"
		}
		instruction := "vpcmp" + x86Lane(t)
		if t.IsFloat() {
			instruction = "vcmp" + p.isa.suffix[t.Size()]
		} else if t.IsUnsigned() {
			instruction = "vpcmpu" + x86Lane(t)
		}
		predicate := map[ir.Op]int{ir.Eq: 0, ir.Lt: 1, ir.Le: 2, ir.Ne: 4}[op]
		return fmt.Sprintf(`u16 r; __asm__("%s $%d, %%2, %%1, %%0" : "=k"(r) : "v"(a), "v"(b)); return r;`, instruction, predicate)
	})
}

func (p *printer) choose(t ir.Type, cond, x, y string) string {
	if !t.IsVector() {
		return cond + " ? " + x + " : " + y
	}
	mask, bits := t.With(ir.Bool), t.With(t.Signed())
	return p.helper("select", t, "T", p.typeName(mask)+" on, T a, T b", []string{cond, x, y}, func() string {
		switch {
		case !p.isa.hasMaskRegisters:
			return fmt.Sprintf("%[1]s m = %[2]s; return (T)((m & (%[1]s)a) | (~m & (%[1]s)b));", p.typeName(bits), p.convert("on", mask, bits))
		case !p.isa.fills(t.Size() * t.Lanes):
			return "return (T){" + listLanes(t, "on >> # & 1 ? a[#] : b[#]", ", ") + "};"
		}
		return `T r; __asm__("vpblendm` + x86Lane(t) + ` %1, %2, %0%{%3%}" : "=v"(r) : "v"(a), "v"(b), "Yk"(on)); return r;`
	})
}

// maskBits returns a word with a bit for each lane of a mask.
func (p *printer) maskBits(t ir.Type, mask string) string {
	if p.isBitMask(t) {
		return mask
	}
	t = p.held(t)
	return p.helper("bits", t, "u16", "T m", []string{mask}, func() string {
		if instruction, ok := p.isa.maskBits[t.Size()]; ok && p.isa.fills(t.Size()*t.Lanes) {
			return "u16 r; __asm__(" + instruction + "); return r;"
		}
		return "return " + listLanes(t, "(m[#] & 1 << #)", " | ") + ";"
	})
}
