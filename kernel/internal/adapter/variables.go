package adapter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/internal/display"
)

const (
	// pageSize is the most parts that are listed to a client that does not ask for a range. More are put in groups.
	pageSize = 100
	// mostParts bounds a range that is asked for.
	mostParts = 10_000
)

// references numbers the variables that have parts. No number is used twice, or
// JupyterLab would go on showing the parts that it read before they changed.
type references struct {
	last   int
	listed map[int]reference
}

type reference struct {
	cell.Variable
	from, to int
}

func (r *references) add(to reference) int {
	if r.listed == nil {
		r.listed = map[int]reference{}
	}
	r.last++
	r.listed[r.last] = to
	return r.last
}

func (r *references) describe(v cell.Variable) object {
	described := object{"name": v.Name, "evaluateName": v.Name, "value": v.Value, "type": shownType(v), "variablesReference": 0}
	if v.Count > 0 {
		described["variablesReference"] = r.add(reference{v, 0, v.Count})
		described[map[bool]string{false: "namedVariables", true: "indexedVariables"}[v.Indexed]] = v.Count
	}
	return described
}

// shownType has the value too. Unless a type is one of Python's simplest, JupyterLab's tree shows it and not the value.
func shownType(v cell.Variable) string {
	const exactInJavaScript = 1 << 53
	n, err := strconv.ParseInt(v.Value, 10, 64)
	switch {
	case v.Type == "bool", v.Type == "int" && err == nil && n > -exactInJavaScript && n < exactInJavaScript:
		return v.Type
	case v.Type == "":
		return v.Value
	}
	return v.Value + " · " + v.Type
}

func (r *references) describeAll(variables []cell.Variable) object {
	all := []object{}
	for _, v := range variables {
		all = append(all, r.describe(v))
	}
	return object{"variables": all}
}

// scopes puts first what is worth seeing, since JupyterLab shows one at a time.
func (a *Adapter) scopes(_ context.Context, args arguments) (object, error) {
	locals, err := a.debugger.Locals(args.FrameID)
	var scopes []object
	add := func(name string, variables []cell.Variable) {
		if h := a.halt.Load(); scopes == nil && h != nil && h.Reason == "exception" { // it shows no stop's description
			variables = append([]cell.Variable{{Name: "panic", Value: h.Cause}}, variables...)
		}
		whole := cell.Variable{Parts: func(from, to int) []cell.Variable { return variables[from:to] }}
		scopes = append(scopes, object{"name": name, "expensive": false, "variablesReference": a.add(reference{whole, 0, len(variables)})})
	}
	if len(locals) > 0 {
		add("Locals", locals)
	}
	add("Globals", a.debugger.Globals())
	return object{"scopes": scopes}, err
}

func (a *Adapter) inspectVariables(context.Context, arguments) (object, error) {
	if a.halt.Load() == nil {
		a.listed = nil
	}
	return a.describeAll(a.debugger.Globals()), nil
}

func (a *Adapter) variables(_ context.Context, args arguments) (_ object, err error) {
	r, ok := a.listed[args.VariablesReference]
	switch {
	case !ok || a.debugger.Running():
		return nil, errors.New("the code has gone on since that variable was listed")
	case args.Filter == "named" && r.Indexed, args.Filter == "indexed" && !r.Indexed:
		return a.describeAll(nil), nil
	case r.Indexed && args.Count <= 0 && r.to-r.from > pageSize:
		return a.groups(r), nil
	}
	defer func() {
		if cause := recover(); cause != nil { // computing a tensor may fail
			err = fmt.Errorf("%v", cause)
		}
	}()
	from, to := window(args.Start, args.Count, r.to-r.from)
	return a.describeAll(r.Parts(r.from+from, r.from+min(to, from+mostParts))), nil
}

// groups cuts a long range into at most pageSize shorter ones.
func (r *references) groups(whole reference) object {
	size := pageSize
	for (whole.to-whole.from-1)/size >= pageSize {
		size *= pageSize
	}
	var all []object
	for from := whole.from; from < whole.to; from += size {
		to := from + min(size, whole.to-from)
		name := fmt.Sprintf("[%d:%d]", from, to)
		number := r.add(reference{whole.Variable, from, to})
		all = append(all, object{"name": name, "value": "", "type": "", "variablesReference": number, "indexedVariables": to - from})
	}
	return object{"variables": all}
}

func (a *Adapter) evaluate(ctx context.Context, args arguments) (object, error) {
	v, err := a.debugger.Evaluate(ctx, args.Expression, args.FrameID)
	// JupyterLab now empties its tree of variables, and fills it only if the chosen frame seems to be gone.
	// It then chooses the innermost, so for any other the tree must wait for a click.
	if args.Context == "repl" && a.isInnermost(args.FrameID) {
		a.renumbered = (a.renumbered + 1) % 1000
	}
	if err != nil && args.Context == "repl" { // JupyterLab's console would not show a failure's message
		return object{"result": "error: " + err.Error(), "variablesReference": 0}, nil
	}
	described := a.describe(v)
	described["result"], described["type"] = v.Value, v.Type
	return described, err
}

func (a *Adapter) isInnermost(frame int) bool {
	h := a.halt.Load()
	return h != nil && slices.IndexFunc(a.debugger.Stack(h.Thread), func(f cell.Frame) bool { return f.ID == frame }) == 0
}

// render is asked again whenever variables are listed, with the frame that it was first given.
func (a *Adapter) render(ctx context.Context, args arguments) (object, error) {
	if a.debugger.Running() {
		return nil, errors.New("a cell is running; pause it first")
	} else if a.halt.Load() == nil {
		args.FrameID = 0
	}
	bundle, err := a.debugger.Render(ctx, args.VariableName, args.FrameID)
	if err != nil { // the client would keep showing an earlier value
		bundle = display.Text(fmt.Sprintf("Cannot draw %s: %v\nOnly a whole variable that is in scope can be drawn.", args.VariableName, err))
	}
	data, metadata := bundle.JSON()
	return object{"data": data, "metadata": metadata}, nil
}

func (a *Adapter) copyToGlobals(ctx context.Context, args arguments) (object, error) {
	return nil, a.debugger.CopyToGlobals(ctx, args.SrcVariableName, args.DstVariableName, args.SrcFrameID)
}
