package source

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
)

// Syntax is a parsed cell. Each list is in the cell's order.
type Syntax struct {
	Cell    *Cell
	Imports []*ast.ImportSpec
	Decls   []ast.Decl     // constants, types, functions and methods
	Body    *ast.BlockStmt // statements and var declarations
}

// Parse returns a new syntax tree for the cell, or Errors. Along with those it
// returns what could be parsed, if the brackets pair and no limit is exceeded.
//
// Go's parser takes declarations or statements, not both. So it is given the
// text once for each kind, with the other kinds blanked, which keeps positions.
func (c *Cell) Parse(fset *token.FileSet) (*Syntax, error) {
	spans, err := c.split()
	if err != nil {
		return nil, err
	}
	var errs Errors
	withinLimits := true
	parse := func(kind spanKind, head, tail string) *ast.File {
		if kind != statement && !slices.ContainsFunc(spans, func(s span) bool { return s.kind == kind }) {
			return new(ast.File)
		}
		// The line directive is for positions that go/types writes into its messages.
		text := fmt.Appendf(nil, "%s/*line In[%d]:1:1*/\n", head, c.Count)
		text = append(c.appendOnly(text, spans, kind), "\n"+tail+"\n"...)
		file, err := parser.ParseFile(fset, "", text, parser.ParseComments|parser.SkipObjectResolution)
		f := fset.File(file.FileStart)
		c.files = append(c.files, f)
		if list := (scanner.ErrorList{}); errors.As(err, &list) {
			errs = append(errs, Error{c.inFile(f, list[0].Pos.Offset), "syntax error: " + list[0].Msg})
		}
		if deep := tooDeep(file); deep != nil {
			withinLimits = false
			errs = append(errs, Error{c.Pos(deep.Pos()), fmt.Sprintf("expressions and statements nest more than %d deep", MaxDepth)})
		}
		return file
	}
	parse(packageClause, "", "")
	imports := parse(importDecl, "package main;", "")
	decls := parse(declaration, "package main;", "")
	body := parse(statement, "package main;func _(){", "}")
	if withinLimits {
		if name, fault := overgrown(decls, body); name != nil {
			errs, withinLimits = append(errs, Error{c.Pos(name.Pos()), fault}), false
		}
	}
	var syntax *Syntax
	if withinLimits && len(body.Decls) > 0 { // the parser gives up after many errors
		syntax = &Syntax{c, imports.Imports, decls.Decls, body.Decls[0].(*ast.FuncDecl).Body}
		syntax.Body.Rbrace = cmp.Or(syntax.Body.Rbrace, body.FileEnd)
	}
	if errs != nil {
		slices.SortFunc(errs, func(a, b Error) int { return cmp.Compare(a.Pos, b.Pos) })
		return syntax, errs
	}
	return syntax, nil
}

// appendOnly appends the text, with spans of other kinds turned into spaces.
func (c *Cell) appendOnly(out []byte, spans []span, kind spanKind) []byte {
	out = append(out, c.Text...)
	text := out[len(out)-len(c.Text):]
	for _, s := range spans {
		if s.kind == kind {
			continue
		}
		for i := s.start; i < s.end; i++ {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
	}
	return out
}

// tooDeep returns the first node that lies below MaxDepth others, or nil.
func tooDeep(file *ast.File) (deep ast.Node) {
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if deep == nil && len(stack) > MaxDepth {
			deep = n
		}
		return deep == nil
	})
	return deep
}
