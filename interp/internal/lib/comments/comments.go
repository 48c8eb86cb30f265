// Package comments reads the doc comments of a package's source.
package comments

import (
	"cmp"
	"go/ast"
	"go/build"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
)

// Read returns the comments on what the package in dir declares. A key is "Name",
// "Type.Member", or empty for the package itself. Unexported names are left out
// unless mode is doc.AllDecls.
func Read(dir string, mode doc.Mode) (map[string]string, error) {
	listed, err := build.ImportDir(dir, 0)
	if err != nil {
		return nil, err
	}
	fset := token.NewFileSet()
	var files []*ast.File
	for _, name := range slices.Concat(listed.GoFiles, listed.CgoFiles) {
		file, err := parser.ParseFile(fset, filepath.Join(dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	pkg, err := doc.NewFromFiles(fset, files, listed.Name, mode)
	if err != nil {
		return nil, err
	}
	all := index{}
	all.add("", pkg.Doc)
	all.addValues(slices.Concat(pkg.Consts, pkg.Vars))
	all.addFuncs("", pkg.Funcs)
	for _, t := range pkg.Types {
		all.add(t.Name, t.Doc)
		all.addValues(slices.Concat(t.Consts, t.Vars))
		all.addFuncs("", t.Funcs)
		all.addFuncs(t.Name+".", t.Methods)
		all.addMembers(t.Decl.Specs[0].(*ast.TypeSpec))
	}
	return all, nil
}

type index map[string]string

func (x index) add(key, text string) {
	if text != "" {
		x[key] = text
	}
}

func (x index) addFuncs(prefix string, funcs []*doc.Func) {
	for _, f := range funcs {
		x.add(prefix+f.Name, f.Doc)
	}
}

func (x index) addValues(groups []*doc.Value) {
	for _, group := range groups {
		for _, spec := range group.Decl.Specs {
			spec := spec.(*ast.ValueSpec)
			for _, name := range spec.Names {
				x.add(name.Name, cmp.Or(spec.Doc.Text(), spec.Comment.Text(), group.Doc))
			}
		}
	}
}

func (x index) addMembers(spec *ast.TypeSpec) {
	var members []*ast.Field
	switch t := spec.Type.(type) {
	case *ast.StructType:
		members = t.Fields.List
	case *ast.InterfaceType:
		members = t.Methods.List
	}
	for _, member := range members {
		for _, name := range member.Names {
			x.add(spec.Name.Name+"."+name.Name, cmp.Or(member.Doc.Text(), member.Comment.Text()))
		}
	}
}
