package passes

import "github.com/kiln-nb/kiln/internal/ir"

// prune drops the instructions whose results nothing needs.
func prune(k *ir.Kernel, _ Target) *ir.Kernel {
	var all []*ir.Value
	k.Body.Walk(func(v *ir.Value) { all = append(all, v) })
	needed := map[*ir.Value]bool{}
	for i := len(all) - 1; i >= 0; i-- {
		v := all[i]
		if needed[v] || !v.Op.IsPure() && v.Op != ir.Load && v.Op != ir.Get {
			needed[v] = true
			for _, a := range v.Args {
				needed[a] = true
			}
		}
	}
	return ir.Rewrite(k, func(_ *ir.Copier, v *ir.Value) (*ir.Value, bool) { return nil, !needed[v] })
}
