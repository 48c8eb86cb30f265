package modules

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
	"github.com/kiln-nb/kiln/interp/internal/lib/surface"
)

func isInternal(pkg string) bool { return strings.Contains("/"+pkg+"/", "/internal/") }

// describe returns the descriptions that cells lack of some packages, and the source of
// a plugin with their symbols. A description cannot grow later, so each package that
// they mention is described whole.
func (w *workspace) describe(targets []string, listed map[string]*listedPackage) (all []*lib.Module, source []byte, err error) {
	fset := token.NewFileSet()
	compiled := importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(listed[path].Export) })
	isNew := func(path string) bool {
		return listed[path] != nil && listed[path].Module != nil && !lib.Described(path)
	}
	s, files := surface.New(isNew), map[string][]*ast.File{}
	for queue := slices.Clone(targets); len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		if _, done := files[path]; done || !isNew(path) {
			continue
		}
		if listed[path].Name == "main" {
			return nil, nil, fmt.Errorf("%s is a program, not an importable package", path)
		}
		pkg, err := compiled.Import(path)
		if err != nil {
			return nil, nil, err
		}
		if files[path], err = w.parse(fset, listed[path]); err != nil {
			return nil, nil, err
		}
		s.AddPackage(pkg, isInternal(path))
		for _, p := range s.Sorted() {
			queue = append(queue, p.Path())
		}
		queue = append(queue, genericImports(files[path])...)
	}
	var imports, symbols strings.Builder
	for i, p := range s.Sorted() {
		m := &lib.Module{Package: bound.Package{Path: p.Path(), Name: p.Name(), Hidden: p.Hidden}}
		addGenerics(m, p, fset, files[p.Path()])
		m.API, all = p.Source(), append(all, m)
		if p.Hidden {
			continue
		}
		name := "_"
		fmt.Fprintf(&symbols, "%q: {\n", p.Path())
		for _, obj := range p.Linked {
			name = fmt.Sprint("p", i)
			fmt.Fprintf(&symbols, "%q, %s,\n", obj.Name(), surface.Symbol(name+"."+obj.Name(), obj))
		}
		symbols.WriteString("},\n")
		fmt.Fprintf(&imports, "import %s %q\n", name, p.Path())
	}
	return all, fmt.Appendf(nil, "package main\n%s\nvar Symbols = map[string][]any{\n%s}\n", &imports, &symbols), nil
}

func (w *workspace) parse(fset *token.FileSet, p *listedPackage) (files []*ast.File, err error) {
	for _, name := range p.GoFiles {
		name = filepath.Join(p.Dir, name)
		file, err := parser.ParseFile(fset, cmp.Or(w.overlay[name], name), nil, 0)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func isGeneric(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.FuncDecl:
		return n.Type.TypeParams != nil || lib.GenericReceiver(n) != ""
	case *ast.TypeSpec:
		return n.TypeParams != nil
	case *ast.GenDecl:
		return slices.ContainsFunc(n.Specs, func(spec ast.Spec) bool { return isGeneric(spec) })
	case *ast.File:
		return slices.ContainsFunc(n.Decls, func(decl ast.Decl) bool { return isGeneric(decl) })
	}
	return false
}

// genericImports lists what the files with generic code import.
func genericImports(files []*ast.File) (paths []string) {
	for _, file := range files {
		if isGeneric(file) {
			for _, spec := range file.Imports {
				path, _ := strconv.Unquote(spec.Path.Value)
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// addGenerics gives m the source of a package's generic code, and of the
// constants and interfaces that it may use and p does not declare.
func addGenerics(m *lib.Module, p *surface.Package, fset *token.FileSet, files []*ast.File) {
	if !slices.ContainsFunc(files, func(file *ast.File) bool { return isGeneric(file) }) {
		return
	}
	for _, file := range files {
		for name := range file.Scope.Objects {
			if types.Universe.Lookup(name) != nil {
				m.Shadows = append(m.Shadows, name)
			}
		}
		var imports, decls strings.Builder
		keep := func(b *strings.Builder, decl ast.Decl) {
			_ = printer.Fprint(b, fset, decl) // a builder takes anything
			b.WriteString("\n")
		}
		for _, decl := range file.Decls {
			group, _ := decl.(*ast.GenDecl)
			switch {
			case group == nil && isGeneric(decl), group != nil && isPrivateConstants(group):
				keep(&decls, decl)
			case group != nil && group.Tok == token.IMPORT:
				keep(&imports, decl)
			case group != nil && group.Tok == token.TYPE:
				for _, spec := range group.Specs {
					if needsSource(spec.(*ast.TypeSpec), p) {
						delete(p.Decls, spec.(*ast.TypeSpec).Name.Name)
						keep(&decls, &ast.GenDecl{Tok: token.TYPE, Specs: []ast.Spec{spec}})
					}
				}
			}
		}
		if decls.Len() > 0 {
			m.Generics = append(m.Generics, "package "+p.Name()+"\n"+imports.String()+decls.String())
		}
	}
}

func needsSource(spec *ast.TypeSpec, p *surface.Package) bool {
	described, ok := p.Decls[spec.Name.Name]
	if spec.TypeParams != nil { // no symbol would give the layout of its unexported fields
		return !ok || strings.Contains(described, bound.Opaque+" ")
	}
	_, isInterface := spec.Type.(*ast.InterfaceType)
	return isInterface && !ok
}

func isPrivateConstants(decl *ast.GenDecl) bool {
	return decl.Tok == token.CONST && !slices.ContainsFunc(decl.Specs, func(spec ast.Spec) bool {
		return slices.ContainsFunc(spec.(*ast.ValueSpec).Names, (*ast.Ident).IsExported)
	})
}
