package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
	"github.com/kiln-nb/kiln/interp/internal/lib/surface"
)

// public lists the packages of Kiln that cells may import.
var public = []string{"devices", "tensor", "tensor/dist", "tensor/field", "tensor/nn", "tensor/optim", "viz"}

// leftOut matches standard packages that are private, absent on some platform,
// or that change the whole process merely by being linked.
var leftOut = regexp.MustCompile(`(^|/)(internal|vendor)(/|$)|^(log/syslog|net/http/pprof|plugin|runtime/(cgo|race|coverage)|unsafe)$`)

func load(patterns ...string) ([]*types.Package, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, patterns...)
	if err != nil {
		return nil, err
	}
	var all []*types.Package
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			return nil, p.Errors[0]
		}
		all = append(all, p.Types)
	}
	return all, nil
}

func isStd(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".")
}

func generateStd() (map[string][]byte, error) {
	all, err := load("std")
	if err != nil {
		return nil, err
	}
	s := surface.New(isStd)
	for _, p := range all {
		if !leftOut.MatchString(p.Path()) {
			s.AddPackage(p, false)
		}
	}
	text, err := goFile("std", "// Packages lists the standard library.\nvar Packages = []bound.Package{\n%s}\n", s.Sorted())
	return map[string][]byte{"packages" + generatedSuffix: text}, err
}

// generateKiln describes Kiln's public packages, and the private ones that their
// shells import. libDir is the folder that holds the shells' folder.
func generateKiln(libDir string) (map[string][]byte, error) {
	var paths, helpers []string
	shells := map[string]*ast.File{}
	for _, dir := range public {
		path := bound.Module + "/" + dir
		paths = append(paths, path)
		file := bound.ShellFile(path)
		if path == bound.FieldPackage {
			file = "../../../" + bound.FieldShell
		}
		shell, err := parser.ParseFile(token.NewFileSet(), filepath.Join(libDir, file), nil, 0)
		if os.IsNotExist(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		shells[path] = shell
		for _, spec := range shell.Imports {
			if imported := strings.Trim(spec.Path.Value, `"`); !isStd(imported) {
				helpers = append(helpers, imported)
			}
		}
	}
	all, err := load(slices.Concat(paths, helpers, []string{bound.Module + "/interp/internal/lib/core"})...)
	if err != nil {
		return nil, err
	}
	s := surface.New(func(path string) bool { return !isStd(path) })
	for _, p := range all {
		isPublic := slices.Contains(paths, p.Path())
		s.AddPackage(p, !isPublic)
		for _, name := range p.Scope().Names() {
			if isPublic && token.IsExported(name) && surface.NeedsShell(p.Scope().Lookup(name)) && !declares(shells[p.Path()], name) {
				return nil, fmt.Errorf("%s.%s is generic, so cells need its source in interp/internal/lib/%s", p.Name(), name, bound.ShellFile(p.Path()))
			}
		}
	}
	files := map[string][]byte{}
	for _, p := range s.Sorted() {
		text, err := goFile("kiln", "func init() {\nPackages = append(Packages, []bound.Package{\n%s}...)\n}\n", []*surface.Package{p})
		if err != nil {
			return nil, err
		}
		files[bound.FileStem(p.Path())+generatedSuffix] = text
	}
	files["docs"+generatedSuffix], err = docsFile(filepath.Join(libDir, "../../.."), s.Sorted())
	return files, err
}

func declares(file *ast.File, name string) (found bool) {
	if file == nil {
		return false
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			found = found || n.Recv == nil && n.Name.Name == name
		case *ast.TypeSpec:
			found = found || n.Name.Name == name
		}
		return !found
	})
	return found
}
