package debug

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"unsafe"

	"github.com/petermattis/goid"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// A Function is one of the user's as the debugger runs it. The bodies of its range loops are part of it.
type Function struct {
	Name       string
	Cell       *source.Cell
	Statements []*Statement
	Callees    []*rt.Func // those that it names
}

func (f *Function) name() string { return cmp.Or(f.Name, fmt.Sprintf("In[%d]", f.Cell.Count)) }

// A Statement is a place at which the code may stop.
type Statement struct {
	Function            *Function
	Pos                 origin.Pos
	FirstLine, LastLine int // a breakpoint on any of these stops here
	Scope               *check.Local
	// Call points to where the debugger keeps its record of the call.
	Call            rt.Operand
	Fresh, Captured []Place

	revision int // of the breakpoints, when breaks was found
	breaks   bool
}

// A Place is a variable, and the operand that points to it.
type Place struct {
	*Variable
	Pointer rt.Operand
}

// A Variable is a local variable's declaration.
type Variable struct {
	Name  string
	Index int // as in check.Local
	Type  types.Type
	Held  *rt.Type
}

// A Binding is a variable of one call.
type Binding struct {
	*Variable
	Address unsafe.Pointer
}

type call struct {
	function *Function
	caller   *call
	depth    int
	at       *Statement
	locals   []Binding
	captured []Binding
}

// Trace makes body the debugger's form of plain. For a kernel, that runs as plain Go
// only if the user may want to stop in it; mustCompile can forbid even that.
func (d *Debugger) Trace(body, plain *rt.Body, f *Function, isKernel bool, mustCompile func() bool) {
	interpret := body.Run
	body.Traced = &rt.Traced{Plain: plain, Function: f, Around: d.around}
	body.Run = func(fr *rt.Frame) {
		if isKernel && (!d.concerns(f) || mustCompile()) {
			plain.Run(fr) // both have their parameters and results first
		} else {
			interpret(fr)
		}
		d.notePanic(fr)
	}
}

// thread returns the calling goroutine's, or nil if it is left alone.
func (d *Debugger) thread(fr *rt.Frame) *thread {
	if d.closed || fr.Task() == d.exempt {
		return nil
	}
	return d.threads[goid.Get()]
}

func (d *Debugger) around(fr *rt.Frame, run func(*rt.Frame)) {
	d.mutex.Lock()
	t := d.threads[goid.Get()]
	outermost := t == nil
	if outermost {
		t = d.newThread()
	}
	caller := t.top
	d.mutex.Unlock()
	defer func() {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		if t.top = caller; outermost {
			d.numbered[t.id-1] = false
			delete(d.threads, t.goroutine)
		}
	}()
	if run(fr); outermost {
		d.stopIfUncaught(fr)
	}
}

// newThread gives the calling goroutine the least number that is free, so that a cell's own is mostly 1.
func (d *Debugger) newThread() *thread {
	t := &thread{id: slices.Index(d.numbered, false) + 1, goroutine: goid.Get()}
	if t.id == 0 {
		d.numbered = append(d.numbered, false)
		t.id = len(d.numbered)
	}
	d.numbered[t.id-1], d.threads[t.goroutine] = true, t
	return t
}

// Reach returns the step that comes before a statement.
func (d *Debugger) Reach(s *Statement) rt.Op {
	return func(fr *rt.Frame) {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		t := d.thread(fr)
		if t == nil {
			return
		}
		c := s.enter(fr, t)
		// A line is stopped at once, however many statements it has, unless a loop comes back to it.
		isNewLine := c.at == nil || c.at.Pos.Line() != s.Pos.Line() || c.at.Pos > s.Pos || c.at == s
		if t.top, c.at = c, s; !d.park(t, fr) {
			rt.Poll(fr)
		} else if reason := d.reasonToStop(t, s, isNewLine); reason != "" {
			d.halt(t, fr, reason, "")
			rt.Poll(fr)
		}
	}
}

// enter returns the record of the call, with the variables that have come into scope.
func (s *Statement) enter(fr *rt.Frame, t *thread) *call {
	record := (**call)(s.Call.Pointer(fr))
	if *record == nil {
		*record = &call{function: s.Function, caller: t.top}
		if t.top != nil {
			(*record).depth = t.top.depth + 1
		}
		for _, p := range s.Captured {
			(*record).captured = append((*record).captured, Binding{p.Variable, p.Pointer.Pointer(fr)})
		}
	}
	c := *record
	if s.Scope != nil && s.Scope.Index >= len(c.locals) {
		c.locals = append(c.locals, make([]Binding, s.Scope.Index+1-len(c.locals))...)
	}
	for _, p := range s.Fresh {
		c.locals[p.Index] = Binding{p.Variable, p.Pointer.Pointer(fr)}
	}
	return c
}

func (d *Debugger) reasonToStop(t *thread, s *Statement, isNewLine bool) string {
	switch steps, depth := d.step.goroutine == t.goroutine, t.top.depth; {
	case d.pausing:
		return "pause"
	case isNewLine && d.breaksAt(s):
		return "breakpoint"
	case !steps || d.step.motion == cell.Continue:
	case depth < d.step.depth, isNewLine && (d.step.motion == cell.StepIn || d.step.motion == cell.StepOver && depth == d.step.depth):
		return "step"
	}
	return ""
}

func (d *Debugger) breaksAt(s *Statement) bool {
	if s.revision != d.revision {
		s.revision = d.revision
		s.breaks = slices.ContainsFunc(d.breakpoints(s.Function.Cell.Whole), func(line int) bool { return line >= s.FirstLine && line <= s.LastLine })
	}
	return s.breaks
}

// concerns reports whether the user is stepping into f, or has a breakpoint in it or in what it calls.
func (d *Debugger) concerns(f *Function) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.closed || d.step.motion == cell.StepIn && d.step.goroutine == goid.Get() {
		return !d.closed
	}
	for reached, i := []*Function{f}, 0; i < len(reached); i++ {
		if slices.ContainsFunc(reached[i].Statements, d.breaksAt) {
			return true
		}
		for _, slot := range reached[i].Callees {
			if body := slot.Body(); body != nil && body.Traced != nil && !slices.Contains(reached, body.Traced.Function.(*Function)) {
				reached = append(reached, body.Traced.Function.(*Function))
			}
		}
	}
	return false
}

func isFault(p *rt.Panic) bool { return p != nil && (p.Kind == rt.Panicked || p.Kind == rt.FatalError) }

// notePanic is called when a body has ended, before its deferred calls run.
func (d *Debugger) notePanic(fr *rt.Frame) {
	p := fr.Panic()
	if !isFault(p) {
		return
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	t := d.thread(fr)
	// Where one crosses compiled code, it is the same panic that comes out.
	if t == nil || t.top == nil || t.panic == p {
		return
	}
	if t.panic, t.raisedIn = p, withinKernel(p, t.top); d.raised {
		top := t.top
		t.top = t.raisedIn
		d.haltForPanic(t, fr)
		t.top = top
	}
}

// withinKernel adds to a stack the calls of a compiled kernel in which p began. They have places, but no variables.
func withinKernel(p *rt.Panic, top *call) *call {
	for _, at := range slices.Backward(p.Trace) {
		if at.Body.Run == nil { // it stands for an inlined call
			f := &Function{Name: at.Body.Name, Cell: at.Body.Source}
			top = &call{function: f, caller: top, depth: top.depth + 1, at: &Statement{Function: f, Pos: at.Pos}}
		}
	}
	return top
}

// stopIfUncaught shows the calls as they were when the panic began. Their deferred calls have run.
func (d *Debugger) stopIfUncaught(fr *rt.Frame) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if t := d.thread(fr); t != nil && d.uncaught && !d.raised && t.panic != nil && t.panic == fr.Panic() {
		t.top = t.raisedIn
		d.haltForPanic(t, fr)
	}
}

func (d *Debugger) haltForPanic(t *thread, fr *rt.Frame) {
	d.mutex.Unlock()
	cause := t.panic.Error() // it may call the user's code
	d.mutex.Lock()
	if d.park(t, fr) {
		d.halt(t, fr, "exception", cause)
	}
}
