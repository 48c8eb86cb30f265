package interp

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
)

// A result is where a running cell leaves its final expression.
type result struct {
	pos      origin.Pos
	values   []reflect.Value
	call     bool
	effect   bool // it is a call made for its effect, so only a failure is shown
	finished func() bool
}

func (s *session) resultOf(unit *check.Unit) result {
	reached := s.linker.Variable(unit.Reached)
	r := result{effect: forEffect(unit.Callee()), finished: func() bool { return int(reached.Int()) > len(unit.Vars) }}
	_, r.call = unit.Final.(*ast.CallExpr)
	for _, v := range unit.Results {
		r.pos, r.values = unit.Cell.Pos(v.Pos()), append(r.values, s.linker.Variable(v))
	}
	return r
}

// forEffect reports whether a function's results are of no interest unless one is an error.
func forEffect(callee types.Object) bool {
	switch callee := callee.(type) {
	case *types.Builtin:
		return callee.Name() == "copy"
	case *types.Func:
		if callee.Pkg() == nil {
			return false
		}
		name := callee.Name()
		switch callee.Pkg().Path() {
		case "fmt":
			return strings.HasPrefix(name, "Print") || strings.HasPrefix(name, "Fprint")
		case bound.Module + "/viz":
			return name == "Show"
		}
		results := callee.Signature().Results()
		countsBytes := results.Len() == 2 && types.Identical(results.At(1).Type(), types.Universe.Lookup("error").Type()) &&
			slices.Contains([]types.Type{types.Typ[types.Int], types.Typ[types.Int64]}, results.At(0).Type())
		return countsBytes && (strings.HasPrefix(name, "Write") || strings.HasPrefix(name, "Copy"))
	}
	return false
}

// render returns the display of the final expression, or nil if there is nothing to show.
func (r result) render() *display.Bundle {
	if len(r.values) == 0 || !r.finished() {
		return nil
	}
	values := r.values
	last := values[len(values)-1]
	isError := last.Type() == reflect.TypeFor[error]()
	switch {
	case isError && !last.IsNil():
		if r.effect {
			values = values[len(values)-1:]
		}
	case r.effect:
		return nil
	case isError && r.call:
		values = values[:len(values)-1]
	}
	origin.Set(r.pos) // a lazy value is computed now
	var bundle display.Bundle
	var texts []string
	for _, v := range values {
		bundle = display.Render(v.Interface())
		texts = append(texts, fmt.Sprint(bundle.Data["text/plain"]))
	}
	switch len(values) {
	case 0:
		return nil
	case 1:
		return &bundle
	}
	return new(display.Text(strings.Join(texts, ", ")))
}
