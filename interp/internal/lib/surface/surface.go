// Package surface describes compiled packages to cells, in the form of package bound.
package surface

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

// varying matches constants whose value depends on the platform.
var varying = regexp.MustCompile(`^(syscall\..*|os\.(O_.*|Path(List)?Separator|DevNull)|path/filepath\.(List)?Separator|runtime\.GO(OS|ARCH)|math\.(MaxInt|MinInt|MaxUint)|math/bits\.UintSize|strconv\.IntSize)$`)

// portableSyscall matches the part of package syscall that every platform has.
var portableSyscall = regexp.MustCompile(`^(Errno|Signal|WaitStatus|SysProcAttr|RawConn|Getpid|SIG(HUP|INT|QUIT|ABRT|KILL|SEGV|PIPE|ALRM|TERM)|E(NOENT|EXIST|INTR|PIPE|ACCES|AGAIN|INVAL|PERM|NOTDIR|ISDIR|CONNREFUSED|CONNRESET))$`)

// A Surface is the declarations that can be reached from some packages' exported names.
type Surface struct {
	owns     func(path string) bool // other packages are described by another set
	packages map[string]*Package
}

// A Package is the part of a surface that lies in one package.
type Package struct {
	*types.Package
	Hidden  bool
	Linked  []types.Object    // those that need a symbol
	Decls   map[string]string // source by name
	imports map[string]string // local name by path
}

// New returns an empty surface, which will describe the packages that owns accepts.
func New(owns func(string) bool) *Surface {
	return &Surface{owns, map[string]*Package{}}
}

// Sorted lists the packages that have been reached.
func (s *Surface) Sorted() []*Package {
	return slices.SortedFunc(maps.Values(s.packages), func(a, b *Package) int { return strings.Compare(a.Path(), b.Path()) })
}

func (s *Surface) of(pkg *types.Package) *Package {
	if s.packages[pkg.Path()] == nil {
		s.packages[pkg.Path()] = &Package{Package: pkg, Hidden: true, Decls: map[string]string{}, imports: map[string]string{}}
	}
	return s.packages[pkg.Path()]
}

// AddPackage adds all that pkg exports.
func (s *Surface) AddPackage(pkg *types.Package, hidden bool) {
	p := s.of(pkg)
	p.Hidden = hidden
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		if !obj.Exported() || pkg.Path() == "syscall" && !portableSyscall.MatchString(name) {
			continue
		}
		s.add(obj)
		if needsSymbol(obj) {
			p.Linked = append(p.Linked, obj)
		}
	}
}

// NeedsShell reports whether obj is generic code, which cannot be linked.
func NeedsShell(obj types.Object) bool {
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
	return !NeedsShell(obj)
}

func typeParams(obj types.Object) *types.TypeParamList {
	if generic, ok := obj.Type().(interface{ TypeParams() *types.TypeParamList }); ok {
		return generic.TypeParams()
	}
	return nil
}

// add declares obj, and every type that its declaration mentions.
func (s *Surface) add(obj types.Object) {
	if obj.Pkg() == nil || !s.owns(obj.Pkg().Path()) || NeedsShell(obj) {
		return
	}
	p, name := s.of(obj.Pkg()), obj.Name()
	if _, done := p.Decls[name]; done {
		return
	}
	p.Decls[name] = ""
	switch obj := obj.(type) {
	case *types.Const:
		typ := ""
		if basic, ok := obj.Type().(*types.Basic); !ok || basic.Info()&types.IsUntyped == 0 {
			typ = " " + s.spell(p, obj.Type())
		}
		p.Decls[name] = fmt.Sprintf("const %s%s = %s\n", name, typ, literal(obj))
	case *types.Var:
		p.Decls[name] = fmt.Sprintf("var %s %s\n", name, s.spell(p, obj.Type()))
	case *types.Func:
		p.Decls[name] = "func " + s.funcHead(p, obj)
	case *types.TypeName:
		p.Decls[name] = s.typeDecl(p, obj)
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

func (s *Surface) funcHead(p *Package, f *types.Func) string {
	return f.Name() + inventedName.ReplaceAllString(strings.TrimPrefix(s.spell(p, f.Type()), "func"), "") + "\n"
}

func (s *Surface) typeDecl(p *Package, obj *types.TypeName) string {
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
func (s *Surface) spell(p *Package, t types.Type) string {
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

// Source returns the package's API as a Go file.
func (p *Package) Source() string {
	var b strings.Builder
	b.WriteString("package " + p.Name() + "\n")
	for _, path := range slices.Sorted(maps.Keys(p.imports)) {
		b.WriteString("import " + p.imports[path] + " " + strconv.Quote(path) + "\n")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Decls)) {
		b.WriteString(p.Decls[name])
	}
	return b.String()
}

// Symbol returns the expression whose value links obj, which is called name there.
func Symbol(name string, obj types.Object) string {
	switch obj.(type) {
	case *types.Var:
		return "&" + name
	case *types.TypeName:
		return "(*" + name + ")(nil)"
	}
	if name == "math.MaxUint" {
		return "uint(" + name + ")"
	}
	return name
}
