package rt

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"unsafe"
)

// sliceHeader is the layout of a slice. A string has the first two fields.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// Bounds are checked by doing the same to a slice of empty elements, so the panics are Go's own.
func (s sliceHeader) bounds() []struct{} { return *(*[]struct{})(unsafe.Pointer(&s)) }

// elements sees a slice, a string, an array or a pointer to an array as a slice.
func (o Operand) elements(fr *Frame) sliceHeader {
	switch o.T.Kind {
	case reflect.Slice:
		return *ref[sliceHeader](o, fr)
	case reflect.String:
		s := *ref[string](o, fr)
		return sliceHeader{unsafe.Pointer(unsafe.StringData(s)), len(s), len(s)}
	case reflect.Array:
		n := o.T.layout.Len()
		return sliceHeader{o.at(fr), n, n}
	}
	n := o.T.layout.Elem().Len()
	return sliceHeader{o.pointee(fr), n, n}
}

func (s sliceHeader) element(fr *Frame, index Operand, stride uintptr) unsafe.Pointer {
	i := index.int(fr)
	if i < 0 && index.value(fr).CanUint() {
		_ = s.bounds()[uint(i)]
	}
	return span{s.data, s.len}.element(i, stride)
}

// Slice is x[low:high:limit], where each bound may be absent.
func Slice(dst, x, low, high, limit Operand) Op {
	if x.T.Kind == reflect.String {
		return func(fr *Frame) {
			s := *ref[string](x, fr)
			*ref[string](dst, fr) = s[low.intOr(fr, 0):high.intOr(fr, len(s))]
		}
	}
	size := dst.T.layout.Elem().Size()
	return func(fr *Frame) {
		s := x.elements(fr)
		lo, hi := low.intOr(fr, 0), high.intOr(fr, s.len)
		end := limit.intOr(fr, s.cap)
		if lo < 0 || lo > hi || hi > end || end > s.cap {
			sliceFault(s, lo, hi, end, limit.present(), x.T.Kind == reflect.Pointer)
		}
		if lo < end { // an empty result must not point past its array
			s.data = unsafe.Add(s.data, uintptr(lo)*size)
		}
		*ref[sliceHeader](dst, fr) = sliceHeader{s.data, hi - lo, end - lo}
	}
}

func sliceFault(s sliceHeader, lo, hi, end int, threeIndices, array bool) {
	if array {
		defer func() { panic(runtimeError(strings.Replace(recover().(error).Error(), "capacity", "length", 1))) }()
	}
	if threeIndices {
		_ = s.bounds()[lo:hi:end]
	}
	_ = s.bounds()[lo:hi]
}

// maxAlloc is the size in bytes above which Go's make panics.
const maxAlloc = min(1<<48, math.MaxInt)

// MakeSlice is make for slices.
func MakeSlice(dst, length, capacity Operand) Op {
	elem := NewType(dst.T.layout.Elem())
	most := math.MaxInt
	if elem.Size > 0 {
		most = maxAlloc / int(elem.Size)
	}
	return func(fr *Frame) {
		n, c := length.int(fr), capacity.int(fr)
		if n < 0 || n > most {
			panic(runtimeError("runtime error: makeslice: len out of range"))
		}
		if c < n || c > most {
			panic(runtimeError("runtime error: makeslice: cap out of range"))
		}
		Reserve(c, elem.Size)
		*ref[sliceHeader](dst, fr) = sliceHeader{unsafeNewArray(elem.word, c), n, c}
	}
}

// Append is append(x, more...).
func Append(dst, x, more Operand) Op {
	elem := NewType(dst.T.layout.Elem())
	return func(fr *Frame) {
		tail := more.elements(fr)
		if end := extend(fr, dst, x, tail.len, elem.Size); end != nil {
			typedslicecopy(elem.word, sliceHeader{end, tail.len, tail.len}, tail)
		}
	}
}

// AppendOne is append(x, value).
//
//go:noinline
func AppendOne(dst, x, value Operand) Op {
	return func(fr *Frame) { value.T.copy(extend(fr, dst, x, 1, value.T.Size), value.at(fr)) }
}

// extend sets dst to x with n more elements. It returns the address of the first, if there is one.
func extend(fr *Frame, dst, x Operand, n int, size uintptr) unsafe.Pointer {
	s := reg[sliceHeader](dst, fr)
	*s = *ref[sliceHeader](x, fr)
	if n == 0 {
		return nil
	}
	if s.len+n < 0 {
		panic(runtimeError("runtime error: growslice: len out of range"))
	}
	if n > s.cap-s.len {
		Reserve(max(s.len+n, s.cap+s.cap/4), size)
		dst.value(fr).Grow(n)
	}
	s.len += n
	return unsafe.Add(s.data, uintptr(s.len-n)*size)
}

// Copy is the built-in copy.
func Copy(count, to, from Operand) Op {
	elem := wordOf(to.T.layout.Elem())
	return func(fr *Frame) { *ref[int](count, fr) = typedslicecopy(elem, to.elements(fr), from.elements(fr)) }
}

// Len is the built-in len.
//
//go:noinline
func Len(dst, x Operand) Op {
	if x.T.Kind == reflect.Slice || x.T.Kind == reflect.String {
		return func(fr *Frame) { *ref[int](dst, fr) = len(*ref[string](x, fr)) }
	}
	return func(fr *Frame) { *ref[int](dst, fr) = x.value(fr).Len() }
}

// Cap is the built-in cap.
func Cap(dst, x Operand) Op {
	return func(fr *Frame) { *ref[int](dst, fr) = x.value(fr).Cap() }
}

// Clear is the built-in clear.
func Clear(x Operand) Op {
	op := func(fr *Frame) { x.value(fr).Clear() }
	if x.T.Kind == reflect.Map {
		return writingMap(x, op)
	}
	return op
}

// SliceToArrayPointer converts a slice to a pointer to an array.
func SliceToArrayPointer(dst, x Operand) Op {
	n := dst.T.layout.Elem().Len()
	return func(fr *Frame) {
		s := x.elements(fr)
		if s.len < n {
			panic(runtimeError(fmt.Sprintf("runtime error: cannot convert slice with length %d to array or pointer to array with length %d", s.len, n)))
		}
		*ref[unsafe.Pointer](dst, fr) = s.data
	}
}

// UnsafeSlice is unsafe.Slice and unsafe.String.
func UnsafeSlice(dst, p, length Operand) Op {
	name, size := "unsafe.String", uintptr(1)
	if dst.T.Kind == reflect.Slice {
		name, size = "unsafe.Slice", dst.T.layout.Elem().Size()
	}
	return func(fr *Frame) {
		s := sliceHeader{*ref[unsafe.Pointer](p, fr), length.int(fr), length.int(fr)}
		if s.len > 0 && s.data == nil {
			panic(runtimeError("runtime error: " + name + ": ptr is nil and len is not zero"))
		}
		if s.len < 0 || size > 0 && uintptr(s.len) > -uintptr(s.data)/size {
			panic(runtimeError("runtime error: " + name + ": len out of range"))
		}
		dst.T.copy(dst.at(fr), unsafe.Pointer(&s))
	}
}
