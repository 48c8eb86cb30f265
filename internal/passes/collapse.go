package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// fullLoop is how many turns keep a work group busy.
const fullLoop = 1024

// collapse makes one Lanes loop of a short one and the loops that hold nothing else, so that no thread is idle:
//
//	for i in [a, b) {                       lanes t in [0, 3*(b-a)) {
//	  lanes j in [0, 3) { y[3*i+j] = 0 }      y[3*(a + t/3) + t%3] = 0
//	}                                       }
//
// A For takes part only if its addresses show that its turns are independent.
func collapse(k *ir.Kernel, _ Target) *ir.Kernel {
	if k.Group > 0 {
		return k
	}
	f := &collapser{nesting: nestingOf(k), used: usedResults(k)}
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
		if !isCounted(v) || f.isInATurn(v) {
			return nil, false
		}
		nest := f.nest(v)
		if len(nest) < 2 {
			return nil, false
		}
		step, bounds := int64(v.Imm), c.Args(v)
		outer := c.With(ir.Div, c.With(ir.Add, c.Sub(bounds[1], bounds[0]), step-1), step)
		turns, exact := extent(v)
		if exact {
			outer = c.Index(int(turns))
		}
		var size uint64
		if turns*turnsOf(nest[1:]) < unbounded {
			size = ir.Short
		}
		c.Lanes(c.Index(0), c.With(ir.Mul, outer, turnsOf(nest[1:])), func(t *ir.Value) {
			for n, loop := range nest {
				turn, inner := t, turnsOf(nest[n+1:])
				if inner > 1 {
					turn, t = c.Pure(ir.Div, t.Type, size, t, c.Index(int(inner))), c.Pure(ir.Rem, t.Type, size, t, c.Index(int(inner)))
				} else {
					t = c.Index(0)
				}
				c.Define(loop, c.Add(c.Of(loop.Args[0]), c.With(ir.Mul, turn, int64(loop.Imm))))
				for _, statement := range loop.Body.Values {
					if !slices.Contains(nest, statement) {
						c.Copy(statement)
					}
				}
			}
		})
		return nil, true
	})
}

type collapser struct {
	nesting
	used map[*ir.Value]bool
}

// isInATurn reports whether one thread will run v alone.
func (f *collapser) isInATurn(v *ir.Value) bool {
	for v = f.nesting[v]; v != nil; v = f.nesting[v] {
		if v.Op == ir.Lanes && onlyLoop(v) == nil {
			return true
		}
	}
	return false
}

// onlyLoop returns the Lanes loop, or the nest around one, that is all that a loop does, or nil.
func onlyLoop(loop *ir.Value) *ir.Value {
	values := loop.Body.Values
	at := slices.IndexFunc(values, func(v *ir.Value) bool { return !v.Op.IsPure() && v.Op != ir.Poll })
	if at < 0 || at != len(values)-1 || values[at].Op != ir.Lanes && (values[at].Op != ir.For || onlyLoop(values[at]) == nil) {
		return nil
	}
	return values[at]
}

// nest returns the loops from this one inwards that can be one Lanes loop.
func (f *collapser) nest(loop *ir.Value) []*ir.Value {
	inner := onlyLoop(loop)
	if inner == nil {
		if loop.Op == ir.Lanes {
			return []*ir.Value{loop}
		}
		return nil
	}
	rest := f.nest(inner)
	if rest == nil || turnsOf(rest) >= fullLoop || loop.Op == ir.For && !f.isIndependent(loop) {
		return nil
	}
	return append([]*ir.Value{loop}, rest...)
}

func (f *collapser) isIndependent(loop *ir.Value) bool {
	written, first := writtenIn(loop), map[*ir.Buffer]*ir.Value{}
	commuting, apart := map[*ir.Buffer]bool{}, map[*ir.Buffer]bool{}
	return !has(loop, func(v *ir.Value) bool {
		buf := v.Buffer
		if !written[buf] {
			return false
		}
		if first[buf] == nil {
			first[buf], commuting[buf], apart[buf] = v, true, f.movesOn(loop, v.Args[0])
		}
		commuting[buf] = commuting[buf] && commute(first[buf], v, f.used)
		apart[buf] = apart[buf] && sameElement(first[buf], v)
		return !commuting[buf] && !apart[buf]
	})
}
