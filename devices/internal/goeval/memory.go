package goeval

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/ir"
)

// An array is a kernel's buffer with the memory that it has in this launch.
type array struct {
	start unsafe.Pointer
	bytes uint64
	*ir.Buffer
	kernel string
}

func (a *array) bind(data []byte) {
	a.start, a.bytes = unsafe.Pointer(unsafe.SliceData(data)), uint64(len(data))
}

// A strayIndex is a load or store outside its buffer, which a front end should have checked for.
type strayIndex struct {
	array array
	index int64
	size  uint64
}

func (s strayIndex) Error() string {
	return fmt.Sprintf("a bug in Kiln: kernel %s used element %d of %v, which has %d",
		s.array.kernel, s.index, s.array.Buffer, s.array.bytes/s.size)
}

func element[T any](a *array, i int64) *T {
	size := uint64(unsafe.Sizeof(*new(T)))
	if uint64(i) >= a.bytes/size {
		panic(halt{strayIndex{*a, i, size}})
	}
	return (*T)(unsafe.Add(a.start, i*int64(size)))
}

// elements returns n elements from i on, n being positive.
func elements[T any](a *array, i int64, n int) []T {
	element[T](a, i+int64(n)-1)
	return unsafe.Slice(element[T](a, i), n)
}

// spaced returns the first of n elements that lie stride apart, once both ends are known to be in the array.
func spaced[T any](a *array, first, stride int64, n int) unsafe.Pointer {
	start := element[T](a, first)
	element[T](a, first+int64(n-1)*stride)
	return unsafe.Pointer(start)
}

// isVast reports whether a vector's worth of such strides could overflow.
func isVast(stride int64) bool { return stride != int64(int32(stride)) }

// gather and scatter move elements that lie gap bytes apart.
func gather[T any](out []T, from unsafe.Pointer, gap int) {
	at := 0
	for ; len(out) >= 4; out, at = out[4:], at+4*gap {
		p := unsafe.Add(from, at)
		out[0], out[1], out[2], out[3] = *(*T)(p), *(*T)(unsafe.Add(p, gap)), *(*T)(unsafe.Add(p, 2*gap)), *(*T)(unsafe.Add(p, 3*gap))
	}
	for i := range out {
		out[i] = *(*T)(unsafe.Add(from, at+i*gap))
	}
}

func scatter[T any](to unsafe.Pointer, gap int, in []T) {
	for i, x := range in {
		*(*T)(unsafe.Add(to, i*gap)) = x
	}
}

// An access is a Load or a Store.
type access struct {
	*array
	data, index, stride *register
	mask                *register // nil for none
	isWhole             bool      // every lane is on, and they are neighbours
	borrows             bool      // a load may leave its lanes where they are
	ahead               int64     // if not zero, the elements so far on will be wanted soon
}

// fetchAhead has memory arrive while other steps compute, which a compiled loop gets for nothing.
func (c *access) fetchAhead(first int64) {
	if c.ahead != 0 {
		prefetch(uintptr(c.start)+uintptr(first+c.ahead)*uintptr(c.data.size), c.data.size*c.data.lanes)
	}
}

// running returns which lanes are on: those below n, or if there is a mask, those set in it.
func (c *access) running() (n int, mask []byte) {
	if c.mask == nil {
		return c.data.lanes, nil
	}
	if c.mask.isCounted {
		return c.mask.trues, nil
	}
	mask = c.mask.bytes()
	switch n = bytes.IndexByte(mask, 0); {
	case n < 0:
		return len(mask), nil
	case bytes.IndexByte(mask[n:], 1) < 0:
		return n, nil
	}
	return len(mask), mask
}

// movers are the operations that care only how wide a lane is.
type movers interface {
	get(at unsafe.Pointer) uint64
	put(at unsafe.Pointer, word uint64)
	address(a *array, i int64) unsafe.Pointer
	assign(d, x *register) step
	splat(d, x *register) step
	choose(d, cond, x, y *register) step
	load(c *access) step
	store(c *access) step
}

type width[T unsigned] struct{}

var widths = [...]movers{1: width[uint8]{}, 2: width[uint16]{}, 4: width[uint32]{}, 8: width[uint64]{}}

func moversOf(k ir.Kind) movers { return widths[k.Size()] }

func (width[T]) get(at unsafe.Pointer) uint64       { return uint64(*(*T)(at)) }
func (width[T]) put(at unsafe.Pointer, word uint64) { *(*T)(at) = T(word) }

func (width[T]) address(a *array, i int64) unsafe.Pointer { return unsafe.Pointer(element[T](a, i)) }

// assign reads no more of a scalar than was written, or it would wait for that to reach the cache.
func (width[T]) assign(d, x *register) step { return func() { *(*T)(d.at) = *(*T)(x.at) } }

func (width[T]) splat(d, x *register) step {
	return func() {
		word := uint64(*(*T)(x.at)) * (^uint64(0) / uint64(^T(0)))
		for i, n := 0, d.size*d.lanes; i < n; i += line {
			w := (*[8]uint64)(unsafe.Add(d.at, i))
			w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7] = word, word, word, word, word, word, word, word
		}
	}
}

// Were choose inlined, nothing would be inlined into its step.
//
//go:noinline
func (width[T]) choose(d, cond, x, y *register) step {
	return func() { ternary(d, cond, x, y, func(c uint8, x, y T) T { return y ^ (x^y)&-T(c) }) }
}

func (width[T]) load(c *access) step {
	a, d, index := c.array, c.data, c.index
	room := uint64(d.room())
	neighbours := func(first int64, n int) {
		if c.borrows && n == d.lanes && uint64(first) < a.bytes && uint64(first)*uint64(d.size)+room <= a.bytes {
			d.at = unsafe.Add(a.start, int(first)*d.size)
		} else {
			d.at = d.home
			copy(lanes[T](d), elements[T](a, first, n))
		}
		c.fetchAhead(first)
	}
	switch {
	case d.lanes == 1:
		return func() { *(*T)(d.at) = *element[T](a, index.index()) }
	case c.isWhole:
		return func() { neighbours(index.index(), d.lanes) }
	}
	return func() {
		d.at = d.home
		n, mask := c.running()
		out, first, stride := lanes[T](d), index.index(), c.stride.index()
		switch {
		case index.lanes > 1:
			for i, at := range lanes[int64](index)[:n] {
				var x T
				if mask == nil || mask[i] != 0 {
					x = *element[T](a, at)
				}
				out[i] = x
			}
		case mask != nil || n == 0 || isVast(stride):
			for i := range out[:n] {
				var x T
				if mask == nil || mask[i] != 0 {
					x = *element[T](a, first+int64(i)*stride)
				}
				out[i] = x
			}
		case stride != 1:
			gather(out[:n], spaced[T](a, first, stride, n), int(stride)*d.size)
		default:
			neighbours(first, n)
		}
		clear(out[n:])
	}
}

func (width[T]) store(c *access) step {
	a, x, index := c.array, c.data, c.index
	neighbours := func(first int64, n int) {
		copy(elements[T](a, first, n), lanes[T](x))
		c.fetchAhead(first)
	}
	switch {
	case x.lanes == 1:
		return func() { *element[T](a, index.index()) = *(*T)(x.at) }
	case c.isWhole:
		return func() { neighbours(index.index(), x.lanes) }
	}
	return func() {
		n, mask := c.running()
		in, first, stride := lanes[T](x)[:n], index.index(), c.stride.index()
		switch {
		case index.lanes > 1:
			for i, at := range lanes[int64](index)[:n] {
				if mask == nil || mask[i] != 0 {
					*element[T](a, at) = in[i]
				}
			}
		case mask != nil || n == 0 || isVast(stride):
			for i, x := range in {
				if mask == nil || mask[i] != 0 {
					*element[T](a, first+int64(i)*stride) = x
				}
			}
		case stride != 1:
			scatter(spaced[T](a, first, stride, n), int(stride)*x.size, in)
		default:
			neighbours(first, n)
		}
	}
}
