// Package host is what the back ends that run on the processor share: its memory and its threads.
package host

import (
	"fmt"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
)

// Below this size Go's heap is quicker than the system, and the collector's delay wastes little.
const largestOnHeap = 16 << 10

// A Buffer is host memory that starts on a cache line and never moves.
type Buffer struct {
	Bytes  []byte
	mapped bool
}

// Memory gives a back end its Alloc method.
type Memory struct{}

// Alloc returns a *Buffer.
func (Memory) Alloc(bytes int) (device.Buffer, error) {
	if bytes <= largestOnHeap {
		return &Buffer{Bytes: Aligned(bytes)}, nil
	}
	data, err := mapMemory(bytes)
	if err != nil {
		return nil, fmt.Errorf("the system refused %d bytes of memory: %w", bytes, err)
	}
	return &Buffer{Bytes: data, mapped: true}, nil
}

// Aligned returns n bytes of Go's heap that start on a cache line.
func Aligned(n int) []byte {
	data := make([]byte, n+ir.ScratchAlignment)
	skip := -uintptr(unsafe.Pointer(&data[0])) % ir.ScratchAlignment
	return data[skip:][:n]
}

// Read copies bytes out of the buffer.
func (b *Buffer) Read(dst []byte, offset int) error {
	copy(dst, b.Bytes[offset:offset+len(dst)])
	return nil
}

// Write copies bytes into the buffer.
func (b *Buffer) Write(src []byte, offset int) error {
	copy(b.Bytes[offset:offset+len(src)], src)
	return nil
}

// Collected reports whether the buffer is part of Go's heap.
func (b *Buffer) Collected() bool { return !b.mapped }

// Free gives the memory back.
func (b *Buffer) Free() {
	if b.mapped {
		unmapMemory(b.Bytes)
	}
	b.Bytes, b.mapped = nil, false
}
