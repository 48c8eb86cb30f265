package rt

import (
	"reflect"
	"unsafe"
)

// A Place is the variable that lies Offset bytes into *Base, or if there is an Index into Base[Index].
type Place struct {
	Base, Index Operand
	Stride      uintptr // the size of an element
	Offset      uintptr
}

// inSlice reports whether the place has the commonest kind of index, for which steps have code of their own.
func (p Place) inSlice() bool {
	return p.Index.present() && p.Index.T.Kind == reflect.Int && (p.Base.T.Kind == reflect.Slice || p.Base.T.Kind == reflect.String)
}

// A span is how both a slice and a string start.
type span struct {
	data unsafe.Pointer
	len  int
}

func (s span) element(i int, stride uintptr) unsafe.Pointer {
	_ = sliceHeader{s.data, s.len, s.len}.bounds()[i]
	return unsafe.Add(s.data, uintptr(i)*stride)
}

// finder returns a function that finds the place, or panics as Go would.
func (p Place) finder() func(*Frame) unsafe.Pointer {
	base, index, stride, offset := p.Base, p.Index, p.Stride, p.Offset
	switch {
	case !index.present():
		return func(fr *Frame) unsafe.Pointer { return unsafe.Add(base.pointee(fr), offset) }
	case base.T.Kind == reflect.Pointer:
		n := base.T.layout.Elem().Len()
		return func(fr *Frame) unsafe.Pointer {
			return unsafe.Add(sliceHeader{base.pointee(fr), n, n}.element(fr, index, stride), offset)
		}
	}
	return func(fr *Frame) unsafe.Pointer {
		return unsafe.Add(base.elements(fr).element(fr, index, stride), offset)
	}
}

// Address is dst = &place.
func Address(dst Operand, place Place) Op {
	base, offset := place.Base, place.Offset
	if !place.Index.present() {
		return func(fr *Frame) { *reg[unsafe.Pointer](dst, fr) = unsafe.Add(base.pointee(fr), offset) }
	}
	find := place.finder()
	return func(fr *Frame) { *reg[unsafe.Pointer](dst, fr) = find(fr) }
}

// Load is dst = place.
func Load(dst Operand, place Place) Op { return movesOf[dst.T.class].load(dst, place) }

// Store is place = x.
func Store(place Place, x Operand) Op { return movesOf[x.T.class].store(place, x) }

// StoreZero sets a place of type t to its zero value.
func StoreZero(place Place, t *Type) Op {
	if t.class != anyClass {
		return Store(place, Operand{T: t, Const: t.New()})
	}
	find := place.finder()
	return func(fr *Frame) { t.clear(find(fr)) }
}

func load[T any](dst Operand, from Place) Op {
	base, index, stride, offset := from.Base, from.Index, from.Stride, from.Offset
	switch {
	case !index.present():
		return func(fr *Frame) { *reg[T](dst, fr) = *(*T)(unsafe.Add(base.pointee(fr), offset)) }
	case from.inSlice():
		return func(fr *Frame) {
			*reg[T](dst, fr) = *(*T)(unsafe.Add(ref[span](base, fr).element(*ref[int](index, fr), stride), offset))
		}
	}
	find := from.finder()
	return func(fr *Frame) { *reg[T](dst, fr) = *(*T)(find(fr)) }
}

func store[T any](to Place, x Operand) Op {
	base, index, stride, offset := to.Base, to.Index, to.Stride, to.Offset
	switch {
	case !index.present():
		return func(fr *Frame) { *(*T)(unsafe.Add(base.pointee(fr), offset)) = *ref[T](x, fr) }
	case to.inSlice():
		return func(fr *Frame) {
			*(*T)(unsafe.Add(ref[span](base, fr).element(*ref[int](index, fr), stride), offset)) = *ref[T](x, fr)
		}
	}
	find := to.finder()
	return func(fr *Frame) { *(*T)(find(fr)) = *ref[T](x, fr) }
}

func loadAny(dst Operand, from Place) Op {
	find := from.finder()
	return func(fr *Frame) { typedmemmove(dst.T.word, dst.at(fr), find(fr)) }
}

func storeAny(to Place, x Operand) Op {
	find := to.finder()
	return func(fr *Frame) { typedmemmove(x.T.word, find(fr), x.at(fr)) }
}
