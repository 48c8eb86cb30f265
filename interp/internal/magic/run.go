package magic

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"reflect"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// maxMagics is the most magics that one cell may hold.
const maxMagics = 1000

// A Host is the session that magics act on.
type Host interface {
	// Run compiles and runs Go.
	Run(context.Context, Code) cell.Outcome
	// Names lists what cells have declared, in alphabetical order.
	Names() []Name
	// Declares reports whether a cell has declared name.
	Declares(name string) bool
	// HotCode tells which loops and functions have run for long, and what stays interpreted in them.
	HotCode() string
	// Reset forgets everything, and stops the cells' goroutines.
	Reset()
}

// Code is Go for a Host to run.
type Code struct {
	Cell   *source.Cell
	Result bool // the final expression is displayed
	Panel  bool
	// Drive is called as part of the cell. Each call of once runs the code, and
	// returns the variables that hold its final expression.
	Drive func(once func() []reflect.Value)
}

// A Name is something that a cell declared.
type Name struct {
	types.Object
	Value reflect.Value // of a variable
}

// Settings are what magics remember between cells. The zero value is ready to use.
type Settings struct {
	noPanel     bool
	previousDir string
}

// A run is the execution of one cell.
type run struct {
	*Settings
	ctx     context.Context
	host    Host
	request cell.Request

	rest    []Part // those that have not started
	result  cell.Outcome
	watches []*stopwatch
}

// errExited ends a cell that called os.Exit(0), which is no failure.
var errExited = errors.New("exited")

// Execute runs a cell's magics and Go in the order written, until one fails.
func (s *Settings) Execute(ctx context.Context, host Host, request cell.Request) cell.Outcome {
	r := &run{Settings: s, ctx: ctx, host: host, request: request, rest: []Part{{Text: request.Code, Line: 1}}}
	if len(request.Code) <= source.MaxBytes { // or else the parser refuses it
		r.rest = Split(request.Code, host.Declares)
	}
	err := r.validate()
	for err == nil && len(r.rest) > 0 {
		err = r.next()
	}
	if failure, ok := errors.AsType[*cell.Error](err); ok {
		return cell.Outcome{Err: failure}
	}
	return r.result
}

// validate finds the faults that should keep the whole cell from running.
func (r *run) validate() error {
	count := 0
	for i, p := range r.rest {
		if p.Magic == "" {
			continue
		}
		m, rest := lookup(p.Magic), r.rest[i+1:]
		var err error
		switch count++; {
		case count > maxMagics:
			err = fmt.Errorf("a cell may hold at most %d magics", maxMagics)
		case m == nil:
			err = unknown(p.Magic)
		case m.args == "" && p.Text != "":
			err = usageError("it takes no arguments")
		case m.body != noBody && len(rest) == 0:
			err = errors.New("put the code on the lines below " + m.name)
		case m.body == goBody && (len(rest) > 1 || rest[0].Magic != ""):
			err = errors.New("only Go may follow " + m.name + "; put other magics above it")
		}
		if err != nil {
			return r.failure(p, err)
		}
	}
	return nil
}

func (r *run) take() Part {
	p := r.rest[0]
	r.rest = r.rest[1:]
	return p
}

// next runs the next part. Its error is a *cell.Error, or errExited.
func (r *run) next() error {
	p := r.take()
	if p.Magic == "" && r.watches != nil {
		return r.timeGo(p, len(r.rest) == 0, func(once func()) { once() })
	} else if p.Magic == "" {
		return r.runGo(p.Source(), len(r.rest) == 0, runOnce)
	}
	m := lookup(p.Magic)
	err := r.ctx.Err()
	switch {
	case err != nil:
	case m.body == noBody:
		r.timed(func() { err = m.run(r, p.Text) })
	default:
		err = m.run(r, p.Text)
	}
	if _, described := errors.AsType[*cell.Error](err); err == nil || described || errors.Is(err, errExited) {
		return err
	}
	return r.failure(p, err)
}

func runOnce(once func() []reflect.Value) { once() }

func (r *run) runGo(text string, show bool, drive func(once func() []reflect.Value)) error {
	finished := make(chan struct{})
	part := source.NewCell(r.request.Count, text)
	part.Whole = r.request.Code
	r.result = r.host.Run(r.ctx, Code{
		Cell:   part,
		Result: show && !r.request.Silent,
		Panel:  !r.noPanel && !r.request.Silent,
		Drive: func(once func() []reflect.Value) {
			drive(once)
			close(finished)
		},
	})
	if r.result.Err != nil {
		return r.result.Err
	}
	select {
	case <-finished:
		return nil
	default:
		return errExited
	}
}

// A usageError is a fault in a magic's arguments.
type usageError string

func (e usageError) Error() string { return string(e) }

// failure describes err as the fault of the magic p.
func (r *run) failure(p Part, err error) *cell.Error {
	m, name, message := lookup(p.Magic), "MagicError", err.Error()
	if _, misused := errors.AsType[usageError](err); misused {
		message = fmt.Sprintf("%s: %s\n\tusage: %s", m.name, message, m.usage())
	} else if r.ctx.Err() != nil {
		name, message = "Interrupt", interrupt.Err.Error()
	} else if m != nil && m.failure != "" {
		name = m.failure
	}
	at := origin.At(r.request.Count, p.Line, 1)
	text := source.Error{Pos: at, Message: message}.Error()
	return &cell.Error{Name: name, Value: firstLine(text), Traceback: []string{text + "\n" + source.NewCell(at.Cell(), r.request.Code).Quote(at)}}
}
