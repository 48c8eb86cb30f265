package lib

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
)

// A Module is a third-party package that was loaded while Kiln runs.
// Nobody has written a shell for it, so its own generic code serves, as far as that checks.
type Module struct {
	bound.Package
	Generics []string // Go files
	Shadows  []string // predeclared names that the package declares too
}

var (
	modules     sync.Map // *Module by path
	modulePaths sync.Map // the path of a Module, by the path that cells import
	superseded  sync.Map // the path of a Module, by that of the one before an edit
)

// AddModules offers packages to every Library. paths maps what cells import to the path of one.
func AddModules(list []*Module, paths map[string]string) {
	for _, m := range list {
		modules.Store(m.Path, m)
	}
	for imported, path := range paths {
		if earlier, ok := modulePaths.Swap(imported, path); ok && earlier != path {
			superseded.Store(earlier, path)
		}
	}
}

// Described reports whether a package's types are known.
func Described(path string) bool {
	_, added := modules.Load(path)
	return added || BuiltIn(path)
}

// Importable reports whether nothing need be built before a cell imports path.
func Importable(path string) bool {
	_, added := modulePaths.Load(path)
	return added || BuiltIn(path)
}

// Latest returns p, or what it has become after an edit.
func (l *Library) Latest(p *types.Package) *types.Package {
	if path, ok := superseded.Load(p.Path()); ok {
		if next, err := l.load(path.(string)); err == nil {
			return l.Latest(next)
		}
	}
	return p
}

var missingMember = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^undefined: (\S+)|\(type \*?(?:\S*/)?([^"\s]+)"?(\.\S+) has no field or method ([^\s,)]+)`)
})

// Refusal explains the checker's message if it is about something that a Module has, but cells cannot use.
func (l *Library) Refusal(message string) string {
	match := missingMember().FindStringSubmatch(message)
	switch {
	case match == nil:
		return ""
	case match[1] != "":
		return l.refused[match[1]]
	}
	return l.refused[match[2]+match[3]+"."+match[4]]
}

func (l *Library) loadModule(m *Module) (*types.Package, error) {
	var files []*ast.File
	for i, text := range append([]string{m.API}, m.Generics...) {
		name := m.Path
		if i > 0 {
			name = bound.ShellFile(m.Path)
		}
		file, err := parser.ParseFile(l.fset, name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	// Alone first: an instance that compiled code makes is not the type that a cell would make.
	checked, info, err := l.checkWhatCan(m, files[:1], "it mentions a generic type with methods or hidden fields, or a package that cells lack")
	if err == nil && len(files) > 1 {
		checked, info, err = l.checkWhatCan(m, files, "it is generic, so it is interpreted, and can use only what is exported, generic or constant")
	}
	if err != nil {
		return nil, err
	}
	l.add(checked, m.Symbols)
	for _, file := range files[1:] {
		l.onShell(file, info)
	}
	return checked, nil
}

// checkWhatCan removes from files the declarations that do not check, and records why.
func (l *Library) checkWhatCan(m *Module, files []*ast.File, why string) (*types.Package, *types.Info, error) {
	for {
		var faults []types.Error
		config := types.Config{Importer: importer(l.load), Error: func(err error) {
			if e, _ := errors.AsType[types.Error](err); !e.Soft || !strings.Contains(e.Msg, " imported ") {
				faults = append(faults, e)
			}
		}}
		info := NewInfo()
		checked, _ := config.Check(m.Path, l.fset, files, info)
		for id, obj := range info.Uses {
			if obj.Parent() == types.Universe && slices.Contains(m.Shadows, id.Name) && id.Pos() > files[0].FileEnd {
				faults = append(faults, types.Error{Pos: id.Pos(), Msg: "undefined: " + id.Name})
			}
		}
		if faults == nil {
			return checked, info, nil
		}
		removed := false
		refuse := func(n ast.Node, name string) bool {
			i := slices.IndexFunc(faults, func(e types.Error) bool { return n.Pos() <= e.Pos && e.Pos < n.End() })
			if i >= 0 {
				removed = true
				if key := m.Name + "." + name; l.refused[key] == "" {
					l.refused[key] = fmt.Sprintf("%s is not available in cells: %s (%s)", key, why, faults[i].Msg)
				}
			}
			return i >= 0
		}
		incomplete := map[string]bool{} // a type that lacked a method would behave differently
		for _, file := range files {
			file.Decls = slices.DeleteFunc(file.Decls, func(decl ast.Decl) bool {
				if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.IMPORT {
					group.Specs = slices.DeleteFunc(group.Specs, func(spec ast.Spec) bool { return refuse(spec, "") })
					return len(group.Specs) == 0
				}
				refused := refuse(decl, declaredName(decl))
				incomplete[declaredName(decl)] = incomplete[declaredName(decl)] || refused
				return refused
			})
		}
		for _, file := range files[1:] {
			file.Decls = slices.DeleteFunc(file.Decls, func(decl ast.Decl) bool { return declaredName(decl) != "" && incomplete[declaredName(decl)] })
		}
		if !removed {
			return nil, nil, faults[0]
		}
	}
}

// declaredName returns the first name that decl declares. A generic type's method counts as the type.
func declaredName(decl ast.Decl) string {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if name := GenericReceiver(decl); name != "" {
			return name
		}
		if decl.Recv != nil {
			return strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*") + "." + decl.Name.Name
		}
		return decl.Name.Name
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				return spec.Name.Name
			case *ast.ValueSpec:
				return spec.Names[0].Name
			}
		}
	}
	return ""
}

// GenericReceiver returns the name of the generic type whose method f is, or "".
func GenericReceiver(f *ast.FuncDecl) string {
	if f.Recv == nil {
		return ""
	}
	name, _, generic := strings.Cut(strings.TrimLeft(types.ExprString(f.Recv.List[0].Type), "(*"), "[")
	if !generic {
		return ""
	}
	return name
}
