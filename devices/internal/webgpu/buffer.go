package webgpu

import (
	"errors"
	"fmt"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/native"
)

// word is what the offset and the length of every copy must be a multiple of.
const word = 4

type buffer struct {
	q      *queue
	handle handle
	size   int
	batch  int // the number of the last one that uses it
}

func (b *backend) Alloc(bytes int) (device.Buffer, error) {
	stop := interrupt.Begin()
	b.Lock()
	defer b.Unlock()
	buf, err := b.alloc(bytes)
	if errors.Is(err, errOutOfMemory) {
		// Buffers that were freed keep their memory until the launches that use them end.
		if err = b.drain(stop); err == nil {
			buf, err = b.alloc(bytes)
		}
	}
	if err != nil {
		return nil, err
	}
	return buf, nil
}

func (q *queue) alloc(bytes int) (*buffer, error) {
	b := &buffer{q: q, size: ints.RoundUp(max(1, bytes), word)} // an empty buffer cannot be bound
	b.handle = q.newBuffer(b.size, usageStorage|usageCopyFrom|usageCopyTo)
	if err := takeFailure(); err != nil {
		b.Free()
		return nil, err
	}
	return b, nil
}

// Free needs no lock, and no wait: the commands that use a buffer have references of their own.
func (b *buffer) Free() { native.Call(wgpu.BufferRelease, b.handle) }

func (b *buffer) checkRange(offset, bytes int) error {
	if offset < 0 || bytes > b.size-offset {
		return fmt.Errorf("a bug in Kiln: %d bytes at %d lie outside a buffer of %d", bytes, offset, b.size)
	}
	return nil
}

func (b *buffer) Read(dst []byte, offset int) error {
	if err := b.checkRange(offset, len(dst)); err != nil {
		return err
	}
	stop := interrupt.Begin()
	b.q.Lock()
	defer b.q.Unlock()
	return b.read(dst, offset, stop)
}

func (b *buffer) read(dst []byte, offset int, stop interrupt.Watch) error {
	for len(dst) > 0 {
		skip := offset % word
		data, err := b.q.fetch(b.handle, offset-skip, min(stagingBytes, ints.RoundUp(skip+len(dst), word)), stop)
		if err != nil {
			return err
		}
		n := copy(dst, data[skip:])
		dst, offset = dst[n:], offset+n
	}
	return nil
}

func (b *buffer) Write(src []byte, offset int) error {
	if err := b.checkRange(offset, len(src)); err != nil {
		return err
	}
	stop, q := interrupt.Begin(), b.q
	q.Lock()
	defer q.Unlock()
	for len(src) > 0 {
		skip, n := offset%word, min(stagingBytes, len(src)/word*word)
		piece := src[:n]
		if skip > 0 || n == 0 { // part of a word, whose other bytes stay
			piece = make([]byte, word)
			if err := b.read(piece, offset-skip, stop); err != nil {
				return err
			}
			n = copy(piece[skip:], src)
		}
		if b.batch == q.next.number || q.next.written >= stagingBytes {
			if err := q.flush(stop); err != nil {
				return err
			}
		}
		q.write(b.handle, offset-skip, piece)
		q.next.written += len(piece)
		if err := takeFailure(); err != nil {
			return err
		}
		src, offset = src[n:], offset+n
	}
	return nil
}
