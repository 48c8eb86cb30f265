package compute

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

func (t *translator) statements(list []ast.Stmt) {
	if labels := t.gotoLabels(list); labels != nil {
		t.withGotos(list, labels)
		return
	}
	t.plainStatements(list)
}

func (t *translator) plainStatements(list []ast.Stmt) {
	// What follows `if c { ...; return }` is its else, which needs no flag.
	exit := slices.IndexFunc(list, func(s ast.Stmt) bool {
		branch, ok := s.(*ast.IfStmt)
		return ok && branch.Else == nil && endsWithJump(branch.Body)
	})
	n := len(list)
	if exit >= 0 {
		n = exit + 1
	}
	t.sequence(n, func(i int) {
		if i == exit {
			t.ifStatement(list[i].(*ast.IfStmt), list[n:])
		} else {
			t.statement(list[i], nil)
		}
	})
}

func endsWithJump(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}

func (t *translator) statement(s ast.Stmt, label *ast.Ident) {
	t.frame.at = s.Pos()
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.ExprStmt:
		if call, ok := ast.Unparen(s.X).(*ast.CallExpr); ok {
			t.callsFirst(operandsOf(call)...)
			t.call(call)
		} else {
			t.expr(s.X)
		}
	case *ast.BlockStmt:
		t.statements(s.List)
	case *ast.LabeledStmt:
		t.statement(s.Stmt, s.Label)
	case *ast.DeclStmt:
		t.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		t.assignment(s)
	case *ast.IncDecStmt:
		t.callsFirst(s.X)
		p := t.place(s.X)
		t.compound(map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[s.Tok], p, t.constant(p.shape, one))
	case *ast.IfStmt:
		t.ifStatement(s, nil)
	case *ast.SwitchStmt:
		t.switchStatement(s, label)
	case *ast.ForStmt:
		t.forStatement(s, label)
	case *ast.RangeStmt:
		t.rangeStatement(s, label)
	case *ast.BranchStmt:
		t.branch(s)
	case *ast.ReturnStmt:
		t.returnStatement(s)
	case *ast.TypeSwitchStmt:
		t.refuse("%s", interfacesRefused)
	case *ast.DeferStmt:
		t.refuse("a kernel cannot defer a call; make it before each return, or defer it in the caller")
	case *ast.GoStmt:
		t.refuse("a kernel cannot start a goroutine; its range loops are parallel already")
	default:
		t.refuse("a kernel cannot use a channel; write to a slice or a field")
	}
}

func (t *translator) declare(v *types.Var, first value) {
	t.frame.locals[v] = t.local(v.Name(), v, t.shapeOf(v.Type()), first)
}

func (t *translator) declaration(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		names := make([]ast.Expr, len(spec.Names))
		for i, id := range spec.Names {
			names[i] = id
		}
		t.assignAll(names, spec.Values)
	}
}

func (t *translator) assignment(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		t.assignAll(s.Lhs, s.Rhs)
		return
	}
	t.callsFirst(s.Lhs[0], s.Rhs[0])
	p := t.place(s.Lhs[0])
	v := t.expr(s.Rhs[0])
	t.frame.at = s.TokPos
	t.compound(s.Tok-token.ADD_ASSIGN+token.ADD, p, v)
}

func (t *translator) compound(tok token.Token, p typed, v value) {
	operation := "the operator " + tok.String() + "="
	if op, ok := commutes[tok]; ok && (p.class == scalar || p.isComplex() && op != ir.Mul) {
		t.atomic(operation, op, p, v)
		return
	}
	old := t.load(p)
	t.store(p, t.checked(operation, t.operate(tok, p.shape, old, v), old, v))
}

// A destination is the left side of an assignment: a place, a new variable, or neither for a blank.
type destination struct {
	typed
	declares *types.Var
	at       token.Pos
}

func (t *translator) destination(e ast.Expr) destination {
	id, _ := ast.Unparen(e).(*ast.Ident)
	if v, ok := t.frame.info.Defs[id].(*types.Var); ok && !t.frame.hoisted[v] {
		return destination{typed{nil, t.shapeOf(v.Type())}, v, e.Pos()}
	}
	if id != nil && id.Name == "_" {
		return destination{}
	}
	return destination{t.place(e), nil, e.Pos()}
}

func (t *translator) assign(d destination, v value) {
	if d.shape == nil {
		return
	}
	if t.frame.at = d.at; d.declares != nil {
		t.mustBeSupported(d.shape)
		t.declare(d.declares, v)
	} else {
		t.store(d.typed, v)
	}
}

// assignAll assigns or declares. With no values, each gets zero.
func (t *translator) assignAll(left, right []ast.Expr) {
	t.callsFirst(slices.Concat(left, right)...)
	destinations := make([]destination, len(left))
	for i, e := range left {
		destinations[i] = t.destination(e)
	}
	values := t.exprsFor(right, func(i int) *shape {
		if left, ok := left[i].(*ast.Ident); ok && left.Name == "_" {
			return nil
		}
		return destinations[i].shape
	})
	for i, d := range destinations {
		if len(right) > 0 {
			t.assign(d, values[i])
		} else if d.shape != nil {
			t.assign(d, t.zero(d.shape))
		}
	}
}

// ifStatement translates s, with rest as its else if it has none.
func (t *translator) ifStatement(s *ast.IfStmt, rest []ast.Stmt) {
	if s.Init != nil {
		t.statement(s.Init, nil)
	}
	var otherwise func()
	if s.Else != nil {
		otherwise = func() { t.statement(s.Else, nil) }
	} else if len(rest) > 0 {
		otherwise = func() { t.plainStatements(rest) }
	}
	t.when(t.condition(s.Cond), func() { t.statements(s.Body.List) }, otherwise)
}

func (t *translator) switchStatement(s *ast.SwitchStmt, label *ast.Ident) {
	if s.Init != nil {
		t.statement(s.Init, nil)
	}
	var tag value = t.True()
	tagShape := t.shape(types.Typ[types.Bool])
	if s.Tag != nil {
		tag, tagShape = t.alone(s.Tag), t.shape(t.typeOf(s.Tag))
	}
	clause := func(i int) *ast.CaseClause { return s.Body.List[i].(*ast.CaseClause) }
	run := func(first int) {
		last := first
		for fallsThrough(clause(last).Body) {
			last++
		}
		t.sequence(last-first+1, func(i int) { t.statements(clause(first + i).Body) })
	}
	var try func(i int)
	try = func(i int) {
		switch {
		case i == len(s.Body.List):
			if i = slices.IndexFunc(s.Body.List, func(c ast.Stmt) bool { return c.(*ast.CaseClause).List == nil }); i >= 0 {
				run(i)
			}
		case clause(i).List == nil:
			try(i + 1)
		default:
			t.when(t.matches(tagShape, tag, clause(i).List), func() { run(i) }, func() { try(i + 1) })
		}
	}
	t.within(&target{kind: switchEnd, node: s, label: label}, func() { try(0) })
}

func fallsThrough(body []ast.Stmt) bool {
	return slices.ContainsFunc(body, func(s ast.Stmt) bool {
		branch, ok := unlabelled(s).(*ast.BranchStmt)
		return ok && branch.Tok == token.FALLTHROUGH
	})
}

func (t *translator) matches(s *shape, tag value, cases []ast.Expr) *ir.Value {
	found := t.newCell("", nil, 0, t.bool(false))
	for _, e := range cases {
		compare := func() *ir.Value {
			t.callsFirst(e)
			if x, ok := tag.(*ir.Value); ok && x == t.True() {
				return t.scalar(e)
			}
			return t.equal(s, tag, t.exprFor(s, e))
		}
		if t.isHarmless(e) {
			t.set(found, t.Op(ir.Or, t.get(found), compare()))
		} else {
			t.when(t.not(t.get(found)), func() { t.set(found, compare()) }, nil)
		}
	}
	return t.get(found)
}

func (t *translator) returnStatement(s *ast.ReturnStmt) {
	f := t.frame
	t.callsFirst(s.Results...)
	for i, v := range t.exprsFor(s.Results, func(i int) *shape { return f.results[i].shape }) {
		f.at = s.Pos()
		t.store(f.results[i], v)
	}
	f.at = s.Pos()
	t.jump(0, "returns")
}
