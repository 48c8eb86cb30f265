package adapter

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/kiln-nb/kiln/internal/cell"
)

const (
	// pageSize is the most parts that are listed to a client that does not ask for a range. More are put in groups.
	pageSize = 100
	// mostParts bounds a range that is asked for.
	mostParts = 10_000
	// mostPaths bounds the numbers that are remembered.
	mostPaths = 100_000
)

// references numbers the variables that have parts. A variable keeps its number from one
// listing to the next, or JupyterLab would close it each time.
type references struct {
	numbers map[string]int // by path
	last    int
	listed  map[int]reference
}

type reference struct {
	cell.Variable
	path     string
	from, to int
}

func (r *references) add(to reference) int {
	if r.numbers == nil || len(r.numbers) > mostPaths {
		r.numbers, r.listed = map[string]int{}, map[int]reference{}
	}
	if r.numbers[to.path] == 0 {
		r.last++
		r.numbers[to.path] = r.last
	}
	r.listed[r.numbers[to.path]] = to
	return r.numbers[to.path]
}

func (r *references) describe(within string, v cell.Variable) object {
	described := object{"name": v.Name, "evaluateName": v.Name, "value": v.Value, "type": shownType(v), "variablesReference": 0}
	if v.Count > 0 {
		described["variablesReference"] = r.add(reference{v, within + "\x00" + v.Name, 0, v.Count})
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

func (r *references) describeAll(within string, variables []cell.Variable) object {
	all := []object{}
	for _, v := range variables {
		all = append(all, r.describe(within, v))
	}
	return object{"variables": all}
}

func (a *Adapter) scopes(_ context.Context, args arguments) (object, error) {
	locals, err := a.debugger.Locals(args.FrameID)
	scope := func(name, path string, variables []cell.Variable) object {
		whole := cell.Variable{Parts: func(from, to int) []cell.Variable { return variables[from:to] }}
		return object{"name": name, "expensive": false, "variablesReference": a.add(reference{whole, path, 0, len(variables)})}
	}
	scopes := []object{scope("Locals", fmt.Sprint("frame ", args.FrameID), locals), scope("Globals", "globals", a.debugger.Globals())}
	return object{"scopes": scopes}, err
}

func (a *Adapter) inspectVariables(context.Context, arguments) (object, error) {
	return a.describeAll("globals", a.debugger.Globals()), nil
}

func (a *Adapter) variables(_ context.Context, args arguments) (_ object, err error) {
	r, ok := a.listed[args.VariablesReference]
	switch {
	case !ok || a.debugger.Running():
		return nil, errors.New("the code has gone on since that variable was listed")
	case args.Filter == "named" && r.Indexed, args.Filter == "indexed" && !r.Indexed:
		return a.describeAll(r.path, nil), nil
	case r.Indexed && args.Count <= 0 && r.to-r.from > pageSize:
		return a.groups(r), nil
	}
	defer func() {
		if cause := recover(); cause != nil { // computing a tensor may fail
			err = fmt.Errorf("%v", cause)
		}
	}()
	from, to := window(args.Start, args.Count, r.to-r.from)
	return a.describeAll(r.path, r.Parts(r.from+from, r.from+min(to, from+mostParts))), nil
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
		number := r.add(reference{whole.Variable, whole.path + name, from, to})
		all = append(all, object{"name": name, "value": "", "type": "", "variablesReference": number, "indexedVariables": to - from})
	}
	return object{"variables": all}
}

func (a *Adapter) evaluate(ctx context.Context, args arguments) (object, error) {
	v, err := a.debugger.Evaluate(ctx, args.Expression, args.FrameID)
	if err != nil && args.Context == "repl" { // JupyterLab's console would not show a failure's message
		return object{"result": "error: " + err.Error(), "variablesReference": 0}, nil
	}
	described := a.describe("evaluated", v)
	described["result"], described["type"] = v.Value, v.Type
	return described, err
}

func (a *Adapter) render(ctx context.Context, args arguments) (object, error) {
	bundle, err := a.debugger.Render(ctx, args.VariableName, args.FrameID)
	if err != nil {
		return nil, err
	}
	data, metadata := bundle.JSON()
	return object{"data": data, "metadata": metadata}, nil
}

func (a *Adapter) copyToGlobals(ctx context.Context, args arguments) (object, error) {
	return nil, a.debugger.CopyToGlobals(ctx, args.SrcVariableName, args.DstVariableName, args.SrcFrameID)
}
