package hot

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// largestLocal bounds, in bytes, a variable that compiled code keeps on its stack.
const largestLocal = 64 << 10

// A local is what is known of a variable whose address is taken, which go/ssa does for any struct or array.
type local struct {
	escapes bool
	// dissolves is set if only its fields and fixed elements are read and written. Each is then a variable of its own.
	dissolves bool
}

func (a *analysis) local(alloc *ssa.Alloc) *local {
	l := a.locals[alloc]
	if l == nil {
		l = &local{dissolves: !a.isBulky(pointee(alloc))}
		a.follow(alloc, alloc, l)
		a.locals[alloc] = l
	}
	return l
}

// follow notes the uses of an address within alloc.
func (a *analysis) follow(alloc *ssa.Alloc, address ssa.Value, l *local) {
	for _, use := range *address.Referrers() {
		// A loop that is entered from the interpreter finds what was declared before it in memory.
		if slices.ContainsFunc(a.loops, func(around *loop) bool { return around.holds[use.Block()] && !around.holds[alloc.Block()] }) {
			l.dissolves = false
		}
		switch use := use.(type) {
		case *ssa.DebugRef, *ssa.UnOp:
		case *ssa.Store:
			l.escapes = l.escapes || use.Val == address
		case *ssa.FieldAddr:
			a.follow(alloc, use, l)
		case *ssa.IndexAddr:
			_, fixed := use.Index.(*ssa.Const)
			l.dissolves = l.dissolves && fixed
			a.follow(alloc, use, l)
		case *ssa.Slice, *ssa.ChangeType:
			l.dissolves = false
			a.follow(alloc, use.(ssa.Value), l)
		case *ssa.BinOp:
			l.dissolves = false
		case *ssa.Call: // compiled code can keep an address only by returning it
			onlyCopied := isBuiltin(use, "append") && use.Call.Args[0] != address
			l.dissolves, l.escapes = false, l.escapes || a.hasPointers(use.Type()) && !onlyCopied
		default:
			l.escapes = true
		}
	}
	l.dissolves = l.dissolves && !l.escapes
}

// root returns the value that an address was made from, by taking fields, elements and slices.
func root(address ssa.Value) ssa.Value {
	for {
		switch v := resolve(address).(type) {
		case *ssa.FieldAddr:
			address = v.X
		case *ssa.IndexAddr:
			address = v.X
		case *ssa.Slice:
			address = v.X
		default:
			return v
		}
	}
}

// localAt returns the variable that an address lies in, if compiled code keeps that to itself.
func (a *analysis) localAt(address ssa.Value) (*ssa.Alloc, *local) {
	if alloc, ok := root(address).(*ssa.Alloc); ok && !a.local(alloc).escapes {
		return alloc, a.local(alloc)
	}
	return nil, nil
}

func (a *analysis) isDissolved(address ssa.Value) bool {
	_, l := a.localAt(address)
	return l != nil && l.dissolves
}

// offsetIn returns where an address lies in a local that dissolves.
func (a *analysis) offsetIn(address ssa.Value) uintptr {
	switch v := address.(type) {
	case *ssa.FieldAddr:
		return a.offsetIn(v.X) + a.Types.FieldOffset(pointee(v.X), v.Field)
	case *ssa.IndexAddr:
		return a.offsetIn(v.X) + uintptr(v.Index.(*ssa.Const).Int64())*a.sizeOf(pointee(v))
	}
	return 0
}

func (a *analysis) hasLocals(b *ssa.BasicBlock) bool {
	return slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool { _, ok := instr.(*ssa.Alloc); return ok })
}
