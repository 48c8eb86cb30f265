// Package lower turns a cell's SSA form into functions that can run, and links
// them to the session's functions and variables.
package lower

import (
	"errors"
	"fmt"
	"go/types"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/compute"
	"github.com/kiln-nb/kiln/interp/internal/debug"
	"github.com/kiln-nb/kiln/interp/internal/flat"
	"github.com/kiln-nb/kiln/interp/internal/hot"
	"github.com/kiln-nb/kiln/interp/internal/lib"
	"github.com/kiln-nb/kiln/interp/internal/rt"
	"github.com/kiln-nb/kiln/interp/internal/rtype"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// A Linker holds a session's variables and function slots.
type Linker struct {
	// Kernels must be locked while a cell is checked, linked or committed.
	Kernels *compute.Library
	Hot     *hot.Log

	lib     *lib.Library
	types   *rtype.Table
	vars    map[types.Object]unsafe.Pointer
	funcs   map[types.Object]*slots
	retired map[*types.TypeName]bool // replaced by a later declaration

	records  []*record
	debugger *debug.Debugger // nil while debugging is off
}

// NewLinker returns a linker to which nothing has been linked.
func NewLinker(library *lib.Library) *Linker {
	table := rtype.NewTable(library)
	return &Linker{
		Kernels: compute.NewLibrary(library, table), Hot: new(hot.Log), lib: library, types: table,
		vars: map[types.Object]unsafe.Pointer{}, funcs: map[types.Object]*slots{}, retired: map[*types.TypeName]bool{},
	}
}

// Forget drops the linker's hold on an object. Code that uses it keeps it alive.
func (l *Linker) Forget(obj types.Object) {
	delete(l.vars, obj)
	delete(l.funcs, obj)
	l.Kernels.Forget(obj)
	if name, ok := obj.(*types.TypeName); ok {
		l.retired[name] = true
	}
}

// Variable returns a variable of a linked cell.
func (l *Linker) Variable(v *types.Var) reflect.Value {
	return reflect.NewAt(l.types.Of(v.Type()).Reflect(), l.vars[v]).Elem()
}

// Place has a variable that no cell declared lie at an address.
func (l *Linker) Place(v *types.Var, at unsafe.Pointer) { l.vars[v] = at }

// A link is the state of one call of Link.
type link struct {
	*Linker
	unit  *check.Unit
	slots map[*ssa.Function]*rt.Func
	queue []*ssa.Function
	pos   origin.Pos // the last of the user's that was lowered, for errors
	// Goroutines of earlier cells may be running, so new slots are filled before old ones lead to them.
	fill, replace []func()
	undo          []func()

	// These go into the cell's record.
	lowered   map[*ssa.Function]*rt.Body
	addresses map[types.Object]unsafe.Pointer
	methods   []*types.Selection
	tracing   *tracing // nil unless the cell is being lowered again, for the debugger
}

// Link lowers a cell and returns the functions that run it. If it fails, nothing has changed.
func (l *Linker) Link(unit *check.Unit) (entries []func(), err error) {
	k := l.newLink(unit)
	linked := false
	defer func() {
		if !linked {
			for _, undo := range slices.Backward(k.undo) {
				undo()
			}
			l.types.Rollback()
			err = k.failure(recover())
		}
	}()
	flat.Sweep()
	reduced := unit.Reduce()
	l.types.Renew(unit.NewMethodSets)
	k.allocateVars()
	k.declareSources()
	for obj, old := range unit.Same {
		if s := l.funcs[old]; s != nil {
			l.funcs[obj] = s
			k.undo = append(k.undo, func() { l.Forget(obj) })
		}
	}
	for _, fn := range reduced.Declared {
		k.slot(fn)
	}
	for _, fn := range reduced.Entries {
		entries = append(entries, *(*func())(rt.FuncValue(k.slot(fn), l.types.Of(fn.Signature))))
	}
	k.lowerQueue(reduced)
	if len(unit.NewMethodSets) > 0 {
		l.retag()
	}
	l.types.Commit()
	linked = true
	if r := k.remember(); r != nil && l.debugger != nil {
		if err := l.trace(r); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	return entries, nil
}

func (l *Linker) newLink(unit *check.Unit) *link {
	return &link{Linker: l, unit: unit, slots: map[*ssa.Function]*rt.Func{}, lowered: map[*ssa.Function]*rt.Body{}, addresses: map[types.Object]unsafe.Pointer{}}
}

// lowerQueue gives a body to each function that needs one, and then lets calls reach them.
func (k *link) lowerQueue(reduced *check.Reduced) {
	var methods []func()
	for first := true; first || len(k.queue) > 0; first = false {
		for ; len(k.queue) > 0; k.queue = k.queue[1:] {
			slot, body := k.slots[k.queue[0]], k.body(k.queue[0])
			if set := func() { slot.SetBody(body) }; slot.Body() == nil {
				k.fill = append(k.fill, set)
			} else {
				k.replace = append(k.replace, set)
			}
		}
		methods = append(methods, k.types.InstallMethods(func(sel *types.Selection) *rt.Func {
			k.methods = append(k.methods, sel)
			return k.slot(reduced.Program.MethodValue(sel))
		})...)
	}
	for _, publish := range slices.Concat(k.fill, methods, k.replace) {
		publish()
	}
}

func (k *link) body(fn *ssa.Function) *rt.Body {
	if k.tracing != nil {
		return k.lowerTraced(fn, nil)
	}
	k.lowered[fn] = k.asKernel(fn, k.lower(fn))
	return k.lowered[fn]
}

func (l *Linker) retag() {
	var variables []reflect.Value
	for obj := range l.vars {
		variables = append(variables, l.Variable(obj.(*types.Var)))
	}
	rt.Retag(variables)
}

// failure turns what lowering panicked with into the cell's error.
func (k *link) failure(cause any) error {
	if located, ok := cause.(source.Errors); ok {
		return located
	}
	message := fmt.Sprint("internal error in Kiln: ", cause)
	var fault runtime.Error
	if err, ok := cause.(error); ok && !errors.As(err, &fault) {
		message = err.Error()
	}
	return source.Errors{{Pos: k.pos, Message: message}}
}

func (k *link) allocateVars() {
	allocate := func(v *types.Var) {
		if t := k.types.Of(v.Type()); k.unit.Same[v] != nil {
			k.vars[v] = k.vars[k.unit.Same[v]]
		} else {
			k.vars[v] = t.New()
		}
		k.undo = append(k.undo, func() { k.Forget(v) })
	}
	for _, v := range k.unit.Vars {
		k.pos = k.unit.Cell.Pos(v.Pos())
		allocate(v.Var)
		if v.Zeroed {
			k.replace = append(k.replace, func() { k.Variable(v.Var).SetZero() })
		}
	}
	allocate(k.unit.Reached)
	for _, v := range k.unit.Results {
		allocate(v)
	}
}

// declaration returns what fn was declared as, or nil if it is a literal or go/ssa's own.
func declaration(fn *ssa.Function) *types.Func {
	obj, _ := fn.Object().(*types.Func)
	if obj == nil || isWrapper(fn) {
		return nil
	}
	return obj.Origin()
}

// isWrapper reports whether fn adapts a method: for promotion, indirection, a method value or a method expression.
func isWrapper(fn *ssa.Function) bool {
	return fn.Object() != nil && fn.Synthetic != "" &&
		!strings.HasPrefix(fn.Synthetic, "instance of") && !strings.HasPrefix(fn.Synthetic, "from type information")
}

// slot returns the slot of an interpreted function, and sees that it gets a body.
func (k *link) slot(fn *ssa.Function) *rt.Func {
	if slot := k.slots[fn]; slot != nil {
		return slot
	}
	if k.tracing != nil && k.tracing.slot(fn) != nil {
		k.slots[fn] = k.tracing.slot(fn)
		return k.slots[fn]
	}
	slot, known := new(rt.Func), false
	obj := declaration(fn)
	if obj != nil && (fn.Signature.Recv() != nil || obj.Name() != "init") {
		slot, known = k.declaredSlot(obj, fn.TypeArgs())
	}
	k.slots[fn] = slot
	if !known || k.unit.Declares(obj) && k.tracing == nil {
		k.queue = append(k.queue, fn)
	}
	return slot
}

// compiled returns the symbol for fn, which is invalid if fn is interpreted.
func (k *link) compiled(fn *ssa.Function) reflect.Value {
	obj := declaration(fn)
	if obj == nil || !k.lib.Compiled(obj) {
		return reflect.Value{}
	}
	symbol, err := k.lib.Symbol(obj)
	if err == nil {
		return symbol
	}
	if obj.Exported() {
		panic(err)
	}
	// An embedded type's unexported method is in the method set, but only its own package could call it.
	return reflect.ValueOf(func() { panic(err) })
}

// address returns where a package variable lies.
func (k *link) address(obj types.Object) unsafe.Pointer {
	if k.tracing != nil && k.tracing.address(obj) != nil {
		return k.tracing.address(obj)
	} else if p := k.vars[obj]; p != nil {
		k.addresses[obj] = p
		return p
	}
	symbol, err := k.lib.Symbol(obj)
	if err != nil {
		panic(err)
	}
	return symbol.UnsafePointer()
}
