package depend

import (
	"math"
	"slices"
	"strconv"

	"github.com/kiln-nb/kiln/internal/ints"
)

// An atom names an integer that is not taken apart. Its bits hold, from the top, a class, a serial
// number and a turn, so an atom ranks above all those that its own bounds mention.
type atom int32

const classShift = 28

// A class says how steady a value is.
type class uint8

const (
	known   class = iota // the same in every turn, and a Condition can compute it
	uniform              // the same in every turn
	varying
)

func (x atom) class() class { return class(x >> classShift) }

// A monomial is a product of atoms, highest first, padded with zeros.
type monomial [4]atom

func (m monomial) degree() int {
	if n := slices.Index(m[:], 0); n >= 0 {
		return n
	}
	return len(m)
}

// without divides m by x, if it can.
func (m monomial) without(x atom) (monomial, bool) {
	i := slices.Index(m[:], x)
	if i < 0 {
		return m, false
	}
	copy(m[i:], m[i+1:])
	m[len(m)-1] = 0
	return m, true
}

func descending(m, n monomial) int { return slices.Compare(n[:], m[:]) }

type term struct {
	factor int64
	atoms  monomial
}

// A poly is a polynomial over the integers, with its terms in descending order. One
// that has outgrown these types is lost, and so is whatever is made from it.
type poly struct {
	terms []term
	lost  bool
}

const mostTerms = 32

func number(n int64) poly {
	if n == 0 {
		return poly{}
	}
	return poly{terms: []term{{factor: n}}, lost: n == math.MinInt64}
}

func (x atom) poly() poly { return term{1, monomial{x}}.poly() }

func (t term) poly() poly { return poly{terms: []term{t}} }

// top returns the highest atom, or zero if there is none.
func (p poly) top() atom {
	if len(p.terms) == 0 {
		return 0
	}
	return p.terms[0].atoms[0]
}

func (p poly) isConstant() bool { return !p.lost && p.top() == 0 }

func (p poly) isZero() bool { return !p.lost && len(p.terms) == 0 }

func (p poly) isAtom() bool {
	return !p.lost && len(p.terms) == 1 && p.terms[0].factor == 1 && p.terms[0].atoms.degree() == 1
}

// constant returns the term without atoms.
func (p poly) constant() int64 {
	if n := len(p.terms); n > 0 && p.terms[n-1].atoms[0] == 0 {
		return p.terms[n-1].factor
	}
	return 0
}

func (p poly) equal(q poly) bool { return !p.lost && !q.lost && slices.Equal(p.terms, q.terms) }

// atoms yields each atom, as often as it occurs.
func (p poly) atoms(yield func(atom) bool) {
	for _, t := range p.terms {
		for _, x := range t.atoms {
			if x != 0 && !yield(x) {
				return
			}
		}
	}
}

func (p poly) plus(q poly) poly { return p.merge(q, sum) }

func (p poly) minus(q poly) poly {
	return p.merge(q, func(a, b int64) (int64, bool) { return sum(a, -b) })
}

func (p poly) add(n int64) poly { return p.plus(number(n)) }

func (p poly) negated() poly { return poly{}.minus(p) }

// greatest has the greater of p's and q's factors for each monomial.
func (p poly) greatest(q poly) poly {
	return p.merge(q, func(a, b int64) (int64, bool) { return max(a, b), true })
}

func (p poly) merge(q poly, combine func(a, b int64) (int64, bool)) poly {
	if p.lost || q.lost {
		return poly{lost: true}
	}
	out := make([]term, 0, len(p.terms)+len(q.terms))
	for a, b := p.terms, q.terms; len(a)+len(b) > 0; {
		var x, y term
		switch {
		case len(b) == 0 || len(a) > 0 && descending(a[0].atoms, b[0].atoms) < 0:
			x, a = a[0], a[1:]
		case len(a) == 0 || a[0].atoms != b[0].atoms:
			x.atoms, y, b = b[0].atoms, b[0], b[1:]
		default:
			x, y, a, b = a[0], b[0], a[1:], b[1:]
		}
		factor, ok := combine(x.factor, y.factor)
		if !ok || len(out) == mostTerms {
			return poly{lost: true}
		}
		if factor != 0 {
			out = append(out, term{factor, x.atoms})
		}
	}
	return poly{terms: out}
}

func (p poly) times(q poly) poly {
	out := poly{lost: p.lost || q.lost}
	for _, y := range q.terms {
		row := make([]term, len(p.terms))
		for i, x := range p.terms {
			factor, m, n := x.factor*y.factor, x.atoms.degree(), y.atoms.degree()
			if factor == math.MinInt64 || factor/y.factor != x.factor || m+n > len(x.atoms) {
				return poly{lost: true}
			}
			if n > 0 {
				copy(x.atoms[m:], y.atoms[:n])
				slices.Sort(x.atoms[:m+n])
				slices.Reverse(x.atoms[:m+n])
			}
			row[i] = term{factor, x.atoms}
		}
		if len(q.terms) == 1 {
			return poly{row, out.lost}
		}
		out = out.plus(poly{terms: row})
	}
	return out
}

func (p poly) scaled(n int64) poly {
	if n == 1 {
		return p
	}
	return p.times(number(n))
}

func sum(a, b int64) (int64, bool) {
	s := a + b
	return s, s > a == (b > 0) && s != math.MinInt64
}

// divided returns q and r such that p = q*d + r, with as much as it can in q.
func (p poly) divided(d poly) (q, r poly) {
	lead := d.terms[0]
	for len(p.terms) > 0 && !p.lost {
		t, divides := p.terms[0], true
		for _, x := range lead.atoms[:lead.atoms.degree()] {
			var ok bool
			t.atoms, ok = t.atoms.without(x)
			divides = divides && ok
		}
		whole := t.factor%lead.factor == 0 || p.top() == 0
		if t.factor /= lead.factor; divides && whole && t.factor != 0 {
			q, p = q.plus(t.poly()), p.minus(d.times(t.poly()))
		} else {
			r, p.terms = r.plus(p.terms[0].poly()), p.terms[1:]
		}
	}
	return q, r.plus(p)
}

// linear returns a and b without x such that p = a*x + b. They are lost if there are none.
func (p poly) linear(x atom) (a, b poly) {
	a.lost, b.lost = p.lost, p.lost
	for _, t := range p.terms {
		if m, ok := t.atoms.without(x); !ok {
			b.terms = append(b.terms, t)
		} else if slices.Contains(m[:], x) {
			return poly{lost: true}, poly{lost: true}
		} else {
			a.terms = append(a.terms, term{t.factor, m})
		}
	}
	return a, b
}

// content returns the greatest common divisor of the factors of the terms with atoms.
func (p poly) content() int64 {
	var g int64
	for _, t := range p.terms {
		if t.atoms[0] != 0 {
			g = ints.GCD(g, t.factor)
		}
	}
	return g
}

// reduced divides p by its content, rounding the constant down, which keeps the truth of p >= 0.
func (p poly) reduced() poly {
	g := p.content()
	if g <= 1 || p.lost {
		return p
	}
	var out poly
	for _, t := range p.terms {
		factor := t.factor / g
		if t.factor%g < 0 {
			factor--
		}
		if factor != 0 {
			out.terms = append(out.terms, term{factor, t.atoms})
		}
	}
	return out
}

// absolute makes each factor positive.
func (p poly) absolute() poly { return p.greatest(p.negated()) }

// second returns p as another turn has it.
func (p poly) second() poly {
	p.terms = slices.Clone(p.terms)
	for i := range p.terms {
		for j, x := range p.terms[i].atoms {
			if x.class() == varying {
				p.terms[i].atoms[j] |= 1
			}
		}
	}
	return p
}

// moving returns the terms that vary between turns.
func (p poly) moving() poly {
	n := 0
	for n < len(p.terms) && p.terms[n].atoms[0].class() == varying {
		n++
	}
	return poly{p.terms[:n], p.lost}
}

// key is equal for equal polynomials.
func (p poly) key() string {
	var text []byte
	for _, t := range p.terms {
		text = strconv.AppendInt(append(text, '+'), t.factor, 10)
		for _, x := range t.atoms[:t.atoms.degree()] {
			text = strconv.AppendInt(append(text, '*'), int64(x), 16)
		}
	}
	return string(text)
}
