// Package lib offers compiled packages to cells: their types for the checker,
// and their symbols for the linker.
//
// Generic code cannot be linked, because a cell may instantiate it with a type
// of its own. So a package may have a shell: a file in _shells that declares
// its generic functions and types, is checked as part of the package, and is
// lowered like a cell.
package lib

import (
	"embed"
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/erased"
	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
)

//go:embed _shells/*.go
var shells embed.FS

func readShell(path string) ([]byte, error) {
	if path == bound.FieldPackage {
		return erased.FieldShell, nil
	}
	return shells.ReadFile(bound.ShellFile(path))
}

// A Library loads packages as they are first needed. It is not safe for concurrent use.
type Library struct {
	fset     *token.FileSet
	packages map[string]*pkg
	onShell  ShellFunc
	types    map[typeName]reflect.Type
	searched map[reflect.Type]bool
	refused  map[string]string // why a name of a Module is missing
}

// A ShellFunc is told of each shell once it has been checked.
type ShellFunc func(*ast.File, *types.Info)

type pkg struct {
	*types.Package
	symbols map[string]any
}

// New returns a library that records positions in fset.
func New(fset *token.FileSet, onShell ShellFunc) *Library {
	return &Library{fset, map[string]*pkg{}, onShell, map[typeName]reflect.Type{}, map[reflect.Type]bool{}, map[string]string{}}
}

// Import returns the package that a cell gets by importing path.
func (l *Library) Import(path string) (*types.Package, error) {
	if actual, ok := modulePaths.Load(path); ok {
		return l.load(actual.(string))
	}
	if first, _, _ := strings.Cut(path, "/"); !BuiltIn(path) && strings.Contains(first, ".") {
		return nil, fmt.Errorf("package %s is not built into Kiln; run %%get %[1]s first", path)
	}
	if path == "C" {
		return nil, errors.New("cgo is not available in cells")
	}
	if p := catalogue()[path]; path != "unsafe" && (p == nil || p.Hidden) {
		return nil, fmt.Errorf("package %s is not built into Kiln", path)
	}
	return l.load(path)
}

type importer func(string) (*types.Package, error)

func (f importer) Import(path string) (*types.Package, error) { return f(path) }

// NewInfo returns a record of everything that go/ssa needs from the checker.
func NewInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
}

func (l *Library) load(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if p := l.packages[path]; p != nil {
		return p.Package, nil
	}
	if m, ok := modules.Load(path); ok {
		return l.loadModule(m.(*Module))
	}
	described := catalogue()[path]
	if described == nil {
		return nil, fmt.Errorf("package %s has not been generated", path)
	}
	api, err := parser.ParseFile(l.fset, path, described.API, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	files := []*ast.File{api}
	var info *types.Info
	if text, err := readShell(path); err == nil {
		shell, err := parser.ParseFile(l.fset, bound.ShellFile(path), text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files, info = append(files, shell), NewInfo()
	}
	config := types.Config{Importer: importer(l.load)}
	checked, err := config.Check(path, l.fset, files, info)
	if err != nil {
		return nil, err
	}
	l.add(checked, described.Symbols)
	if info != nil {
		l.onShell(files[1], info)
	}
	return checked, nil
}

// add gives a checked package its symbols, which are as in bound.Package.
func (l *Library) add(checked *types.Package, symbols []any) {
	p := &pkg{checked, map[string]any{}}
	for pair := range slices.Chunk(symbols, 2) {
		p.bind(pair[0].(string), pair[1])
	}
	l.packages[checked.Path()] = p
}

func (p *pkg) bind(name string, symbol any) {
	c, ok := p.Scope().Lookup(name).(*types.Const)
	if !ok {
		p.symbols[name] = symbol
		return
	}
	var value constant.Value
	switch v := reflect.ValueOf(symbol); {
	case v.CanInt():
		value = constant.MakeInt64(v.Int())
	case v.CanUint():
		value = constant.MakeUint64(v.Uint())
	default:
		value = constant.MakeString(v.String())
	}
	*c = *types.NewConst(c.Pos(), c.Pkg(), name, c.Type(), value)
}

// Compiled reports whether obj is in the binary, and not declared by a cell or a shell.
func (l *Library) Compiled(obj types.Object) bool {
	return obj.Pkg() == nil || l.owner(obj) != nil && !strings.HasPrefix(l.fset.File(obj.Pos()).Name(), "_shells/")
}

func (l *Library) owner(obj types.Object) *pkg {
	return l.packages[obj.Pkg().Path()]
}

// Symbol returns a compiled function, or the address of a compiled variable.
// A method takes its receiver as its first argument.
func (l *Library) Symbol(obj types.Object) (reflect.Value, error) {
	Initialize(obj.Pkg().Path())
	if f, ok := obj.(*types.Func); ok {
		if substitute := substitutes[f.FullName()]; substitute != nil {
			return reflect.ValueOf(substitute), nil
		}
		if f.Signature().Recv() != nil {
			return l.method(f)
		}
	}
	if symbol := l.owner(obj).symbols[obj.Name()]; symbol != nil {
		return reflect.ValueOf(symbol), nil
	}
	return reflect.Value{}, unavailable(obj)
}

func (l *Library) method(f *types.Func) (reflect.Value, error) {
	receiver := f.Signature().Recv().Type()
	pointer, indirect := receiver.(*types.Pointer)
	if indirect {
		receiver = pointer.Elem()
	}
	t, err := l.Type(receiver.(*types.Named).Obj())
	if err != nil {
		return reflect.Value{}, err
	}
	if indirect {
		t = reflect.PointerTo(t)
	}
	if m, ok := t.MethodByName(f.Name()); ok {
		return m.Func, nil
	}
	return reflect.Value{}, unavailable(f)
}

func unavailable(obj types.Object) error {
	return fmt.Errorf("%s.%s is not available in cells", obj.Pkg().Name(), obj.Name())
}
