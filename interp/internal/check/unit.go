package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/kiln-nb/kiln/interp/internal/source"
)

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
		if old := s.names[obj.Name()]; FromCell(old) && old != obj {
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

// eachName visits what the cell declares, leaving out the variables whose declarations did not run.
func (u *Unit) eachName(ran func(index int) bool, visit func(types.Object)) {
	for _, obj := range u.imports {
		visit(obj)
	}
	for _, name := range u.pkg.Scope().Names() {
		obj := u.pkg.Scope().Lookup(name)
		if _, isVar := obj.(*types.Var); !isVar && !Hidden(obj) {
			visit(obj)
		}
	}
	for i, v := range u.Vars {
		if ran(i) {
			visit(v.Var)
		}
	}
}
