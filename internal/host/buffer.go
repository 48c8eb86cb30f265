// Package host is what the back ends that run on the processor share: its memory and its threads.
package host

import (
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
		return nil, err
	}
	return &Buffer{Bytes: data, mapped: true}, nil
}

// Collected makes a back end a device.Collector.
func (Memory) Collected(bytes int) *device.Block {
	type header struct {
		block  device.Block
		buffer Buffer
	}
	if bytes > largestOnHeap {
		return nil
	}
	var h *header
	if bytes > ir.ScratchAlignment {
		h = new(header)
	} else {
		whole := new(struct {
			line [ir.ScratchAlignment]byte
			header
		})
		h = &whole.header
		h.buffer.Bytes = whole.line[:]
	}
	if h.buffer.Bytes == nil || misalignment(h.buffer.Bytes) != 0 {
		h.buffer.Bytes = Aligned(bytes)
	}
	h.block.Buffer = &h.buffer
	return &h.block
}

// Aligned returns n bytes of Go's heap that start on a cache line.
func Aligned(n int) []byte {
	const line = ir.ScratchAlignment
	data := make([]byte, max(line, (n+line-1)/line*line))
	if misalignment(data) != 0 { // Go aligns such sizes, but does not promise to
		data = make([]byte, n+line)
		data = data[misalignment(data):]
	}
	return data[:n]
}

// misalignment is how far it is from the start of data to that of a cache line.
func misalignment(data []byte) uintptr {
	return -uintptr(unsafe.Pointer(unsafe.SliceData(data))) % ir.ScratchAlignment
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

// Free gives the memory back.
func (b *Buffer) Free() {
	if b.mapped {
		unmapMemory(b.Bytes)
	}
	b.Bytes, b.mapped = nil, false
}
