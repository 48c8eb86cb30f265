package depend

import (
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A site is where an access lands, at some fineness. Two sites meet if all their coordinates do.
type site struct {
	*access
	coordinates []form
	// width is how many bytes the last coordinate spans, or zero if it is not a byte.
	width int
	// geometry is equal for sites whose coordinates can be compared.
	geometry string
	// family is equal for sites that differ only by amounts that are the same in every turn.
	family    string
	knowledge knowledge
}

// context returns what is known when an access happens.
func (s *survey) context(at *access) *knowledge {
	if at.knowledge != nil {
		return at.knowledge
	}
	k := &knowledge{}
	for _, axis := range s.axes {
		s.include(k, s.whole(axis))
	}
	k.learn(s.guarded(at.guard))
	for _, c := range at.checks {
		k.learn(s.checked(c))
	}
	at.knowledge = k
	return k
}

// index returns the form of an operand that is known to be below limit, if that is not zero.
func (s *survey) index(t *site, n *node, limit int) form {
	s.tame(&t.knowledge, n)
	f := s.form(n)
	s.include(&t.knowledge, f.poly)
	if f.isAtom() {
		t.knowledge.learn(s.inRange(f, limit))
	}
	return f
}

func (s *survey) inRange(f form, limit int) *knowledge {
	key := ranged{f.top(), f.needs, limit}
	if s.ranges[key] == nil {
		k := &knowledge{}
		if limit == 0 {
			k.between(number(-huge), f.poly, number(huge), f.needs)
		} else {
			k.between(poly{}, f.poly, number(int64(limit)-1), f.needs)
		}
		s.ranges[key] = k
	}
	return s.ranges[key]
}

type ranged struct {
	atom  atom
	needs *claim
	limit int
}

// A view is a fineness at which accesses are compared.
type view func(s *survey, t *site)

// cells compares the cells of fields.
func cells(s *survey, t *site) {
	for axis, n := range t.args[:t.Axes()] {
		t.coordinates = append(t.coordinates, s.index(t, n, t.Root.Layout.Shape[axis]))
	}
}

// scalars compares bytes.
func scalars(s *survey, t *site) {
	cells(s, t)
	address := form{number(int64(t.Offset)), always}
	for i, step := range t.Steps {
		f := s.index(t, t.args[t.Axes()+i], step.Len)
		address = form{address.plus(f.times(number(int64(step.Stride)))), both(address.needs, f.needs)}
	}
	t.coordinates, t.width = append(t.coordinates, address), t.size
}

// grains compares the groups of cells that become active together.
func grains(s *survey, t *site) {
	layout := t.Root.Layout
	t.geometry = geometry(t.Root)
	for axis, grain := range layout.Grain {
		if grain >= layout.Shape[axis] || layout.IsList && axis == len(layout.Grain)-1 {
			continue
		}
		f := s.index(t, t.args[axis], layout.Shape[axis])
		if grain > 1 {
			f = s.divide(division{x: t.args[axis], by: s.constant(ir.Int64, int64(grain)), down: true}, ir.Div)
			s.include(&t.knowledge, f.poly)
			t.knowledge.learn(s.inRange(f, (layout.Shape[axis]+grain-1)/grain))
		}
		t.coordinates = append(t.coordinates, f)
	}
}

func geometry(root *routine.Root) string {
	return fmt.Sprint(root.Layout.Shape, root.Layout.Grain, root.Layout.IsList)
}

// sites places some accesses, and puts those of a family together.
func (s *survey) sites(accesses []*access, place view) []*site {
	var families [][]*site
	numbers := map[string]int{}
	for _, at := range accesses {
		s.steps = stepsForAccess
		t := &site{access: at}
		t.knowledge.learn(s.context(at))
		place(s, t)
		t.family = fmt.Sprint(t.geometry, t.width)
		for _, f := range t.coordinates {
			t.family += ";" + f.moving().key()
		}
		if _, ok := numbers[t.family]; !ok {
			numbers[t.family], families = len(families), append(families, nil)
		}
		families[numbers[t.family]] = append(families[numbers[t.family]], t)
	}
	for _, family := range families {
		slices.SortStableFunc(family, func(a, b *site) int {
			return slices.CompareFunc(a.coordinates, b.coordinates, func(f, g form) int {
				if d := f.minus(g.poly); len(d.terms) > 0 {
					return int(max(-1, min(d.terms[0].factor, 1)))
				}
				return 0
			})
		})
	}
	return slices.Concat(families...)
}

// hull returns one site that covers a family: each factor in which they differ becomes a bounded atom.
func (s *survey) hull(family []*site) *site {
	if len(family) == 1 {
		return family[0]
	}
	h := *family[0]
	h.coordinates = slices.Clone(h.coordinates)
	for i, list := range h.knowledge.lists() {
		*list = slices.DeleteFunc(slices.Clone(*list), func(f *fact) bool {
			return slices.ContainsFunc(family, func(t *site) bool { return !slices.Contains(*t.knowledge.lists()[i], f) })
		})
	}
	for axis, base := range h.coordinates {
		f := &h.coordinates[axis]
		var above, below, spacing poly
		for _, t := range family {
			d := t.coordinates[axis].minus(base.poly)
			above, below = above.greatest(d), below.greatest(d.negated())
			spacing = spacing.merge(d, func(a, b int64) (int64, bool) { return ints.GCD(a, b), true })
			f.needs = both(f.needs, t.coordinates[axis].needs)
		}
		f.poly = f.minus(below)
		span := above.plus(below)
		if f.lost = f.lost || span.lost || spacing.lost; f.lost {
			continue
		}
		for i, t := range spacing.terms {
			x := s.newAtom(opaque(ir.Int64, varying), nil).poly()
			h.knowledge.between(poly{}, x, number(span.terms[i].factor/t.factor), always)
			f.poly = f.plus(x.times(t.poly()))
		}
	}
	return &h
}

// apart returns a claim under which no turn's a meets another turn's b.
func (s *survey) apart(a, b *site) *claim {
	var m meeting
	for i, list := range m.lists() {
		*list = slices.Clone(*a.knowledge.lists()[i])
		for _, f := range *b.knowledge.lists()[i] {
			*list = append(*list, &fact{p: f.p.second(), needs: f.needs})
		}
	}
	m.facts = distinct(m.facts)
	for _, axis := range s.axes {
		x := s.whole(axis)
		m.gaps = append(m.gaps, &fact{x.second().minus(x), always, true})
	}
	if a.geometry != b.geometry {
		return s.refute(m)
	}
	var equations []*fact
	for axis, f := range a.coordinates {
		g := b.coordinates[axis]
		d := f.minus(g.second())
		if axis == len(a.coordinates)-1 && a.width != b.width {
			// The narrower scalar starts somewhere inside the wider one.
			x, spare := s.newAtom(opaque(ir.Int64, varying), nil).poly(), int64(b.width-a.width)
			m.facts = append(m.facts, &fact{p: x.add(-min(spare, 0)), needs: always}, &fact{p: x.negated().add(max(spare, 0)), needs: always})
			d = d.minus(x)
		}
		// Equal indices differ by a multiple of 2^64, which a small difference shows to be zero.
		if needs := both(s.small(m.facts, d, roomy), both(f.needs, g.needs)); needs != never {
			equations = append(equations, &fact{d, needs, true})
		}
		m.unequal = append(m.unequal, s.tickets(f.poly, g.poly)...)
	}
	m.equations = append(equations, m.equations...)
	return s.refute(m)
}

// tickets says that two turns have not drawn the same number from a counter.
func (s *survey) tickets(p, q poly) []*fact {
	var unequal []*fact
	for x := range p.atoms {
		for y := range q.atoms {
			if ticket := s.about(x).node.ticket; ticket != "" && ticket == s.about(y).node.ticket {
				unequal = append(unequal, &fact{x.poly().minus(y.poly().second()), always, true})
			}
		}
	}
	return unequal
}
