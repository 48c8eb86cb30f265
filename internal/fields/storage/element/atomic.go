package element

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/ir"
)

// AtomicName returns what users call the atomic for op.
func AtomicName(op ir.Op) string { return atomicNames[op] }

var atomicNames = [...]string{
	ir.Add: "AtomicAdd", ir.Sub: "AtomicSub", ir.Mul: "AtomicMul", ir.Min: "AtomicMin",
	ir.Max: "AtomicMax", ir.And: "AtomicAnd", ir.Or: "AtomicOr", ir.Xor: "AtomicXor",
}

// Accepts returns an error unless values of the type can be combined by op.
func (t *Type) Accepts(op ir.Op) error {
	switch {
	case t.Kind == ir.Void || t.Kind == ir.Bool:
		return fmt.Errorf("%s needs numbers, vectors or matrices, not %v; for part of a cell, pass a pointer into Ptr to field.%[1]s", AtomicName(op), t.Go)
	case t.Kind.IsFloat() && (op == ir.And || op == ir.Or || op == ir.Xor):
		return fmt.Errorf("%s needs integers, not %v", AtomicName(op), t.Go)
	}
	return nil
}

// Update combines *v into *target by op, one lane at a time, and leaves in *v what was there.
func (t *Type) Update(op ir.Op, target, v unsafe.Pointer) {
	k := t.Kind
	for at := 0; at < t.Size; at += k.Size() {
		var x uint64
		lane := unsafe.Slice((*byte)(unsafe.Add(v, at)), k.Size())
		word := (*[8]byte)(unsafe.Pointer(&x))[:]
		copy(word, lane)
		operand := x
		x = Modify(unsafe.Add(target, at), 0, k.Bits(), func(old uint64) uint64 { return Combine(op, k, old, operand) })
		copy(lane, word)
	}
}

// Modify atomically replaces some bits, which start shift bits after p, and returns what they were.
// They must lie within one aligned word of 64 bits. Memory is taken to be little-endian.
//
//go:nocheckptr
func Modify(p unsafe.Pointer, shift, bits int, change func(old uint64) uint64) uint64 {
	mask := ^uint64(0) >> (64 - bits)
	if skip := int(uintptr(p) % 4); 8*skip+shift+bits <= 32 {
		word, shift := (*uint32)(unsafe.Add(p, -skip)), 8*skip+shift
		for {
			old := uint64(atomic.LoadUint32(word))
			if atomic.CompareAndSwapUint32(word, uint32(old), uint32(old&^(mask<<shift)|change(old>>shift&mask)&mask<<shift)) {
				return old >> shift & mask
			}
		}
	}
	for word := (*uint64)(p); ; {
		old := atomic.LoadUint64(word)
		if atomic.CompareAndSwapUint64(word, old, old&^(mask<<shift)|change(old>>shift&mask)&mask<<shift) {
			return old >> shift & mask
		}
	}
}

// Peek atomically reads the bits that Modify would change.
//
//go:nocheckptr
func Peek(p unsafe.Pointer, shift, bits int) uint64 {
	mask := ^uint64(0) >> (64 - bits)
	if skip := int(uintptr(p) % 4); 8*skip+shift+bits <= 32 {
		return uint64(atomic.LoadUint32((*uint32)(unsafe.Add(p, -skip)))) >> (8*skip + shift) & mask
	}
	return atomic.LoadUint64((*uint64)(p)) >> shift & mask
}

// Combine applies op to the bits of two numbers of kind k. Bits of the result beyond k's width mean nothing.
func Combine(op ir.Op, k ir.Kind, x, y uint64) uint64 {
	if k.IsFloat() {
		return ir.FoldFloat(op, k, x, y)
	}
	word, _ := ir.FoldInteger(op, k, k.Wrap(x), k.Wrap(y))
	return word
}
