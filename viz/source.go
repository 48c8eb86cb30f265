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
	return richView(listing.Source(drafted("Source", work, more)))
}

// Passes shows each kernel's IR as it was built, and then what each of the compiler's passes changed in it.
// It takes what [Source] takes.
func Passes(work any, more ...any) *View {
	return richView(listing.Passes(drafted("Passes", work, more)))
}

func drafted(caller string, first any, more []any) draft.Work {
	work, err := draftOf(append([]any{first}, more...))
	check(caller, err)
	return work
}

func draftOf(args []any) (draft.Work, error) {
	args, on, err := takeDevice(args)
	if err != nil {
		return draft.Work{}, err
	}
	if f := reflect.ValueOf(args[0]); f.Kind() == reflect.Func {
		return draftCall(on, f, args[1:])
	}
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

func draftCall(on *device.Device, f reflect.Value, args []any) (work draft.Work, err error) {
	if f.IsNil() {
		return work, errors.New("the function is nil")
	}
	isKernel := draft.IsKernel != nil && draft.IsKernel(f.Interface())
	blank := isKernel && len(args) == 0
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
	if len(tensors) == 0 && len(work.Kernels) == 0 && !isKernel {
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

// arguments converts args to the types of f's parameters, as Go would if they were constants. If blank is set they are zeros.
func arguments(f reflect.Type, args []any, blank bool) ([]reflect.Value, error) {
	fixed := f.NumIn()
	if f.IsVariadic() {
		fixed--
	}
	if len(args) < fixed || len(args) > fixed && !f.IsVariadic() {
		return nil, fmt.Errorf("the function is a %v, and %d of its arguments follow it; pass them all, or a func() that calls it", f, len(args))
	}
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		want := f.In(min(i, fixed))
		if i >= fixed {
			want = want.Elem()
		}
		switch v := reflect.ValueOf(arg); {
		case blank || arg == nil && (want.Kind() == reflect.Pointer || want.Kind() == reflect.Slice):
			in[i] = reflect.Zero(want)
		case arg != nil && (v.Type().AssignableTo(want) || fitsNumber(v, want)):
			in[i] = v.Convert(want)
		default:
			return nil, fmt.Errorf("the function's argument %d must be of type %v, not %T", i+1, want, arg)
		}
	}
	return in, nil
}

// fitsNumber reports whether v is a real number that a numeric type can hold, apart from a float's rounding.
func fitsNumber(v reflect.Value, want reflect.Type) bool {
	zero := reflect.Zero(want)
	isWhole := zero.CanInt() || zero.CanUint()
	return (v.CanInt() || v.CanUint() || v.CanFloat()) && (zero.CanFloat() || isWhole && v.Convert(want).Convert(v.Type()).Equal(v))
}
