package lower

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// slots holds a function's slot, or one for each instance of a generic function.
type slots struct {
	instances []*instance
	shelved   []*instance // those past maxRetired
}

type instance struct {
	args []types.Type
	slot *rt.Func
	from token.Pos // of the declaration that its body was made from
}

// maxRetired is how many of a function's instances for types that have since been replaced
// follow a new declaration at once. Otherwise each edit of a type would slow its cell for good.
const maxRetired = 4

// Instances is a check.InstancesFunc.
func (l *Linker) Instances(f *types.Func) (args [][]types.Type) {
	s, retired := l.funcs[f], 0
	if s == nil {
		return nil
	}
	for i, inst := range slices.Backward(s.instances) {
		if slices.ContainsFunc(inst.args, l.mentionsRetired) {
			if retired++; retired > maxRetired {
				s.instances, s.shelved = slices.Delete(s.instances, i, i+1), append(s.shelved, inst)
				continue
			}
		}
		args = append(args, inst.args)
	}
	return args
}

func (l *Linker) mentionsRetired(t types.Type) (found bool) {
	typewalk.Walk(t, func(t types.Type) bool {
		named, ok := t.(*types.Named)
		found = found || ok && l.retired[named.Obj()]
		return !found
	})
	return found
}

// declaredSlot returns the slot of a function or of its instance, and whether it has the right body.
func (k *link) declaredSlot(obj *types.Func, args []types.Type) (slot *rt.Func, known bool) {
	s := k.funcs[obj]
	if s == nil {
		s = new(slots)
		k.funcs[obj] = s
		k.undo = append(k.undo, func() { delete(k.funcs, obj) })
	}
	hasArgs := func(inst *instance) bool { return slices.EqualFunc(inst.args, args, types.Identical) }
	candidates := s.instances
	if !slices.ContainsFunc(candidates, hasArgs) && slices.ContainsFunc(args, k.mentionsRetired) {
		candidates = s.shelved
	}
	for _, inst := range candidates {
		if hasArgs(inst) {
			from := inst.from // generic code may still name an earlier declaration
			inst.from, k.undo = max(from, obj.Pos()), append(k.undo, func() { inst.from = from })
			return inst.slot, len(args) == 0 || inst.from == from
		}
	}
	slot = new(rt.Func)
	s.instances = append(s.instances, &instance{args, slot, obj.Pos()})
	k.undo = append(k.undo, func() { s.instances = s.instances[:len(s.instances)-1] })
	return slot, false
}
