// Package export writes a notebook's cells as one ordinary Go program.
//
// The cells are checked as a session would check them, and then their text is edited, so
// comments and layout survive. Declarations move to package level, and each cell's statements
// become a function. What is declared again as something new gets a new name:
//
//	x := 1          var x int
//	x := "one"      var x_2 string
//	x               func cell2() { x_2 = "one"; show(x_2) }
package export

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/magic"
	"github.com/kiln-nb/kiln/interp/internal/parameters"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// A Program is a notebook as Go.
type Program struct {
	Source   []byte
	Warnings []string // ways in which it may print something else than the notebook
}

// A step is a magic, or the Go between two.
type step struct {
	count   int
	mayFail bool
	magic   magic.Part
	code    *piece
}

type exporter struct {
	*namer
	session     *check.Session
	forEffect   func(callee types.Object) bool
	steps       []step
	functions   map[*entity][]version
	helpers     []string // those that the program needs, in order
	helperNames map[string]string
	warnings    []string
}

// Write returns the program. forEffect says which final calls a notebook shows nothing for.
func Write(cells []cell.Source, forEffect func(callee types.Object) bool) (Program, error) {
	e := &exporter{namer: newNamer(), session: check.NewSession(), forEffect: forEffect, functions: map[*entity][]version{}, helperNames: map[string]string{}}
	for i, c := range cells {
		if err := e.read(i+1, c); err != nil && !c.MayFail {
			return Program{}, err
		}
	}
	e.nameEntities()
	text, err := e.program()
	if err != nil {
		return Program{}, err
	}
	formatted, err := format.Source([]byte(text))
	if err == nil {
		err = e.verify(formatted)
	}
	if err != nil {
		return Program{}, fmt.Errorf("the notebook does something that one Go program cannot: %w", err)
	}
	return Program{formatted, e.warnings}, nil
}

func (e *exporter) warn(count int, format string, args ...any) {
	e.warnings = append(e.warnings, fmt.Sprintf("In[%d]: ", count)+fmt.Sprintf(format, args...))
}

func (e *exporter) read(count int, c cell.Source) error {
	code, err := parameters.Translate(c.Code, e.session.Lookup)
	if err != nil {
		return fmt.Errorf("in In[%d], %w", count, err)
	}
	for _, part := range magic.Split(code, func(name string) bool { return e.session.Lookup(name) != nil }) {
		s := step{count: count, mayFail: c.MayFail, magic: part}
		switch part.Magic {
		case "":
			if s.code, err = e.check(source.NewCell(count, part.Source())); err != nil {
				return err
			}
		case "%reset":
			e.session = check.NewSession()
		case "%get":
			return fmt.Errorf("the %%get in In[%d] cannot be exported; copy the cells into a module that requires %s", count, part.Text)
		}
		e.steps = append(e.steps, s)
	}
	return nil
}

func (e *exporter) program() (string, error) {
	var declarations, main strings.Builder
	for _, s := range e.steps {
		if s.code != nil {
			if err := e.noteFunctions(s.code); err != nil {
				return "", err
			}
		}
	}
	for _, s := range e.steps {
		var calls []string
		if s.code != nil {
			calls = e.writePiece(&declarations, s.code)
		} else {
			calls = e.magicCalls(s)
		}
		if text := strings.Join(calls, "\n"); s.mayFail && text != "" {
			fmt.Fprintf(&main, "%s(func() {\n%s\n})\n", e.helper("mayFail"), text)
		} else if text != "" {
			main.WriteString(text + "\n")
		}
	}
	helpers := e.helperSource()
	return "// This program was exported from a Kiln notebook.\npackage main\n\n" + e.importBlock() +
		"\nfunc main() {\n" + main.String() + "}\n\n" + declarations.String() + helpers, nil
}

// verify type-checks the program, so that what is exported builds.
func (e *exporter) verify(text []byte) error {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "main.go", text, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	var first error
	config := types.Config{Importer: e.session.Library, Error: func(err error) {
		if fault, ok := err.(types.Error); ok && first == nil { //nolint:errorlint // go/types passes it bare
			line := slices.Collect(strings.Lines(string(text)))[fset.Position(fault.Pos).Line-1]
			first = fmt.Errorf("%s, in `%s`", fault.Msg, strings.TrimSpace(line))
		}
	}}
	_, _ = config.Check("main", fset, []*ast.File{file}, nil) // errors arrive through the configuration
	return first
}
