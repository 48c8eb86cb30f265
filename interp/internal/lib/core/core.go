// Package core is the compiled part of the standard library's shells.
package core

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

var sorters = map[reflect.Kind]func(reflect.Value){
	reflect.Int: sortAs[int], reflect.Int8: sortAs[int8], reflect.Int16: sortAs[int16],
	reflect.Int32: sortAs[int32], reflect.Int64: sortAs[int64],
	reflect.Uint: sortAs[uint], reflect.Uint8: sortAs[uint8], reflect.Uint16: sortAs[uint16],
	reflect.Uint32: sortAs[uint32], reflect.Uint64: sortAs[uint64], reflect.Uintptr: sortAs[uintptr],
	reflect.Float32: sortAs[float32], reflect.Float64: sortAs[float64], reflect.String: sortAs[string],
}

func sortAs[E cmp.Ordered](s reflect.Value) {
	slices.Sort(unsafe.Slice((*E)(s.UnsafePointer()), s.Len()))
}

// Sort is slices.Sort for any slice of ordered elements.
func Sort(slice any) {
	s := reflect.ValueOf(slice)
	sorters[s.Type().Elem().Kind()](s)
}

// Less returns whether compare, a func(a, b E) int, orders two elements of a slice as ascending.
// It returns nil unless compare is interpreted.
func Less(slice, compare any) func(i, j int) bool {
	order, s := rt.Comparer(compare), reflect.ValueOf(slice)
	if order == nil {
		return nil
	}
	data, size := s.UnsafePointer(), int(s.Type().Elem().Size())
	return func(i, j int) bool { return order(unsafe.Add(data, i*size), unsafe.Add(data, j*size)) < 0 }
}

// Pull is iter.Pull for a sequence whose values travel some other way.
func Pull(seq func(yield func() bool)) (next func() bool, stop func()) {
	pull, stop := iter.Pull(func(yield func(struct{}) bool) {
		rt.Propagate(func() { seq(func() bool { return yield(struct{}{}) }) })
	})
	return func() bool {
		_, ok := pull()
		return ok
	}, stop
}

// Intern returns the same pointer for equal values: the first candidate offered for them.
// Unlike package unique, it never frees one.
func Intern(value, candidate any) any {
	first, _ := interned.LoadOrStore(value, candidate)
	return first
}

var interned sync.Map
