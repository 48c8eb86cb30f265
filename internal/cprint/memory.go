package cprint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

// access returns the C for a Load or Store of a t, whose operands are spelled a.
func (p *printer) access(v *ir.Value, t ir.Type, a []string) string {
	index, stride, masked := v.Args[0], v.Args[1], v.Args[2].Op != ir.Const
	storing := v.Op == ir.Store
	contiguous := !index.Type.IsVector() && stride.Is(1)
	if !t.IsVector() || contiguous && !masked {
		place := base(v, t) + "[" + a[0] + "]"
		if t.IsVector() {
			place = fmt.Sprintf("*(%su *)&%s", p.typeName(t), place)
		}
		if storing {
			return place + " = " + a[3]
		}
		return place
	}

	name, result, params := "load", "T", "const E *p"
	if storing {
		name, result, params = "store", "void", "E *p"
	}
	args, element := []string{base(v, t) + " + " + a[0]}, "p[#]"
	native := p.isa.hasMaskRegisters && p.isa.fills(t.Size()*t.Lanes)
	// With a short stride, few whole vectors cover all the lanes.
	covered := native && t.Size() >= 4 && t.Size()*t.Lanes >= 32 && !index.Type.IsVector() && stride.Op == ir.Const && stride.Imm > 1 && stride.Imm <= uint64(t.Lanes/2)
	switch {
	case covered:
		name += fmt.Sprint("_every", stride.Imm)
	case index.Type.IsVector():
		name, params, element = name+"_at", params+", "+p.typeName(index.Type)+" at", "p[at[#]]"
		args = []string{base(v, t), a[0]}
	case !contiguous:
		name, params, element = name+"_every", params+", i64 step", "p[# * step]"
		args = append(args, a[1])
	}
	if masked {
		name, params = name+"_where", params+", u16 on"
		args = append(args, p.maskBits(v.Args[2].Type, a[2]))
	}
	if storing {
		params, args = params+", T v", append(args, a[3])
	}
	return p.helper(name, t, result, params, args, func() string {
		switch {
		case contiguous && native:
			return maskedMove(t, storing)
		case covered:
			return p.coveringMoves(t, int(stride.Imm), storing, masked)
		case masked && native && !storing && t.Size() >= 4 && index.Type.IsVector() && p.isa.fills(8*t.Lanes):
			return maskedGather(t)
		case masked:
			return guardedLanes(t, element, storing, contiguous)
		case storing:
			return listLanes(t, element+" = v[#];", " ")
		}
		return "return (T){" + listLanes(t, element, ", ") + "};"
	})
}

// streamOr returns the start of a statement that does a Streaming store if it is of a whole, aligned register.
// That spares reading the memory that it overwrites.
func (p *printer) streamOr(v *ir.Value, a []string) string {
	t := v.Args[3].Type
	if v.Imm != ir.Streaming || !p.isa.Streams || !p.isa.fills(t.Size()*t.Lanes) || v.Args[0].Type.IsVector() || !v.Args[1].Is(1) {
		return ""
	}
	p.streamed = true
	place := base(v, t) + " + " + a[0]
	whole := fmt.Sprintf("(u64)(%s) %% %d == 0", place, t.Size()*t.Lanes)
	if v.Args[2].Op != ir.Const {
		whole += " && " + p.maskBits(v.Args[2].Type, a[2]) + " == " + allLanes(t)
	}
	stream := p.helper("stream", t, "void", "E *p, T v", []string{place, a[3]}, func() string {
		return `__asm__("vmovntps %1, %0" : "=m"(*(T *)p) : "v"(v));`
	})
	return "if (" + whole + ") " + stream + "; else "
}

func maskedMove(t ir.Type, storing bool) string {
	if storing {
		return fmt.Sprintf(`__asm__("vmovdqu%d %%1, %%0%%{%%2%%}" : "+m"(*(Tu *)p) : "v"(v), "Yk"(on));`, t.Bits())
	}
	return fmt.Sprintf(`T v; __asm__("vmovdqu%d %%1, %%0%%{%%2%%}%%{z%%}" : "=v"(v) : "m"(*(const Tu *)p), "Yk"(on)); return v;`, t.Bits())
}

// coveringMoves loads or stores every stride'th element, by a masked move and a permutation for each vector that has some.
func (p *printer) coveringMoves(t ir.Type, stride int, storing, masked bool) string {
	var text strings.Builder
	if !storing {
		text.WriteString("T v = {0};")
	}
	for vector := range stride {
		order, first := slices.Repeat([]string{"0"}, t.Lanes), (vector*t.Lanes+stride-1)/stride
		var lanes, places int // as masks: which lanes lie in this vector, and where
		for lane := first; lane*stride < (vector+1)*t.Lanes; lane++ {
			place := lane * stride % t.Lanes
			lanes, places = lanes|1<<lane, places|1<<place
			if storing {
				order[place] = strconv.Itoa(lane)
			} else {
				order[lane] = strconv.Itoa(place)
			}
		}
		mask := fmt.Sprintf("(u16)%#x", places)
		if masked {
			mask = fmt.Sprintf("(u16)__builtin_ia32_pdep_si(on >> %d, %#x)", first, places)
		}
		fmt.Fprintf(&text, "\n  { T x; %s order = {%s}; ", p.typeName(t.With(t.Signed())), strings.Join(order, ", "))
		if storing {
			fmt.Fprintf(&text, `__asm__("vperm%s %%1, %%2, %%0" : "=v"(x) : "v"(v), "v"(order)); `, x86Lane(t))
			fmt.Fprintf(&text, `__asm__("vmovdqu%d %%1, %%0%%{%%2%%}" : "+m"(((Tu *)p)[%d]) : "v"(x), "Yk"(%s)); }`, t.Bits(), vector, mask)
			continue
		}
		fmt.Fprintf(&text, `__asm__("vmovdqu%d %%1, %%0%%{%%2%%}%%{z%%}" : "=v"(x) : "m"(((const Tu *)p)[%d]), "Yk"(%s)); `, t.Bits(), vector, mask)
		fmt.Fprintf(&text, `__asm__("vperm%s %%1, %%2, %%0%%{%%3%%}" : "+v"(v) : "v"(x), "v"(order), "Yk"((u16)%#x)); }`, x86Lane(t), lanes)
	}
	if !storing {
		text.WriteString(" return v;")
	}
	return text.String()
}

// maskedGather spares a branch for each lane. Without a mask, plain loads are quicker on many processors.
func maskedGather(t ir.Type) string {
	return fmt.Sprintf(`T v = {0}; __asm__ volatile("vpgatherq%s (%%2,%%3,%d), %%0%%{%%1%%}" : "+&v"(v), "+Yk"(on) : "r"(p), "v"(at) : "memory"); return v;`,
		x86Lane(t), t.Size())
}

func guardedLanes(t ir.Type, element string, storing, contiguous bool) string {
	element = strings.ReplaceAll(element, "#", "i")
	whole, some := "return *(const Tu *)p;", "T v = {0}; "+eachLane(t)+" if (on >> i & 1) v[i] = "+element+"; return v;"
	if storing {
		whole, some = "{ *(Tu *)p = v; return; }", eachLane(t)+" if (on >> i & 1) "+element+" = v[i];"
	}
	if contiguous {
		return fmt.Sprintf("if (__builtin_expect(on == %s, 1)) %s %s", allLanes(t), whole, some)
	}
	return some
}

// base returns a pointer to the start of v's buffer, as elements of t's kind.
func base(v *ir.Value, t ir.Type) string {
	if v.Buffer.Elem == ir.Mixed {
		return fmt.Sprintf("((%s *)%v)", scalarName(t.Kind), v.Buffer)
	}
	return v.Buffer.String()
}
