package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A nesting gives the loop or branch that each instruction is directly in.
type nesting map[*ir.Value]*ir.Value

func nestingOf(k *ir.Kernel) nesting {
	n := nesting{}
	k.Body.Walk(func(v *ir.Value) {
		for _, blk := range []*ir.Block{v.Body, v.Else} {
			if blk != nil {
				for _, inner := range blk.Values {
					n[inner] = v
				}
			}
		}
	})
	return n
}

// within reports whether v is outer or in its blocks.
func (n nesting) within(v, outer *ir.Value) bool {
	for v != nil && v != outer {
		v = n[v]
	}
	return v != nil
}

func (n nesting) dependsOn(a address, loop *ir.Value) bool {
	for term := range a.terms {
		if n.within(term, loop) {
			return true
		}
	}
	return false
}

// repeats returns how often a thread may run v.
func (n nesting) repeats(v *ir.Value) int64 {
	count := int64(1)
	for v = n[v]; v != nil; v = n[v] {
		if v.Op != ir.If {
			turns, _ := extent(v)
			count = min(count*turns, unbounded)
		}
	}
	return count
}

// movesOn reports whether each turn of a loop reaches elements of its own through an index.
func (n nesting) movesOn(loop, index *ir.Value) bool {
	a, spread := addressOf(index).plus(address{}, 0), int64(0)
	for {
		terms := a.ordered()
		at := slices.IndexFunc(terms, func(term *ir.Value) bool { return term != loop && n.within(term, loop) })
		if at < 0 {
			return isCounted(loop) && spread < max(a.terms[loop], -a.terms[loop])*int64(loop.Imm)
		}
		inner, times := terms[at], a.terms[terms[at]]
		if !isCounted(inner) || max(times, -times) >= unbounded {
			return false
		}
		span := spanOf(inner).most(reach)
		if span == unbounded {
			return false
		}
		spread += max(times, -times) * max(0, span-1)
		a = a.without(inner).plus(addressOf(inner.Args[0]), times)
	}
}
