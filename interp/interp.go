// Package interp runs notebook cells as Go.
//
// A cell is parsed (internal/source), checked against the session and reduced
// to SSA (internal/check), lowered and linked (internal/lower), and printed as
// flat Go that yaegi evaluates (internal/flat) over a compiled runtime (internal/rt).
package interp

import (
	"context"
	"fmt"
	"go/types"
	"sync"
	"weak"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/assist"
	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/debug"
	"github.com/kiln-nb/kiln/interp/internal/lower"
	"github.com/kiln-nb/kiln/interp/internal/magic"
	"github.com/kiln-nb/kiln/interp/internal/parameters"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// A session runs cells, one at a time, and keeps what they declare.
type session struct {
	scope  *check.Session
	linker *lower.Linker
	helper *assist.Assistant
	magics magic.Settings
	tasks  []weak.Pointer[rt.Task]

	// mutex keeps the debugger, which has a goroutine of its own, from the names while they are in use.
	mutex    sync.Mutex
	debugger *debug.Debugger // nil while debugging is off
	running  *check.Unit     // linked, and not yet committed
	calling  bool            // Call is running code, though no cell is
}

var _ cell.Interpreter = (*session)(nil)

// New returns an empty session, as kernel.Config wants one. It loads nothing until a cell needs it.
func New() (cell.Interpreter, error) {
	s := new(session)
	s.empty()
	return s, nil
}

func (s *session) empty() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.scope = check.NewSession()
	s.helper = assist.New(s.scope)
	s.linker, s.tasks = lower.NewLinker(s.scope.Library), nil
	s.linker.Trace(s.debugger)
}

// lock guards the names, and what is linked to them.
func (s *session) lock() (unlock func()) {
	s.mutex.Lock()
	s.linker.Kernels.Lock()
	return func() {
		s.linker.Kernels.Unlock()
		s.mutex.Unlock()
	}
}

func (s *session) lookup(name string) types.Object {
	defer s.lock()()
	return s.scope.Lookup(name)
}

// Execute runs a cell. Cancelling ctx interrupts it, and the session goes on.
func (s *session) Execute(ctx context.Context, r cell.Request) cell.Outcome {
	if name, ok := assist.Question(r.Code); ok {
		return s.answer(name, r.Silent)
	}
	var err error
	if r.Code, err = parameters.Translate(r.Code, s.lookup); err != nil {
		return cell.Outcome{Err: &cell.Error{Name: "ParameterError", Value: err.Error(), Traceback: []string{err.Error()}}}
	}
	if !r.Silent { // such a request has the count of the cell before it
		origin.Remember(r.Count, r.Code)
	}
	return s.magics.Execute(ctx, host{s}, r)
}

func (s *session) compile(text *source.Cell) (unit *check.Unit, entries []func(), err error) {
	defer s.lock()()
	if unit, entries, err = s.compileIn(s.scope, text); err == nil {
		s.running = unit
	}
	return unit, entries, err
}

func (s *session) compileIn(scope *check.Session, text *source.Cell) (unit *check.Unit, entries []func(), err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in Kiln: %v", cause)
		}
	}()
	if unit, err = scope.Check(text, s.linker.Instances); err != nil {
		return nil, nil, err
	}
	if entries, err = s.linker.Link(unit); err != nil {
		unit.Discard()
	}
	return unit, entries, err
}

// commit keeps what the cell declared, as far as it ran, and lets go of the rest.
func (s *session) commit(unit *check.Unit) {
	defer s.lock()()
	if s.running = nil; s.debugger != nil {
		s.debugger.EndCell()
	}
	s.helper.Remember(unit.Cell)
	dead := unit.Commit(func(i int) bool { return s.ran(unit, i) })
	for _, obj := range dead {
		s.linker.Forget(obj)
	}
	for _, v := range append(unit.Results, unit.Reached) {
		s.linker.Forget(v)
	}
}

// ran reports whether the declaration of one of a cell's variables has run.
func (s *session) ran(unit *check.Unit, index int) bool {
	// Early variables are initialised in no fixed order, so only their values tell how far that got.
	v := unit.Vars[index]
	return index < int(s.linker.Variable(unit.Reached).Int()) || v.Zeroed || v.Early && !s.linker.Variable(v.Var).IsZero()
}
