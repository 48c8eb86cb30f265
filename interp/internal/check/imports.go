package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// resolveImports finds the names that the cell's imports declare. They go in
// the outer scope, where an unused one is no error.
func (c *checker) resolveImports() error {
	for _, spec := range c.syntax.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		pkg, err := c.session.Library.Import(path)
		if err != nil {
			return source.Errors{{Pos: c.syntax.Cell.Pos(spec.Path.Pos()), Message: err.Error()}}
		}
		lib.Initialize(path)
		name := pkg.Name()
		if spec.Name != nil {
			name = spec.Name.Name
		}
		switch name {
		case "_":
		case ".":
			for _, member := range pkg.Scope().Names() {
				if token.IsExported(member) {
					c.imported = append(c.imported, pkg.Scope().Lookup(member))
				}
			}
		default:
			c.imported = append(c.imported, types.NewPkgName(spec.Pos(), nil, name, pkg))
		}
	}
	return nil
}

// outerScope returns the cell's imports, and what else it mentions: the session's names, then packages by name.
func (c *checker) outerScope() *types.Scope {
	scope := types.NewScope(types.Universe, token.NoPos, token.NoPos, "session")
	insert := func(obj types.Object) {
		if name, ok := obj.(*types.PkgName); ok { // go/types wants it to belong to the package
			obj = types.NewPkgName(name.Pos(), c.pkg, name.Name(), c.session.Library.Latest(name.Imported()))
		}
		scope.Insert(obj)
	}
	for _, obj := range c.imported {
		insert(obj)
	}
	c.inspect(func(n ast.Node, _ []ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			if obj := c.session.names[n.Name]; obj != nil && scope.Lookup(n.Name) == nil {
				insert(obj)
			}
		case *ast.SelectorExpr:
			if id, ok := n.X.(*ast.Ident); ok && c.session.names[id.Name] == nil && scope.Lookup(id.Name) == nil {
				if pkg := c.session.automaticImport(id.Name); pkg != nil {
					insert(types.NewPkgName(token.NoPos, nil, id.Name, pkg))
				}
			}
		}
		return true
	})
	return scope
}

func (s *Session) automaticImport(name string) *types.Package {
	paths := lib.Paths(name)
	if len(paths) != 1 {
		return nil
	}
	pkg, err := s.Library.Import(paths[0])
	if err != nil {
		panic(err) // the generated description is at fault, not the cell
	}
	return pkg
}
