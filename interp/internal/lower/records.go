package lower

import (
	"go/token"
	"go/types"
	"slices"
	"unsafe"
	"weak"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// mostRecords bounds the cells whose functions can be debugged, as each keeps its syntax. Cells whose functions are gone do not count.
const mostRecords = 300

// A record is what a cell was linked to, so that it can be lowered again when its names have come to mean other things.
// It keeps no function and no variable alive.
type record struct {
	unit      *check.Unit
	methods   []*types.Selection
	functions map[token.Pos][]*linked
	variables map[types.Object]weak.Pointer[byte]
}

// A linked is a function that the cell declares or uses.
type linked struct {
	name string
	args []types.Type
	// receiver is that of the method that it is or lies in, if any.
	receiver types.Type
	slot     weak.Pointer[rt.Func]
	body     weak.Pointer[rt.Body] // if this cell gave it one
}

// remember keeps a record of a linked cell, unless nothing of it will be debugged.
func (k *link) remember() *record {
	outlivesCell := false
	for fn, body := range k.lowered {
		outlivesCell = outlivesCell || isCallable(body) && !isLoopBody(fn)
	}
	if k.unit.Cell.Whole == "" || !outlivesCell && k.debugger == nil {
		return nil
	}
	r := &record{k.unit, k.methods, map[token.Pos][]*linked{}, map[types.Object]weak.Pointer[byte]{}}
	for fn, slot := range k.slots {
		f := &linked{name: fn.String(), args: outermost(fn).TypeArgs(), slot: weak.Make(slot), body: weak.Make(k.lowered[fn])}
		if receiver := outermost(fn).Signature.Recv(); receiver != nil {
			f.receiver = receiver.Type()
		}
		r.functions[fn.Pos()] = append(r.functions[fn.Pos()], f)
	}
	for obj, address := range k.addresses {
		r.variables[obj] = weak.Make((*byte)(address))
	}
	k.prune()
	k.records = append(k.records[max(0, len(k.records)+1-mostRecords):], r)
	return r
}

// isCallable reports whether a body is the user's and can be called after its cell has ended, as the cell's statements cannot.
func isCallable(body *rt.Body) bool { return body.Source != nil && body.Name != "" }

// prune drops the records of cells whose functions have all been replaced or collected.
// Go never frees the methods of a type that has been replaced, so those do not count.
func (l *Linker) prune() {
	l.records = slices.DeleteFunc(l.records, func(r *record) bool {
		for _, all := range r.functions {
			for _, f := range all {
				if _, plain := f.current(); plain != nil && isCallable(plain) && (f.receiver == nil || !l.mentionsRetired(f.receiver)) {
					return false
				}
			}
		}
		r.untrace()
		return true
	})
}

// current returns f's slot and the body that the cell gave it, or nil if it has another by now.
func (f *linked) current() (*rt.Func, *rt.Body) {
	slot, body := f.slot.Value(), f.body.Value()
	if slot == nil || body == nil {
		return nil, nil
	} else if now := slot.Body(); now != body && (now.Traced == nil || now.Traced.Plain != body) {
		return nil, nil
	}
	return slot, body
}

func (r *record) untrace() {
	for _, all := range r.functions {
		for _, f := range all {
			if slot, plain := f.current(); plain != nil {
				slot.SetBody(plain)
			}
		}
	}
}

// find returns what a function of the cell's second reduction was in the first, or nil.
func (r *record) find(fn *ssa.Function) *linked {
	for _, f := range r.functions[fn.Pos()] {
		if f.name == fn.String() && slices.EqualFunc(f.args, outermost(fn).TypeArgs(), types.Identical) {
			return f
		}
	}
	return nil
}

// slot returns nil if fn needs a new one. A loop's body always does, since marks change what it captures.
func (r *record) slot(fn *ssa.Function) *rt.Func {
	if f := r.find(fn); f != nil && !isLoopBody(fn) {
		return f.slot.Value()
	}
	return nil
}

func (r *record) address(obj types.Object) unsafe.Pointer {
	return unsafe.Pointer(r.variables[obj].Value())
}
