package passes

import (
	"maps"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// An address is an index as a constant plus multiples of other values, which shows what lies next to what.
type address struct {
	terms  map[*ir.Value]int64
	offset int64
}

func addressOf(index *ir.Value) address {
	const mostSteps = 64
	a, steps := address{terms: map[*ir.Value]int64{}}, 0
	var add func(x *ir.Value, times int64)
	add = func(x *ir.Value, times int64) {
		steps++
		switch x = plain(x); {
		case x.Op == ir.Const:
			a.offset += times * int64(x.Imm)
		case steps > mostSteps:
			a.terms[x] += times
		case x.Op == ir.Add:
			add(x.Args[0], times)
			add(x.Args[1], times)
		case x.Op == ir.Sub:
			add(x.Args[0], times)
			add(x.Args[1], -times)
		case x.Op == ir.Mul && x.Args[1].Op == ir.Const:
			add(x.Args[0], times*int64(x.Args[1].Imm))
		case x.Op == ir.Mul && x.Args[0].Op == ir.Const:
			add(x.Args[1], times*int64(x.Args[0].Imm))
		default:
			a.terms[x] += times
		}
	}
	add(index, 1)
	return a
}

// isNear reports whether the two addresses differ by a constant.
func (a address) isNear(b address) bool { return maps.Equal(a.terms, b.terms) }

func (a address) equals(b address) bool { return a.offset == b.offset && a.isNear(b) }

// plus returns a + times*b.
func (a address) plus(b address, times int64) address {
	sum := address{terms: map[*ir.Value]int64{}, offset: a.offset + times*b.offset}
	maps.Copy(sum.terms, a.terms)
	for term, n := range b.terms {
		sum.terms[term] += times * n
	}
	maps.DeleteFunc(sum.terms, func(_ *ir.Value, n int64) bool { return n == 0 })
	return sum
}

func (a address) without(term *ir.Value) address {
	return a.plus(address{terms: map[*ir.Value]int64{term: a.terms[term]}}, -1)
}

// ordered returns the terms in an order that does not change from run to run.
func (a address) ordered() []*ir.Value {
	return slices.SortedFunc(maps.Keys(a.terms), func(x, y *ir.Value) int { return x.ID - y.ID })
}

// reach is how deep the reasoning about an address goes.
const reach = 3

// most returns a bound on a that follows from the Mins in it, or unbounded.
func (a address) most(depth int) int64 {
	if len(a.terms) == 0 {
		return min(a.offset, unbounded)
	}
	bound := int64(unbounded)
	for term, times := range a.terms {
		if term.Op == ir.Min && term.Type.IsSigned() && times > 0 && depth > 0 {
			for _, side := range term.Args {
				bound = min(bound, a.without(term).plus(addressOf(side), times).most(depth-1))
			}
		}
	}
	return bound
}

// isMultiple reports whether a is always a multiple of n, which is a power of two.
func (a address) isMultiple(n int64, depth int) bool {
	for term, times := range a.terms {
		if times%n == 0 {
			continue
		}
		needed := n / (times & -times)
		divides := func(x *ir.Value) bool { return depth > 0 && addressOf(x).isMultiple(needed, depth-1) }
		switch {
		case (term.Op == ir.Min || term.Op == ir.Max) && divides(term.Args[0]) && divides(term.Args[1]):
		case term.Op == ir.Mul && (divides(term.Args[0]) || divides(term.Args[1])):
		case term.Op == ir.For && int64(term.Imm)%needed == 0 && divides(term.Args[0]):
		default:
			return false
		}
	}
	return a.offset%n == 0
}

// isNatural reports whether x is plainly never negative.
func isNatural(x *ir.Value) bool {
	switch x.Op {
	case ir.Const:
		return int64(x.Imm) >= 0
	case ir.For, ir.Lanes:
		return isNatural(x.Args[0])
	case ir.Add, ir.Mul, ir.Div, ir.Rem:
		return x.Imm == ir.Short || x.Type.Kind == ir.Index && x.Args[0] != x.Args[1] && isNatural(x.Args[1]) && isNatural(x.Args[0])
	}
	return x.Op == ir.Task
}

func sameElement(x, y *ir.Value) bool {
	return dataKind(x).Size() == dataKind(y).Size() && addressOf(x.Args[0]).equals(addressOf(y.Args[0]))
}
