package export

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// In a notebook, earlier code sees a function or method that is declared again. So each of its bodies
// becomes a function of its own, and the name goes to one that picks among them by how far main has got.

// A version is one body of a function.
type version struct {
	piece *piece
	decl  *ast.FuncDecl
	text  string
	name  string
}

func (e *exporter) noteFunctions(p *piece) error {
	for _, decl := range p.Decls {
		f, ok := decl.(*ast.FuncDecl)
		if !ok || f.Name.Name == "_" {
			continue
		}
		ent, text := e.entityOf[p.object(f.Name)], e.text(p, p.span(f))
		earlier := e.functions[ent]
		if len(earlier) > 0 && earlier[len(earlier)-1].text == text {
			continue
		}
		all := append(earlier, version{piece: p, decl: f, text: text})
		for i := 0; i < len(all) && len(all) > 1; i++ {
			if all[i].recovers() {
				return fmt.Errorf("in In[%d], %s calls recover and has had another body; delete the cell with the old one", p.Cell.Count, f.Name.Name)
			}
			if all[i].name == "" {
				// In lower case, so that reflection finds no more methods than it did.
				all[i].name = e.fresh(fmt.Sprint(strings.ToLower(ent.name), "OfCell", all[i].piece.Cell.Count))
			}
		}
		e.functions[ent] = all
	}
	return nil
}

// recovers reports whether the body itself calls recover, which would not work one call further in.
func (v version) recovers() (found bool) {
	ast.Inspect(v.decl.Body, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && v.piece.object(id) == types.Universe.Lookup("recover") {
			found = true
		}
		_, isLiteral := n.(*ast.FuncLit)
		return !isLiteral
	})
	return found
}

// function returns what a declaration becomes, and whether it takes over from an earlier body.
func (e *exporter) function(p *piece, f *ast.FuncDecl) (text string, takesOver bool) {
	ent := e.entityOf[p.object(f.Name)]
	versions := e.functions[ent]
	i := slices.IndexFunc(versions, func(v version) bool { return v.decl == f })
	switch {
	case ent != nil && i < 0:
		return "", false
	case len(versions) < 2:
		return e.text(p, p.withDoc(f)), false
	}
	name := p.span(f.Name)
	name.text = versions[i].name
	text = e.text(p, p.withDoc(f), name)
	if i == 0 {
		text = e.dispatcher(ent, versions) + "\n\n" + text
	}
	return text, i > 0
}

func (e *exporter) dispatcher(ent *entity, versions []version) string {
	signature := ent.Type().(*types.Signature)
	var params, args, results, typeParams, typeArgs []string
	for param := range signature.Params().Variables() {
		name := e.local(fmt.Sprint("arg", len(args)+1))
		params, args = append(params, name+" "+e.typeText(param.Type())), append(args, name)
	}
	if last := len(args) - 1; signature.Variadic() {
		params[last], args[last] = strings.Replace(params[last], " []", " ...", 1), args[last]+"..."
	}
	for result := range signature.Results().Variables() {
		results = append(results, e.typeText(result.Type()))
	}
	for param := range signature.TypeParams().TypeParams() {
		name := param.Obj().Name()
		typeParams, typeArgs = append(typeParams, name+" "+e.typeText(param.Constraint())), append(typeArgs, name)
	}
	bracketed := func(list []string) string {
		if len(list) == 0 {
			return ""
		}
		return "[" + strings.Join(list, ", ") + "]"
	}
	head, call := "func ", ""
	if len(results) > 0 {
		call = "return "
	}
	if first := versions[0]; signature.Recv() != nil {
		self := e.local("self")
		head += fmt.Sprintf("(%s %s) ", self, e.text(first.piece, first.piece.span(first.decl.Recv.List[0].Type)))
		call += self + "."
	}

	var out strings.Builder
	fmt.Fprintf(&out, "%s%s%s(%s) (%s) {\nswitch {\n", head, ent.name, bracketed(typeParams), strings.Join(params, ", "), strings.Join(results, ", "))
	for i, v := range slices.Backward(versions) {
		if i > 0 {
			fmt.Fprintf(&out, "case %s >= %d:\n", e.helper("stage"), v.piece.number)
		} else {
			out.WriteString("default:\n")
		}
		fmt.Fprintf(&out, "%s%s%s(%s)\n", call, v.name, bracketed(typeArgs), strings.Join(args, ", "))
	}
	return out.String() + "}\n}"
}

// local returns a name like base that hides nothing.
func (n *namer) local(base string) string {
	name := n.fresh(base)
	delete(n.taken, name)
	return name
}
