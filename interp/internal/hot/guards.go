package hot

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/ir"
)

// An append seldom allocates, and storing its result seldom changes a pointer. In a loop both are
// compiled behind a guard. When that fails the interpreter runs the block again from its start, so
// nothing before the guard may have had an effect, but for earlier appends, which are undone.

// isGuarded reports whether an instruction that has an objection can be compiled behind a guard.
func (a *analysis) isGuarded(instr ssa.Instruction) bool {
	if store, ok := instr.(*ssa.Store); ok {
		shortened, isSlice := store.Val.(*ssa.Slice)
		if !a.isShortAppend(store.Val) && (!isSlice || shortened.Low != nil) {
			return false
		}
	} else if v, ok := instr.(ssa.Value); !ok || !a.isShortAppend(v) {
		return false
	}
	all := instr.Block().Instrs
	return !slices.ContainsFunc(all[:slices.Index(all, instr)], a.hasEffect)
}

// isShortAppend reports whether v appends listed values that hold no pointers.
func (a *analysis) isShortAppend(v ssa.Value) bool {
	call, ok := v.(*ssa.Call)
	if !ok || !isBuiltin(call, "append") {
		return false
	}
	listed, ok := root(call.Call.Args[1]).(*ssa.Alloc)
	return ok && listed.Comment == "varargs" && listed.Block() == call.Block() && !a.hasPointers(pointee(listed)) && !a.isBulky(pointee(listed))
}

func isBuiltin(call *ssa.Call, names ...string) bool {
	builtin, ok := call.Call.Value.(*ssa.Builtin)
	return ok && slices.Contains(names, builtin.Name())
}

// hasEffect reports whether it would matter if an instruction ran twice. A guard undoes a short append.
func (a *analysis) hasEffect(instr ssa.Instruction) bool {
	switch v := instr.(type) {
	case *ssa.Store:
		alloc, _ := a.localAt(v.Addr)
		return alloc == nil || alloc.Block() != v.Block()
	case *ssa.Call:
		return !a.isShortAppend(v) && !isBuiltin(v, "len", "cap", "min", "max", "real", "imag", "complex")
	}
	return false
}

// An overwritten is what an append found in an element. The block may have read it, as when it pops a stack and then pushes.
type overwritten struct{ address, old *ir.Value }

func (t *translator) guard(b *ssa.BasicBlock, ok *ir.Value) {
	t.Rarely(t.Op(ir.Not, ok), func() {
		for _, o := range slices.Backward(t.appended) {
			t.write(o.address, 0, o.old)
		}
		t.link(retryLink{b.Index}, ir.Void)
	})
}

func (t *translator) append(v *ssa.Call) scalars {
	s, listed := t.value(v.Call.Args[0]), t.value(v.Call.Args[1])
	length, element := t.Add(s[1], listed[1]), v.Type().Underlying().(*types.Slice).Elem()
	t.guard(v.Block(), t.Op(ir.Le, t.unsigned(length), t.unsigned(s[2])))
	end := t.Add(s[0], t.Mul(s[1], t.int(t.sizeOf(element))))
	for _, l := range t.leaves(pointee(root(v.Call.Args[1]))) {
		t.appended = append(t.appended, overwritten{t.Add(end, t.int(l.offset)), t.read(l.kind, end, l.offset)})
		t.write(end, l.offset, t.read(l.kind, listed[0], l.offset))
	}
	return scalars{s[0], length, s[2]}
}

// storeLength stores a slice or string over one that starts at the same place.
func (t *translator) storeLength(v *ssa.Store) {
	p, s := t.pointer(v.Addr), t.value(v.Val)
	t.guard(v.Block(), t.Op(ir.Eq, t.read(ir.Int64, p, 0), s[0]))
	for i := 1; i < len(s); i++ {
		t.write(p, uintptr(i)*word, s[i])
	}
}
