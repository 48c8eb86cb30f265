package lib

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"testing"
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

func TestOnlyPublicPackagesCanBeImported(t *testing.T) {
	for path, want := range map[string]bool{"fmt": true, "unsafe": true, "internal/abi": false, "example.com/x": false,
		"github.com/kiln-nb/kiln/interp/internal/lib/core": false} {
		if _, err := newLibrary().Import(path); (err == nil) != want {
			t.Errorf("import %q: %v", path, err)
		}
	}
}
