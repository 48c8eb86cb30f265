package compute

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"

	"github.com/kiln-nb/kiln/internal/erased"
	"github.com/kiln-nb/kiln/interp/internal/compute/prelude"
	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
	"github.com/kiln-nb/kiln/interp/internal/typewalk"
)

const (
	fieldPath   = bound.Module + "/tensor/field"
	preludePath = "prelude"
)

// standIns maps a compiled package to where the source for its functions is, and the prefix of their names there.
var standIns = map[string]struct{ path, prefix string }{
	fieldPath:    {fieldPath, ""},
	preludePath:  {preludePath, ""},
	"math":       {preludePath, ""},
	"math/bits":  {preludePath, ""},
	"math/cmplx": {preludePath, "Cmplx"},
}

// standIn returns the source that Kiln has for a compiled function, or nil.
func (l *Library) standIn(f *types.Func) *definition {
	where, ok := standIns[f.Pkg().Path()]
	if !ok {
		return nil
	}
	return l.providedBy(where.path, where.prefix+qualifiedName(f))
}

func (l *Library) providedBy(path, name string) *definition {
	if !l.loaded[path] {
		l.load(path)
		l.loaded[path] = true
	}
	return l.provided[path+"."+name]
}

// qualifiedName returns a function's name, after its receiver's if it is a method.
func qualifiedName(f *types.Func) string {
	if named := typewalk.Receiver(f); named != nil {
		return named.Obj().Name() + "." + f.Name()
	}
	return f.Name()
}

// load checks embedded source as a package of its own. Values are translated by their
// structure, so it does no harm that its types are not the ones that cells know.
func (l *Library) load(path string) {
	var folder fs.FS = prelude.Source
	if path == fieldPath {
		folder = erased.FieldSource
	}
	fset, u := token.NewFileSet(), &unit{info: lib.NewInfo()}
	var files []*ast.File
	for _, name := range must(fs.Glob(folder, "*.go")) {
		if name != "source.go" {
			files = append(files, must(parser.ParseFile(fset, name, must(fs.ReadFile(folder, name)), parser.SkipObjectResolution)))
		}
	}
	must((&types.Config{Importer: l.packages}).Check(path, fset, files, u.info))
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				d := &definition{unit: u, decl: decl}
				l.provided[path+"."+qualifiedName(d.object())] = d
			}
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
