package core

import (
	"crypto/hkdf"
	"crypto/pbkdf2"
	"database/sql"
	"hash"
	"hash/maphash"
	"reflect"
	"runtime"
	"unsafe"
	"weak"
)

// What follows is generic code of the standard library, compiled for one type that can stand for any.
// A signature must not name the package whose shell calls it, since that shell imports this package.

// The key derivations, for any hash.
var (
	HKDFExpand  = hkdf.Expand[hash.Hash]
	HKDFExtract = hkdf.Extract[hash.Hash]
	HKDFKey     = hkdf.Key[hash.Hash]
	PBKDF2Key   = pbkdf2.Key[hash.Hash]
)

// HashComparable is maphash.Comparable.
func HashComparable(seed, v any) uint64 { return maphash.Comparable(seed.(maphash.Seed), v) }

// WriteComparable is maphash.WriteComparable.
func WriteComparable(h, v any) { maphash.WriteComparable(h.(*maphash.Hash), v) }

// Weaken returns the one word of a weak pointer to p.
func Weaken(p unsafe.Pointer) unsafe.Pointer {
	w := weak.Make((*byte)(p))
	return *(*unsafe.Pointer)(unsafe.Pointer(&w))
}

// Strengthen returns what Weaken was given, or nil once that has been freed.
func Strengthen(word unsafe.Pointer) unsafe.Pointer {
	return unsafe.Pointer((*weak.Pointer[byte])(unsafe.Pointer(&word)).Value())
}

// AddCleanup is runtime.AddCleanup for a cleanup that is already bound to *arg. It returns a runtime.Cleanup.
func AddCleanup(p unsafe.Pointer, cleanup func(), arg any) any {
	var held unsafe.Pointer // the runtime refuses an argument that keeps p alive
	if v := reflect.ValueOf(arg).Elem(); v.Kind() == reflect.Pointer || v.Kind() == reflect.UnsafePointer {
		held = v.UnsafePointer()
	}
	if p == nil {
		panic("runtime.AddCleanup: ptr is nil")
	}
	return runtime.AddCleanup((*byte)(p), func(unsafe.Pointer) { cleanup() }, held)
}

// NullValue is the Value of a valid sql.Null.
func NullValue(v any) (any, error) { return sql.Null[any]{V: v, Valid: true}.Value() }

// ScanInto converts a database's value as Rows.Scan does.
func ScanInto(pointer, value any) error { return convertAssign(pointer, value) }

// Package sql keeps this name for outside use.
//
//go:linkname convertAssign database/sql.convertAssign
func convertAssign(dest, src any) error
