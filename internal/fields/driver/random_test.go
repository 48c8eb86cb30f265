package driver_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln-nb/kiln/internal/device/devicetest"
	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A term is an int, as a routine has it and as Go works it out.
type term struct {
	value *ir.Value
	now   *int64
}

// A twinArray is an array of the routine, and what it should hold.
type twinArray struct {
	array
	want *[]int64
}

// A composer writes a random routine, and beside it Go closures that do the same in order.
type composer struct {
	*rig
	random           *rand.Rand
	ops              []ir.Op // for variables; updates by them may be made in any order
	terms, variables []term
	indices          []term // below side
	arrays           []twinArray
	code             []func()
}

const side = 24

func pick[T any](c *composer, from ...T) T { return from[c.random.IntN(len(from))] }

func (c *composer) define(v *ir.Value, compute func() int64) term {
	now := new(int64)
	c.code = append(c.code, func() { *now = compute() })
	return term{v, now}
}

func (c *composer) constant(n int) term { return c.define(c.int(n), func() int64 { return int64(n) }) }

func (c *composer) apply(op ir.Op, x, y term) term {
	do := withBits[int64]()[op]
	return c.define(c.Op(op, x.value, y.value), func() int64 { return do(*x.now, *y.now) })
}

func (c *composer) index() term {
	if len(c.indices) > 0 && c.random.IntN(4) > 0 {
		return pick(c, c.indices[0], c.indices[len(c.indices)-1])
	}
	return c.apply(ir.And, pick(c, c.terms...), c.constant(pick(c, 0, 7, 15)))
}

func (c *composer) expression() term {
	switch c.random.IntN(6) {
	case 0:
		v := pick(c, c.variables...)
		return c.define(c.Get(v.value), func() int64 { return *v.now })
	case 1:
		a, i := pick(c, c.arrays...), c.index()
		return c.define(a.at(i.value), func() int64 { return (*a.want)[*i.now] })
	case 2, 3:
		return c.apply(pick(c, ir.Add, ir.Mul, ir.Xor), c.expression(), pick(c, c.terms...))
	}
	return pick(c, c.terms...)
}

// block writes some statements in a scope of their own, which has index if that is not nil.
func (c *composer) block(depth int, index *term) func() {
	outer := *c
	c.code = nil
	if index != nil {
		c.terms, c.indices = append(slices.Clip(c.terms), *index), append(slices.Clip(c.indices), *index)
	}
	for range 1 + c.random.IntN(3) {
		c.statement(depth)
	}
	code := c.code
	*c = outer
	return func() {
		for _, do := range code {
			do()
		}
	}
}

func (c *composer) statement(depth int) {
	op := pick(c, c.ops...)
	combine := withBits[int64]()[op]
	var do func()
	switch x := c.expression(); c.random.IntN(8 + 3*depth) {
	case 0:
		c.terms = append(c.terms, x)
		c.variables = append(c.variables, c.define(c.Var(x.value), func() int64 { return *x.now }))
		return
	case 1:
		v := pick(c, c.variables...)
		c.Set(v.value, x.value)
		do = func() { *v.now = *x.now }
	case 2, 3:
		v := pick(c, c.variables...)
		c.combine(op, v.value, x.value)
		do = func() { *v.now = combine(*v.now, *x.now) }
	case 4:
		a, i := pick(c, c.arrays...), c.index()
		a.set(x.value, i.value)
		do = func() { (*a.want)[*i.now] = *x.now }
	case 5, 6:
		a, i := pick(c, c.arrays...), c.index()
		a.update(ir.Add, x.value, i.value)
		do = func() { (*a.want)[*i.now] += *x.now }
	case 7:
		a := twinArray{c.local(ir.Int64, pick(c, c.int(side), c.terms[0].value), false), new([]int64)}
		c.arrays = append(c.arrays, a)
		do = func() { *a.want = make([]int64, side) }
	default:
		do = c.compound(depth-1, x)
	}
	c.code = append(c.code, do)
}

func (c *composer) compound(depth int, x term) func() {
	var body, otherwise func()
	i := term{now: new(int64)}
	repeat := func(n *int64) func() {
		return func() {
			for *i.now = 0; *i.now < *n; *i.now++ {
				body()
			}
		}
	}
	switch c.random.IntN(6) {
	case 0:
		c.If(c.With(ir.Eq, c.With(ir.And, c.Add(x.value, c.terms[0].value), 1), 0), func() { body = c.block(depth, nil) }, func() { otherwise = c.block(depth, nil) })
		return func() { []func(){body, otherwise}[*x.now&1]() }
	case 1:
		n := c.apply(ir.And, c.apply(ir.Add, x, c.terms[0]), c.constant(3))
		c.For(c.Index(0), c.Convert(n.value, ir.Index), 1, func(k *ir.Value) {
			i.value = c.Convert(k, ir.Int64)
			body = c.block(depth, &i)
		})
		return repeat(n.now)
	}
	n := pick(c, c.terms[0], c.terms[0], c.constant(side), c.index())
	c.Range(c.pos(), routine.Loop{InOrder: c.random.IntN(8) == 0}, nil, []*ir.Value{n.value}, func(index []*ir.Value) {
		i.value = index[0]
		body = c.block(depth, &i)
	})
	return repeat(n.now)
}

func TestRandomRoutinesDoWhatTheyWouldInOrder(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, r *rig) {
		seeds := devicetest.Sample[uint64](4, 8)
		if r.device.Name == "GO" { // which compiles in no time
			seeds = devicetest.Sample[uint64](80, 1000)
		} else if r.device.Caps.Apart && *full {
			seeds = 40
		} else if r.device.Caps.Group > 0 { // these compile slowest
			seeds = 2
		}
		for seed := range seeds {
			c := &composer{rig: newRig(t, r.device), random: rand.New(rand.NewPCG(seed, 1))}
			c.ops = pick(c, []ir.Op{ir.Add, ir.Sub}, []ir.Op{ir.Add}, []ir.Op{ir.Max}, []ir.Op{ir.Xor})
			for _, n := range []int{side, 5, -77} {
				x := c.define(c.param(n), func() int64 { return int64(n) })
				c.terms, c.variables = append(c.terms, x), append(c.variables, c.define(c.Var(x.value), func() int64 { return *x.now }))
			}
			var got [4][]int64
			for n := range got {
				got[n] = tabulate(side, func(int) int64 { return c.random.Int64N(100) })
				c.arrays = append(c.arrays, twinArray{slice(c.rig, got[n]), new(slices.Clone(got[n]))})
			}
			for range 3 {
				c.code = append(c.code, c.block(3, nil))
			}
			for _, v := range c.variables {
				c.result(c.Get(v.value))
			}
			for _, do := range c.code {
				do()
			}
			equal(t, fmt.Sprint("variables of seed ", seed), c.run(), tabulate(len(c.variables), func(n int) uint64 { return uint64(*c.variables[n].now) }))
			for n := range got {
				equal(t, fmt.Sprint("array ", n, " of seed ", seed), got[n], *c.arrays[n].want)
			}
		}
	})
}
