// Package parameters turns the cell that sets a notebook's parameters into Go.
//
// papermill cannot write Go, so that cell is in the form that it writes for Python:
//
//	# Parameters
//	epochs = 3
//	sizes = [64, 32]
//
// "kiln run -p" writes the same. Each value is read by the type that its name was declared with.
package parameters

import (
	"errors"
	"fmt"
	"go/types"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kiln-nb/kiln/internal/notebook"
	"github.com/kiln-nb/kiln/interp/internal/check"
)

var (
	tokens = regexp.MustCompile(`"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|[\[\](),=]|[^\s\[\](),=]+`)
	number = regexp.MustCompile(`^([+-]?)0*(\d+(?:_\d+)*(\.\d*)?([eE][+-]?\d+)?|\.\d+([eE][+-]?\d+)?)$`)
)

// Translate returns code as it is, unless it is a cell of parameters. lookup gives what a name is declared as, or nil.
func Translate(code string, lookup func(name string) types.Object) (string, error) {
	assignments, ok := strings.CutPrefix(code, notebook.ParametersHeading)
	if !ok {
		return code, nil
	}
	out := "// Parameters\n"
	for r := (reader{tokens.FindAllString(assignments, -1)}); len(r.rest) > 0; {
		name := r.next()
		if r.next() != "=" {
			return "", fmt.Errorf("expected = after the parameter %s", name)
		}
		var keyword string
		obj := lookup(name)
		switch obj.(type) {
		case *types.Var:
			keyword = name
		case *types.Const:
			keyword = "const " + name
			if basic, ok := obj.Type().(*types.Basic); !ok || basic.Info()&types.IsUntyped == 0 {
				keyword += " " + typeText(obj.Type())
			}
		default:
			return "", fmt.Errorf("the notebook has no parameter %s; declare it in the cell tagged parameters", name)
		}
		value, err := r.value(obj.Type())
		if err != nil {
			return "", fmt.Errorf("the parameter %s is %s: %w", name, typeText(types.Default(obj.Type())), err)
		}
		out += keyword + " = " + value + "\n"
	}
	return out, nil
}

func typeText(t types.Type) string { return types.TypeString(t, check.Qualify) }

type reader struct{ rest []string }

func (r *reader) next() (token string) {
	if len(r.rest) > 0 {
		token, r.rest = r.rest[0], r.rest[1:]
	}
	return token
}

func (r *reader) skip(token string) bool {
	found := len(r.rest) > 0 && r.rest[0] == token
	if found {
		r.next()
	}
	return found
}

// value reads one value, and returns it as a Go expression of type t.
func (r *reader) value(t types.Type) (string, error) {
	if r.skip("(") { // a formatter wraps a long line so
		defer r.skip(")")
	}
	slice, isSlice := t.Underlying().(*types.Slice)
	if isSlice && r.skip("[") {
		return r.list(t, slice.Elem())
	}
	text, err := unquote(r.next())
	switch {
	case err != nil:
		return "", err
	case !isSlice:
		return scalar(text, t)
	case !strings.HasPrefix(text, "["): // a command line gives a list as text, with or without its brackets
		text = "[" + text + "]"
	}
	inner := reader{tokens.FindAllString(text[1:], -1)}
	list, err := inner.list(t, slice.Elem())
	if err == nil && len(inner.rest) > 0 {
		err = errList
	}
	return list, err
}

var errList = errors.New("a list is written [a, b]")

func (r *reader) list(t, elem types.Type) (string, error) {
	var elements []string
	for !r.skip("]") {
		if len(r.rest) == 0 || len(elements) > 0 && !r.skip(",") {
			return "", errList
		}
		if r.skip("]") {
			break
		}
		element, err := r.value(elem)
		if err != nil {
			return "", err
		}
		elements = append(elements, element)
	}
	return typeText(t) + "{" + strings.Join(elements, ", ") + "}", nil
}

// unquote reads a string as Python does, where \xe9 is a character and not a byte. Any other token is its own text.
func unquote(token string) (string, error) {
	if token == "" || strings.Contains("[](),=", token) {
		return "", fmt.Errorf("expected one value, not %q", token)
	}
	quote := token[0]
	if quote != '"' && quote != '\'' || len(token) < 2 || token[len(token)-1] != quote {
		return token, nil
	}
	var text strings.Builder
	for rest := token[1 : len(token)-1]; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			return "", fmt.Errorf("%s has a bad escape", token)
		}
		text.WriteRune(r)
		rest = tail
	}
	return text.String(), nil
}

func scalar(text string, t types.Type) (string, error) {
	basic, _ := t.Underlying().(*types.Basic)
	switch {
	case typeText(t) == "time.Duration":
		d, err := time.ParseDuration(text)
		return strconv.FormatInt(int64(d), 10), err
	case basic == nil:
		return "", errors.New("only numbers, strings, bools, durations and slices of them can be set")
	case basic.Info()&types.IsString != 0:
		return strconv.Quote(text), nil
	case basic.Info()&types.IsBoolean != 0:
		on, err := strconv.ParseBool(text)
		if err != nil {
			return "", fmt.Errorf("%q is not true or false", text)
		}
		return strconv.FormatBool(on), nil
	case !number.MatchString(text):
		return "", fmt.Errorf("%q is not a number", text)
	}
	// Without leading zeros, which would make it octal. An untyped constant keeps its kind.
	text = number.ReplaceAllString(text, "$1$2")
	if basic.Kind() == types.UntypedFloat && !strings.ContainsAny(text, ".eE") {
		text += ".0"
	}
	return text, nil
}
