package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// A Spot is one identifier of a checked cell, which need not be free of errors.
type Spot struct {
	c     *checker
	id    *ast.Ident
	stack []ast.Node // the nodes around it, outermost first
}

// Examine checks as much of a cell as parses, and visits the identifier name at offset,
// if there is one. It leaves the session unchanged, and the Spot lasts only for the visit.
func (s *Session) Examine(cell *source.Cell, offset int, name string, visit func(*Spot)) {
	defer cell.Release(s.fset)
	syntax, _ := cell.Parse(s.fset)
	if syntax == nil {
		return
	}
	c := &checker{session: s, syntax: syntax, arrangement: s.arrange(syntax)}
	spot := c.find(func(id *ast.Ident) bool { return id.Name == name && cell.Offset(id.Pos()) == offset })
	if spot == nil {
		return
	}
	for _, spec := range slices.Clone(syntax.Imports) { // singly, so that a bad one costs no other
		syntax.Imports = []*ast.ImportSpec{spec}
		_ = c.resolveImports()
	}
	defer func() {
		if c.Unit != nil {
			c.Discard()
		}
	}()
	if decl, ok := spot.stack[0].(*ast.GenDecl); !ok || decl.Tok != token.TYPE {
		c.dropUnchangedTypes()
	}
	c.check()
	visit(spot)
}

func (c *checker) find(wanted func(*ast.Ident) bool) (spot *Spot) {
	c.inspect(func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && spot == nil && wanted(id) {
			spot = &Spot{c, id, slices.Clone(stack)}
		}
		return spot == nil
	})
	return spot
}

// Object returns what the identifier declares or stands for, or nil.
func (s *Spot) Object() types.Object {
	if obj := s.c.info.Uses[s.id]; obj != nil {
		return obj
	}
	if obj := s.c.info.Defs[s.id]; obj != nil {
		return obj
	}
	// The checker skips what follows some errors, and imports only a package that is selected from.
	objects, _ := s.Candidates()
	if i := slices.IndexFunc(objects, hasName[types.Object](s.id.Name)); i >= 0 {
		return objects[i]
	}
	return nil
}

// Candidates lists what could be named at the spot, nearest first.
// If general is set, these are the names in scope, and a keyword might do as well.
func (s *Spot) Candidates() (objects []types.Object, general bool) {
	if x := s.operand(); x != nil {
		return s.selectable(x), false
	}
	fields, keyed := s.literalFields()
	if keyed {
		return fields, false
	}
	return append(fields, s.inScope()...), true
}

// operand returns x if the spot is the name in x.name.
func (s *Spot) operand() ast.Expr {
	if selector, ok := s.stack[len(s.stack)-1].(*ast.SelectorExpr); ok && selector.Sel == s.id {
		return selector.X
	}
	return nil
}

func (s *Spot) selectable(x ast.Expr) []types.Object {
	if id, ok := x.(*ast.Ident); ok {
		obj := s.c.info.Uses[id]
		if obj == nil {
			obj = (&Spot{s.c, id, s.stack}).Object()
		}
		if name, ok := obj.(*types.PkgName); ok {
			return s.c.exported(name.Imported())
		} else if obj != nil {
			return s.c.members(obj.Type())
		}
	}
	if t := s.c.info.TypeOf(x); t != nil {
		return s.c.members(t)
	}
	return nil
}

func (c *checker) exported(pkg *types.Package) (objects []types.Object) {
	if !pkg.Complete() { // one of inScope's, which are not loaded
		loaded, err := c.session.Library.Import(pkg.Path())
		if err != nil {
			return nil
		}
		pkg = loaded
	}
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, pkg.Scope().Lookup(name))
		}
	}
	return objects
}

// members lists the fields and methods that a cell can select from t, promoted ones included.
func (c *checker) members(t types.Type) (objects []types.Object) {
	names := map[string]bool{}
	for _, receiver := range []types.Type{t, types.NewPointer(t)} {
		for m := range types.NewMethodSet(receiver).Methods() {
			names[m.Obj().Name()] = true
		}
	}
	seen := map[*types.Var]bool{}
	for pending := fieldsOf(t); len(pending) > 0; pending = pending[1:] {
		field := pending[0].Origin()
		if field.Embedded() && !seen[field] {
			pending = append(pending, fieldsOf(pending[0].Type())...)
		}
		names[field.Name()], seen[field] = true, true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if obj, _, _ := types.LookupFieldOrMethod(t, true, c.pkg, name); obj != nil {
			objects = append(objects, obj)
		}
	}
	return objects
}

// fieldsOf returns the fields of a struct, or of one that t points to.
func fieldsOf(t types.Type) []*types.Var {
	if t == nil {
		return nil
	}
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	if st, ok := t.Underlying().(*types.Struct); ok {
		return slices.Collect(st.Fields())
	}
	return nil
}

// literalFields lists the fields that a struct literal still lacks, if the spot could
// name one, and reports whether it must.
func (s *Spot) literalFields() (fields []types.Object, keyed bool) {
	parent := s.stack[len(s.stack)-1]
	if pair, ok := parent.(*ast.KeyValueExpr); ok && pair.Key == s.id {
		parent = s.stack[len(s.stack)-2]
	}
	literal, ok := parent.(*ast.CompositeLit)
	if !ok || literal.Type == s.id {
		return nil, false
	}
	given := map[string]bool{"_": true}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			keyed = true
			if key, ok := pair.Key.(*ast.Ident); ok && key != s.id {
				given[key.Name] = true
			}
		}
	}
	if !keyed && len(literal.Elts) > 1 {
		return nil, false
	}
	all := fieldsOf(s.c.info.TypeOf(literal))
	for _, field := range all {
		if !given[field.Name()] && (field.Exported() || FromCell(field)) {
			fields = append(fields, field)
		}
	}
	return fields, keyed && all != nil
}

// inScope lists the cell's names that the spot can see, the session's, Go's own, and then the packages.
func (s *Spot) inScope() (objects []types.Object) {
	c, seen := s.c, map[string]bool{"_": true}
	add := func(obj types.Object) {
		if !seen[obj.Name()] && !Hidden(obj) && obj.Pos() != s.id.Pos() {
			seen[obj.Name()], objects = true, append(objects, obj)
		}
	}
	addScope := func(scope *types.Scope, visible func(types.Object) bool) {
		for _, name := range scope.Names() {
			if obj := scope.Lookup(name); visible == nil || visible(obj) {
				add(obj)
			}
		}
	}
	top := c.pkg.Scope()
	for scope := innermost(top, s.id.Pos()); scope != top; scope = scope.Parent() {
		addScope(scope, func(obj types.Object) bool {
			_, found := scope.LookupParent(obj.Name(), s.id.Pos())
			return found == obj
		})
	}
	// The statements' variables are in the package too, but only for the cell's functions.
	addScope(top, func(obj types.Object) bool { return obj.Parent() == top || s.stack[0] != c.body })
	addScope(c.outer, nil)
	for _, name := range slices.Sorted(maps.Keys(c.session.names)) {
		add(c.session.names[name])
	}
	addScope(types.Universe, nil)
	for _, name := range lib.Names() {
		paths := lib.Paths(name)
		add(types.NewPkgName(token.NoPos, nil, name, types.NewPackage(paths[len(paths)-1], name)))
	}
	return objects
}

// innermost is Scope.Innermost for a cell, whose file has no extent.
func innermost(pkg *types.Scope, pos token.Pos) *types.Scope {
	for file := range pkg.Children() {
		for scope := range file.Children() {
			if inner := scope.Innermost(pos); inner != nil {
				return inner
			}
		}
	}
	return pkg
}

// Cell returns the cell that holds the spot.
func (s *Spot) Cell() *source.Cell { return s.c.Cell }

// Members lists the fields and methods that a cell can select from t.
func (s *Spot) Members(t types.Type) []types.Object { return s.c.members(t) }
