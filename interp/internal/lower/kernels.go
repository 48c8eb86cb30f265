package lower

import (
	"errors"
	"fmt"
	"go/types"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/compute"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// declareSources keeps the cell's functions for the kernels that call them, now or later.
func (k *link) declareSources() {
	undo, err := k.Kernels.Declare(compute.Cell{
		Source: k.unit.Cell, Info: k.unit.Info(), Decls: k.unit.Decls(), Same: k.unit.Same,
		Address: func(obj types.Object) unsafe.Pointer { return k.vars[obj] },
	})
	k.undo = append(k.undo, undo)
	if err != nil {
		panic(err)
	}
}

// asKernel returns a body that runs fn compiled if it is marked as a kernel, and otherwise plain.
func (k *link) asKernel(fn *ssa.Function, plain *rt.Body) *rt.Body {
	obj := declaration(fn)
	if obj == nil {
		if method, ok := fn.Object().(*types.Func); ok && plain.Wrapper {
			plain.WrapsKernel = k.Kernels.IsMarked(method)
		}
		return plain
	}
	kernel, err := k.Kernels.Kernel(obj, fn.TypeArgs(), plain)
	if refusal := new(compute.Refusal); errors.As(err, &refusal) {
		panic(k.locate(refusal))
	}
	if kernel == nil {
		return plain
	}
	compiled := *plain
	compiled.Kernel, compiled.Hot = true, nil // compiled code must not run it in order
	compiled.Run = rt.Steps{{Do: kernel.Run}}.Run
	return &compiled
}

// locate puts a refusal at the nearest place in this cell, since an earlier one may hold its cause.
func (k *link) locate(r *compute.Refusal) source.Errors {
	cause, kernel := r.Trace[0], r.Trace[len(r.Trace)-1].Body.Name
	located := source.Error{Pos: k.pos, Message: r.Message}
	for i := len(r.Trace) - 1; i >= 0; i-- {
		if r.Trace[i].Body.Source == k.unit.Cell {
			located.Pos = r.Trace[i].Pos
		}
	}
	if located.Pos != cause.Pos {
		located.Message = fmt.Sprintf("%v in %s: %s", cause.Pos, cause.Body.Name, r.Message)
	} else if len(r.Trace) > 1 {
		located.Message += fmt.Sprintf(" (kernel %s calls this)", kernel)
	}
	return source.Errors{located}
}
