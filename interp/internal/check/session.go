// Package check checks cells against a session with go/types, and reduces them with go/ssa.
//
// Each cell is a package of its own with the path "main", so unexported names
// pass between cells. What earlier cells declared lies in a scope between the
// package's and the universe. That scope holds only the names which the cell
// mentions, so the cost of a cell does not grow with the session.
package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

const mainPath = "main"

// A Session holds the names that cells have declared.
type Session struct {
	Library *lib.Library

	fset  *token.FileSet
	names map[string]types.Object // an import is a *types.PkgName

	// Generic code is instantiated by later cells, so its syntax is kept, and so is all that it uses.
	generics   map[*types.Func]generic
	pinned     map[types.Object]bool
	successors map[types.Object]types.Object // of pinned functions declared again with the same type

	instances    instanceIndex
	changedTypes map[string]bool // names that have meant more than one type
}

type generic struct {
	decl *ast.FuncDecl
	info *types.Info
	cell *source.Cell // nil for a shell
}

// NewSession returns a session in which nothing is declared.
func NewSession() *Session {
	s := &Session{
		fset:         token.NewFileSet(),
		names:        map[string]types.Object{},
		generics:     map[*types.Func]generic{},
		pinned:       map[types.Object]bool{},
		successors:   map[types.Object]types.Object{},
		instances:    instanceIndex{},
		changedTypes: map[string]bool{},
	}
	s.Library = lib.New(s.fset, func(file *ast.File, info *types.Info) { s.keepGenerics(file.Decls, info, nil) })
	return s
}

// Lookup returns what the cells so far have declared or imported by that name, or nil.
func (s *Session) Lookup(name string) types.Object { return s.names[name] }

// Declares reports whether a cell has declared name.
func (s *Session) Declares(name string) bool { return FromCell(s.names[name]) }

// Declared lists what cells have declared, in alphabetical order.
func (s *Session) Declared() (all []types.Object) {
	for _, name := range slices.Sorted(maps.Keys(s.names)) {
		if s.Declares(name) {
			all = append(all, s.names[name])
		}
	}
	return all
}

func isGeneric(f *types.Func) bool {
	return f.Signature().TypeParams() != nil || f.Signature().RecvTypeParams() != nil
}

// FromCell reports whether a cell declared obj.
func FromCell(obj types.Object) bool {
	return obj != nil && obj.Pkg() != nil && obj.Pkg().Path() == mainPath
}

// Qualify is the types.Qualifier that names a package as a cell would.
func Qualify(pkg *types.Package) string {
	if pkg.Path() == mainPath {
		return ""
	}
	return pkg.Name()
}

// Hidden reports whether the checker made obj up, as it does the function that holds a cell's statements.
func Hidden(obj types.Object) bool { return strings.HasPrefix(obj.Name(), hidden) }

func (s *Session) keepGenerics(decls []ast.Decl, info *types.Info, cell *source.Cell) {
	for _, decl := range decls {
		if decl, ok := decl.(*ast.FuncDecl); ok {
			if f := info.Defs[decl.Name].(*types.Func); isGeneric(f) {
				g := generic{decl, info, cell}
				s.generics[f] = g
				g.eachUse(func(_ *ast.Ident, obj types.Object) { s.pinned[obj] = true })
			}
		}
	}
}

// eachUse visits the identifiers that refer to something outside the declaration.
func (g generic) eachUse(visit func(*ast.Ident, types.Object)) {
	for n := range ast.Preorder(g.decl) {
		if id, ok := n.(*ast.Ident); ok {
			if obj := g.info.Uses[id]; obj != nil && (obj.Pos() < g.decl.Pos() || obj.Pos() >= g.decl.End()) {
				visit(id, originOf(obj))
			}
		}
	}
}

func originOf(obj types.Object) types.Object {
	if f, ok := obj.(*types.Func); ok {
		return f.Origin()
	}
	return obj
}
