package interp

import (
	"context"
	"go/token"
	"go/types"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/interp/internal/magic"
	"github.com/kiln-nb/kiln/interp/internal/modules"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// host is a session as magics see it.
type host struct{ *session }

func (s host) Run(ctx context.Context, code magic.Code) cell.Outcome {
	if err := modules.Provide(ctx, func() []string { return importsOf(code.Cell) }, os.Stderr); err != nil {
		if ctx.Err() != nil {
			return cell.Outcome{Err: panicError(&rt.Panic{Kind: rt.Stopped})}
		}
		return cell.Outcome{Err: compileError(code.Cell, err)}
	}
	unit, entries, err := s.compile(code.Cell)
	if err != nil {
		return cell.Outcome{Err: compileError(code.Cell, err)}
	}
	defer s.commit(unit)
	return s.run(ctx, unit, entries, code)
}

func importsOf(text *source.Cell) (paths []string) {
	if syntax, err := source.NewCell(text.Count, text.Text).Parse(token.NewFileSet()); err == nil {
		for _, spec := range syntax.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			paths = append(paths, path)
		}
	}
	return paths
}

func (s host) Declares(name string) bool {
	defer s.lock()()
	return s.scope.Declares(name)
}

func (s host) HotCode() string { return s.linker.Hot.String() }

func (s host) Names() (names []magic.Name) {
	defer s.lock()()
	for _, obj := range s.scope.Declared() {
		name := magic.Name{Object: obj}
		if v, ok := obj.(*types.Var); ok {
			name.Value = s.linker.Variable(v)
		}
		names = append(names, name)
	}
	return names
}

func (s host) Reset() {
	if stage, ok := display.CurrentStage(); ok {
		stage.CloseWidgets()
	}
	for _, task := range s.tasks {
		if task := task.Value(); task != nil {
			task.Stop(rt.Stopped, nil)
		}
	}
	interrupt.Raise()
	for start := time.Now(); !rt.Quiet() && time.Since(start) < patience; {
		time.Sleep(time.Millisecond)
	}
	// A type's methods are never freed, and nor would the variables be that they use.
	if rt.Quiet() {
		for _, name := range s.Names() {
			if name.Value.IsValid() {
				name.Value.SetZero()
			}
		}
	}
	s.empty()
	debug.FreeOSMemory()
}
