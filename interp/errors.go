package interp

import (
	"errors"
	"strings"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

func compileError(text *source.Cell, err error) *cell.Error {
	errs := source.Errors{{Message: err.Error()}}
	errors.As(err, &errs)
	report := &cell.Error{Name: "CompileError", Value: firstLine(errs.Error())}
	for _, e := range errs {
		entry := e.Error()
		if e.Pos != 0 {
			entry += "\n" + text.Quote(e.Pos)
		}
		report.Traceback = append(report.Traceback, entry)
	}
	return report
}

var panicKinds = map[rt.Kind]struct{ name, prefix string }{
	rt.Panicked:   {"Panic", "panic: "},
	rt.Stopped:    {"Interrupt", ""},
	rt.Exited:     {"Exit", ""},
	rt.FatalError: {"FatalError", "fatal error: "},
}

// panicError describes how a cell ended. It returns nil for os.Exit(0), which is no failure.
func panicError(p *rt.Panic) *cell.Error {
	if p.Kind == rt.Exited && p.Value == 0 {
		return nil
	}
	kind, message := panicKinds[p.Kind], p.Error()
	return &cell.Error{Name: kind.name, Value: firstLine(message), Traceback: append([]string{kind.prefix + message}, p.Traceback()...)}
}
