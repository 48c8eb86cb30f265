package hot

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/origin"
)

// mostInstructions bounds a function that is translated, and so the time that a compile takes.
const mostInstructions = 4000

// An analysis is what is known of a function while it is being prepared.
type analysis struct {
	Lowering
	f       *Function
	fn      *ssa.Function
	loops   []*loop
	locals  map[*ssa.Alloc]*local
	places  map[ssa.Instruction]origin.Pos
	guarded map[ssa.Instruction]bool
}

type loop struct {
	header *ssa.BasicBlock
	holds  map[*ssa.BasicBlock]bool
}

func analyse(f *Function, fn *ssa.Function, l Lowering) *analysis {
	a := &analysis{
		Lowering: l, f: f, fn: fn, locals: map[*ssa.Alloc]*local{},
		places: map[ssa.Instruction]origin.Pos{}, guarded: map[ssa.Instruction]bool{},
	}
	here, size := l.Pos(fn.Pos()), 0
	f.blocks = make([]*block, len(fn.Blocks))
	for _, b := range l.Blocks {
		size += len(b.Instrs)
		f.blocks[b.Index] = &block{size: len(b.Instrs)}
		for _, next := range b.Succs {
			f.blocks[b.Index].successors = append(f.blocks[b.Index].successors, next.Index)
		}
	}
	if f.size = size; size > mostInstructions {
		f.whole = &obstacle{here, "the function is too long to compile"}
		return a
	}
	for _, b := range l.Blocks {
		for _, instr := range b.Instrs {
			if pos := l.Pos(instr.Pos()); pos != 0 {
				here = pos
			}
			a.places[instr] = here
		}
		a.findLoop(b)
	}
	for _, b := range l.Blocks {
		a.findObstacle(b)
	}
	a.findWholeObstacle()
	return a
}

// findLoop adds the loop that header starts, if it starts one.
func (a *analysis) findLoop(header *ssa.BasicBlock) {
	var pending []*ssa.BasicBlock
	for _, from := range header.Preds {
		if header.Dominates(from) {
			pending = append(pending, from)
		}
	}
	if pending == nil {
		return
	}
	l := &loop{header, map[*ssa.BasicBlock]bool{header: true}}
	for ; len(pending) > 0; pending = pending[1:] {
		if b := pending[0]; !l.holds[b] {
			l.holds[b], pending = true, append(pending, b.Preds...)
		}
	}
	a.loops = append(a.loops, l)
}

func (a *analysis) inLoop(b *ssa.BasicBlock) bool {
	return slices.ContainsFunc(a.loops, func(l *loop) bool { return l.holds[b] })
}

// mayCompile reports whether some whole turn of the loop has no obstacle.
func (a *analysis) mayCompile(l *loop) bool {
	return a.f.turns(l.header.Index, a.f.reach(l.header.Index, func(b int) bool {
		return l.holds[a.fn.Blocks[b]] && a.f.blocks[b].obstacle == nil
	}))
}

// reach returns the blocks that control can come to from start, passing only those that are open.
func (f *Function) reach(start int, open func(block int) bool) map[int]bool {
	reached := map[int]bool{}
	for pending := []int{start}; len(pending) > 0; pending = pending[1:] {
		if b := pending[0]; !reached[b] && open(b) {
			reached[b], pending = true, append(pending, f.blocks[b].successors...)
		}
	}
	return reached
}

// turns reports whether one of the blocks jumps to header.
func (f *Function) turns(header int, blocks map[int]bool) bool {
	for b := range blocks {
		if slices.Contains(f.blocks[b].successors, header) {
			return true
		}
	}
	return false
}

// startOf returns the position of a loop's statement: the innermost that holds all its instructions.
func (a *analysis) startOf(l *loop) origin.Pos {
	first, last := token.NoPos, token.NoPos
	for b := range l.holds {
		for _, instr := range b.Instrs {
			if _, isPhi := instr.(*ssa.Phi); !isPhi && instr.Pos().IsValid() { // a phi has its variable's position
				first, last = min(cmp.Or(first, instr.Pos()), instr.Pos()), max(last, instr.Pos())
			}
		}
	}
	start := first
	if a.fn.Syntax() != nil {
		ast.Inspect(a.fn.Syntax(), func(n ast.Node) bool {
			switch n.(type) {
			case *ast.ForStmt, *ast.RangeStmt:
				if n.Pos() <= first && last < n.End() {
					start = n.Pos()
				}
			}
			return true
		})
	}
	return cmp.Or(a.Pos(start), a.places[l.header.Instrs[0]])
}

// resolve returns the value whose register v shares.
func resolve(v ssa.Value) ssa.Value {
	for {
		change, ok := v.(*ssa.ChangeType)
		if !ok || types.IsInterface(v.Type()) {
			return v
		}
		v = change.X
	}
}

// operands returns the values that an instruction other than a phi reads.
func operands(instr ssa.Instruction) (values []ssa.Value) {
	for _, p := range instr.Operands(nil) {
		if *p != nil {
			values = append(values, resolve(*p))
		}
	}
	if call, ok := instr.(*ssa.Call); ok {
		for _, v := range bindings(call) {
			values = append(values, resolve(v))
		}
	}
	return values
}

// bindings returns the variables of the function literal that is called, where that is plain to see.
func bindings(call *ssa.Call) []ssa.Value {
	if closure, ok := call.Call.Value.(*ssa.MakeClosure); ok {
		return closure.Bindings
	}
	return nil
}

func phis(b *ssa.BasicBlock) (all []*ssa.Phi) {
	for _, instr := range b.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			all = append(all, phi)
		}
	}
	return all
}

func isConstant(v ssa.Value) bool {
	switch v.(type) {
	case *ssa.Const, *ssa.Global, *ssa.Function, *ssa.Builtin:
		return true
	}
	return false
}

// liveness returns the values that are live at the start of each block, after its phis have been set.
func (a *analysis) liveness() map[*ssa.BasicBlock][]ssa.Value {
	type at struct {
		block *ssa.BasicBlock
		value ssa.Value
	}
	live, seen := map[*ssa.BasicBlock][]ssa.Value{}, map[at]bool{}
	var use func(b *ssa.BasicBlock, v ssa.Value)
	use = func(b *ssa.BasicBlock, v ssa.Value) {
		instr, _ := v.(ssa.Instruction)
		_, isPhi := v.(*ssa.Phi)
		definedHere := instr != nil && instr.Block() == b
		if isConstant(v) || seen[at{b, v}] || definedHere && !isPhi {
			return
		}
		seen[at{b, v}], live[b] = true, append(live[b], v)
		if !definedHere {
			for _, from := range b.Preds {
				use(from, v)
			}
		}
	}
	for _, b := range a.Blocks {
		for _, instr := range b.Instrs {
			if phi, ok := instr.(*ssa.Phi); ok {
				for i, v := range phi.Edges {
					use(b.Preds[i], resolve(v))
				}
				continue
			}
			for _, v := range operands(instr) {
				use(b, v)
			}
		}
	}
	return live
}

func sorted(set map[int]bool) []int { return slices.Sorted(maps.Keys(set)) }
