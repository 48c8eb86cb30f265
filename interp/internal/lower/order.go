package lower

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Go leaves open whether a statement reads a variable before or after a call that changes it, but programs rely on gc's answer:
//
//	return v, json.Unmarshal(text, &v)
//	nodes[i].left = build() // which appends to nodes
//
// go/ssa reads from left to right. gc first makes the calls, in order, and computes
// any other operand only when a call, or the statement itself, needs it.

// orderAsCompiled moves fn's instructions into gc's order, within each block.
func (k *link) orderAsCompiled(fn *ssa.Function) {
	statements := k.statementsWithCalls(fn)
	around := func(pos token.Pos) int {
		i, found := slices.BinarySearchFunc(statements, pos, func(e extent, pos token.Pos) int { return cmp.Compare(e.start, pos) })
		if found {
			return i
		} else if i > 0 && pos < statements[i-1].end {
			return i - 1
		}
		return -1
	}
	for _, b := range fn.Blocks {
		for start, end := 0, 0; start < len(b.Instrs); start = end {
			statement := around(b.Instrs[start].Pos())
			for end++; end < len(b.Instrs) && (!b.Instrs[end].Pos().IsValid() || around(b.Instrs[end].Pos()) == statement); end++ {
			}
			if statement >= 0 {
				delayOperands(b.Instrs[start:end])
			}
		}
	}
}

type extent struct{ start, end token.Pos }

// statementsWithCalls lists, in order, fn's simple statements and the expressions that head its others, if they call or receive.
func (k *link) statementsWithCalls(fn *ssa.Function) (all []extent) {
	visit := func(n ast.Node) bool {
		switch n.(type) {
		case ast.Expr, *ast.AssignStmt, *ast.ReturnStmt, *ast.SendStmt, *ast.ValueSpec:
			if mayCall(n) {
				all = append(all, extent{n.Pos(), n.End()})
			}
			return false
		}
		return true
	}
	switch syntax := fn.Syntax().(type) {
	case *ast.FuncDecl:
		ast.Inspect(syntax.Body, visit)
	case *ast.FuncLit:
		ast.Inspect(syntax.Body, visit)
	case *ast.RangeStmt:
		ast.Inspect(syntax.Body, visit)
	default:
		for _, decl := range k.unit.Decls() {
			if decl, ok := decl.(*ast.GenDecl); ok && fn.Object() == nil { // fn initialises the cell's variables
				ast.Inspect(decl, visit)
			}
		}
	}
	slices.SortFunc(all, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	return all
}

func mayCall(root ast.Node) bool {
	for n := range ast.Preorder(root) {
		_, calls := n.(*ast.CallExpr)
		if unary, ok := n.(*ast.UnaryExpr); calls || ok && unary.Op == token.ARROW {
			return true
		}
	}
	return false
}

// delayOperands reorders one statement's instructions. Each that can wait goes after the last call that comes before its first use.
func delayOperands(instrs []ssa.Instruction) {
	lastCall, latest := make([]int, len(instrs)), -1 // before each
	for i, instr := range instrs {
		lastCall[i] = latest
		if isCallOrReceive(instr) {
			latest = i
		}
	}
	if latest <= 0 {
		return
	}
	limits := map[ssa.Value]int{} // the last call that a value may follow
	limitOf := func(v ssa.Value) int {
		if limit, used := limits[v]; used {
			return limit
		}
		return latest
	}
	places := map[ssa.Instruction]int{} // twice an index, and one more for what follows that call
	for i, instr := range slices.Backward(instrs) {
		limit := lastCall[i]
		places[instr] = 2 * i
		if v := waitsFor(instr); v != nil && limitOf(v) > i {
			limit = limitOf(v)
			places[instr] = 2*limit + 1
		} else if _, boxes := instr.(*ssa.MakeInterface); boxes && v == nil {
			limit = -1 // go/ssa converts a call's arguments after the last of them, so the value must stay where it is
		}
		for _, operand := range instr.Operands(nil) {
			if v, _ := instr.(ssa.Value); literalFilledBy(v) != *operand {
				limits[*operand] = min(limitOf(*operand), limit)
			}
		}
	}
	slices.SortStableFunc(instrs, func(a, b ssa.Instruction) int { return cmp.Compare(places[a], places[b]) })
}

// isCallOrReceive leaves out the calls that have no position, which the statement did not make.
func isCallOrReceive(instr ssa.Instruction) bool {
	switch v := instr.(type) {
	case *ssa.Call:
		return v.Pos().IsValid()
	case *ssa.UnOp:
		return v.Op == token.ARROW
	}
	return false
}

// waitsFor returns the value until whose first use gc puts off an instruction, or nil if gc does not.
func waitsFor(instr ssa.Instruction) ssa.Value {
	waits := false
	switch v := instr.(type) {
	case *ssa.Store:
		if declared, ok := v.Addr.(*ssa.Alloc); ok { // only `var a, b = x, f()` stores a variable before a call
			return declared
		}
		return literalFilledBy(v.Addr)
	case *ssa.BinOp, *ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Lookup, *ssa.ChangeType, *ssa.ChangeInterface:
		waits = true
	case *ssa.UnOp:
		waits = v.Op != token.ARROW
	case *ssa.Slice:
		waits = isLiteral(v.X)
	case *ssa.Convert:
		_, allocates := v.Type().Underlying().(*types.Slice)
		waits = !allocates
	case *ssa.MakeInterface: // a value that gc boxes from its address is given one at once
		load, ok := v.X.(*ssa.UnOp)
		waits = ok && load.Op == token.MUL && !isLiteral(load.X) || isBoxedByValue(v.X.Type())
	}
	if !waits {
		return nil
	}
	return instr.(ssa.Value)
}

func isBoxedByValue(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&types.IsOrdered != 0 && t.Kind() != types.Int8 && t.Kind() != types.Uint8
	case *types.Slice:
		return true
	case *types.Struct:
		return t.NumFields() == 1 && isBoxedByValue(t.Field(0).Type())
	}
	return false
}

func isLiteral(v ssa.Value) bool {
	alloc, ok := v.(*ssa.Alloc)
	return ok && (alloc.Comment == "complit" || alloc.Comment == "slicelit")
}

// literalFilledBy returns the composite literal in which an address lies, if its only use is to store there, or nil.
func literalFilledBy(address ssa.Value) (literal ssa.Value) {
	switch v := address.(type) {
	case *ssa.FieldAddr:
		literal = v.X
	case *ssa.IndexAddr:
		literal = v.X
	}
	if isLiteral(literal) && len(*address.Referrers()) == 1 {
		if store, ok := (*address.Referrers())[0].(*ssa.Store); ok && store.Addr == address {
			return literal
		}
	}
	return nil
}
