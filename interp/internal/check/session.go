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
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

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

func isGeneric(f *types.Func) bool {
	return f.Signature().TypeParams() != nil || f.Signature().RecvTypeParams() != nil
}

// fromCell reports whether a cell declared obj.
func fromCell(obj types.Object) bool {
	return obj != nil && obj.Pkg() != nil && obj.Pkg().Path() == mainPath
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

// A Unit is a cell that has passed the checker. It must be committed or discarded before the next is checked.
type Unit struct {
	Cell *source.Cell
	// Vars lists the cell's variables in the order of their declarations.
	Vars []Var
	// Reached is set, as the statements run, to how many of Vars have been declared.
	Reached *types.Var
	// Results receive the values of the final expression. They are set once Reached exceeds len(Vars).
	Results []*types.Var
	// Final is that expression, or nil.
	Final ast.Expr
	// Same maps each variable, function and method to the one that it declares again with the same type.
	Same map[types.Object]types.Object
	// NewMethodSets lists the earlier types whose methods differ in more than their bodies.
	NewMethodSets []*types.TypeName

	session  *Session
	pkg      *types.Package
	outer    *types.Scope
	info     *types.Info
	decls    []ast.Decl
	generics map[*types.Func]generic // those of other cells that it uses, which the session may drop
	imports  []types.Object
	replaced []types.Object // methods of earlier types
	undo     []func()
}

// A Var is a variable that outlives its cell.
type Var struct {
	*types.Var
	// Early variables are initialised before any statement, in Go's order for a package.
	Early bool
	// Zeroed is set for an early variable with no initialiser.
	Zeroed bool
}

// Declares reports whether obj is declared by this cell.
func (u *Unit) Declares(obj types.Object) bool { return obj.Pkg() == u.pkg }

// Info returns what the checker found. It also describes syntax that the checker made up.
func (u *Unit) Info() *types.Info { return u.info }

// Decls returns the cell's declarations, and the function that holds its statements.
func (u *Unit) Decls() []ast.Decl { return u.decls }

// Callee returns the function that the final expression calls, if it names one.
func (u *Unit) Callee() types.Object {
	if call, ok := u.Final.(*ast.CallExpr); ok {
		return typeutil.Callee(u.info, call)
	}
	return nil
}

// Discard leaves the session as it was before the cell.
func (u *Unit) Discard() {
	for _, undo := range slices.Backward(u.undo) {
		undo()
	}
	u.undo = nil
}

// Commit adds the cell's names to the session, leaving out the variables whose
// declarations did not run. It returns the objects that no later cell can use.
func (u *Unit) Commit(ran func(index int) bool) (dead []types.Object) {
	s := u.session
	s.keepGenerics(u.decls, u.info, u.Cell)
	s.instances.addCell(u.info)
	// Whatever lives on keeps its package, which must not keep all earlier ones.
	*u.outer = *types.NewScope(types.Universe, token.NoPos, token.NoPos, "")
	dead = u.replaced
	bind := func(obj types.Object) {
		if old := s.names[obj.Name()]; fromCell(old) && old != obj {
			dead = append(dead, old)
			if _, isType := old.(*types.TypeName); isType {
				s.changedTypes[obj.Name()] = true
			}
		}
		s.names[obj.Name()] = obj
	}
	u.eachName(ran, bind)
	for _, name := range u.pkg.Scope().Names() {
		if obj, ok := u.pkg.Scope().Lookup(name).(*types.Func); ok && Hidden(obj) {
			dead = append(dead, obj)
		}
	}
	for i, v := range u.Vars {
		if !ran(i) {
			dead = append(dead, v.Var)
		}
	}
	for obj, old := range u.Same {
		if f, ok := obj.(*types.Func); ok && s.pinned[old] && f.Signature().TypeParams() != nil {
			s.successors[old], s.pinned[f] = f, true
		}
	}
	dead = slices.DeleteFunc(dead, func(obj types.Object) bool { return s.pinned[obj] })
	for _, obj := range dead {
		if f, ok := obj.(*types.Func); ok {
			delete(s.generics, f)
		}
	}
	return dead
}
