package viz

import (
	"fmt"
	"reflect"

	"github.com/kiln-nb/kiln/internal/files"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/timeline"
)

// A Trace is what [Timeline] recorded. End a cell with it, or pass it to [Show].
type Trace struct{ recording timeline.Recording }

// Timeline runs work and records its compiles, copies and launches. They are shown on a
// time axis, and each kernel is placed against its device's bandwidth and arithmetic peak.
//
// work is a function without parameters, or a tensor that is not computed yet. Tensors
// that the function returns are computed, and an error that it returns is a panic.
func Timeline(work any) *Trace {
	if t, ok := work.(*tensor.Tensor); ok && t != nil {
		work = t.Realize
	}
	f := reflect.ValueOf(work)
	if f.Kind() != reflect.Func || f.IsNil() || f.Type().NumIn() > 0 {
		check("Timeline", fmt.Errorf("got %s, but it takes a tensor or a function without parameters, as in viz.Timeline(func() { step(x) })", describeWork(f)))
	}
	return &Trace{timeline.Record(func() {
		for _, result := range f.Call(nil) {
			if err, failed := result.Interface().(error); failed {
				check("Timeline", fmt.Errorf("the function failed: %w", err))
			}
			tensors, _ := tensorsIn(result.Interface())
			for _, t := range tensors {
				if t := t.(*tensor.Tensor); t != nil {
					t.Realize()
				}
			}
		}
	})}
}

func describeWork(v reflect.Value) string {
	if !v.IsValid() || (v.Kind() == reflect.Func || v.Kind() == reflect.Pointer) && v.IsNil() {
		return "nil"
	}
	return v.Type().String()
}

// Save writes the trace as JSON in Chrome's Trace Event Format, which Perfetto and chrome://tracing open.
// If it fails, a file that was at path is unchanged.
func (t *Trace) Save(path string) error {
	if err := files.Write(path, t.recording.WriteTrace); err != nil {
		return fmt.Errorf("cannot save the trace as %s: %w", path, err)
	}
	return nil
}

// String returns the trace's totals and its table of kernels.
func (t *Trace) String() string { return t.recording.String() }
