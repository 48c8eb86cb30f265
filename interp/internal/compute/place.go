package compute

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A value is an *ir.Value, a reference, a tuple for a record or an array, or for
// a bulky one a *memory that nothing will change, or nil if that is zero.
type value any

type tuple []value

// A place is what can be assigned to or referred to: a *cell, *holder, *group, *choice, *memory or
// *hosted; or, as the end of a reference only, a *boundField, *callee, *grid, constant string or foreign.
type place any

// A typed is a place with its shape.
type typed struct {
	place
	*shape
}

// A group is a record or an array whose parts are variables of their own.
type group struct {
	parts []place
	home  *region
}

// A choice is an element of a group, at an index that is not constant.
type choice struct {
	index   *ir.Value
	options []place
	home    *region
}

// A memory is a plain value in a root.
type memory struct {
	routine.Place
	indices []*ir.Value
	home    *region // of a Local root
	extent  *extent // of Go's own memory
}

// foreign is the end of a reference that a kernel can pass on, but not follow.
type foreign struct{ name string }

func (m *memory) at(offset int) *memory {
	moved := *m
	moved.Offset += offset
	return &moved
}

func (m *memory) step(step routine.Step, index *ir.Value) *memory {
	moved := *m
	moved.Steps, moved.indices = append(slices.Clip(m.Steps), step), append(slices.Clip(m.indices), index)
	return &moved
}

// homeOf returns the region outside which p does not exist, or nil.
func homeOf(p place) *region {
	switch p := p.(type) {
	case *cell:
		return p.home
	case *holder:
		return p.home
	case *group:
		return p.home
	case *choice:
		return p.home
	case *memory:
		return p.home
	case *callee:
		return p.home
	case *grid:
		return p.home
	}
	return nil
}

// markPerTurn notes that p is one variable here, where Go makes a new one in each turn of a loop.
func (t *translator) markPerTurn(p place) {
	switch p := p.(type) {
	case *memory:
		t.perTurn[p.Root] = true
	case *group:
		for _, part := range p.parts {
			t.markPerTurn(part)
		}
	}
	t.perTurn[p] = true
}

func (t *translator) isPerTurn(p place) bool {
	m, inMemory := p.(*memory)
	return t.perTurn[p] || inMemory && t.perTurn[m.Root]
}

func (t *translator) zero(s *shape) value {
	switch {
	case s.bulky:
		return nil
	case s.class == scalar:
		return t.Word(ir.Scalar(s.kind), 0)
	case s.class == record || s.class == array:
		return t.eachPart(s, func(_ int, part member) value { return t.zero(part.shape) })
	case s.class == text:
		return t.referTo("")
	}
	return t.referTo(nil)
}

func (t *translator) eachPart(s *shape, f func(i int, part member) value) tuple {
	parts := t.parts(s)
	all := make(tuple, len(parts))
	for i, part := range parts {
		all[i] = f(i, part)
	}
	return all
}

// local declares a variable. about identifies it from one attempt to the next.
func (t *translator) local(name string, about any, s *shape, first value) place {
	leaves := 0
	var declare func(s *shape, first value) place
	declare = func(s *shape, first value) place {
		leaves++
		switch {
		case s.bulky:
			m := t.allocate(name, s.size, t.int(1))
			if first != nil {
				t.store(typed{m, s}, first)
			}
			return m
		case s.class == scalar:
			return t.newCell(name, about, leaves, first.(*ir.Value))
		case s.class == record || s.class == array:
			g := &group{home: t.region}
			for i, part := range t.parts(s) {
				g.parts = append(g.parts, declare(part.shape, first.(tuple)[i]))
			}
			return g
		}
		return t.newHolder(name, about, leaves, first.(reference))
	}
	return declare(s, first)
}

// temporary returns a place from which parts of v can be read.
func (t *translator) temporary(s *shape, v value) typed {
	if m, ok := v.(*memory); ok {
		return typed{m, s}
	}
	return typed{t.local("a value", t.frame.at, s, v), s}
}

// allocate declares zeroed memory for count things of a size.
func (t *translator) allocate(name string, size int, count *ir.Value) *memory {
	root := t.Root(routine.Root{Name: name, Local: true})
	t.do(routine.Action{Verb: routine.Declare, Place: routine.Place{Root: root, Steps: []routine.Step{{Stride: size}}}}, ir.Void, count)
	return &memory{Place: routine.Place{Root: root}, home: t.region}
}

// part returns a record's member, or an array's element.
func (t *translator) part(p place, i int, m member) typed {
	switch p := p.(type) {
	case *group:
		return typed{p.parts[i], m.shape}
	case *choice:
		inner := &choice{index: p.index, home: p.home}
		for _, option := range p.options {
			inner.options = append(inner.options, t.part(option, i, m).place)
		}
		return typed{inner, m.shape}
	case *memory:
		return typed{p.at(m.offset), m.shape}
	}
	return t.hostedPart(p.(*hosted), i, m)
}

// element returns an element of an array of count, at an index that has been checked.
func (t *translator) element(p place, count int, elem *shape, index *ir.Value) typed {
	if m, ok := p.(*memory); ok {
		return typed{m.step(routine.Step{Stride: elem.size, Len: count}, index), elem}
	}
	at := func(i int) typed { return t.part(p, i, member{shape: elem, offset: i * elem.size}) }
	i, constant := known(index)
	switch {
	case count == 0 || constant && (i < 0 || i >= count) && t.inputs.actual: // the check has failed
		return t.temporary(elem, t.zero(elem))
	case constant:
		return at(min(max(i, 0), count-1))
	case !elem.plain:
		t.refuse("an index among values of type %v must be constant in a kernel; use an if, or give the kernel the one that it needs", elem)
	}
	c := &choice{index: index, home: t.region}
	for i := range count {
		c.options = append(c.options, at(i).place)
	}
	return typed{c, elem}
}

func (t *translator) load(p typed) value {
	if p.bulky {
		copied := t.allocate("a copy", p.size, t.int(1))
		t.copyBulk(typed{copied, p.shape}, p.place)
		return copied
	}
	if p.class == record || p.class == array {
		return t.eachPart(p.shape, func(i int, m member) value { return t.load(t.part(p.place, i, m)) })
	}
	switch from := p.place.(type) {
	case *cell:
		return t.get(from)
	case *holder:
		return t.held(from)
	case *memory:
		return t.do(routine.Action{Verb: routine.Read, Place: from.Place}, p.kind, from.indices...)
	case *choice:
		x := t.load(typed{from.options[0], p.shape}).(*ir.Value)
		for i, option := range from.options[1:] {
			x = t.Select(t.With(ir.Eq, from.index, int64(i+1)), t.load(typed{option, p.shape}).(*ir.Value), x)
		}
		return x
	}
	return t.hostedReference(p.place.(*hosted), p.shape)
}

func (t *translator) store(p typed, v value) {
	switch {
	case p.bulky:
		t.copyBulk(p, v)
		return
	case p.class == record || p.class == array:
		for i, m := range t.parts(p.shape) {
			if m.name != "_" {
				t.store(t.part(p.place, i, m), v.(tuple)[i])
			}
		}
		return
	}
	switch to := p.place.(type) {
	case *cell:
		t.set(to, v.(*ir.Value))
	case *holder:
		t.hold(to, v.(reference))
	case *memory:
		t.write(routine.Write, 0, to, v.(*ir.Value))
	case *choice:
		t.choose(to, func(option place) { t.store(typed{option, p.shape}, v) })
	case *hosted:
		t.refuse("a kernel cannot change which %v %s is; assign to it in the caller", p.shape, to.name)
	}
}

// update combines x into a scalar by op, atomically where that matters, and returns what it held.
func (t *translator) update(p place, op ir.Op, x *ir.Value) *ir.Value {
	t.needArithmetic(x.Type.Kind)
	switch to := p.(type) {
	case *cell:
		return t.combine(to, op, x)
	case *choice:
		old := t.newCell("", nil, 0, x)
		t.choose(to, func(option place) { t.set(old, t.update(option, op, x)) })
		return t.get(old)
	}
	return t.write(routine.Update, op, p.(*memory), x)
}

func (t *translator) choose(c *choice, use func(option place)) {
	for i, option := range c.options {
		t.when(t.With(ir.Eq, c.index, int64(i)), func() { use(option) }, nil)
	}
}

func (t *translator) write(verb routine.Verb, op ir.Op, to *memory, x *ir.Value) *ir.Value {
	if to.extent != nil {
		to.extent.written = true
	}
	result := ir.Void
	if verb == routine.Update {
		result = x.Type.Kind
	}
	return t.do(routine.Action{Verb: verb, Op: op, Place: to.Place}, result, append(slices.Clip(to.indices), x)...)
}

// copyBulk fills a bulky place from another, or with zeros if that is nil.
func (t *translator) copyBulk(to typed, from place) {
	t.inBulk(to.shape, []place{to.place, from}, func(s *shape, at []place) {
		if at[1] == nil {
			t.store(typed{at[0], s}, t.zero(s))
		} else {
			t.store(typed{at[0], s}, t.load(typed{at[1], s}))
		}
	})
}

// inBulk goes through several places of one shape together, and visits each part that fits in registers. A nil place stays nil.
func (t *translator) inBulk(s *shape, places []place, visit func(*shape, []place)) {
	descend := func(inner *shape, into func(place) typed) {
		parts := make([]place, len(places))
		for i, p := range places {
			if p != nil {
				parts[i] = into(p).place
			}
		}
		t.inBulk(inner, parts, visit)
	}
	switch {
	case !s.bulky:
		visit(s, places)
	case s.class == record:
		for i, m := range s.members {
			if m.name != "_" {
				descend(m.shape, func(p place) typed { return t.part(p, i, m) })
			}
		}
	default:
		elem := t.shape(s.elem)
		t.count(t.int(0), t.int(s.length), 1, func(i *ir.Value) {
			descend(elem, func(p place) typed { return t.element(p, s.length, elem, i) })
		})
	}
}

// scalars returns the scalars of a plain value that is not bulky, in the order of their offsets.
func scalars(v value) (all []*ir.Value) {
	if x, ok := v.(*ir.Value); ok {
		return []*ir.Value{x}
	}
	for _, part := range v.(tuple) {
		all = append(all, scalars(part)...)
	}
	return all
}
