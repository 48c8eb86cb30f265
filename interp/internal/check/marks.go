package check

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// For the debugger, a cell is reduced a second time with a mark before each statement. So
//
//	func f(n int) {
//		x := n + 1
//		g(x)
//	}
//
// becomes
//
//	func f(n int) {
//		var call unsafe.Pointer
//		print(0, &call, &n); x := n + 1
//		print(1, &call, &x); g(x)
//		print(2, &call)
//	}
//
// Each mark gives its number, a variable in which the debugger keeps its record of the call, and the
// variables that have come into scope since the mark before. A function literal's marks name nothing
// outside it, so it captures what it did without them, and closures made earlier can run the new code.

// A Mark is a place at which the debugger may stop.
type Mark struct {
	// A breakpoint on any line from First's to Last's stops at Pos.
	Pos, First, Last token.Pos
	Scope            *Local // the innermost variable
	Fresh            []*Local
}

// A Local is a variable in scope.
type Local struct {
	Name  string
	Index int // among its function's
	Outer *Local

	object *types.Var
}

// ReduceMarked is Reduce for the debugger. A mark is a call of print that has no position. It may be used after Commit.
func (u *Unit) ReduceMarked(methods []*types.Selection) (*Reduced, []Mark) {
	m := &marker{global: map[*types.Var]bool{}}
	defer func() {
		for _, undo := range slices.Backward(m.undo) {
			undo()
		}
	}()
	for _, v := range u.Vars {
		m.global[v.Var] = true
	}
	for _, decl := range u.decls {
		m.declaration(decl, u.info)
	}
	for f, g := range u.generics {
		if g.cell != nil && !u.Declares(f) {
			m.declaration(g.decl, g.info)
		}
	}
	r := u.Reduce()
	r.Functions(methods) // instances are built on demand, which must be before the marks go
	return r, m.marks
}

type marker struct {
	info   *types.Info
	global map[*types.Var]bool
	marks  []Mark
	undo   []func()
}

// A marking is the state of one function.
type marking struct {
	*marker
	call   *types.Var
	locals int
}

// A scope is the variables at some point, of which the last mark did not have the fresh.
type scope struct {
	innermost *Local
	fresh     []*Local
}

func (m *marker) declaration(decl ast.Decl, info *types.Info) {
	m.info = info
	var functions []func() // found first, as marking changes the tree
	for n := range ast.Preorder(decl) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			functions = append(functions, func() { m.function(n.Recv, n.Type, n.Body, n.Name.Name == bodyName) })
		case *ast.FuncLit:
			functions = append(functions, func() { m.function(nil, n.Type, n.Body, false) })
		}
	}
	for _, mark := range functions {
		mark()
	}
}

func (m *marker) function(receiver *ast.FieldList, signature *ast.FuncType, body *ast.BlockStmt, isCell bool) {
	f := &marking{marker: m, call: types.NewVar(token.NoPos, nil, hidden+"call", types.Typ[types.UnsafePointer])}
	var s scope
	for _, list := range []*ast.FieldList{receiver, signature.Params, signature.Results} {
		for i := 0; list != nil && i < len(list.List); i++ {
			s = f.declare(s, list.List[i].Names...)
		}
	}
	first := len(m.marks)
	list, s := f.statements(body.List, s)
	if !isCell && signature.Results == nil {
		list = append(list, f.mark(&s, body.Rbrace, body.Rbrace))
	}
	if !isCell && first < len(m.marks) {
		m.marks[first].First = signature.Pos()
	}
	name := ident(f.call.Name(), token.NoPos)
	m.info.Defs[name] = f.call
	m.undo = append(m.undo, func() { delete(m.info.Defs, name) })
	replace(m, &body.List, append([]ast.Stmt{&ast.DeclStmt{Decl: varOf(name)}}, list...))
}

func replace[T any](m *marker, place *T, with T) {
	earlier := *place
	*place, m.undo = with, append(m.undo, func() { *place = earlier })
}

func (f *marking) declare(s scope, names ...*ast.Ident) scope {
	for _, id := range names {
		s = f.add(s, f.info.Defs[id])
	}
	return s
}

func (f *marking) add(s scope, obj types.Object) scope {
	v, ok := obj.(*types.Var)
	if !ok || v.Name() == "_" || f.global[v] {
		return s
	}
	l := &Local{v.Name(), f.locals, s.innermost, v}
	f.locals++
	return scope{l, append(slices.Clip(s.fresh), l)}
}

func (f *marking) statements(list []ast.Stmt, s scope) ([]ast.Stmt, scope) {
	var marked []ast.Stmt
	for _, stmt := range list {
		inner, label := stmt, (*ast.LabeledStmt)(nil)
		for next, ok := inner.(*ast.LabeledStmt); ok; next, ok = inner.(*ast.LabeledStmt) {
			inner, label = next.Stmt, next
		}
		if isStep(inner) {
			marked = append(marked, f.mark(&s, inner.Pos(), endOfHead(inner)))
		}
		if label != nil && isStep(inner) && !mayBeBrokenFrom(inner) { // a goto passes over the mark before the label
			replace(f.marker, &label.Stmt, ast.Stmt(&ast.BlockStmt{List: []ast.Stmt{f.mark(&s, inner.Pos(), endOfHead(inner)), inner}}))
		}
		f.within(inner, s)
		marked, s = append(marked, stmt), f.declare(s, declaredBy(inner)...)
	}
	return marked, s
}

// mayBeBrokenFrom reports whether a statement must stay next to its label.
func mayBeBrokenFrom(stmt ast.Stmt) bool {
	switch stmt.(type) {
	case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return true
	}
	return false
}

// isStep reports whether the user wrote a statement, and would expect to stop at it.
func isStep(stmt ast.Stmt) bool {
	switch stmt := stmt.(type) {
	case *ast.BlockStmt, *ast.EmptyStmt:
		return false
	case *ast.DeclStmt:
		return varDecl(stmt) != nil
	case *ast.AssignStmt:
		id, ok := stmt.Lhs[0].(*ast.Ident)
		return !ok || id.Name != reachedName
	}
	return true
}

// endOfHead returns where a statement ends, or the first statements within it begin.
func endOfHead(stmt ast.Stmt) token.Pos {
	for n := range ast.Preorder(stmt) {
		if block, ok := n.(*ast.BlockStmt); ok {
			return block.Lbrace
		}
	}
	if assign, ok := stmt.(*ast.AssignStmt); ok {
		return assign.Rhs[len(assign.Rhs)-1].End() - 1
	}
	return stmt.End() - 1
}

// within marks the statements that a statement holds.
func (f *marking) within(stmt ast.Stmt, s scope) {
	switch stmt := stmt.(type) {
	case *ast.BlockStmt:
		f.block(&stmt.List, s)
	case *ast.IfStmt:
		s = f.declare(s, declaredBy(stmt.Init)...)
		f.block(&stmt.Body.List, s)
		if stmt.Else != nil {
			otherwise := &ast.BlockStmt{}
			otherwise.List, _ = f.statements([]ast.Stmt{stmt.Else}, s)
			replace(f.marker, &stmt.Else, ast.Stmt(otherwise))
		}
	case *ast.ForStmt:
		f.loop(stmt, stmt.Body, f.declare(s, declaredBy(stmt.Init)...))
	case *ast.RangeStmt:
		f.loop(stmt, stmt.Body, f.declare(s, declaredBy(&ast.AssignStmt{Lhs: []ast.Expr{stmt.Key, stmt.Value}, Tok: stmt.Tok})...))
	case *ast.SwitchStmt:
		f.clauses(stmt.Body, f.declare(s, declaredBy(stmt.Init)...))
	case *ast.TypeSwitchStmt:
		f.clauses(stmt.Body, f.declare(s, declaredBy(stmt.Init)...))
	case *ast.SelectStmt:
		f.clauses(stmt.Body, s)
	}
}

func (f *marking) block(list *[]ast.Stmt, s scope, before ...ast.Stmt) {
	marked, _ := f.statements(*list, s)
	replace(f.marker, list, append(before, marked...))
}

// loop has each turn start at the loop's own line.
func (f *marking) loop(stmt ast.Stmt, body *ast.BlockStmt, s scope) {
	turn := f.mark(&s, stmt.Pos(), body.Lbrace)
	f.block(&body.List, s, turn)
}

func (f *marking) clauses(body *ast.BlockStmt, s scope) {
	for _, clause := range body.List {
		first := len(f.marks)
		switch clause := clause.(type) {
		case *ast.CaseClause:
			f.block(&clause.Body, f.add(s, f.info.Implicits[clause]))
		case *ast.CommClause:
			f.block(&clause.Body, f.declare(s, declaredBy(clause.Comm)...))
		}
		if first < len(f.marks) {
			f.marks[first].First = clause.Pos()
		}
	}
}

// mark returns the statement for a new mark, after which nothing in s is fresh.
func (f *marking) mark(s *scope, pos, last token.Pos) ast.Stmt {
	number := f.typed(&ast.BasicLit{Kind: token.INT}, types.TypeAndValue{Type: types.Typ[types.Int], Value: constant.MakeInt64(int64(len(f.marks)))})
	f.marks = append(f.marks, Mark{pos, pos, max(pos, last), s.innermost, s.fresh})
	args := []ast.Expr{number, f.addressOf(f.call)}
	for _, l := range s.fresh {
		args = append(args, f.addressOf(l.object))
	}
	s.fresh = nil
	var params []*types.Var
	for _, arg := range args {
		params = append(params, types.NewParam(token.NoPos, nil, "", f.info.TypeOf(arg)))
	}
	signature := types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), nil, false)
	function := f.typed(f.use(types.Universe.Lookup("print")), types.TypeAndValue{Type: signature})
	return &ast.ExprStmt{X: f.typed(&ast.CallExpr{Fun: function, Args: args}, types.TypeAndValue{Type: types.NewTuple()})}
}

func (f *marking) addressOf(v *types.Var) ast.Expr {
	return f.typed(&ast.UnaryExpr{Op: token.AND, X: f.use(v)}, types.TypeAndValue{Type: types.NewPointer(v.Type())})
}

func (m *marker) use(obj types.Object) *ast.Ident {
	id, info := ident(obj.Name(), token.NoPos), m.info
	info.Uses[id], m.undo = obj, append(m.undo, func() { delete(info.Uses, id) })
	return id
}

func (m *marker) typed(e ast.Expr, tv types.TypeAndValue) ast.Expr {
	info := m.info
	info.Types[e], m.undo = tv, append(m.undo, func() { delete(info.Types, e) })
	return e
}
