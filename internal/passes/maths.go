package passes

import (
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/maths"
)

// expandMaths spells out transcendental functions, so that they vectorise and agree across devices.
func expandMaths(k *ir.Kernel, _ Target) *ir.Kernel {
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
		if !v.Op.IsMaths() || v.Imm == ir.Native {
			return nil, false
		}
		return maths.Expand(c.Builder, v.Op, c.Args(v)...), true
	})
}
