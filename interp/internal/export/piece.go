package export

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// A piece is Go that was checked as one. The checker rearranges its
// syntax tree, so the piece has a second, and offsets join the two.
type piece struct {
	*source.Syntax
	unit    *check.Unit
	number  int
	objects map[int]types.Object // what the identifier at each offset means
	offsets []int                // those, in order
}

// A span is a range of a piece's text. As an edit, it is replaced by text.
type span struct {
	start, end int
	text       string
}

func (e *exporter) check(cell *source.Cell) (*piece, error) {
	unit, err := e.session.Check(cell, func(*types.Func) [][]types.Type { return nil })
	if err != nil {
		return nil, err
	}
	defer unit.Commit(func(int) bool { return true })
	p := &piece{unit: unit, number: len(e.steps) + 1, objects: map[int]types.Object{}}
	if p.Syntax, err = source.NewCell(cell.Count, cell.Text).Parse(token.NewFileSet()); err != nil {
		return nil, err
	}
	for _, meanings := range []map[*ast.Ident]types.Object{unit.Info().Defs, unit.Info().Uses} {
		for id, obj := range meanings {
			at := cell.Offset(id.Pos())
			if obj == nil || at < 0 || !strings.HasPrefix(cell.Text[at:], id.Name) {
				continue
			}
			// The checker adds field names to literals, in the places of their values.
			if field, ok := obj.(*types.Var); !ok || !field.IsField() || p.objects[at] == nil {
				p.objects[at] = obj
			}
			e.written[id.Name] = true
			if name, ok := obj.(*types.PkgName); ok {
				e.reserveImport(importKey{name.Name(), name.Imported().Path()})
			} else if obj.Parent() == types.Universe {
				e.taken[id.Name] = true
			}
		}
	}
	p.offsets = slices.Sorted(maps.Keys(p.objects))
	e.declareAll(p)
	return p, nil
}

func (e *exporter) declareAll(p *piece) {
	count := p.Cell.Count
	for _, spec := range p.Imports {
		if path, _ := strconv.Unquote(spec.Path.Value); spec.Name != nil && spec.Name.Name == "_" {
			e.imports[importKey{"_", path}], e.used[importKey{"_", path}] = "_", true
		}
	}
	for _, decl := range p.Decls {
		for _, id := range declaredNames(decl) {
			if obj := p.object(id); obj != nil && id.Name != "_" {
				sameAs := p.unit.Same[obj]
				if id.Name == "main" || id.Name == "init" {
					sameAs = nil // each runs once
				}
				e.declare(obj, sameAs, count)
				e.noticeLateMethod(p, obj)
			}
		}
	}
	for _, v := range p.unit.Vars {
		e.declare(v.Var, p.unit.Same[v.Var], count)
	}
}

func declaredNames(decl ast.Decl) (names []*ast.Ident) {
	if f, ok := decl.(*ast.FuncDecl); ok {
		return []*ast.Ident{f.Name}
	}
	for _, spec := range decl.(*ast.GenDecl).Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			names = append(names, spec.Name)
		case *ast.ValueSpec:
			names = append(names, spec.Names...)
		}
	}
	return names
}

// noticeLateMethod warns of a method that packages such as fmt look for, if its type's values were in use without it.
func (e *exporter) noticeLateMethod(p *piece, method types.Object) {
	owner, name := receiver(method), method.Name()
	if owner == nil || p.unit.Declares(owner) || p.unit.Same[method] != nil ||
		!slices.Contains([]string{"String", "GoString", "Error", "Format"}, name) && !strings.Contains(strings.ToLower(name), "marshal") {
		return
	}
	if slices.ContainsFunc(e.steps, func(s step) bool {
		return s.code != nil && len(s.code.Body.List) > 0 && slices.Contains(slices.Collect(maps.Values(s.code.objects)), types.Object(owner))
	}) {
		e.warn(p.Cell.Count, "the program has %s.%s from its start, so earlier cells may print differently", owner.Name(), name)
	}
}

func (p *piece) object(id *ast.Ident) types.Object { return p.objects[p.Cell.Offset(id.Pos())] }

func (p *piece) span(n ast.Node) span {
	return span{start: p.Cell.Offset(n.Pos()), end: p.Cell.Offset(n.End())}
}

// withDoc returns the span of a declaration and the comment above it.
func (p *piece) withDoc(decl ast.Decl) span {
	s := p.span(decl)
	var doc *ast.CommentGroup
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		doc = decl.Doc
	case *ast.GenDecl:
		doc = decl.Doc
	}
	if doc != nil {
		s.start = p.span(doc).start
	}
	return s
}

// text returns part of the piece with the program's names, and with edits that lie inside it and do not overlap.
func (e *exporter) text(p *piece, part span, edits ...span) string {
	slices.SortStableFunc(edits, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	at := part.start
	for _, edit := range append(edits, span{start: part.end, end: part.end}) {
		first, _ := slices.BinarySearch(p.offsets, at)
		for _, offset := range p.offsets[first:] {
			if offset >= edit.start {
				break
			}
			obj := p.objects[offset]
			name := e.nameOf(obj)
			if pkg := obj.Pkg(); name == "" && pkg != nil && pkg.Path() != "main" && obj.Parent() == pkg.Scope() && !followsDot(p.Cell.Text[:offset]) {
				name = e.pkg(pkg.Name(), pkg.Path()) + "." + obj.Name() // from a dot import
			}
			if name != "" {
				out.WriteString(p.Cell.Text[at:offset] + name)
				at = offset + len(obj.Name())
			}
		}
		out.WriteString(p.Cell.Text[at:edit.start] + edit.text)
		at = edit.end
	}
	return out.String()
}

func followsDot(before string) bool {
	before = strings.TrimRight(before, " \t")
	return strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "...")
}
