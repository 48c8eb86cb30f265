package check

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"

	"github.com/kiln-nb/kiln/interp/internal/source"
)

// Our own names start with a letter that nobody types.
const (
	hidden      = "ǁ"
	bodyName    = hidden + "cell"
	reachedName = hidden + "reached"
	againName   = hidden + "again"
	// Using either of these is an error, which is how we get control in the middle of a check.
	methodsHook = hidden + "methods"
	varsHook    = hidden + "vars"
)

// An arrangement is a cell in the form of a Go file.
//
// The statements are the body of a function, so each sees the variables as they
// are at that point. Its outermost variables become package variables afterwards.
type arrangement struct {
	body     *ast.FuncDecl
	blocks   []*ast.BlockStmt // of the body, each inside the one before; the last ends with varsHook
	methods  []*ast.FuncDecl
	others   []ast.Decl
	whole    bool // a whole program: it has main and no statements
	early    []*ast.ValueSpec
	declared []*ast.Ident     // the early variables, and then those of statements
	zeroed   []*ast.ValueSpec // var statements with no values
	final    *ast.Stmt        // the final expression's statement, or nil
}

func (s *Session) arrange(syntax *source.Syntax) *arrangement {
	a := new(arrangement)
	statements := slices.DeleteFunc(syntax.Body.List, func(stmt ast.Stmt) bool {
		_, empty := stmt.(*ast.EmptyStmt)
		return empty
	})
	for _, decl := range syntax.Decls {
		f, _ := decl.(*ast.FuncDecl)
		if f != nil && f.Recv != nil {
			a.methods = append(a.methods, f)
			continue
		}
		a.others = append(a.others, decl)
		if f != nil && f.Name.Name == "main" {
			a.whole = !slices.ContainsFunc(statements, func(stmt ast.Stmt) bool { return varDecl(stmt) == nil })
		}
	}
	times := map[string]int{}
	for _, stmt := range statements {
		for _, id := range declaredBy(stmt) {
			times[id.Name]++
		}
	}
	for len(statements) > 0 && (a.whole || s.canBeEarly(statements[0], times)) {
		decl := varDecl(statements[0])
		a.others, a.early = append(a.others, decl), append(a.early, valueSpecs(decl)...)
		a.declared, statements = append(a.declared, declaredBy(statements[0])...), statements[1:]
	}
	// A statement that comes before a declaration does not end the cell.
	endsCell := len(statements) > 0 && (len(syntax.Decls) == 0 ||
		syntax.Cell.Pos(statements[len(statements)-1].Pos()) > syntax.Cell.Pos(syntax.Decls[len(syntax.Decls)-1].Pos()))
	a.buildBody(syntax.Body, statements, endsCell)
	a.inspect(announceDefers)
	return a
}

// inspect visits the whole cell.
func (a *arrangement) inspect(visit func(n ast.Node, stack []ast.Node) bool) {
	ast.PreorderStack(a.body, nil, visit)
	for _, m := range a.methods {
		ast.PreorderStack(m, nil, visit)
	}
	for _, decl := range a.others {
		ast.PreorderStack(decl, nil, visit)
	}
}

// canBeEarly reports whether stmt is a var declaration that means the same at package level.
func (s *Session) canBeEarly(stmt ast.Stmt, times map[string]int) bool {
	decl := varDecl(stmt)
	if decl == nil {
		return false
	}
	for _, spec := range valueSpecs(decl) {
		for _, id := range spec.Names {
			if times[id.Name] > 1 || id.Name == "main" || id.Name == "init" || s.names[id.Name] != nil && mentions(spec.Values, id.Name) {
				return false
			}
		}
	}
	return true
}

func mentions(exprs []ast.Expr, name string) bool {
	for _, e := range exprs {
		for n := range ast.Preorder(e) {
			if id, ok := n.(*ast.Ident); ok && id.Name == name {
				return true
			}
		}
	}
	return false
}

func (a *arrangement) buildBody(braces *ast.BlockStmt, statements []ast.Stmt, showLast bool) {
	newBlock := func() *ast.BlockStmt {
		a.blocks = append(a.blocks, &ast.BlockStmt{Lbrace: braces.Lbrace, Rbrace: braces.Rbrace})
		return a.blocks[len(a.blocks)-1]
	}
	block := newBlock()
	a.body = funcDecl(bodyName, block)
	block.List = append(block.List, a.markReached(0, braces.Lbrace))
	inBlock := map[string]bool{}
	finalAt := -1
	for i, stmt := range statements {
		ids := declaredBy(stmt)
		if declaresAgain(stmt, ids, inBlock) {
			inner := newBlock()
			block.List, block, inBlock = append(block.List, inner), inner, map[string]bool{}
		}
		if e, ok := stmt.(*ast.ExprStmt); ok && showLast && i == len(statements)-1 {
			finalAt = len(block.List)
			if _, isCall := ast.Unparen(e.X).(*ast.CallExpr); !isCall {
				stmt = assign(ident("_", e.Pos()), e.X)
			}
		}
		block.List = append(block.List, stmt)
		for _, id := range ids {
			if !inBlock[id.Name] {
				inBlock[id.Name], a.declared = true, append(a.declared, id)
			}
		}
		if ids != nil {
			block.List = append(block.List, a.markReached(0, stmt.Pos()))
		}
		for _, spec := range valueSpecs(varDecl(stmt)) {
			if spec.Values == nil {
				a.zeroed = append(a.zeroed, spec)
			}
		}
	}
	block.List = append(block.List, a.markReached(1, braces.Rbrace), &ast.ExprStmt{X: ident(varsHook, braces.Rbrace)})
	if finalAt >= 0 {
		a.final = &block.List[finalAt]
	}
}

// markReached records that the variables so far are declared.
func (a *arrangement) markReached(extra int, pos token.Pos) ast.Stmt {
	return assign(ident(reachedName, pos), &ast.BasicLit{ValuePos: pos, Kind: token.INT, Value: strconv.Itoa(len(a.declared) + extra)})
}

// declaresAgain reports whether Go would refuse stmt for declaring names that its block has.
func declaresAgain(stmt ast.Stmt, ids []*ast.Ident, inBlock map[string]bool) bool {
	old := 0
	for _, id := range ids {
		if inBlock[id.Name] {
			old++
		}
	}
	return old > 0 && (old == len(ids) || varDecl(stmt) != nil)
}

// declaredBy returns the names on the left of := or in a var declaration.
func declaredBy(stmt ast.Stmt) (ids []*ast.Ident) {
	switch stmt := stmt.(type) {
	case *ast.LabeledStmt:
		return declaredBy(stmt.Stmt)
	case *ast.AssignStmt:
		for _, left := range stmt.Lhs {
			if id, ok := left.(*ast.Ident); ok && stmt.Tok == token.DEFINE {
				ids = append(ids, id)
			}
		}
	}
	for _, spec := range valueSpecs(varDecl(stmt)) {
		ids = append(ids, spec.Names...)
	}
	return namesIn(ids)
}

func namesIn(ids []*ast.Ident) (names []*ast.Ident) {
	for _, id := range ids {
		if id.Name != "_" {
			names = append(names, id)
		}
	}
	return names
}

func varDecl(stmt ast.Stmt) *ast.GenDecl {
	if stmt, ok := stmt.(*ast.DeclStmt); ok && stmt.Decl.(*ast.GenDecl).Tok == token.VAR {
		return stmt.Decl.(*ast.GenDecl)
	}
	return nil
}

func valueSpecs(decl *ast.GenDecl) (specs []*ast.ValueSpec) {
	if decl != nil {
		for _, spec := range decl.Specs {
			specs = append(specs, spec.(*ast.ValueSpec))
		}
	}
	return specs
}

func ident(name string, pos token.Pos) *ast.Ident { return &ast.Ident{Name: name, NamePos: pos} }

func assign(left, right ast.Expr) *ast.AssignStmt {
	return &ast.AssignStmt{Lhs: []ast.Expr{left}, TokPos: left.Pos(), Tok: token.ASSIGN, Rhs: []ast.Expr{right}}
}

func funcDecl(name string, body *ast.BlockStmt) *ast.FuncDecl {
	return &ast.FuncDecl{Name: ident(name, body.Lbrace), Type: &ast.FuncType{Func: body.Lbrace, Params: new(ast.FieldList)}, Body: body}
}

func varOf(id *ast.Ident, values ...ast.Expr) *ast.GenDecl {
	return &ast.GenDecl{TokPos: id.Pos(), Tok: token.VAR, Specs: []ast.Spec{&ast.ValueSpec{Names: []*ast.Ident{id}, Values: values}}}
}

func fileOf(decls []ast.Decl, pos token.Pos) *ast.File {
	return &ast.File{Package: pos, Name: ident(mainPath, pos), Decls: decls, FileStart: pos, FileEnd: pos}
}
