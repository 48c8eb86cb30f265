package lib

import (
	"fmt"
	"go/ast"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// Package testing would give the interpreter's positions, and would end the process on a panic.
func init() {
	forTests := testingMethods[*testing.T]()
	for name, method := range forTests {
		substitutes["(*testing.common)."+name] = method // a T starts with its common
	}
	substitutes["(*testing.T).Run"] = func(t *testing.T, name string, f func(*testing.T)) bool { return t.Run(name, Guard(f)) }
	substitutes["(*testing.B).Run"] = func(b *testing.B, name string, f func(*testing.B)) bool { return b.Run(name, Guard(f)) }
	rt.SubstituteMethods(reflect.TypeFor[*testing.T](), forTests)
	rt.SubstituteMethods(reflect.TypeFor[*testing.B](), testingMethods[*testing.B]())
}

func testingMethods[T testing.TB]() map[string]any {
	methods := map[string]any{"Cleanup": func(t T, f func()) {
		task := rt.CurrentTask()
		t.Cleanup(func() { failOn(t, task.Do(f)) })
	}}
	for name, then := range map[string]func(T){"Log": func(T) {}, "Error": T.Fail, "Fatal": T.FailNow, "Skip": T.SkipNow} {
		methods[name] = func(t T, args ...any) {
			logAtCaller(t, fmt.Sprintln(args...))
			then(t)
		}
		methods[name+"f"] = func(t T, format string, args ...any) {
			logAtCaller(t, fmt.Sprintf(format, args...))
			then(t)
		}
	}
	return methods
}

// Guard returns a test or benchmark that calls f as part of the calling cell,
// and fails where package testing would end the process.
func Guard[T testing.TB](f func(T)) func(T) {
	task := rt.CurrentTask()
	return func(t T) {
		returned := false
		defer func() {
			switch {
			case returned:
			case t.Skipped():
				t.SkipNow()
			default:
				if !t.Failed() {
					logText(t, "ended by runtime.Goexit, or by FailNow or SkipNow of another test")
				}
				t.FailNow()
			}
		}()
		failOn(t, task.Do(func() { f(t) }))
		returned = true
	}
}

func failOn(t testing.TB, p *rt.Panic) {
	if p == nil {
		return
	}
	cause := p.Error()
	if p.Kind == rt.Panicked {
		cause = "panic: " + cause
	}
	logText(t, strings.Join(append([]string{cause}, p.Traceback()...), "\n"))
	t.Fail()
}

func logText(t testing.TB, text string) {
	_, _ = fmt.Fprintln(t.Output(), strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    "))
}

func logAtCaller(t testing.TB, text string) {
	if callers := rt.Callers(); callers != nil {
		at := callers[0]
		for _, next := range callers[1:] {
			if !inHelper(at) {
				break
			}
			at = next
		}
		text = fmt.Sprintf("In[%d]:%d: %s", at.Pos.Cell(), at.Pos.Line(), text)
	}
	logText(t, text)
}

// inHelper reports whether the function around a place has a statement such as t.Helper().
func inHelper(at rt.Location) bool {
	if !strings.Contains(at.Body.Source.Text, "Helper") {
		return false
	}
	cell := source.NewCell(at.Body.Source.Count, at.Body.Source.Text)
	syntax, err := cell.Parse(token.NewFileSet())
	if err != nil {
		return false
	}
	var statements []ast.Stmt
	enter := func(n ast.Node) bool {
		if n == nil || cell.Pos(n.Pos()) > at.Pos || cell.Pos(n.End()) <= at.Pos {
			return false
		}
		switch f := n.(type) {
		case *ast.FuncDecl:
			statements = f.Body.List
		case *ast.FuncLit:
			statements = f.Body.List
		}
		return true
	}
	for _, decl := range syntax.Decls {
		ast.Inspect(decl, enter)
	}
	for _, stmt := range syntax.Body.List {
		ast.Inspect(stmt, enter)
	}
	return slices.ContainsFunc(statements, callsHelper)
}

func callsHelper(stmt ast.Stmt) bool {
	if e, ok := stmt.(*ast.ExprStmt); ok {
		if call, ok := e.X.(*ast.CallExpr); ok && call.Args == nil {
			method, ok := call.Fun.(*ast.SelectorExpr)
			return ok && method.Sel.Name == "Helper"
		}
	}
	return false
}
