package rt

import (
	"reflect"
	"unicode/utf8"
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

// Lookup is dst, ok = m[key], where ok may be absent.
func Lookup(dst, ok, m, key Operand) Op {
	key, dst = key.as(m.T.layout.Key()), dst.as(m.T.layout.Elem())
	return readingMap(m, "read and map write", func(fr *Frame) {
		v := m.value(fr).MapIndex(key.value(fr))
		dst.setOrZero(fr, v)
		if ok.present() {
			*ref[bool](ok, fr) = v.IsValid()
		}
	})
}

func (o Operand) setOrZero(fr *Frame, v reflect.Value) {
	if v.IsValid() {
		o.value(fr).Set(v)
	} else {
		o.value(fr).SetZero()
	}
}

// MapUpdate is m[key] = x.
func MapUpdate(m, key, x Operand) Op {
	key, x = key.as(m.T.layout.Key()), x.as(m.T.layout.Elem())
	return writingMap(m, func(fr *Frame) { m.value(fr).SetMapIndex(key.value(fr), x.value(fr)) })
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
