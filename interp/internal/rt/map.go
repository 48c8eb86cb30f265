package rt

import (
	"reflect"
	"unicode/utf8"
	"unsafe"
)

// MakeMap is make for maps. The size may be absent.
func MakeMap(dst, size Operand) Op {
	entry := 2 * (dst.T.layout.Key().Size() + dst.T.layout.Elem().Size() + 1) // a table may be half empty
	return func(fr *Frame) {
		n := max(size.intOr(fr, 0), 0)
		if n <= maxAlloc/int(entry) { // above that, Go ignores it
			Reserve(n, entry)
		} else {
			n = 0
		}
		dst.value(fr).Set(reflect.MakeMapWithSize(dst.T.layout, n))
	}
}

// These are what compiled Go calls. Package reflect would allocate for each result.

//go:linkname mapaccess2 runtime.mapaccess2
func mapaccess2(typ, m, key unsafe.Pointer) (unsafe.Pointer, bool)

//go:linkname mapaccess2String runtime.mapaccess2_faststr
func mapaccess2String(typ, m unsafe.Pointer, key string) (unsafe.Pointer, bool)

//go:linkname mapaccess2Word runtime.mapaccess2_fast64
func mapaccess2Word(typ, m unsafe.Pointer, key uint64) (unsafe.Pointer, bool)

//go:linkname mapassign runtime.mapassign
func mapassign(typ, m, key unsafe.Pointer) unsafe.Pointer

//go:linkname mapassignString runtime.mapassign_faststr
func mapassignString(typ, m unsafe.Pointer, key string) unsafe.Pointer

//go:linkname mapassignWord runtime.mapassign_fast64
func mapassignWord(typ, m unsafe.Pointer, key uint64) unsafe.Pointer

// keyClass returns stringClass or wordClass if the runtime's faster functions suit a map.
func keyClass(m Operand) class {
	const largestInPlace = 128 // a map holds larger elements by pointer
	if m.T.layout.Elem().Size() <= largestInPlace {
		switch m.T.layout.Key().Kind() {
		case reflect.String:
			return stringClass
		case reflect.Int, reflect.Uint, reflect.Int64, reflect.Uint64:
			return classBySize[m.T.layout.Key().Size()]
		}
	}
	return anyClass
}

// Lookup is dst, ok = m[key], where ok may be absent.
func Lookup(dst, ok, m, key Operand) Op {
	class := keyClass(m)
	return readingMap(m, "read and map write", func(fr *Frame) {
		var element unsafe.Pointer
		var found bool
		switch table := *ref[unsafe.Pointer](m, fr); class {
		case stringClass:
			element, found = mapaccess2String(m.T.word, table, *ref[string](key, fr))
		case wordClass:
			element, found = mapaccess2Word(m.T.word, table, *ref[uint64](key, fr))
		default:
			element, found = mapaccess2(m.T.word, table, key.at(fr))
		}
		if found {
			dst.T.copy(dst.at(fr), element)
		} else {
			dst.T.clear(dst.at(fr))
		}
		if ok.present() {
			*reg[bool](ok, fr) = found
		}
	})
}

// MapUpdate is m[key] = x.
func MapUpdate(m, key, x Operand) Op {
	class := keyClass(m)
	return writingMap(m, func(fr *Frame) {
		x.T.copy(assignable(fr, m, key, class), x.at(fr))
	})
}

// MapChange is m[key] op= y, with one search. Change reads the register old, writes the register x and cannot panic.
func MapChange(m, key, old, x Operand, change Op) Op {
	class := keyClass(m)
	return writingMap(m, func(fr *Frame) {
		element := assignable(fr, m, key, class)
		old.T.copy(old.at(fr), element)
		change(fr)
		x.T.copy(element, x.at(fr))
	})
}

// assignable returns the address of m[key], which it adds if need be.
func assignable(fr *Frame, m, key Operand, class class) unsafe.Pointer {
	switch table := *ref[unsafe.Pointer](m, fr); class {
	case stringClass:
		return mapassignString(m.T.word, table, *ref[string](key, fr))
	case wordClass:
		return mapassignWord(m.T.word, table, *ref[uint64](key, fr))
	default:
		return mapassign(m.T.word, table, key.at(fr))
	}
}

// Delete is the built-in delete.
func Delete(m, key Operand) Op {
	key = key.as(m.T.layout.Key())
	return writingMap(m, func(fr *Frame) { m.value(fr).SetMapIndex(key.value(fr), reflect.Value{}) })
}

type stringIter struct {
	text string
	next int
}

// Range starts a loop over a map or a string. The iterator is one pointer.
func Range(iterator, x Operand) Op {
	if x.T.Kind == reflect.String {
		return func(fr *Frame) { *ref[*stringIter](iterator, fr) = &stringIter{text: *ref[string](x, fr)} }
	}
	return func(fr *Frame) { *ref[*reflect.MapIter](iterator, fr) = x.T.Value(x.T.clone(x.at(fr))).MapRange() }
}

// Next advances a loop over x. The key and the value may be absent.
func Next(ok, key, value, iterator, x Operand) Op {
	if x.T.Kind == reflect.String {
		return nextRune(ok, key, value, iterator)
	}
	key, value = key.as(x.T.layout.Key()), value.as(x.T.layout.Elem())
	return readingMap(x, "iteration and map write", func(fr *Frame) {
		it := *ref[*reflect.MapIter](iterator, fr)
		more := it.Next()
		*ref[bool](ok, fr) = more
		if more && key.present() {
			key.value(fr).SetIterKey(it)
		}
		if more && value.present() {
			value.value(fr).SetIterValue(it)
		}
	})
}

//go:noinline
func nextRune(ok, index, value, iterator Operand) Op {
	return func(fr *Frame) {
		it := *ref[*stringIter](iterator, fr)
		r, size := utf8.DecodeRuneInString(it.text[it.next:])
		*ref[bool](ok, fr) = size > 0
		if index.present() {
			*ref[int](index, fr) = it.next
		}
		if value.present() {
			*ref[rune](value, fr) = r
		}
		it.next += size
	}
}
