package compute

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"strings"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// formatters has the functions that may make a panic's value. They run afterwards, in Go.
var formatters = map[string]func(args []any) any{
	"fmt.Sprint":   func(args []any) any { return fmt.Sprint(args...) },
	"fmt.Sprintln": func(args []any) any { return fmt.Sprintln(args...) },
	"fmt.Sprintf":  func(args []any) any { return fmt.Sprintf(args[0].(string), args[1:]...) },
	"fmt.Errorf":   func(args []any) any { return fmt.Errorf(args[0].(string), args[1:]...) },
	"errors.New":   func(args []any) any { return errors.New(args[0].(string)) },
}

// print translates fmt's Print and Fprint functions, and the built-in ones.
func (t *translator) print(name string, e *ast.CallExpr) {
	stderr, rest := strings.HasPrefix(name, "p"), *e
	if strings.HasPrefix(name, "F") {
		stream, _ := ast.Unparen(e.Args[0]).(*ast.SelectorExpr)
		var v *types.Var
		if stream != nil {
			v, _ = t.frame.info.Uses[stream.Sel].(*types.Var)
		}
		if v == nil || v.Pkg().Path() != "os" || v.Name() != "Stdout" && v.Name() != "Stderr" {
			t.refuseAt(e.Args[0], "a kernel can print only to os.Stdout and os.Stderr")
		}
		stderr, rest.Args = v.Name() == "Stderr", e.Args[1:]
	}
	_, ending, _ := strings.Cut(name, "rint")
	format := formatters["fmt.Sprint"+ending]
	if name == "print" { // it puts no spaces between numbers
		format = func(args []any) any { return fmt.Sprintf(strings.Repeat("%v", len(args)), args...) }
	}
	args, xs := t.printable(&rest)
	t.frame.at = e.Pos()
	text := func(words []uint64) string { return format(args(words)).(string) }
	t.do(routine.Action{Verb: routine.Print, Format: text, Stderr: stderr}, ir.Void, xs...)
}

// printable returns the scalars in a call's arguments, and what makes Go values of them again.
func (t *translator) printable(e *ast.CallExpr) (args func(words []uint64) []any, xs []*ir.Value) {
	if e.Ellipsis.IsValid() {
		t.refuseAt(e, "%s", interfacesRefused)
	}
	var builders []func([]uint64) (any, []uint64)
	for i, v := range t.exprsFor(e.Args, func(int) *shape { return nil }) {
		arg := e.Args[min(i, len(e.Args)-1)]
		typ := t.frame.info.TypeOf(arg)
		if several, ok := typ.(*types.Tuple); ok {
			typ = several.At(i).Type()
		}
		s := t.shapeOf(typ)
		r, _ := v.(reference)
		if text, ok := r.to.(string); ok {
			typ := t.library.types.Of(s.Type)
			builders = append(builders, func(words []uint64) (any, []uint64) {
				return reflect.ValueOf(text).Convert(typ.Reflect()).Interface(), words
			})
			continue
		}
		if !s.plain || s.bulky {
			t.refuseAt(arg, "a kernel cannot print a %v; print numbers, constant strings, and small arrays and structs", s)
		}
		builders, xs = append(builders, t.goValue(s)), append(xs, scalars(v)...)
	}
	return func(words []uint64) []any {
		values := make([]any, len(builders))
		for i, build := range builders {
			values[i], words = build(words)
		}
		return values
	}, xs
}
