package storage

import (
	"reflect"
	"runtime"
	"slices"
)

// Backward does the work of field.Backward. It is nil unless the program can compile kernels.
var Backward func(forward func(), loss *Field, xs ...*Field)

// Grad returns the field that holds f's gradient, which starts as zeros. It is never quantised. It is
// flat if f is dense, and otherwise has nodes like f's in a tree of its own.
func (f *Field) Grad() *Field {
	if g := f.grad.Load(); g != nil {
		return g
	}
	l, g, n := f.mustLayout(), &Field{Element: f.Element}, Root()
	for _, s := range l.path[:l.sparse] {
		n = n.Child(s.kind, 0, s.shape)
	}
	if l.sparse == 0 {
		n = n.Child(Dense, 0, l.Shape)
	} else if l.sparse < len(l.path) {
		n = n.Child(Dense, 0, l.Grain)
	}
	n.Place([]*Field{g})
	g.mustLayout()
	f.grad.CompareAndSwap(nil, g)
	return f.grad.Load()
}

// HasFloats reports whether any part of f's cells is a float.
func (f *Field) HasFloats() bool { return hasFloats(f.Element.Go) }

func hasFloats(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasFloats(t.Elem())
	case reflect.Struct:
		for member := range t.Fields() {
			if hasFloats(member.Type) {
				return true
			}
		}
	case reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128:
		return true
	}
	return false
}

// An Entry remembers where the active cells of a field that is not quantised lay at one time.
type Entry struct {
	field   *Field
	runs    []run // without first, which may overflow for a sparse field
	indices []int // of the start of each run, one after another
}

// Entry returns where f's active cells lie now.
func (f *Field) Entry() *Entry {
	e, l := &Entry{field: f}, f.mustLayout()
	if l.isFlat {
		e.runs, e.indices = slices.Collect(f.runs(false)), make([]int, len(l.Shape))
		return e
	}
	grad := f.Grad().mustLayout()
	for index, left := range f.rows {
		for left > 0 {
			// A list may have cells that were never written, and so have no memory yet.
			r := run{at: f.offset(l, index, true), count: min(left, l.adjacent(index), grad.adjacent(index))}
			e.runs, e.indices = append(e.runs, r), append(e.indices, index...)
			if left -= r.count; left > 0 {
				index[len(index)-1] += r.count
			}
		}
	}
	return e
}

// Ranges yields the offset and size of the cells in the field's Memory.
func (e *Entry) Ranges(yield func(offset, size int) bool) {
	e.field.mustLayout().ranges(slices.Values(e.runs))(yield)
}

// SetGrad replaces the field's Grad by what a shadow of its Memory holds where the cells lay.
func (e *Entry) SetGrad(shadow []byte) {
	from, g := e.field.mustLayout(), e.field.Grad()
	to, size, axes := g.mustLayout(), from.member.size, len(from.Shape)
	if to.sparse > 0 {
		g.DeactivateAll()
	}
	must(g.Memory().stay(changing))
	defer g.Memory().leave(changing)
	data := g.Memory().writable()
	for n, r := range e.runs {
		index := e.indices[n*axes:][:axes]
		if to.IsList {
			index[axes-1] += r.count - 1
			g.offset(to, index, true) // makes it that long
			index[axes-1] -= r.count - 1
		}
		at := g.offset(to, index, true)
		for i := range r.count {
			copy(data[at+i*to.stride:][:size], shadow[r.at+i*from.stride:])
		}
	}
	runtime.KeepAlive(g)
}
