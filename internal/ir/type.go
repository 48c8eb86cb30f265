package ir

import (
	"fmt"
	"math"
)

// A Kind is the type of one lane. The element kinds share their numbers with tensor.DType.
type Kind uint8

// The kinds.
const (
	Void Kind = iota
	Bool
	Int8
	Int32
	Int64
	Uint8
	Float16
	BFloat16
	Float32
	Float64
	Int16
	Uint16
	Uint32
	Uint64
	// Index is a signed 64-bit integer whose arithmetic is promised not to
	// overflow, which lets passes reason about it. Addresses and loops use it.
	Index
)

var kinds = [...]struct {
	name string
	size int
}{
	Void: {"void", 0}, Bool: {"bool", 1}, Index: {"index", 8},
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Float16: {"float16", 2}, BFloat16: {"bfloat16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
}

func (k Kind) String() string { return kinds[k].name }

// Size is the number of bytes that one element takes in memory.
func (k Kind) Size() int { return kinds[k].size }

// Bits is Size in bits.
func (k Kind) Bits() int { return 8 * k.Size() }

// IsFloat reports whether k is a floating-point kind of any width.
func (k Kind) IsFloat() bool { return k >= Float16 && k <= Float64 }

// IsNarrow reports whether k is a 16-bit float, which devices only store.
func (k Kind) IsNarrow() bool { return k == Float16 || k == BFloat16 }

// IsSigned reports whether k is a signed integer.
func (k Kind) IsSigned() bool {
	return k == Int8 || k == Int16 || k == Int32 || k == Int64 || k == Index
}

// IsUnsigned reports whether k is an unsigned integer.
func (k Kind) IsUnsigned() bool { return k == Uint8 || k == Uint16 || k == Uint32 || k == Uint64 }

// IsInt reports whether k is an integer. Bool is not.
func (k Kind) IsInt() bool { return k.IsSigned() || k.IsUnsigned() }

// Unsigned returns the unsigned integer of k's size.
func (k Kind) Unsigned() Kind { return [...]Kind{1: Uint8, 2: Uint16, 4: Uint32, 8: Uint64}[k.Size()] }

// Signed returns the signed integer of k's size.
func (k Kind) Signed() Kind { return [...]Kind{1: Int8, 2: Int16, 4: Int32, 8: Int64}[k.Size()] }

// Stored returns the kind in which devices load and store k.
func (k Kind) Stored() Kind {
	if k == Bool || k.IsNarrow() {
		return k.Unsigned()
	}
	return k
}

// Wrap brings the low bits of an integer into canonical form. Constants and
// scalar arguments are 64-bit words: integers extended by their sign or by
// zeros, a Bool as 0 or 1, and floats as their own bits in the low end.
func (k Kind) Wrap(bits uint64) uint64 {
	spare := 64 - k.Bits()
	if k.IsSigned() {
		return uint64(int64(bits<<spare) >> spare)
	}
	return bits << spare >> spare
}

// Lowest returns the word of k's least value: minus infinity for a float.
func (k Kind) Lowest() uint64 {
	switch {
	case k.IsFloat():
		return k.FromFloat(math.Inf(-1))
	case k.IsSigned():
		return ^k.Highest()
	}
	return 0
}

// Highest returns the word of k's greatest value: infinity for a float.
func (k Kind) Highest() uint64 {
	switch {
	case k == Bool:
		return 1
	case k.IsFloat():
		return k.FromFloat(math.Inf(1))
	case k.IsSigned():
		return 1<<(k.Bits()-1) - 1
	}
	return k.Wrap(math.MaxUint64)
}

// A Type is a kind and a number of lanes, which is 1 or a higher power of two.
type Type struct {
	Kind
	Lanes int
}

// Scalar returns the type of one k.
func Scalar(k Kind) Type { return Type{k, 1} }

// With returns a type of as many lanes as t, of kind k.
func (t Type) With(k Kind) Type { return Type{k, t.Lanes} }

// IsVector reports whether t has several lanes.
func (t Type) IsVector() bool { return t.Lanes > 1 }

func (t Type) String() string {
	if t.IsVector() {
		return fmt.Sprintf("%vx%d", t.Kind, t.Lanes)
	}
	return t.Kind.String()
}
