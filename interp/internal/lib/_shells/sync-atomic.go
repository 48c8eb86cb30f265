package atomic

import "unsafe"

type Pointer[T any] struct{ address unsafe.Pointer }

func (x *Pointer[T]) Load() *T       { return (*T)(LoadPointer(&x.address)) }
func (x *Pointer[T]) Store(val *T)   { x.Swap(val) }
func (x *Pointer[T]) Swap(new *T) *T { return (*T)(SwapPointer(&x.address, unsafe.Pointer(new))) }

func (x *Pointer[T]) CompareAndSwap(old, new *T) bool {
	return CompareAndSwapPointer(&x.address, unsafe.Pointer(old), unsafe.Pointer(new))
}
