package compute

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A cell is a local variable that holds one scalar. It becomes an ir.Var only
// if it must, so that constants and indices reach their uses as they are.
type cell struct {
	name string
	id   lesson
	home *region

	variable *ir.Value
	value    *ir.Value // what it holds, while valueIn is open
	valueIn  *region
	trusted  *region // the outermost loop in which value was used as if nothing there changed it
	changes  int
	born     int // how many expressions had been translated
	declared origin.Pos

	copyOf *extent // the notebook's memory that it was read from before the launch
}

func (t *translator) newCell(name string, about any, part int, first *ir.Value) *cell {
	return &cell{name: name, id: lesson{about, changesInLoop, part}, home: t.region, value: first, valueIn: t.region, born: t.expressions, declared: t.pos()}
}

func (t *translator) get(c *cell) *ir.Value {
	if t.watched != nil {
		*t.watched = append(*t.watched, c)
	}
	if c.value != nil && !c.valueIn.closed {
		loop := t.loopSince(c.valueIn)
		if loop == nil {
			return c.value
		}
		if !t.known[c.id] {
			if !c.trusted.outlasts(loop) || c.trusted == nil {
				c.trusted = loop
			}
			return c.value
		}
	}
	c.value, c.valueIn = t.Get(t.variable(c)), t.region
	return c.value
}

func (t *translator) set(c *cell, x *ir.Value) {
	t.change(c)
	if c.variable != nil || t.region != c.home {
		t.Set(t.variable(c), x)
	}
	c.value, c.valueIn = x, t.region
}

func (t *translator) change(c *cell) {
	c.changes++
	t.oldestChanged = min(t.oldestChanged, c.born)
	if c.trusted != nil && !c.trusted.closed {
		t.learn(c.id)
	}
	t.keepInMemory(c)
}

// combine updates c by op, atomically if a parallel loop may share it, and returns what it held.
func (t *translator) combine(c *cell, op ir.Op, x *ir.Value) *ir.Value {
	if ranged := t.region.ranged; ranged == nil || ranged.depth <= c.home.depth {
		old := t.get(c)
		t.set(c, t.Op(op, old, x))
		return old
	}
	t.change(c)
	old := t.do(routine.Action{Verb: routine.Combine, Op: op}, x.Type.Kind, t.variable(c), x)
	c.value = nil
	return old
}

func (t *translator) variable(c *cell) *ir.Value {
	if c.variable == nil {
		t.Within(c.home.block, func() {
			c.variable = t.Var(c.value)
			if c.name != "" {
				t.Do(routine.Action{Verb: routine.Name, Text: c.name, Pos: c.declared}, ir.Void, c.variable)
			}
		})
	}
	return c.variable
}

// A reference is a value that leads somewhere: a slice, pointer, field, function or string.
// Where it leads is settled when the kernel is compiled, and only the numbers may vary.
type reference struct {
	to    place // nil if that has always been nil; for a slice, its array
	count int   // the length of a slice's array, or zero if only the call can tell

	valid           *ir.Value // it is not nil
	start, len, cap *ir.Value // of a slice
	limit           *ir.Value // how far it may be extended: no further than the kernel was given
}

func (t *translator) referTo(p place) reference {
	return reference{to: p, valid: t.bool(p != nil), start: t.int(0), len: t.int(0), cap: t.int(0), limit: t.int(0)}
}

const ownNumbers = 5

func (r reference) numbers() []*ir.Value {
	numbers := []*ir.Value{r.valid, r.start, r.len, r.cap, r.limit}
	if m, ok := r.to.(*memory); ok {
		numbers = append(numbers, m.indices...)
	}
	return numbers
}

func (r reference) with(numbers []*ir.Value) reference {
	r.valid, r.start, r.len, r.cap, r.limit = numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]
	if m, ok := r.to.(*memory); ok {
		moved := *m
		moved.indices = numbers[ownNumbers:]
		r.to = &moved
	}
	return r
}

// leadsLike reports whether r and other differ only in their numbers.
func (r reference) leadsLike(other reference) bool {
	a, _ := r.to.(*memory)
	b, _ := other.to.(*memory)
	if a != nil && b != nil {
		return r.count == other.count && a.Root == b.Root && a.Offset == b.Offset && slices.Equal(a.Steps, b.Steps)
	}
	return r.to == other.to
}

// A holder is a local variable that holds a reference.
type holder struct {
	name    string
	about   any
	part    int
	home    *region
	like    reference
	numbers []*cell
	wasRead bool
}

// numbersPerHolder keeps the lessons about one variable's holders apart.
const numbersPerHolder = 32

func (t *translator) newHolder(name string, about any, part int, first reference) *holder {
	h := &holder{name: name, about: about, part: part, home: t.region, like: first}
	t.addNumbers(h, first.numbers())
	return h
}

func (t *translator) addNumbers(h *holder, first []*ir.Value) {
	for _, x := range first {
		c := t.newCell(h.name, h.about, -1-h.part*numbersPerHolder-len(h.numbers), x)
		c.home, c.valueIn = h.home, h.home
		h.numbers = append(h.numbers, c)
	}
}

func (t *translator) held(h *holder) reference {
	h.wasRead = true
	numbers := make([]*ir.Value, len(h.numbers))
	for i, c := range h.numbers {
		numbers[i] = t.get(c)
	}
	return h.like.with(numbers)
}

func (t *translator) hold(h *holder, r reference) {
	if r.to != nil && !r.leadsLike(h.like) {
		t.redirect(h, r)
	}
	for i, x := range r.numbers() {
		if c := h.numbers[i]; !t.isAlways(c, x) {
			t.set(c, x)
		}
	}
}

// isAlways reports whether c holds x here in every turn of the loops around, so that it needs no variable for that.
// It reads c, since a change further on in one of those loops must then be learned.
func (t *translator) isAlways(c *cell, x *ir.Value) bool {
	return c.variable == nil && c.value == x && !t.known[c.id] && t.get(c) == x
}

// redirect makes h lead where r does, if that is so however the kernel runs.
func (t *translator) redirect(h *holder, r reference) {
	switch {
	case t.region == h.home:
	case h.like.to != nil || h.wasRead && t.loopSince(h.home) != nil:
		t.refuse("%s would refer to different things as the kernel runs, which it must know when it is compiled; "+
			"choose or swap them in the caller, or put what uses each in a helper and call that on both sides of an if", h.name)
	case !homeOf(r.to).outlasts(h.home) || t.isPerTurn(r.to) && h.home.depth <= homeOf(r.to).depth:
		t.refuse("%s would outlive the block that declares what it refers to; declare that beside %[1]s, or copy the value", h.name)
	}
	t.change(h.numbers[0]) // what was read through h is out of date, even if its numbers stay
	h.like, h.numbers = r, h.numbers[:ownNumbers]
	t.addNumbers(h, slices.Repeat([]*ir.Value{t.int(0)}, len(r.numbers())-ownNumbers))
}
