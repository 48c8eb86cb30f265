package source

import (
	"fmt"
	"go/ast"
	"go/token"
)

// Limits on what a declaration comes to once the names in it are written out. A few
// lines that each use the one before twice would otherwise keep the checker busy for years.
const (
	MaxTypeParts     = 200_000
	MaxConstantBytes = 16 << 20
)

// A growth measures a cell's types and constants. It knows them by name alone, ignoring scopes.
type growth struct {
	types     map[string]*ast.TypeSpec
	constants map[string]ast.Expr
	sizes     map[ast.Expr]int
}

// overgrown returns the first declaration that is past a limit and what is wrong with it, or nil.
func overgrown(files ...*ast.File) (*ast.Ident, string) {
	g := growth{map[string]*ast.TypeSpec{}, map[string]ast.Expr{}, map[ast.Expr]int{}}
	var names []*ast.Ident
	for _, file := range files {
		for _, decl := range file.Decls {
			for n := range ast.Preorder(decl) {
				if decl, ok := n.(*ast.GenDecl); ok && decl.Tok != token.VAR {
					names = append(names, g.declare(decl)...)
				}
			}
		}
	}
	for _, id := range names {
		if g.typeParts(id, true) > MaxTypeParts {
			return id, fmt.Sprintf("type %s has more than %d parts when written out", id.Name, MaxTypeParts)
		}
		if g.stringBytes(id) > MaxConstantBytes {
			return id, fmt.Sprintf("constant %s is longer than %d bytes", id.Name, MaxConstantBytes)
		}
	}
	return nil, ""
}

func (g growth) declare(decl *ast.GenDecl) (names []*ast.Ident) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			g.types[spec.Name.Name], names = spec, append(names, spec.Name)
		case *ast.ValueSpec:
			for i, id := range spec.Names[:min(len(spec.Names), len(spec.Values))] {
				g.constants[id.Name], names = spec.Values[i], append(names, id)
			}
		}
	}
	return names
}

// once measures a definition a single time. One that mentions itself counts there as nothing.
func (g growth) once(definition ast.Expr, measure func() int) int {
	if _, known := g.sizes[definition]; !known {
		g.sizes[definition] = 0
		g.sizes[definition] = min(measure(), MaxConstantBytes+1)
	}
	return g.sizes[definition]
}

// typeParts writes out aliases everywhere, and declared types where they are held by value.
func (g growth) typeParts(t ast.Node, byValue bool) (parts int) {
	switch t := t.(type) {
	case *ast.Ident:
		if spec := g.types[t.Name]; spec != nil && (byValue || spec.Assign.IsValid()) {
			return g.once(spec.Type, func() int { return g.typeParts(spec.Type, true) })
		}
		return 1
	case *ast.Field:
		return max(len(t.Names), 1) * min(g.typeParts(t.Type, byValue), MaxTypeParts+1)
	case *ast.StarExpr, *ast.MapType, *ast.ChanType, *ast.FuncType:
		byValue = false
	case *ast.ArrayType:
		byValue = byValue && t.Len != nil
	}
	ast.Inspect(t, func(child ast.Node) bool {
		if child != t && child != nil {
			parts += g.typeParts(child, byValue)
		}
		return child == t
	})
	return max(parts, 1)
}

func (g growth) stringBytes(e ast.Expr) int {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		if e.Kind == token.STRING {
			return len(e.Value) - len(`""`)
		}
	case *ast.Ident:
		if value := g.constants[e.Name]; value != nil {
			return g.once(value, func() int { return g.stringBytes(value) })
		}
	case *ast.BinaryExpr:
		if e.Op == token.ADD {
			return g.stringBytes(e.X) + g.stringBytes(e.Y)
		}
	case *ast.CallExpr:
		if f, ok := e.Fun.(*ast.Ident); ok && len(e.Args) == 1 && (f.Name == "string" || g.types[f.Name] != nil) {
			return g.stringBytes(e.Args[0])
		}
	}
	return 0
}
