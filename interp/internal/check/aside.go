package check

import (
	"go/token"
	"go/types"
	"maps"
)

// NewVariable returns a variable such as an earlier cell might have declared.
func NewVariable(name string, t types.Type) *types.Var {
	return types.NewVar(token.NoPos, types.NewPackage(mainPath, mainPath), name, t)
}

// Aside returns a session for the debugger to check code in, whose units must be discarded. Besides s's names
// it has those of a cell that is still running, if that is not nil, as far as ran says.
func (s *Session) Aside(running *Unit, ran func(index int) bool) *Session {
	aside := *s
	aside.names = maps.Clone(s.names)
	if running != nil {
		s.keepGenerics(running.decls, running.info, running.Cell) // as Commit will
		running.eachName(ran, aside.Bind)
	}
	return &aside
}

// Bind gives an object's name to it.
func (s *Session) Bind(obj types.Object) { s.names[obj.Name()] = obj }

// Objects returns all that the cell declares, and that the checker made up for it.
func (u *Unit) Objects() []types.Object {
	objects := []types.Object{u.Reached}
	for _, name := range u.pkg.Scope().Names() {
		objects = append(objects, u.pkg.Scope().Lookup(name))
	}
	for _, v := range u.Vars {
		objects = append(objects, v.Var)
	}
	for _, v := range u.Results {
		objects = append(objects, v)
	}
	return objects
}
