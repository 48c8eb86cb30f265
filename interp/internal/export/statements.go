package export

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// The syntax tree has no node for these two around what it does keep of them.
var (
	packageClause = regexp.MustCompile(`(?m)^\s*package\s+\w+;?`)
	importKeyword = regexp.MustCompile(`import\s*(\((\s|;|//.*)*)?$`)
	importEnd     = regexp.MustCompile(`^(\s|;|//.*)*\)`)
)

// writePiece writes a piece's declarations and its function, and returns the statements by which main runs it.
func (e *exporter) writePiece(out *strings.Builder, p *piece) (calls []string) {
	cuts := p.preamble()
	var inits, mains []string
	for _, decl := range p.Decls {
		cuts = append(cuts, p.withDoc(decl))
		f, isFunc := decl.(*ast.FuncDecl)
		if !isFunc {
			out.WriteString(e.typesAndConstants(p, decl.(*ast.GenDecl)) + "\n\n")
			continue
		}
		text, takesOver := e.function(p, f)
		out.WriteString(text + "\n\n")
		if name := e.nameOf(p.object(f.Name)); f.Recv == nil && f.Name.Name == "init" {
			inits = append(inits, name+"()\n")
		} else if f.Recv == nil && f.Name.Name == "main" {
			mains = append(mains, name+"()")
		} else if takesOver {
			calls = []string{fmt.Sprintf("%s = %d", e.helper("stage"), p.number)}
		}
	}
	for _, v := range p.unit.Vars {
		if ent := e.entityOf[v.Var]; ent.Object == v.Var {
			fmt.Fprintf(out, "var %s %s\n", ent.name, e.typeText(v.Type()))
		}
	}

	early, edits := e.statements(p)
	body := strings.TrimSpace(early + strings.Join(inits, "") + strings.TrimSpace(e.text(p, span{end: len(p.Cell.Text)}, append(cuts, edits...)...)))
	if len(p.Body.List)+len(inits) > 0 {
		name := e.fresh(fmt.Sprint("cell", p.Cell.Count))
		fmt.Fprintf(out, "\nfunc %s() {\n%s\n}\n\n", name, body)
		calls = append(calls, name+"()")
	}
	return append(calls, mains...)
}

// preamble returns the package clause and the imports.
func (p *piece) preamble() (cuts []span) {
	text, first := p.Cell.Text, len(p.Cell.Text)
	grouped := false
	for _, spec := range p.Imports {
		cut := p.span(spec)
		if keyword := importKeyword.FindStringSubmatchIndex(text[:cut.start]); keyword != nil {
			cut.start, grouped = keyword[0], keyword[2] >= 0
		}
		if end := importEnd.FindString(text[cut.end:]); grouped && end != "" {
			cut.end, grouped = cut.end+len(end), false
		}
		cuts, first = append(cuts, cut), min(first, cut.start)
	}
	for _, decl := range p.Decls {
		first = min(first, p.withDoc(decl).start)
	}
	if len(p.Body.List) > 0 {
		first = min(first, p.span(p.Body.List[0]).start)
	}
	if clause := packageClause.FindStringIndex(text[:first]); clause != nil {
		cuts = append(cuts, span{end: clause[1]})
	}
	return cuts
}

// typesAndConstants leaves out the types that an earlier cell declared in the same form.
func (e *exporter) typesAndConstants(p *piece, decl *ast.GenDecl) string {
	var unchanged []span
	for _, spec := range decl.Specs {
		if t, ok := spec.(*ast.TypeSpec); ok && p.object(t.Name) == nil {
			unchanged = append(unchanged, p.span(t))
		}
	}
	if len(unchanged) == len(decl.Specs) {
		return ""
	}
	return e.text(p, p.withDoc(decl), unchanged...)
}

// statements returns the edits that turn declarations of variables into assignments and show the final
// expression. The leading variables are initialised in Go's order for a package, so they come apart, as early.
func (e *exporter) statements(p *piece) (early string, edits []span) {
	isEarly := map[types.Object]bool{}
	for _, v := range p.unit.Vars {
		isEarly[v.Var] = v.Early
	}
	for _, stmt := range p.Body.List {
		for labelled, ok := stmt.(*ast.LabeledStmt); ok; labelled, ok = stmt.(*ast.LabeledStmt) {
			stmt = labelled.Stmt
		}
		switch stmt := stmt.(type) {
		case *ast.AssignStmt:
			if at := p.Cell.Offset(stmt.TokPos); stmt.Tok == token.DEFINE {
				edits = append(edits, span{at, at + len(":="), "="})
			}
		case *ast.DeclStmt:
			edit := p.span(stmt)
			for _, spec := range stmt.Decl.(*ast.GenDecl).Specs {
				spec := spec.(*ast.ValueSpec)
				if text := e.assignment(p, spec); spec.Values == nil && isEarly[p.object(spec.Names[0])] {
					early += text
				} else if !slices.ContainsFunc(spec.Names, func(id *ast.Ident) bool { return p.isInitialisedEarly(p.object(id)) }) {
					edit.text += text
				}
			}
			edit.text = strings.TrimSuffix(edit.text, "\n")
			edits = append(edits, edit)
		}
	}
	for _, init := range p.unit.Info().InitOrder {
		var names []string
		for _, v := range init.Lhs {
			names = append(names, cmp.Or(e.nameOf(v), "_"))
		}
		value := span{start: p.unit.Cell.Offset(init.Rhs.Pos()), end: p.unit.Cell.Offset(init.Rhs.End())}
		if names[0] == "_" && len(names) == 1 {
			early += "var _ " + e.typeText(init.Lhs[0].Type()) + " = " + e.text(p, value) + "\n"
		} else {
			early += strings.Join(names, ", ") + " = " + e.text(p, value) + "\n"
		}
	}
	return early, append(edits, e.showFinal(p)...)
}

func (p *piece) isInitialisedEarly(obj types.Object) bool {
	v, _ := obj.(*types.Var)
	return slices.ContainsFunc(p.unit.Info().InitOrder, func(init *types.Initializer) bool { return slices.Contains(init.Lhs, v) })
}

func (e *exporter) assignment(p *piece, spec *ast.ValueSpec) (text string) {
	if !slices.ContainsFunc(spec.Names, func(id *ast.Ident) bool { return id.Name != "_" }) {
		return "var " + e.text(p, p.span(spec)) + "\n"
	}
	if spec.Values != nil {
		names, values := p.span(spec.Names[0]), p.span(spec.Values[0])
		names.end, values.end = p.span(spec.Names[len(spec.Names)-1]).end, p.span(spec).end
		return e.text(p, names) + " = " + e.text(p, values) + "\n"
	}
	for _, id := range spec.Names {
		if obj := p.object(id); p.unit.Same[obj] != nil {
			text += fmt.Sprintf("%s = *new(%s)\n", e.nameOf(obj), e.typeText(obj.Type()))
		}
	}
	return text
}

func (e *exporter) showFinal(p *piece) []span {
	u := p.unit
	if len(u.Results) == 0 || e.forEffect(u.Callee()) {
		return nil
	}
	show := "show"
	if _, isCall := u.Final.(*ast.CallExpr); isCall && u.Results[len(u.Results)-1].Type() == types.Universe.Lookup("error").Type() {
		show = "showUnlessNil"
	}
	start, end := u.Cell.Offset(u.Final.Pos()), u.Cell.Offset(u.Final.End())
	return []span{{start, start, e.helper(show) + "("}, {end, end, ")"}}
}
