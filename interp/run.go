package interp

import (
	"context"
	"reflect"
	"slices"
	"time"
	"weak"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/magic"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// patience is how long a stopped cell gets to unwind. One that is blocked in
// compiled code is then left behind, and unwinds if that code ever returns.
const patience = 300 * time.Millisecond

// run runs a linked cell.
func (s *session) run(ctx context.Context, unit *check.Unit, entries []func(), code magic.Code) cell.Outcome {
	unlock := s.lock()
	result := s.resultOf(unit)
	once := s.repeatable(unit, entries, result)
	unlock()
	return s.supervise(ctx, unit, result, once, code)
}

// supervise drives code on a goroutine of its own, which it can abandon. Outside a cell, unit is nil.
func (s *session) supervise(ctx context.Context, unit *check.Unit, result result, once func() []reflect.Value, code magic.Code) cell.Outcome {
	defer display.BeginCell(code.Panel)()
	task := s.begin()
	defer task.End()
	done := make(chan cell.Outcome, 1)
	if ctx.Err() != nil {
		task.Stop(rt.Stopped, nil)
	}
	go func() {
		var outcome cell.Outcome
		defer func() { done <- outcome }() // also after runtime.Goexit
		stop := interrupt.Begin()
		p := task.Do(func() {
			code.Drive(once)
			if code.Result {
				outcome.Result = result.render()
			}
			if err := device.Drain(stop); err != nil {
				panic(err)
			}
		})
		if p != nil {
			_ = device.Drain(stop) // the cell has its error, and the next must not get an echo of it
			if p.Kind == rt.Exited {
				task.Stop(p.Kind, p.Value)
			}
			if p.Trace == nil && result.pos != 0 && result.finished() { // it came from displaying the value
				p.Trace = []rt.Location{{Body: &rt.Body{Source: unit.Cell}, Pos: result.pos}}
			}
			// Describing a panic may call its value's Error method.
			if second := task.Do(func() { outcome = cell.Outcome{Err: panicError(p)} }); second != nil {
				outcome = cell.Outcome{Err: panicError(second)}
			}
		}
	}()
	if outcome, stopped := await(ctx, task, done); !stopped || outcome.Err != nil {
		return outcome
	}
	p := task.Cause()
	if at := origin.Current(); unit != nil && at.Cell() == unit.Cell.Count && at != 0 {
		p.Trace = []rt.Location{{Body: &rt.Body{Source: unit.Cell}, Pos: at}}
	}
	return cell.Outcome{Err: panicError(p)}
}

// begin starts a cell's task, and remembers it for as long as a goroutine has it.
func (s *session) begin() *rt.Task {
	if len(s.tasks) == cap(s.tasks) {
		s.tasks = slices.DeleteFunc(s.tasks, func(task weak.Pointer[rt.Task]) bool { return task.Value() == nil })
	}
	task := rt.Begin()
	s.tasks = append(s.tasks, weak.Make(task))
	return task
}

// repeatable returns a function that runs a linked cell from its start, and returns its final expression.
func (s *session) repeatable(unit *check.Unit, entries []func(), r result) func() []reflect.Value {
	var zeroed, stale []reflect.Value
	for _, v := range unit.Vars {
		if v.Zeroed {
			zeroed = append(zeroed, s.linker.Variable(v.Var))
		}
	}
	return func() []reflect.Value {
		for _, v := range stale {
			v.SetZero()
		}
		stale = zeroed // the linker clears them for the first run
		for _, entry := range entries {
			entry()
		}
		if !r.finished() {
			return nil
		}
		if r.pos != 0 {
			origin.Set(r.pos) // the caller may compute a lazy value
		}
		return r.values
	}
}

// await returns a task's outcome, and stops the task if ctx ends first. One that is stopped and outlasts patience has a zero outcome.
func await[T any](ctx context.Context, task *rt.Task, done <-chan T) (outcome T, stopped bool) {
	select {
	case outcome = <-done:
		return outcome, false
	case <-task.Stopped():
	case <-ctx.Done():
		task.Stop(rt.Stopped, nil)
		interrupt.Raise()
	}
	select {
	case outcome = <-done:
	case <-time.After(patience):
	}
	return outcome, true
}
