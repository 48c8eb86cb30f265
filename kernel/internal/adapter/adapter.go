// Package adapter speaks the Debug Adapter Protocol, as Jupyter extends it, for a cell.Debugger.
package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/cell"
)

type object = map[string]any

// An Adapter answers one request at a time.
type Adapter struct {
	interpreter func() (cell.Interpreter, error)
	publish     func(event object)
	sequence    atomic.Int64
	halt        atomic.Pointer[cell.Halt] // nil unless the code has stopped

	debugger cell.Debugger // nil while debugging is off
	sources
	references
	// renumbered is added to the frames' ids, in units of frameIDs.
	renumbered int
}

// frameIDs is more than the frames of one stop.
const frameIDs = 1 << 20

// New returns an adapter for an interpreter. publish sends an event, and is called from any goroutine.
func New(interpreter func() (cell.Interpreter, error), publish func(event map[string]any)) *Adapter {
	return &Adapter{interpreter: interpreter, publish: publish, sources: newSources()}
}

// A Request is the content of a debug_request.
type Request struct {
	Seq       int
	Command   string
	Arguments json.RawMessage
}

// arguments has those of every command.
type arguments struct {
	Code        string
	Source      struct{ Path string }
	Breakpoints []breakpoint
	Filters     []string

	ThreadID, FrameID, SrcFrameID    int
	StartFrame, Levels               int
	VariablesReference, Start, Count int
	Filter                           string

	Expression, Context                            string
	VariableName, SrcVariableName, DstVariableName string
}

type command struct {
	run func(a *Adapter, ctx context.Context, args arguments) (object, error)
	// anyTime is set if it needs no debugger.
	anyTime bool
}

var commands = map[string]command{
	"debugInfo":               {(*Adapter).info, true},
	"initialize":              {(*Adapter).initialize, true},
	"attach":                  {(*Adapter).attach, true},
	"disconnect":              {(*Adapter).disconnect, true},
	"configurationDone":       {answer(object{}), true},
	"modules":                 {answer(object{"modules": []object{}, "totalModules": 0}), true},
	"dumpCell":                {(*Adapter).dumpCell, true},
	"source":                  {(*Adapter).source, true},
	"setBreakpoints":          {run: (*Adapter).setBreakpoints},
	"setExceptionBreakpoints": {run: (*Adapter).setFilters},
	"continue":                {run: resume(cell.Continue)},
	"next":                    {run: resume(cell.StepOver)},
	"stepIn":                  {run: resume(cell.StepIn)},
	"stepOut":                 {run: resume(cell.StepOut)},
	"pause":                   {run: (*Adapter).pause},
	"threads":                 {run: (*Adapter).threads},
	"stackTrace":              {run: (*Adapter).stackTrace},
	"scopes":                  {run: (*Adapter).scopes},
	"variables":               {run: (*Adapter).variables},
	"inspectVariables":        {run: (*Adapter).inspectVariables},
	"evaluate":                {run: (*Adapter).evaluate},
	"richInspectVariables":    {run: (*Adapter).render},
	"copyToGlobals":           {run: (*Adapter).copyToGlobals},
}

func answer(body object) func(*Adapter, context.Context, arguments) (object, error) {
	return func(*Adapter, context.Context, arguments) (object, error) { return body, nil }
}

// Answer returns the response to a request. Cancelling ctx interrupts code that it runs.
func (a *Adapter) Answer(ctx context.Context, r Request) map[string]any {
	body, err := a.run(ctx, r)
	response := object{"type": "response", "seq": a.sequence.Add(1), "request_seq": r.Seq, "command": r.Command, "success": err == nil, "body": body}
	if err != nil {
		response["message"] = err.Error()
	}
	if body == nil {
		response["body"] = object{}
	}
	return response
}

func (a *Adapter) run(ctx context.Context, r Request) (body object, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("this is a bug in Kiln: %v\n%s", cause, debug.Stack())
		}
	}()
	var args arguments
	c, known := commands[r.Command]
	switch {
	case !known:
		return nil, fmt.Errorf("the debugger has no command %.80q", r.Command)
	case !c.anyTime && a.debugger == nil:
		return nil, errors.New("the debugger is off; send initialize or attach first")
	case r.Arguments != nil:
		if err := json.Unmarshal(r.Arguments, &args); err != nil {
			return nil, err
		}
	}
	args.FrameID, args.SrcFrameID = args.FrameID%frameIDs, args.SrcFrameID%frameIDs
	return c.run(a, ctx, args)
}

func (a *Adapter) event(name string, body object) {
	a.publish(object{"type": "event", "seq": a.sequence.Add(1), "event": name, "body": body})
}

func (a *Adapter) notify(h *cell.Halt) {
	if h == nil {
		if last := a.halt.Swap(nil); last != nil {
			a.event("continued", object{"threadId": last.Thread, "allThreadsContinued": true})
		}
		return
	}
	a.halt.Store(h)
	body := object{"reason": h.Reason, "threadId": h.Thread, "allThreadsStopped": true}
	if h.Reason == "exception" {
		body["description"], body["text"] = "panic: "+h.Cause, h.Cause
	}
	a.event("stopped", body)
}

// The filters by which a client chooses the panics to stop at.
const (
	raised   = "raised"
	uncaught = "uncaught"
)

func (a *Adapter) info(context.Context, arguments) (object, error) {
	stopped := []int{}
	if h := a.halt.Load(); h != nil {
		stopped = append(stopped, h.Thread)
	}
	return object{
		"isStarted": a.debugger != nil, "stoppedThreads": stopped, "breakpoints": a.allBreakpoints(),
		"hashMethod": "Murmur2", "hashSeed": hashSeed, "tmpFilePrefix": pathPrefix, "tmpFileSuffix": pathSuffix,
		"richRendering": true, "copyToGlobals": true, "exceptionPaths": []string{"Go panics"},
	}, nil
}

func (a *Adapter) initialize(context.Context, arguments) (object, error) {
	return object{
		"supportsConfigurationDoneRequest": true, "supportsEvaluateForHovers": true, "supportsDelayedStackTraceLoading": true,
		"exceptionBreakpointFilters": []object{
			{"filter": raised, "label": "Every panic", "description": "Stop where any panic is raised", "default": false},
			{"filter": uncaught, "label": "Panics that nothing recovers", "description": "Stop when a panic would end the cell or its goroutine", "default": false},
		},
	}, a.start()
}

func (a *Adapter) attach(context.Context, arguments) (object, error) {
	err := a.start()
	if err == nil {
		a.event("initialized", object{})
	}
	return nil, err
}

func (a *Adapter) start() error {
	interpreter, err := a.interpreter()
	debuggable, ok := interpreter.(cell.Debuggable)
	switch {
	case err != nil:
		return err
	case !ok:
		return errors.New("this interpreter has no debugger")
	case a.debugger == nil:
		a.debugger = debuggable.Debug(a.notify)
	}
	return nil
}

func (a *Adapter) disconnect(context.Context, arguments) (object, error) {
	if a.debugger != nil {
		a.debugger.Close()
		a.debugger, a.listed = nil, nil
		clear(a.breakpoints)
		a.event("terminated", object{})
	}
	return nil, nil
}

func (a *Adapter) setFilters(_ context.Context, args arguments) (object, error) {
	chosen := map[string]bool{}
	for _, filter := range args.Filters {
		chosen[filter] = true
	}
	a.debugger.StopOnPanics(chosen[raised], chosen[uncaught])
	return nil, nil
}

// resume ignores the request's thread, which JupyterLab gives as 1 whichever has stopped.
func resume(motion cell.Motion) func(*Adapter, context.Context, arguments) (object, error) {
	return func(a *Adapter, _ context.Context, _ arguments) (object, error) {
		a.listed = nil // it may keep much memory, and will soon be changing
		a.debugger.Resume(motion)
		return object{"allThreadsContinued": true}, nil
	}
}

func (a *Adapter) pause(context.Context, arguments) (object, error) {
	a.debugger.Pause()
	return nil, nil
}

func (a *Adapter) threads(context.Context, arguments) (object, error) {
	threads := []object{}
	for _, t := range a.debugger.Threads() {
		threads = append(threads, object{"id": t.ID, "name": t.Name})
	}
	return object{"threads": threads}, nil
}

func (a *Adapter) stackTrace(_ context.Context, args arguments) (object, error) {
	frames := []object{}
	stack := a.debugger.Stack(args.ThreadID)
	from, to := window(args.StartFrame, args.Levels, len(stack))
	for _, f := range stack[from:to] {
		source := object{"path": a.keep(f.Code), "name": fmt.Sprintf("In[%d]", f.Count), "sourceReference": 0}
		frames = append(frames, object{"id": f.ID + a.renumbered*frameIDs, "name": f.Name, "source": source, "line": f.Line, "column": f.Column})
	}
	return object{"stackFrames": frames, "totalFrames": len(stack)}, nil
}

// window returns the bounds of count items from start, among total. A count of 0 means all.
func window(start, count, total int) (from, to int) {
	from = min(max(start, 0), total)
	if count <= 0 {
		return from, total
	}
	return from, from + min(count, total-from)
}
