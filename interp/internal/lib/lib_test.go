package lib

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
	"github.com/kiln-nb/kiln/interp/internal/lib/bound/std"
)

func newLibrary() *Library { return New(token.NewFileSet(), func(*ast.File, *types.Info) {}) }

// Every description must pass the checker, and agree with the binary.
func TestEveryPackageLoadsAndLinks(t *testing.T) {
	l := newLibrary()
	for path := range catalogue() {
		if _, err := l.load(path); err != nil {
			t.Fatal(err)
		}
	}
	for path, p := range l.packages {
		for _, name := range p.Scope().Names() {
			if obj := p.Scope().Lookup(name); l.Compiled(obj) && !catalogue()[path].Hidden && path != "syscall" {
				checkLinks(t, l, obj)
			}
		}
	}
}

func checkLinks(t *testing.T, l *Library, obj types.Object) {
	switch obj := obj.(type) {
	case *types.Var:
		if symbol, err := l.Symbol(obj); err != nil || symbol.Kind() != reflect.Pointer {
			t.Errorf("%v: %v", obj, err)
		}
	case *types.Func:
		params := obj.Signature().Params().Len()
		if obj.Signature().Recv() != nil {
			params++
		}
		if symbol, err := l.Symbol(obj); err != nil || symbol.Type().NumIn() != params {
			t.Errorf("%v: %v", obj, err)
		}
	case *types.TypeName:
		named, ok := obj.Type().(*types.Named)
		if constraint, _ := obj.Type().Underlying().(*types.Interface); !ok || named.TypeParams() != nil || constraint != nil && !constraint.IsMethodSet() {
			return
		}
		if r, err := l.Type(obj); err != nil || r.Name() != obj.Name() {
			t.Errorf("%v: %v", obj, err)
		}
		for m := range named.Methods() {
			if m.Exported() {
				checkLinks(t, l, m)
			}
		}
	}
}

// Generic code has no symbols, so only the toolchain can tell what the shells lack.
func TestEveryStandardGenericHasAShell(t *testing.T) {
	var paths []string
	for _, p := range std.Packages {
		if !p.Hidden {
			paths = append(paths, p.Path)
		}
	}
	compiled, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, paths...)
	if err != nil {
		t.Fatal(err)
	}
	l, checked := newLibrary(), 0
	for _, p := range compiled {
		offered, err := l.Import(p.PkgPath)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range p.Types.Scope().Names() {
			want := genericSurface(p.Types.Scope().Lookup(name))
			if want == nil {
				continue
			}
			checked++
			if have := genericSurface(offered.Scope().Lookup(name)); !slices.Equal(have, want) {
				t.Errorf("%s.%s in %s is\n%q, want\n%q", p.PkgPath, name, bound.ShellFile(p.PkgPath), have, want)
			}
		}
	}
	if checked == 0 {
		t.Error("the toolchain showed nothing generic")
	}
}

// genericSurface spells what other packages can use of obj, or returns nil if obj is not exported and generic.
func genericSurface(obj types.Object) (parts []string) {
	if obj == nil || !obj.Exported() {
		return nil
	}
	spell := func(s *types.Signature) string {
		text := fmt.Sprint(s.TypeParams().Len(), s.Variadic())
		for _, tuple := range []*types.Tuple{s.Params(), s.Results()} {
			for v := range tuple.Variables() {
				text += " " + v.Type().String()
			}
			text += ";"
		}
		return text
	}
	switch t := obj.Type().(type) {
	case *types.Signature:
		if t.TypeParams() != nil {
			parts = append(parts, spell(t))
		}
	case *types.Named:
		if _, isType := obj.(*types.TypeName); !isType || t.TypeParams() == nil {
			return nil
		}
		parts = append(parts, t.String())
		for m := range t.Methods() {
			if m.Exported() {
				parts = append(parts, m.Signature().Recv().Type().String()+"."+m.Name()+spell(m.Signature()))
			}
		}
		if st, ok := t.Underlying().(*types.Struct); ok {
			for f := range st.Fields() {
				if f.Exported() {
					parts = append(parts, f.String())
				}
			}
		}
	}
	slices.Sort(parts)
	return parts
}

func TestOnlyPublicPackagesCanBeImported(t *testing.T) {
	for path, want := range map[string]bool{"fmt": true, "unsafe": true, "internal/abi": false, "example.com/x": false,
		"github.com/kiln-nb/kiln/interp/internal/lib/core": false} {
		if _, err := newLibrary().Import(path); (err == nil) != want {
			t.Errorf("import %q: %v", path, err)
		}
	}
}
