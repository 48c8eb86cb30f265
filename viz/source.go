package viz

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/draft"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/listing"
)

// Source shows the code that is generated for some work, with each kernel beside the Go that it came from.
// It compiles and launches none of it. The work is one of these:
//
//	viz.Source(y, z)                      // lazy tensors, or slices of them
//	viz.Source(step)                      // a //kiln:kernel function
//	viz.Source(step, u, v, 0.1)           // and its arguments, which it needs if it takes fields and has not run
//	viz.Source(func() { step(u, v, dt) }) // any other function, with its arguments
//
// Such another function is run: the kernels that it calls do nothing and return zeros, but the rest of it has its
// usual effects. Tensors that it returns are shown too.
//
// A string, as in viz.Source(y, "CUDA"), names the device to write for; by default that is the work's own.
// A device that this machine lacks is taken to be a typical one.
func Source(work any, more ...any) *View {
	return listed("Source", listing.Source, work, more)
}

// Passes shows each kernel's IR as it was built, and then what each of the compiler's passes changed in it.
// It takes what [Source] takes.
func Passes(work any, more ...any) *View {
	return listed("Passes", listing.Passes, work, more)
}

func listed(caller string, show func(work draft.Work, wasRun bool) (markup, text string), first any, more []any) *View {
	args, on, err := takeDevice(append([]any{first}, more...))
	check(caller, err)
	var work draft.Work
	f := reflect.ValueOf(args[0])
	if f.Kind() == reflect.Func {
		work, err = draftCall(on, f, args[1:])
	} else {
		work, err = draftTensors(on, args)
	}
	check(caller, err)
	return richView(show(work, f.Kind() == reflect.Func && !isKernel(f)))
}

func draftTensors(on *device.Device, args []any) (draft.Work, error) {
	var tensors []any
	for _, arg := range args {
		found, ok := tensorsIn(arg)
		if !ok {
			return draft.Work{}, fmt.Errorf("it takes lazy tensors, or a //kiln:kernel function and its arguments, and then perhaps a device's name; not %T", arg)
		}
		tensors = append(tensors, found...)
	}
	return draft.Tensors(on, tensors)
}

// takeDevice removes a device's name from either end of args, unless it is a function's last argument.
func takeDevice(args []any) (rest []any, on *device.Device, err error) {
	name, named := args[len(args)-1].(string)
	if f := reflect.TypeOf(args[0]); f != nil && f.Kind() == reflect.Func && f.NumIn() > 0 && f.NumIn() == len(args)-1 {
		named = named && f.In(f.NumIn()-1).Kind() != reflect.String
	}
	if leading, ok := args[0].(string); ok && len(args) > 1 {
		name, rest = leading, args[1:]
	} else if named && len(args) > 1 {
		rest = args[:len(args)-1]
	} else {
		return args, nil, nil
	}
	if name != "" {
		on, err = device.FindOrTypical(name)
	}
	return rest, on, err
}

func tensorsIn(v any) (tensors []any, ok bool) {
	switch v := v.(type) {
	case *tensor.Tensor:
		return []any{v}, true
	case []*tensor.Tensor:
		for _, t := range v {
			tensors = append(tensors, t)
		}
		return tensors, true
	}
	return nil, false
}

func isKernel(f reflect.Value) bool { return draft.IsKernel != nil && draft.IsKernel(f.Interface()) }

func draftCall(on *device.Device, f reflect.Value, args []any) (work draft.Work, err error) {
	if f.IsNil() {
		return work, errors.New("the function is nil")
	}
	blank := isKernel(f) && len(args) == 0
	if blank {
		args = make([]any, f.Type().NumIn())
	}
	in, err := arguments(f.Type(), args, blank)
	if err != nil {
		return work, err
	}
	var tensors []any
	call := func() {
		for _, result := range f.Call(in) {
			found, _ := tensorsIn(result.Interface())
			tensors = append(tensors, found...)
		}
	}
	if draft.Calls != nil {
		work = draft.Calls(on, blank, call)
	} else if returnsTensors(f.Type()) {
		call()
	} else {
		return work, errors.New("outside a notebook a //kiln:kernel function is plain Go, for which no code is generated")
	}
	if len(tensors) == 0 && len(work.Kernels) == 0 && !isKernel(f) {
		return work, errors.New("the function was run, but it is not marked //kiln:kernel, launched none that is, and returned no tensor")
	}
	lazy, err := draft.Tensors(on, tensors)
	return draft.Work{Kernels: append(work.Kernels, lazy.Kernels...), LeftOut: work.LeftOut + lazy.LeftOut}, err
}

func returnsTensors(f reflect.Type) bool {
	for out := range f.Outs() {
		if _, ok := tensorsIn(reflect.Zero(out).Interface()); ok {
			return true
		}
	}
	return false
}
