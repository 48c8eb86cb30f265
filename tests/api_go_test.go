package tests

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var hiddenFolder = regexp.MustCompile(`(^|/)(internal|testdata|tests)/`)

// publicPackages returns the Go files, tests included, of each folder that other modules can import.
func publicPackages() map[string][]string {
	files := map[string][]string{}
	for _, file := range sources() {
		if folder := path.Dir(file); path.Ext(file) == ".go" && folder != "." && !hiddenFolder.MatchString(file) {
			files[folder] = append(files[folder], file)
		}
	}
	return files
}

// wiring is the packages that main.go joins together. Only they may pass internal types.
var wiring = []string{"interp", "kernel"}

// goAPI has a line for each exported name. It leaves out what may change freely, such as the names of parameters.
func goAPI(t *testing.T) (lines []string) {
	var patterns []string
	for folder := range publicPackages() {
		patterns = append(patterns, module+folder)
	}
	for _, p := range must(packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: root}, patterns...)) {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
		folder, s := strings.TrimPrefix(p.PkgPath, module), speller{p.Types}
		for _, name := range p.Types.Scope().Names() {
			if !token.IsExported(name) {
				continue
			}
			for _, line := range s.object(p.Types.Scope().Lookup(name)) {
				if strings.Contains(line, "internal/") && !slices.Contains(wiring, folder) {
					t.Fatalf("%s shows an internal type to its users: %s", folder, line)
				}
				lines = append(lines, "go "+folder+": "+line)
			}
		}
	}
	return lines
}

// A speller writes the declarations of one package.
type speller struct{ *types.Package }

func (s speller) object(obj types.Object) []string {
	switch obj := obj.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", obj.Name(), s.spell(obj.Type()), obj.Val().ExactString())}
	case *types.Func:
		return []string{"func " + obj.Name() + s.signature(obj.Signature())}
	case *types.TypeName:
		if named, ok := obj.Type().(*types.Named); ok && !obj.IsAlias() {
			return s.named(named)
		}
		return []string{"type " + obj.Name() + " = " + s.spell(types.Unalias(obj.Type()))}
	}
	return []string{"var " + obj.Name() + " " + s.spell(obj.Type())}
}

func (s speller) named(t *types.Named) (lines []string) {
	name, kind := t.Obj().Name(), s.spell(t.Underlying())
	switch u := t.Underlying().(type) {
	case *types.Struct:
		kind = "struct"
		for f := range u.Fields() {
			if f.Exported() {
				lines = append(lines, "field "+name+"."+f.Name()+" "+s.spell(f.Type()))
			}
		}
	case *types.Interface:
		// Nobody else implements one that has a hidden method, so it alone may gain methods.
		if slices.ContainsFunc(slices.Collect(u.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
			kind = "sealed interface"
		}
	}
	seen := map[string]bool{}
	for _, receiver := range []struct {
		types.Type
		name string
	}{{t, name}, {types.NewPointer(t), "*" + name}} {
		for m := range types.NewMethodSet(receiver.Type).Methods() {
			if f := m.Obj().(*types.Func); f.Exported() && !seen[f.Name()] {
				seen[f.Name()] = true
				lines = append(lines, "method ("+receiver.name+") "+f.Name()+s.signature(f.Signature()))
			}
		}
	}
	return append(lines, "type "+name+s.typeParams(t.TypeParams())+" "+kind)
}

func (s speller) typeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var params []string
	for p := range list.TypeParams() {
		params = append(params, p.Obj().Name()+" "+s.spell(p.Constraint()))
	}
	return "[" + strings.Join(params, ", ") + "]"
}

func (s speller) signature(f *types.Signature) string {
	list := func(tuple *types.Tuple) (each []string) {
		for v := range tuple.Variables() {
			each = append(each, s.spell(v.Type()))
		}
		return each
	}
	params, results := list(f.Params()), strings.Join(list(f.Results()), ", ")
	if last := len(params) - 1; f.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	if f.Results().Len() > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace(s.typeParams(f.TypeParams()) + "(" + strings.Join(params, ", ") + ") " + results)
}

func (s speller) spell(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		return "func" + s.signature(f)
	}
	return types.TypeString(t, func(p *types.Package) string {
		if p == s.Package {
			return ""
		}
		return strings.TrimPrefix(p.Path(), module)
	})
}

func TestAPIHasCommentsAndExamples(t *testing.T) {
	public := publicPackages()
	for _, folder := range slices.Sorted(maps.Keys(public)) {
		positions := token.NewFileSet()
		var files []*ast.File
		for _, file := range public[folder] {
			files = append(files, must(parser.ParseFile(positions, filepath.Join(root, file), nil, parser.ParseComments)))
		}
		if !slices.ContainsFunc(doc.Examples(files...), func(e *doc.Example) bool { return e.Output != "" }) {
			t.Errorf("%s needs an Example that checks its output", folder)
		}
		for _, name := range uncommented(must(doc.NewFromFiles(positions, files, module+folder))) {
			t.Errorf("%s: %s needs a doc comment", folder, name)
		}
	}
}

// uncommented returns the exported names that have no doc comment. A group's comment serves all its values.
func uncommented(p *doc.Package) (names []string) {
	need := func(name, comment string) {
		if comment == "" {
			names = append(names, name)
		}
	}
	need("the package", p.Doc)
	values, funcs := slices.Concat(p.Consts, p.Vars), p.Funcs
	for _, t := range p.Types {
		need(t.Name, t.Doc)
		values, funcs = slices.Concat(values, t.Consts, t.Vars), slices.Concat(funcs, t.Funcs, t.Methods)
	}
	for _, v := range values {
		for _, spec := range v.Decl.Specs {
			spec := spec.(*ast.ValueSpec)
			need(spec.Names[0].Name, v.Doc+spec.Doc.Text()+spec.Comment.Text())
		}
	}
	for _, f := range funcs {
		need(strings.TrimPrefix(f.Recv+"."+f.Name, "."), f.Doc)
	}
	return names
}
