package interp

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"reflect"
	"strings"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/debug"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

var _ cell.Debuggable = (*session)(nil)

// A debugger adds to debug.Debugger what needs the session's names.
type debugger struct {
	*debug.Debugger
	session *session
	globals []cell.Variable // as they were last seen at rest
}

// Debug switches debugging on, also for the functions of earlier cells.
func (s *session) Debug(notify func(*cell.Halt)) cell.Debugger {
	d := &debugger{Debugger: debug.New(notify), session: s}
	s.trace(d.Debugger)
	return d
}

func (s *session) trace(d *debug.Debugger) {
	defer s.lock()()
	s.debugger = d
	for _, err := range s.linker.Trace(d) {
		fmt.Fprintln(os.Stderr, err)
	}
}

func (d *debugger) Close() {
	d.session.trace(nil)
	d.Debugger.Close()
}

func (d *debugger) Running() bool {
	defer d.session.lock()()
	return d.running()
}

func (d *debugger) running() bool {
	return (d.session.running != nil || d.session.calling) && !d.Stopped()
}

func (d *debugger) Locals(frame int) (locals []cell.Variable, err error) {
	bindings, err := d.Bindings(frame)
	for _, b := range bindings {
		locals = append(locals, debug.Describe(b.Name, reflect.NewAt(b.Held.Reflect(), b.Address).Elem()))
	}
	return locals, err
}

func (d *debugger) Globals() []cell.Variable {
	s := d.session
	unlock := s.lock()
	if d.running() { // a value that is being written may be half old and half new
		unlock()
		for i := range d.globals {
			d.globals[i].Count, d.globals[i].Parts = 0, nil
		}
		return d.globals
	}
	var names []string
	var values []reflect.Value
	for _, obj := range s.aside().Declared() {
		if v, ok := obj.(*types.Var); ok {
			names, values = append(names, v.Name()), append(values, s.linker.Variable(v))
		}
	}
	unlock() // describing a tensor may wait for a launch
	d.globals = nil
	for i, v := range values {
		d.globals = append(d.globals, debug.Describe(names[i], v))
	}
	return d.globals
}

// aside returns the names that code given to the debugger sees. The session is locked.
func (s *session) aside() *check.Session {
	return s.scope.Aside(s.running, func(i int) bool { return s.ran(s.running, i) })
}

// An evaluation is code given to the debugger, ready to run.
type evaluation struct {
	entries []func()
	result  result
	types   []types.Type
}

func (d *debugger) compile(code string, frame int) (e evaluation, err error) {
	var locals []debug.Binding
	if frame != 0 {
		if locals, err = d.Bindings(frame); err != nil {
			return e, err
		}
	}
	s := d.session
	defer s.lock()()
	if d.running() {
		return e, errors.New("a cell is running; pause it first")
	}
	scope := s.aside()
	for _, b := range locals {
		v := check.NewVariable(b.Name, b.Type)
		scope.Bind(v)
		s.linker.Place(v, b.Address)
		defer s.linker.Forget(v)
	}
	if declares(code) {
		return e, errors.New("the debugger runs only expressions and statements; declare functions, types and constants in a cell")
	}
	unit, entries, err := s.compileIn(scope, source.NewCell(0, code))
	if err != nil {
		return e, errors.New(strings.TrimPrefix(err.Error(), "In[0]:"))
	}
	e = evaluation{entries: entries, result: s.resultOf(unit)}
	for _, v := range unit.Results {
		e.types = append(e.types, v.Type())
	}
	for _, obj := range unit.Objects() {
		s.linker.Forget(obj)
	}
	unit.Discard()
	return e, nil
}

// declares parses code by itself, since merely checking a method would add it to the session's type.
func declares(code string) bool {
	syntax, _ := source.NewCell(0, code).Parse(token.NewFileSet()) // checking reports the error
	return syntax != nil && len(syntax.Decls) > 0
}

// run runs code on a goroutine that the debugger leaves alone, and then look.
func (d *debugger) run(ctx context.Context, code string, frame int, look func(evaluation)) error {
	e, err := d.compile(code, frame)
	if err != nil {
		return err
	}
	task, done := rt.NewTask(), make(chan error, 1)
	d.Exempt(task)
	defer origin.Set(origin.Current())
	go func() {
		failure := errors.New("the code ended its goroutine")
		defer func() { done <- failure }()
		p := task.Do(func() {
			for _, entry := range e.entries {
				entry()
			}
			look(e)
			failure = nil
		})
		if p != nil {
			if task.Do(func() { failure = errors.New("panic: " + p.Error()) }) != nil {
				failure = errors.New("panic, with a value whose Error method panics too")
			}
		}
	}()
	if failure, stopped := await(ctx, task, done); !stopped {
		return failure
	}
	return task.Cause()
}

func (d *debugger) Evaluate(ctx context.Context, code string, frame int) (cell.Variable, error) {
	described := new(cell.Variable)
	err := d.run(ctx, code, frame, func(e evaluation) {
		if e.result.effect || !e.result.finished() {
			return
		}
		var texts []string
		for _, v := range e.result.values {
			contents := debug.Contents(v) // asking for a tensor computes it
			if *described = debug.Describe(code, v); contents != "" {
				described.Value = contents
			}
			texts = append(texts, described.Value)
		}
		if len(texts) > 1 {
			*described = cell.Variable{Name: code, Value: strings.Join(texts, ", ")}
		}
	})
	if err != nil {
		return cell.Variable{}, err
	}
	return *described, nil
}

func (d *debugger) Render(ctx context.Context, expression string, frame int) (display.Bundle, error) {
	var bundle *display.Bundle
	if err := d.run(ctx, expression, frame, func(e evaluation) { bundle = e.result.render() }); err != nil {
		return display.Bundle{}, err
	} else if bundle == nil {
		return display.Text(""), nil
	}
	return *bundle, nil
}

func (d *debugger) CopyToGlobals(ctx context.Context, expression, name string, frame int) error {
	var e evaluation
	if !token.IsIdentifier(name) || name == "_" {
		return fmt.Errorf("%q is not a name for a variable", name)
	} else if err := d.run(ctx, expression, frame, func(done evaluation) { e = done }); err != nil {
		return err
	} else if len(e.types) != 1 {
		return fmt.Errorf("%s is not one value", expression)
	}
	s, value := d.session, e.result.values[0]
	defer s.lock()()
	scope := s.aside()
	old, isVariable := scope.Lookup(name).(*types.Var)
	if isVariable && scope.Declares(name) && types.Identical(old.Type(), e.types[0]) {
		s.linker.Variable(old).Set(value)
		return nil
	}
	v := check.NewVariable(name, e.types[0])
	s.linker.Place(v, value.Addr().UnsafePointer())
	s.scope.Bind(v)
	return nil
}
