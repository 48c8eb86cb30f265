package cprint

import (
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// atomic returns an Atomic or a Swap in a grouped kernel.
func (p *printer) atomic(v *ir.Value, a []string) string {
	d, op, t := p.dialect, ir.Op(v.Imm), v.Type
	space := d.pointsTo[v.Buffer.Space]
	name, params := "atomic_"+op.String(), space+"T *p, T x"
	if v.Op == ir.Swap {
		name, params = "swap", space+"T *p, T expected, T x"
	}
	if v.Buffer.Space == ir.Shared {
		name += "_shared"
	}
	args := append([]string{p.start(v.Buffer, t.Kind, "") + " + " + a[0]}, a[1:]...)
	return p.helper(name, t, "T", params, args, func() string {
		if v.Op == ir.Swap {
			swap := p.retry(t, space, "old == expected ? x : old")
			if t.Size() >= 4 {
				swap = fmt.Sprintf("T old = %s((%s%s *)p, (%[3]s)expected, (%[3]s)x);", d.atomics[ir.Swap][t.Size()], space, scalarName(t.Unsigned()))
			}
			return d.fence + " " + swap + " " + d.fence + " return old;"
		}
		native := p.nativeAtomic(op, t, space)
		if native != "" && t.Kind != ir.Float32 {
			return native
		}
		if native != "" {
			// Beside so large an x a subnormal is rounded away in any case, and no sum is one.
			native = "if (fabs" + d.single + "(x) >= 1e-30f) " + native + " "
		}
		return native + p.retry(t, space, p.expression(&ir.Value{Op: op, Type: t}, []string{"old", "x"})) + " return old;"
	})
}

// nativeAtomic returns a statement that combines x into *p and returns what was there, if the language has one.
func (p *printer) nativeAtomic(op ir.Op, t ir.Type, space string) string {
	sign := ""
	if op == ir.Sub {
		op, sign = ir.Add, "-"
	}
	function := p.dialect.atomics[op][t.Size()]
	if function == "" || t.IsFloat() && (op != ir.Add || !p.dialect.addsFloats) {
		return ""
	}
	kind := t.Kind
	if t.IsInt() && op != ir.Min && op != ir.Max {
		kind = t.Unsigned() // which wraps, and is all that CUDA has in 64 bits
	}
	return fmt.Sprintf("return %s((%s%s *)p, %s(%[3]s)x);", function, space, scalarName(kind), sign)
}

// retry returns statements that replace *p by next, an expression of old, with compare-and-swap on the word
// that holds it. They write nothing if nothing would change, which spares most of a Min or a Max.
func (p *printer) retry(t ir.Type, space, next string) string {
	bits := t.With(t.Unsigned())
	word := scalarName(bits.Kind)
	find := fmt.Sprintf("%[1]s%[2]s *word = (%[1]s%[2]s *)p;", space, word)
	unpack, pack := p.bitcast("seen", bits, t), p.bitcast("next", t, bits)
	if t.Size() < 4 {
		find = fmt.Sprintf("u32 at = (size_t)p & 3; %[1]su32 *word = (%[1]su32 *)((%[1]su8 *)p - at);", space)
		unpack, pack = "seen >> 8 * at", fmt.Sprintf("seen ^ (u32)(%s)(old ^ next) << 8 * at", word)
		word = "u32"
	}
	return fmt.Sprintf(`
  %[1]s
  T old;
  for (%[2]s seen = *(%[3]svolatile %[2]s *)word;;) {
    old = %[4]s;
    T next = %[5]s;
    %[2]s before = seen, after = %[6]s;
    if (after == before || (seen = %[7]s(word, before, after)) == before) break;
  }
 `, find, word, space, unpack, next, pack, p.dialect.atomics[ir.Swap][max(t.Size(), 4)])
}

// update returns the C for an Atomic, a Swap or an Update on the CPU.
func (p *printer) update(v *ir.Value, a []string) string {
	op, t := ir.Op(v.Imm), v.Type
	args := append([]string{p.pointer(v)}, a[1:]...)
	const relaxed, ordered = 0, 5
	if v.Op == ir.Swap {
		return p.helper("swap", t, "T", "T *p, T old, T x", args, func() string {
			return fmt.Sprintf("__atomic_compare_exchange_n(p, &old, x, 0, %[1]d, %[1]d); return old;", ordered)
		})
	}
	return p.helper(v.Op.String()+"_"+op.String(), t, "T", "T *p, T x", args, func() string {
		if v.Op == ir.Atomic && t.IsInt() && op != ir.Mul && op != ir.Min && op != ir.Max {
			return fmt.Sprintf("return __atomic_fetch_%v(p, x, %d);", op, relaxed)
		}
		next := p.expression(&ir.Value{Op: op, Type: t}, []string{"old", "x"})
		if v.Op == ir.Update {
			return "T old = *p; *p = " + next + "; return old;"
		}
		// Not writing what is already there leaves the cache line shared among the threads.
		bits := t.With(t.Unsigned())
		return fmt.Sprintf("T old, next; __atomic_load(p, &old, %[2]d); do next = %[1]s; "+
			"while (%[3]s != %[4]s && !__atomic_compare_exchange(p, &old, &next, 1, %[2]d, %[2]d)); return old;",
			next, relaxed, p.bitcast("old", t, bits), p.bitcast("next", t, bits))
	})
}

// In a block longer than this, one addition is not worth saving.
const shortBlock = 64

// pointer returns the address that v updates. A part of the index that comes from further
// out is added first, behind a screen, or gcc would add it again in every turn of a loop.
func (p *printer) pointer(v *ir.Value) string {
	index, start := v.Args[0], base(v, v.Type)
	if index.Op != ir.Add || index.Args[1].Op == ir.Const || len(p.block.Values) > shortBlock || slices.Contains(p.block.Values, index.Args[1]) {
		return start + " + " + operand(index)
	}
	screened := p.helper("screen", v.Type, "T *", "T *p", []string{start + " + " + operand(index.Args[1])}, func() string {
		return `__asm__("" : "+r"(p)); return p;`
	})
	return screened + " + " + operand(index.Args[0])
}
