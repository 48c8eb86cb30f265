package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/source"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// Reduced is a cell in SSA form, with all generic code instantiated.
type Reduced struct {
	Program *ssa.Program
	// Entries are what running the cell calls, in order.
	Entries []*ssa.Function
	// Declared are the functions and methods that must be linked even if nothing calls them.
	Declared []*ssa.Function
}

// Reduce builds the cell in a program of its own, which holds only what the cell needs.
func (u *Unit) Reduce() *Reduced {
	n := &needs{unit: u, seen: map[types.Object]bool{}, walked: map[*types.Named]bool{}, packages: map[*types.Package][]types.Object{}}
	for _, obj := range u.info.Uses {
		n.add(originOf(obj))
	}
	prog := ssa.NewProgram(u.session.fset, ssa.InstantiateGenerics|ssa.BareInits)
	for pkg, objects := range n.packages {
		u.createPackage(prog, pkg, objects)
	}
	decls := append([]ast.Decl{stub(u.Reached, u.info)}, u.decls...)
	for _, v := range u.Vars {
		if !v.Early {
			decls = append(decls, stub(v.Var, u.info))
		}
	}
	for _, v := range u.Results {
		decls = append(decls, stub(v, u.info))
	}
	pkg := prog.CreatePackage(u.pkg, []*ast.File{fileOf(decls, token.NoPos)}, u.info, false)
	pkg.Build()

	r := &Reduced{Program: prog}
	if init := pkg.Func("init"); len(init.Blocks[0].Instrs) > 1 {
		r.Entries = append(r.Entries, init)
	}
	r.Entries = append(r.Entries, pkg.Func(bodyName))
	for _, decl := range u.decls {
		if decl, ok := decl.(*ast.FuncDecl); ok {
			if f := u.info.Defs[decl.Name].(*types.Func); !isGeneric(f) && f.Name() != "_" {
				r.Declared = append(r.Declared, prog.FuncValue(f))
				if decl.Recv == nil && f.Name() == "main" {
					r.Entries = append(r.Entries, prog.FuncValue(f))
				}
			}
		}
	}
	return r
}

// SourceOf returns the cell in which f is written, or nil if it is not the user's.
func (u *Unit) SourceOf(f *types.Func) *source.Cell {
	if u.Declares(f) {
		return u.Cell
	}
	g, _ := u.generic(f)
	return g.cell
}

// generic returns the syntax of another cell's or a shell's function, if it is generic, and keeps it.
func (u *Unit) generic(f *types.Func) (generic, bool) {
	if g, ok := u.session.generics[f]; ok {
		if u.generics == nil {
			u.generics = map[*types.Func]generic{}
		}
		u.generics[f] = g
	}
	g, ok := u.generics[f]
	return g, ok
}

// Functions returns those that the cell declares or leads to, and those of the given methods. It builds any that is an instance.
func (r *Reduced) Functions(methods []*types.Selection) (all []*ssa.Function) {
	seen := map[*ssa.Function]bool{}
	add := func(fn *ssa.Function) {
		if fn != nil && !seen[fn] {
			seen[fn], all = true, append(all, fn)
		}
	}
	for _, fn := range slices.Concat(r.Entries, r.Declared) {
		add(fn)
	}
	for _, sel := range methods {
		add(r.Program.MethodValue(sel))
	}
	for i := 0; i < len(all); i++ {
		for _, b := range all[i].Blocks {
			for _, instr := range b.Instrs {
				for _, operand := range instr.Operands(nil) {
					fn, _ := (*operand).(*ssa.Function)
					add(fn)
				}
			}
		}
	}
	return all
}

// stub returns a declaration from which go/ssa learns that a function or variable exists.
func stub(obj types.Object, info *types.Info) ast.Decl {
	id := ident(obj.Name(), obj.Pos())
	info.Defs[id] = obj
	if _, ok := obj.(*types.Var); ok {
		return varOf(id)
	}
	return &ast.FuncDecl{Name: id, Type: new(ast.FuncType)}
}

func (u *Unit) createPackage(prog *ssa.Program, pkg *types.Package, objects []types.Object) {
	info, stubs := new(types.Info), &types.Info{Defs: map[*ast.Ident]types.Object{}}
	var decls []ast.Decl
	for _, obj := range objects {
		f, _ := obj.(*types.Func)
		if g, ok := u.generics[f]; ok {
			*info, decls = *g.info, append(decls, g.decl)
			stubs.Defs[g.decl.Name] = f
		} else {
			decls = append(decls, stub(obj, stubs))
		}
	}
	// Members are made from the stubs now; instances are built later, from the real record.
	defs := info.Defs
	info.Defs = stubs.Defs
	prog.CreatePackage(pkg, []*ast.File{fileOf(decls, token.NoPos)}, info, false)
	info.Defs = defs
}

// needs gathers the functions and variables outside a cell that building it may touch.
type needs struct {
	unit     *Unit
	seen     map[types.Object]bool
	walked   map[*types.Named]bool
	packages map[*types.Package][]types.Object
}

func (n *needs) add(obj types.Object) {
	if n.seen[obj] {
		return
	}
	n.seen[obj] = true
	typewalk.Walk(obj.Type(), n.addType)
	if obj.Pkg() == nil || n.unit.Declares(obj) {
		return
	}
	member := false
	switch obj := obj.(type) {
	case *types.Var:
		member = !obj.IsField()
	case *types.Func:
		g, generic := n.unit.generic(obj)
		member = generic || obj.Signature().Recv() == nil
		if generic {
			g.eachUse(func(id *ast.Ident, used types.Object) {
				for next := n.unit.session.successors[used]; next != nil; next = n.unit.session.successors[used] {
					used, g.info.Uses[id] = next, next
				}
				n.add(used)
			})
		}
	}
	if member {
		n.packages[obj.Pkg()] = append(n.packages[obj.Pkg()], obj)
	}
}

// addType finds generic types, since any of their methods may be called through an interface.
func (n *needs) addType(t types.Type) bool {
	named, ok := t.(*types.Named)
	if !ok || n.walked[named.Origin()] || n.unit.session.Library.Compiled(named.Obj()) {
		return true
	}
	n.walked[named.Origin()] = true
	typewalk.Walk(named.Origin().Underlying(), n.addType)
	for m := range named.Origin().Methods() {
		n.add(m)
	}
	return true
}
