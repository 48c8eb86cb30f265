// Package untyped is package field without its type parameters, which both compiled programs
// and cells call. Cells load its declarations, so those name nothing of storage or the IR.
//
// A value is passed as a pointer to the field's element type. Misuse panics with an error.
package untyped

import (
	"fmt"
	"iter"
	"reflect"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/fields/storage/element"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A Field is a storage.Field.
type Field storage.Field

func (f *Field) stored() *storage.Field {
	if f == nil {
		panic(storage.ErrZero)
	}
	return (*storage.Field)(f)
}

func fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// New makes a dense field of what like points to.
func New(like any, shape []int) *Field {
	return (*Field)(storage.New(reflect.TypeOf(like).Elem(), shape...))
}

// Declare makes a field of what like points to, which has no place yet.
func Declare(like any) *Field { return (*Field)(storage.Declare(reflect.TypeOf(like).Elem())) }

// At reads a cell into v.
func (f *Field) At(index []int, v unsafe.Pointer) { (*storage.Field)(f).At(index, v) }

// Set writes a cell.
func (f *Field) Set(index []int, v unsafe.Pointer) { (*storage.Field)(f).Set(index, v) }

// Ptr returns the address of a cell.
func (f *Field) Ptr(index []int) unsafe.Pointer { return f.stored().Ptr(index) }

// Append adds to a list.
func (f *Field) Append(index []int, v unsafe.Pointer) int { return f.stored().Append(index, v) }

// Len returns the length of a list.
func (f *Field) Len(index []int) int { return f.stored().Len(index) }

// Active reports whether a cell is active.
func (f *Field) Active(index []int) bool { return f.stored().Active(index) }

// Deactivate deactivates a cell.
func (f *Field) Deactivate(index []int) { f.stored().Deactivate(index) }

// DeactivateAll deactivates every cell.
func (f *Field) DeactivateAll() { f.stored().DeactivateAll() }

// Fill sets the active cells.
func (f *Field) Fill(v unsafe.Pointer) { f.stored().Fill(v) }

// Bytes returns the storage in use.
func (f *Field) Bytes() int { return f.stored().Bytes() }

// Grad returns the field of f's gradient.
func (f *Field) Grad() *Field { return (*Field)(f.stored().Grad()) }

// Shape returns a copy of the shape.
func (f *Field) Shape() []int { return append([]int{}, must(f.stored().Shape())...) }

// Dim returns the length of an axis, which counts from the end if it is negative.
func (f *Field) Dim(axis int) int {
	shape := must(f.stored().Shape())
	if axis < -len(shape) || axis >= len(shape) {
		fail("axis %d out of range for shape %v", axis, shape)
	}
	return shape[(axis+len(shape))%len(shape)]
}

// Count returns how many cells there are, if the named method has room for a copy of them.
func (f *Field) Count(what string) int {
	shape := must(f.stored().Shape())
	n, err := f.stored().Count(fmt.Sprintf("%s of a field of shape %v", what, shape))
	if err != nil {
		fail("%w; range over Indices to visit only the active cells", err)
	}
	return n
}

// Values fills a slice of Count zeros.
func (f *Field) Values(slice any) {
	v := reflect.ValueOf(slice)
	f.stored().CopyOut("Values", unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*f.Element.Size))
}

var indexMethods = []string{1: "Indices", "Indices2", "Indices3"}

func (f *Field) indices(axes int) iter.Seq[[]int] {
	if shape := must(f.stored().Shape()); len(shape) != axes {
		cure := ""
		if len(shape) > 0 && len(shape) < len(indexMethods) {
			cure = "; use " + indexMethods[len(shape)]
		}
		fail("%s is for a field with %d axes, but this one has shape %v%s", indexMethods[axes], axes, shape, cure)
	}
	return f.stored().Indices()
}

// Indices yields the active cells of a field with one axis.
func (f *Field) Indices() iter.Seq[int] {
	all := f.indices(1)
	return func(yield func(int) bool) { all(func(i []int) bool { return yield(i[0]) }) }
}

// Indices2 is Indices for two axes.
func (f *Field) Indices2() iter.Seq2[int, int] {
	all := f.indices(2)
	return func(yield func(int, int) bool) { all(func(i []int) bool { return yield(i[0], i[1]) }) }
}

// Indices3 is Indices for three axes.
func (f *Field) Indices3() iter.Seq[[3]int] {
	all := f.indices(3)
	return func(yield func([3]int) bool) { all(func(i []int) bool { return yield([3]int(i)) }) }
}

// The atomic operations.
const (
	Add = iota
	Sub
	Mul
	Min
	Max
	And
	Or
	Xor
)

var ops = []ir.Op{Add: ir.Add, Sub: ir.Sub, Mul: ir.Mul, Min: ir.Min, Max: ir.Max, And: ir.And, Or: ir.Or, Xor: ir.Xor}

// Update atomically combines v into a cell, and leaves the old value in v.
func (f *Field) Update(op int, index []int, v unsafe.Pointer) { f.stored().Update(ops[op], index, v) }

// Update atomically combines v into what the pointer target points to, and leaves the old value in v.
func Update(op int, target any, v unsafe.Pointer) {
	p := reflect.ValueOf(target)
	t := must(element.Of(p.Type().Elem()))
	if err := t.Accepts(ops[op]); err != nil {
		panic(err)
	}
	if p.IsNil() {
		fail("%s was given a nil pointer", element.AtomicName(ops[op]))
	}
	t.Update(ops[op], p.UnsafePointer(), v)
}

// Summary shows the element type and the shape, and reads no cell.
func (f *Field) Summary() string {
	var kind any = f.Element.Go
	if format := f.stored().Format(); format != nil {
		kind = format
	}
	shape, err := f.stored().Shape()
	if err != nil {
		return fmt.Sprintf("field of %v, not placed", kind)
	}
	if !f.stored().InUse() { // looking must not fix the layout
		return fmt.Sprintf("field of %v %v, not used yet", kind, shape)
	}
	if must(f.stored().Layout()).Grain != nil {
		return fmt.Sprintf("sparse field of %v %v", kind, shape)
	}
	return fmt.Sprintf("field of %v %v", kind, shape)
}

// String adds the first active cells to the Summary.
func (f *Field) String() string {
	if f == nil {
		return "<nil>"
	} else if _, err := f.stored().Shape(); err != nil || !f.stored().InUse() {
		return f.Summary()
	}
	const most = 16
	isSparse, cells := must(f.stored().Layout()).Grain != nil, []string{}
	for index := range f.stored().Indices() {
		if len(cells) == most {
			cells = append(cells, "...")
			break
		}
		v := reflect.New(f.Element.Go)
		f.At(index, v.UnsafePointer())
		text := fmt.Sprint(v.Elem())
		if isSparse {
			text = fmt.Sprint(index, ":", text)
		}
		cells = append(cells, text)
	}
	return fmt.Sprintf("%s: %v", f.Summary(), cells)
}

// Package field sets these, since only it can reach a tensor's insides. Each t is a *tensor.Tensor.
var (
	Tensor     func(f *Field) (t any)
	Load       func(f *Field, t any)
	FromTensor func(like, t any) *Field
)
