package hot

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/hot/lane"
)

// findObstacle notes what keeps b interpreted. Of several things, a call says most.
func (a *analysis) findObstacle(b *ssa.BasicBlock) {
	blk := a.f.blocks[b.Index]
	for _, instr := range b.Instrs {
		reason := a.objection(instr)
		if reason != "" && a.isGuarded(instr) {
			a.guarded[instr], blk.guarded = true, cmp.Or(blk.guarded, &obstacle{a.places[instr], reason})
			continue
		}
		isCall := strings.HasPrefix(reason, "calls")
		if reason != "" && (blk.obstacle == nil || isCall) {
			if blk.obstacle = (&obstacle{a.places[instr], reason}); isCall {
				return
			}
		}
	}
	for _, next := range b.Succs {
		if blk.obstacle == nil && slices.ContainsFunc(phis(next), func(phi *ssa.Phi) bool { return a.isBulky(phi.Type()) }) {
			blk.obstacle = &obstacle{a.places[b.Instrs[len(b.Instrs)-1]], copiesMuch}
		}
	}
}

func (a *analysis) findWholeObstacle() {
	here := a.Pos(a.fn.Pos())
	for _, b := range a.Blocks {
		a.f.whole = cmp.Or(a.f.whole, a.f.blocks[b.Index].obstacle, a.f.blocks[b.Index].guarded)
	}
	switch {
	case a.f.whole != nil:
	case a.fn.Recover != nil:
		a.f.whole = &obstacle{here, "defers a call"}
	case len(a.leaves(a.fn.Signature.Results())) > lane.MostResults,
		slices.ContainsFunc(a.fn.Params, func(p *ssa.Parameter) bool { return a.isBulky(p.Type()) }):
		a.f.whole = &obstacle{here, copiesMuch}
	}
}

var copiesMuch = fmt.Sprintf("copies an array or struct of more than %d numbers", mostLeaves)

const (
	usesMap       = "uses a map"
	usesChannel   = "uses a channel"
	usesInterface = "uses an interface"
	usesStrings   = "joins, compares or converts strings"
)

// objection returns why an instruction cannot be translated, or "" if it can.
func (a *analysis) objection(instr ssa.Instruction) string {
	switch v := instr.(type) {
	case *ssa.Jump, *ssa.If, *ssa.DebugRef, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Slice, *ssa.Phi, *ssa.Return:
	case *ssa.Index:
		return a.unlessSmall(v)
	case *ssa.Field:
		return a.unlessSmall(v.X)
	case *ssa.Extract:
		if v.Tuple.(ssa.Instruction).Block() != v.Block() {
			return a.objection(v.Tuple.(ssa.Instruction))
		}
	case *ssa.ChangeType:
		if types.IsInterface(v.Type()) {
			return usesInterface
		}
	case *ssa.Alloc:
		if a.local(v).escapes {
			return "makes a variable whose address is kept"
		} else if a.sizeOf(pointee(v)) > largestLocal {
			return fmt.Sprintf("declares a variable of more than %d kB", largestLocal>>10)
		}
	case *ssa.Store:
		return a.objectionToStore(v)
	case *ssa.UnOp:
		if v.Op == token.ARROW {
			return usesChannel
		} else if len(*v.Referrers()) > 0 {
			return a.unlessSmall(v)
		}
	case *ssa.BinOp:
		return a.objectionToOperator(v)
	case *ssa.Convert:
		if from, to := basicInfo(v.X.Type()), basicInfo(v.Type()); (from|to)&types.IsString != 0 {
			return usesStrings
		} else if from&types.IsNumeric == 0 || to&types.IsNumeric == 0 {
			return "uses unsafe"
		}
	case *ssa.Call:
		return a.objectionToCall(v)
	case *ssa.MakeInterface:
		if !onlyPanics(v) {
			return usesInterface
		}
	case *ssa.Panic:
		if boxed, ok := v.X.(*ssa.MakeInterface); !ok || !onlyPanics(boxed) {
			return "panics with a value that is not a constant"
		}
	default:
		return objectionByKind(instr)
	}
	return ""
}

func objectionByKind(instr ssa.Instruction) string {
	switch v := instr.(type) {
	case *ssa.Lookup, *ssa.MapUpdate, *ssa.MakeMap:
		return usesMap
	case *ssa.Range:
		if basicInfo(v.X.Type())&types.IsString == 0 {
			return usesMap
		}
		return "ranges over a string"
	case *ssa.Next:
		return objectionByKind(v.Iter.(*ssa.Range))
	case *ssa.MakeChan, *ssa.Send, *ssa.Select:
		return usesChannel
	case *ssa.ChangeInterface, *ssa.TypeAssert:
		return usesInterface
	case *ssa.MakeSlice:
		return "makes a slice"
	case *ssa.MakeClosure:
		return "makes a closure, as a range over a function does too"
	case *ssa.Go:
		return "starts a goroutine"
	case *ssa.Defer, *ssa.RunDefers:
		return "defers a call"
	}
	return "converts a slice to an array"
}

// onlyPanics reports whether v is the constant argument of a panic.
func onlyPanics(v *ssa.MakeInterface) bool {
	_, constant := v.X.(*ssa.Const)
	return constant && !slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		_, panics := use.(*ssa.Panic)
		_, harmless := use.(*ssa.DebugRef)
		return !panics && !harmless || use.Block() != v.Block()
	})
}

func (a *analysis) unlessSmall(values ...ssa.Value) string {
	if slices.ContainsFunc(values, func(v ssa.Value) bool { return a.isBulky(v.Type()) }) {
		return copiesMuch
	}
	return ""
}

func (a *analysis) objectionToStore(v *ssa.Store) string {
	if a.hasPointers(v.Val.Type()) && !a.isBulky(v.Val.Type()) {
		alloc, _ := a.localAt(v.Addr)
		if alloc == nil {
			return "stores a slice, string or pointer outside the function's own variables"
		}
		blk := a.f.blocks[v.Block().Index]
		blk.needs = append(blk.needs, alloc.Block().Index)
	}
	if isZero(v.Val) && !a.hasPointers(v.Val.Type()) {
		return ""
	}
	return a.unlessSmall(v.Val)
}

func isZero(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value == nil
}

func (a *analysis) objectionToOperator(v *ssa.BinOp) string {
	switch t := v.X.Type(); {
	case basicInfo(t)&types.IsString != 0:
		return usesStrings
	case comparesWithNil(v):
	case slices.ContainsFunc(a.leaves(t), func(l leaf) bool { return l.opaque }):
		return "compares strings or interfaces"
	}
	return a.unlessSmall(v.X)
}

// comparesWithNil reports whether v needs only the first word of a slice or an interface.
func comparesWithNil(v *ssa.BinOp) bool {
	_, isSlice := v.X.Type().Underlying().(*types.Slice)
	return (isSlice || types.IsInterface(v.X.Type())) && (isZero(v.X) || isZero(v.Y))
}

func (a *analysis) objectionToCall(v *ssa.Call) string {
	if builtin, ok := v.Call.Value.(*ssa.Builtin); ok {
		return a.objectionToBuiltin(builtin.Name(), v.Call.Args)
	}
	fn := v.Call.StaticCallee()
	switch {
	case v.Call.IsInvoke():
		return "calls " + v.Call.Method.Name() + " through an interface"
	case fn == nil:
		return "calls a function value"
	}
	symbol, slot := a.Callee(fn)
	if slot == nil && !isSimple(symbol) {
		return "calls " + nameOf(fn)
	}
	if reason := cmp.Or(a.unlessSmall(v.Call.Args...), a.unlessSmall(bindings(v)...), a.unlessSmall(v)); reason != "" || slot == nil {
		return reason
	}
	blk := a.f.blocks[v.Block().Index]
	blk.calls = append(blk.calls, call{slot, nameOf(fn), a.places[v]})
	return ""
}

func (a *analysis) objectionToBuiltin(name string, args []ssa.Value) string {
	switch name {
	case "real", "imag", "complex":
		return ""
	case "min", "max":
		if basicInfo(args[0].Type())&types.IsString != 0 {
			return usesStrings
		}
		return ""
	case "len", "cap", "copy", "clear":
		if _, isMap := args[0].Type().Underlying().(*types.Map); isMap {
			return usesMap
		}
		slice, isSlice := args[0].Type().Underlying().(*types.Slice)
		measures := name == "len" || name == "cap"
		if isSlice && (measures || !a.hasPointers(slice.Elem())) || basicInfo(args[0].Type())&types.IsString != 0 {
			return ""
		}
	case "delete":
		return usesMap
	case "ssa:deferstack":
		return "defers a call"
	}
	return "calls " + name
}

func nameOf(fn *ssa.Function) string {
	obj, _ := fn.Object().(*types.Func)
	switch {
	case obj == nil:
		return "a function literal"
	case obj.Signature().Recv() != nil || obj.Pkg() == nil || obj.Pkg().Name() == "main":
		return obj.Name()
	}
	return obj.Pkg().Name() + "." + obj.Name()
}
