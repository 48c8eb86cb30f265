package check

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// dropUnchangedTypes removes the declarations of types that the session already has
// in the same form. The cell then uses those, and its methods are added to them.
func (c *checker) dropUnchangedTypes() {
	earlier := map[string]*types.Named{}
	var decls []ast.Decl
	for _, decl := range c.others {
		if decl, ok := decl.(*ast.GenDecl); ok {
			decls = append(decls, decl)
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok && !spec.Assign.IsValid() {
					if old, ok := c.session.names[spec.Name.Name].(*types.TypeName); ok && FromCell(old) && !old.IsAlias() {
						earlier[old.Name()] = old.Type().(*types.Named)
					}
				}
			}
		}
	}
	if len(earlier) == 0 {
		return
	}
	c.begin(&types.Config{IgnoreFuncBodies: true, Error: func(e error) {
		if name, ok := strings.CutSuffix(e.(types.Error).Msg, " redeclared in this block"); ok { //nolint:errorlint // go/types passes it bare
			delete(earlier, name)
		}
	}})
	c.checkDecls(decls)
	for settled := false; !settled; {
		settled = true
		for name, old := range earlier {
			if !c.sameDefinition(c.pkg.Scope().Lookup(name).Type(), old, earlier) {
				delete(earlier, name)
				settled = false
			}
		}
	}
	c.unchanged = slices.Collect(maps.Values(earlier))
	for _, decl := range decls {
		decl := decl.(*ast.GenDecl)
		decl.Specs = slices.DeleteFunc(decl.Specs, func(spec ast.Spec) bool {
			t, ok := spec.(*ast.TypeSpec)
			return ok && earlier[t.Name.Name] != nil
		})
	}
	c.others = slices.DeleteFunc(c.others, func(decl ast.Decl) bool {
		group, ok := decl.(*ast.GenDecl)
		return ok && len(group.Specs) == 0
	})
}

// sameDefinition reports whether t is defined like old, if the cell's types in assumed are those earlier ones.
func (c *checker) sameDefinition(t types.Type, old *types.Named, assumed map[string]*types.Named) bool {
	named, ok := t.(*types.Named)
	if !ok {
		return false
	}
	return slices.EqualFunc(definition(named), definition(old), func(a, b any) bool {
		if obj, ok := a.(*types.TypeName); ok && c.Declares(obj) && assumed[obj.Name()] != nil {
			a = assumed[obj.Name()].Obj()
		}
		return a == b
	})
}

// definition lists a type's text, and the named types that the text stands for.
func definition(named *types.Named) (parts []any) {
	add := func(t types.Type) {
		parts = append(parts, t.String())
		typewalk.Walk(t, func(t types.Type) bool {
			switch t := t.(type) {
			case *types.Named:
				parts = append(parts, t.Obj())
			case *types.Alias:
				parts = append(parts, t.Rhs().String())
			case *types.Struct: // compiled structs with hidden fields all read alike
				if t.NumFields() > 0 && !FromCell(t.Field(0)) {
					parts = append(parts, t.Field(0).Origin())
				}
			}
			return true
		})
	}
	for param := range named.TypeParams().TypeParams() {
		add(param)
		add(param.Constraint())
	}
	add(named.Underlying())
	return parts
}

// refuseReplacedOperands finds the constants and types that take the length or size of a variable which a
// statement above them has declared again. They are checked outside the statements, and would get the earlier one's.
func (c *checker) refuseReplacedOperands() {
	replaced := map[types.Object]origin.Pos{}
	for _, id := range slices.Backward(c.declared) {
		if old, ok := c.session.names[id.Name].(*types.Var); ok && c.Same[c.info.Defs[id]] != old {
			replaced[old] = c.Cell.Pos(id.Pos())
		}
	}
	for _, decl := range c.others {
		if decl, ok := decl.(*ast.GenDecl); !ok || decl.Tok == token.VAR {
			continue
		}
		for n := range ast.Preorder(decl) {
			id, _ := n.(*ast.Ident)
			if at, ok := replaced[c.info.Uses[id]]; ok && at < c.Cell.Pos(id.Pos()) {
				c.errorf(id.Pos(), "constants and types cannot use %s, which a statement of their cell declares; move this to the next cell", id.Name)
			}
		}
	}
}

// assignAtOnce turns the statement `var a, b = b, a` into an assignment. go/ssa would store
// a before it reads the earlier a, and if their types are the same they are one variable.
func assignAtOnce(statements []ast.Stmt) {
	for i, stmt := range statements {
		specs := valueSpecs(varDecl(stmt))
		if !slices.ContainsFunc(specs, func(spec *ast.ValueSpec) bool { return len(spec.Values) > 1 }) {
			continue
		}
		block := &ast.BlockStmt{Lbrace: stmt.Pos(), Rbrace: stmt.End() - 1}
		for _, spec := range specs {
			define := &ast.AssignStmt{TokPos: spec.Pos(), Tok: token.DEFINE, Rhs: spec.Values}
			for _, id := range spec.Names {
				define.Lhs = append(define.Lhs, id)
			}
			block.List = append(block.List, define)
		}
		statements[i] = block
	}
}

// findSame pairs the cell's variables and functions with earlier ones of the same name and type.
func (c *checker) findSame() {
	latest := map[string]types.Object{}
	pair := func(obj types.Object) {
		old := cmp.Or(latest[obj.Name()], c.session.names[obj.Name()])
		if FromCell(old) && reflect.TypeOf(old) == reflect.TypeOf(obj) && types.Identical(old.Type(), obj.Type()) {
			c.Same[obj] = old
		}
		latest[obj.Name()] = obj
	}
	for _, decl := range c.others {
		if f, ok := decl.(*ast.FuncDecl); ok {
			pair(c.info.Defs[f.Name])
		}
	}
	for _, id := range c.declared {
		pair(c.info.Defs[id])
	}
}

// instantiateAgain adds a function that mentions every instance of the generic code
// which the cell declares again, so that earlier callers get the new bodies.
//
// It is also the one check that ends without an error, not even a hook, and only
// then does go/types look for instantiation that would never end.
func (c *checker) instantiateAgain(instances InstancesFunc) {
	pos := c.body.Pos()
	list := &ast.CompositeLit{Type: &ast.ArrayType{Lbrack: pos, Elt: c.alias(types.NewInterfaceType(nil, nil))}, Lbrace: pos, Rbrace: pos}
	for obj, old := range c.Same {
		f, ok := obj.(*types.Func)
		if !ok || !isGeneric(f) {
			continue
		}
		for _, args := range instances(old.(*types.Func)) {
			if receiver := receiverOf(f); receiver != nil {
				t, _ := types.Instantiate(nil, receiver, args, false)
				list.Elts = append(list.Elts, &ast.SelectorExpr{X: c.alias(types.NewPointer(t)), Sel: ident(f.Name(), pos)})
				continue
			}
			index := &ast.IndexListExpr{X: ident(f.Name(), pos), Lbrack: pos, Rbrack: pos}
			for _, arg := range args {
				index.Indices = append(index.Indices, c.alias(arg))
			}
			list.Elts = append(list.Elts, index)
		}
	}
	var decls []ast.Decl
	if list.Elts != nil {
		decls = append(decls, funcDecl(againName, &ast.BlockStmt{Lbrace: pos, List: []ast.Stmt{assign(ident("_", pos), list)}, Rbrace: pos}))
	}
	order := slices.Clone(c.info.InitOrder)
	c.checkDecls(decls)
	c.info.InitOrder, c.decls = order, append(c.decls, decls...)
}

// alias returns a new name for t.
func (c *checker) alias(t types.Type) ast.Expr {
	name := fmt.Sprint(hidden, "type", c.outer.Len())
	c.outer.Insert(types.NewTypeName(token.NoPos, nil, name, t))
	return ident(name, c.body.Pos())
}
