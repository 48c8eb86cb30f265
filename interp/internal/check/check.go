package check

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// An InstancesFunc lists the type arguments with which a generic function, or a
// method of a generic type, has been instantiated.
type InstancesFunc func(*types.Func) [][]types.Type

// Check checks a cell. If it fails, with source.Errors, the session is unchanged.
func (s *Session) Check(cell *source.Cell, instances InstancesFunc) (*Unit, error) {
	syntax, err := cell.Parse(s.fset)
	if err != nil {
		return nil, err
	}
	c := &checker{session: s, syntax: syntax, arrangement: s.arrange(syntax)}
	if err := c.resolveImports(); err != nil {
		return nil, err
	}
	passed := false
	defer func() {
		if !passed && c.Unit != nil {
			c.Discard()
		}
	}()
	c.dropUnchangedTypes()
	c.check()
	if c.keyLiterals() {
		c.Discard()
		c.check()
	}
	if len(c.errs) == 0 {
		c.findSame()
		c.refuseReplacedOperands()
		c.instantiateAgain(instances)
	}
	if len(c.errs) > 0 {
		return nil, c.report()
	}
	c.inspect(c.rangeOverPointers)
	c.promote()
	passed = true
	return c.Unit, nil
}

// A checker is the state of one call of Check.
type checker struct {
	*Unit
	*arrangement
	session   *Session
	syntax    *source.Syntax
	imported  []types.Object
	unchanged []*types.Named // earlier types that the cell declares again as they were
	types     *types.Checker
	errs      []types.Error
	attached  []*ast.FuncDecl    // methods of earlier types
	outermost map[token.Pos]bool // where the variables are declared
}

// begin starts a new package for the cell.
func (c *checker) begin(config *types.Config) {
	pkg := types.NewPackage(mainPath, mainPath)
	c.Unit = &Unit{Cell: c.syntax.Cell, Same: map[types.Object]types.Object{}, session: c.session, pkg: pkg, info: lib.NewInfo(), imports: c.imported}
	c.Reached = types.NewVar(token.NoPos, pkg, reachedName, types.Typ[types.Int])
	c.outer = c.outerScope()
	c.outer.Insert(c.Reached)
	*pkg.Scope() = *types.NewScope(c.outer, token.NoPos, token.NoPos, "package")
	config.Sizes = c.session.Library.Sizes()
	c.types, c.errs, c.attached = types.NewChecker(config, c.session.fset, pkg, c.info), nil, nil
}

func (c *checker) checkDecls(decls []ast.Decl) {
	_ = c.types.Files([]*ast.File{fileOf(decls, c.body.Pos())}) // errors arrive through the configuration
}

func (c *checker) check() {
	c.begin(&types.Config{Error: c.onError})
	// go/types takes declarations in order, and then bodies in the same order.
	c.decls = []ast.Decl{c.body}
	for _, m := range c.methods {
		c.decls = append(c.decls, m)
	}
	hook := ident(methodsHook, c.body.Pos())
	c.checkDecls(slices.Concat(c.decls, []ast.Decl{varOf(ident("_", hook.Pos()), hook)}, c.others))
	c.decls = append(c.decls, c.others...)
	c.info.InitOrder = slices.DeleteFunc(c.info.InitOrder, func(init *types.Initializer) bool { return init.Rhs == hook })
	for _, decl := range c.decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Body == nil {
			c.errorf(f.Name.Pos(), "missing function body")
		}
	}
}

func (c *checker) errorf(pos token.Pos, format string, args ...any) {
	c.errs = append(c.errs, types.Error{Pos: pos, Msg: fmt.Sprintf(format, args...)})
}

func (c *checker) onError(err error) {
	var e types.Error
	errors.As(err, &e)
	switch {
	case strings.HasSuffix(e.Msg, methodsHook):
		c.attachMethods()
	case strings.HasSuffix(e.Msg, varsHook):
		// The statements are checked, and the cell's functions are next: let them see the variables.
		for _, id := range slices.Backward(c.declared) {
			if v := c.info.Defs[id]; v != nil {
				c.pkg.Scope().Insert(v)
			}
		}
	case !c.allowed(e):
		c.errs = append(c.errs, e)
	}
}

// allowed reports whether e is an error in a Go file but not in a cell.
func (c *checker) allowed(e types.Error) bool {
	switch {
	case strings.HasPrefix(e.Msg, "declared and not used"):
		if c.outermost == nil {
			c.outermost = map[token.Pos]bool{}
			for _, id := range c.declared {
				c.outermost[id.Pos()] = true
			}
		}
		return c.outermost[e.Pos]
	case strings.HasSuffix(e.Msg, "is not used") && c.final != nil:
		last, ok := (*c.final).(*ast.ExprStmt)
		return ok && (e.Pos == last.Pos() || e.Pos == ast.Unparen(last.X).Pos())
	case strings.HasPrefix(e.Msg, "cannot define new methods on non-local type"):
		return slices.ContainsFunc(c.attached, func(m *ast.FuncDecl) bool { return m.Recv.Pos() <= e.Pos && e.Pos < m.Recv.End() })
	}
	return false
}

// keyLiterals adds field names to literals of earlier cells' structs, which go/types
// refuses without them, and reports whether the cell must be checked again.
func (c *checker) keyLiterals() (changed bool) {
	implicit := func(e types.Error) bool { return strings.HasPrefix(e.Msg, "implicit assignment to unexported field") }
	if !slices.ContainsFunc(c.errs, implicit) {
		return false
	}
	for e, tv := range c.info.Types {
		lit, ok := e.(*ast.CompositeLit)
		if !ok || len(lit.Elts) == 0 {
			continue
		}
		t := tv.Type.Underlying()
		if p, ok := t.(*types.Pointer); ok {
			t = p.Elem().Underlying()
		}
		st, _ := t.(*types.Struct)
		if st == nil || st.NumFields() != len(lit.Elts) || !FromCell(st.Field(0)) || slices.ContainsFunc(lit.Elts, isKeyed) {
			continue
		}
		var keyed []ast.Expr
		for i, value := range lit.Elts {
			if name := st.Field(i).Name(); name != "_" {
				keyed = append(keyed, &ast.KeyValueExpr{Key: ident(name, value.Pos()), Colon: value.Pos(), Value: value})
			}
		}
		lit.Elts, changed = keyed, true
	}
	if others := slices.DeleteFunc(slices.Clone(c.errs), implicit); len(others) > 0 {
		c.errs = others
	}
	return changed
}

func isKeyed(e ast.Expr) bool {
	_, ok := e.(*ast.KeyValueExpr)
	return ok
}

// promote finishes the checked syntax: it fills in the variables, and has the final expression assigned to Results.
func (c *checker) promote() {
	last := c.blocks[len(c.blocks)-1]
	last.List = last.List[:len(last.List)-1]
	for _, id := range c.declared {
		c.Vars = append(c.Vars, Var{Var: c.info.Defs[id].(*types.Var)})
	}
	next := 0
	for _, spec := range c.early {
		for range namesIn(spec.Names) {
			c.Vars[next].Early, c.Vars[next].Zeroed = true, spec.Values == nil
			next++
		}
	}
	for _, spec := range c.zeroed { // the storage may hold an earlier value
		for _, id := range spec.Names {
			zero := ident("nil", id.Pos())
			c.info.Uses[zero] = types.Universe.Lookup("nil")
			c.info.Types[zero] = types.TypeAndValue{Type: c.info.TypeOf(spec.Type)}
			spec.Values = append(spec.Values, zero)
		}
	}
	for _, block := range c.blocks {
		assignAtOnce(block.List)
	}
	if c.final != nil {
		c.keepResults()
	}
}

func (c *checker) keepResults() {
	switch stmt := (*c.final).(type) {
	case *ast.ExprStmt:
		c.Final = ast.Unparen(stmt.X)
	case *ast.AssignStmt:
		c.Final = stmt.Rhs[0]
	}
	t := c.info.TypeOf(c.Final)
	values, isTuple := t.(*types.Tuple)
	if !isTuple {
		values = types.NewTuple(types.NewVar(token.NoPos, nil, "", types.Default(t)))
	}
	store := &ast.AssignStmt{TokPos: c.Final.Pos(), Tok: token.ASSIGN, Rhs: []ast.Expr{c.Final}}
	for v := range values.Variables() {
		id := ident(fmt.Sprint(hidden, len(c.Results)), c.Final.Pos())
		result := types.NewVar(id.Pos(), c.pkg, id.Name, v.Type())
		c.info.Uses[id], c.Results, store.Lhs = result, append(c.Results, result), append(store.Lhs, id)
	}
	if c.Results != nil {
		*c.final = store
	}
}
