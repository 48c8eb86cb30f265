package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// loadEarly repeats, before a For that will run, the reads and checks that open its first turn, if one of
// them loads the same in every turn. That changes nothing, but the next passes then drop it from the loop.
func loadEarly(k *ir.Kernel, _ Target) *ir.Kernel {
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
		if v.Op != ir.For {
			return nil, false
		}
		opening := invariantOpening(v)
		if len(opening) == 0 {
			return nil, false
		}
		args := c.Args(v)
		c.If(c.Op(ir.Lt, args[0], args[1]), func() {
			c.Define(v, args[0])
			for _, inner := range opening {
				c.Copy(inner)
			}
			c.Like(v, v.Type, args, c.Define, c.CopyBlock)
		}, nil)
		return nil, true
	})
}

// invariantOpening returns the start of a loop's body, as far as the last invariant Load that comes before any effect.
func invariantOpening(loop *ir.Value) []*ir.Value {
	written, changing, end := writtenIn(loop), map[*ir.Value]bool{loop: true}, 0
	for i, v := range loop.Body.Values {
		if !isReading(v) && !isCheck(v) && v.Op != ir.Poll {
			break
		}
		changing[v] = v.Op == ir.Get || written[v.Buffer] || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return changing[a] })
		if v.Op == ir.Load && !changing[v] {
			end = i + 1
		}
	}
	return loop.Body.Values[:end]
}
