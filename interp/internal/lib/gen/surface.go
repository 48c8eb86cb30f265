package main

import (
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

// A surface is the declarations that can be reached from some packages' exported names.
type surface struct {
	owns     func(path string) bool // other packages are described by another set
	packages map[string]*surfacePackage
}

type surfacePackage struct {
	*types.Package
	hidden  bool
	linked  []types.Object    // those that need a symbol
	decls   map[string]string // source by name
	imports map[string]string // local name by path
}

func newSurface(owns func(string) bool) *surface {
	return &surface{owns, map[string]*surfacePackage{}}
}

func (s *surface) sorted() []*surfacePackage {
	return slices.SortedFunc(maps.Values(s.packages), func(a, b *surfacePackage) int { return strings.Compare(a.Path(), b.Path()) })
}

func (s *surface) of(pkg *types.Package) *surfacePackage {
	if s.packages[pkg.Path()] == nil {
		s.packages[pkg.Path()] = &surfacePackage{Package: pkg, hidden: true, decls: map[string]string{}, imports: map[string]string{}}
	}
	return s.packages[pkg.Path()]
}

func (s *surface) addPackage(pkg *types.Package, hidden bool) {
	p := s.of(pkg)
	p.hidden = hidden
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		if !obj.Exported() || pkg.Path() == "syscall" && !portableSyscall.MatchString(name) {
			continue
		}
		s.add(obj)
		if needsSymbol(obj) {
			p.linked = append(p.linked, obj)
		}
	}
}

// needsShell reports whether obj is generic code, which cannot be linked.
func needsShell(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Signature().TypeParams().Len() > 0
	case *types.TypeName:
		named, ok := obj.Type().(*types.Named)
		return ok && named.TypeParams().Len() > 0 && named.NumMethods() > 0
	}
	return false
}

func needsSymbol(obj types.Object) bool {
	switch obj.(type) {
	case *types.Const:
		return varying.MatchString(obj.Pkg().Path() + "." + obj.Name())
	case *types.TypeName:
		constraint, _ := obj.Type().Underlying().(*types.Interface)
		return typeParams(obj).Len() == 0 && (constraint == nil || constraint.IsMethodSet())
	}
	return !needsShell(obj)
}

func typeParams(obj types.Object) *types.TypeParamList {
	if generic, ok := obj.Type().(interface{ TypeParams() *types.TypeParamList }); ok {
		return generic.TypeParams()
	}
	return nil
}

// add declares obj, and every type that its declaration mentions.
func (s *surface) add(obj types.Object) {
	if obj.Pkg() == nil || !s.owns(obj.Pkg().Path()) || needsShell(obj) {
		return
	}
	p, name := s.of(obj.Pkg()), obj.Name()
	if _, done := p.decls[name]; done {
		return
	}
	p.decls[name] = ""
	switch obj := obj.(type) {
	case *types.Const:
		typ := ""
		if basic, ok := obj.Type().(*types.Basic); !ok || basic.Info()&types.IsUntyped == 0 {
			typ = " " + s.spell(p, obj.Type())
		}
		p.decls[name] = fmt.Sprintf("const %s%s = %s\n", name, typ, literal(obj))
	case *types.Var:
		p.decls[name] = fmt.Sprintf("var %s %s\n", name, s.spell(p, obj.Type()))
	case *types.Func:
		p.decls[name] = "func " + s.funcHead(p, obj)
	case *types.TypeName:
		p.decls[name] = s.typeDecl(p, obj)
	}
}

func literal(c *types.Const) string {
	text := c.Val().ExactString()
	switch {
	case c.Type() == types.Typ[types.UntypedRune]:
		return `'\x00' + ` + text
	case c.Val().Kind() == constant.String:
		return strings.ReplaceAll(text, "`", `\x60`)
	case c.Type() == types.Typ[types.UntypedFloat] || c.Val().Kind() == constant.Float:
		if !strings.Contains(text, "p") {
			return strings.ReplaceAll(text, "/", ".0/") + ".0"
		}
	}
	return text
}

// inventedName matches what the compiler calls an unnamed result.
var inventedName = regexp.MustCompile(`#\w+ `)

func (s *surface) funcHead(p *surfacePackage, f *types.Func) string {
	return f.Name() + inventedName.ReplaceAllString(strings.TrimPrefix(s.spell(p, f.Type()), "func"), "") + "\n"
}

func (s *surface) typeDecl(p *surfacePackage, obj *types.TypeName) string {
	head := "type " + obj.Name()
	var params []string
	for param := range typeParams(obj).TypeParams() {
		params = append(params, param.Obj().Name()+" "+s.spell(p, param.Constraint()))
	}
	if params != nil {
		head += "[" + strings.Join(params, ", ") + "]"
	}
	if obj.IsAlias() {
		return head + " = " + s.spell(p, types.Unalias(obj.Type())) + "\n"
	}
	named := obj.Type().(*types.Named)
	lines := []string{}
	for m := range named.Methods() {
		if m.Exported() || sealsInterface(m) {
			receiver := obj.Name()
			if _, ok := m.Signature().Recv().Type().(*types.Pointer); ok {
				receiver = "*" + receiver
			}
			lines = append(lines, fmt.Sprintf("func (%s) %s", receiver, s.funcHead(p, m)))
		}
	}
	slices.Sort(lines)
	return head + " " + s.spell(p, visible(named.Underlying(), p.Package)) + "\n" + strings.Join(lines, "")
}

// sealsInterface reports whether an exported interface asks for the unexported method m.
func sealsInterface(m *types.Func) bool {
	scope := m.Pkg().Scope()
	return slices.ContainsFunc(scope.Names(), func(name string) bool {
		obj := scope.Lookup(name)
		if !obj.Exported() || !types.IsInterface(obj.Type()) {
			return false
		}
		found, _, _ := types.LookupFieldOrMethod(obj.Type(), false, m.Pkg(), m.Name())
		return found != nil
	})
}

// visible reduces a struct to the fields that other packages can use.
func visible(t types.Type, pkg *types.Package) types.Type {
	st, ok := t.(*types.Struct)
	if !ok {
		return t
	}
	var fields []*types.Var
	var tags []string
	for i := range st.NumFields() {
		if f := st.Field(i); f.Exported() || f.Embedded() && promotes(f.Type()) {
			fields, tags = append(fields, f), append(tags, st.Tag(i))
		}
	}
	if len(fields) == st.NumFields() {
		return st
	}
	var rest types.Type = types.Typ[types.Int]
	if !types.Comparable(st) {
		rest = types.NewSlice(rest)
	}
	return types.NewStruct(append(fields, types.NewField(0, pkg, bound.Opaque, rest, false)), tags)
}

// promotes reports whether embedding t gives a struct anything that is visible outside.
func promotes(t types.Type) bool {
	if p, ok := t.(*types.Pointer); ok {
		t = p.Elem()
	}
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m.Obj().Exported() || sealsInterface(m.Obj().(*types.Func)) {
			return true
		}
	}
	if st, ok := t.Underlying().(*types.Struct); ok {
		return slices.ContainsFunc(slices.Collect(st.Fields()), (*types.Var).Exported)
	}
	return types.IsInterface(t)
}

// spell writes t as p's source would, and adds what it names.
func (s *surface) spell(p *surfacePackage, t types.Type) string {
	typewalk.Walk(t, func(t types.Type) bool {
		switch t := t.(type) {
		case *types.Named:
			s.add(t.Obj())
		case *types.Alias:
			s.add(t.Obj())
		}
		return true
	})
	return types.TypeString(t, func(other *types.Package) string {
		if other.Path() == p.Path() {
			return ""
		}
		if p.imports[other.Path()] == "" {
			name := other.Name()
			for slices.Contains(slices.Collect(maps.Values(p.imports)), name) || p.Scope().Lookup(name) != nil {
				name += "_"
			}
			p.imports[other.Path()] = name
		}
		return p.imports[other.Path()]
	})
}

// source returns the package's API as a Go file.
func (p *surfacePackage) source() string {
	var b strings.Builder
	b.WriteString("package " + p.Name() + "\n")
	for _, path := range slices.Sorted(maps.Keys(p.imports)) {
		b.WriteString("import " + p.imports[path] + " " + strconv.Quote(path) + "\n")
	}
	for _, name := range slices.Sorted(maps.Keys(p.decls)) {
		b.WriteString(p.decls[name])
	}
	return b.String()
}
