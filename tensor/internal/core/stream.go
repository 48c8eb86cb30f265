package core

import "io"

const (
	streamBuffer = 1 << 20 // bytes
	streamPart   = 1 << 23 // elements
)

// WriteTo computes v and writes its elements. One that would crowd memory is computed a part at a time, and not kept.
func (v Value) WriteTo(w io.Writer) (written int64, err error) {
	if v.OnDisk() || v.node.Bytes() <= v.Device().Caps.Memory/4 || v.Size() <= streamPart {
		return v.writeWhole(w)
	}
	flat := Value{node: v.node, shape: []int{v.Size()}}
	for lo := 0; lo < v.Size() && err == nil; lo += streamPart {
		part := flat.Range(0, lo, min(lo+streamPart, v.Size()))
		var n int64
		n, err = part.writeWhole(w)
		written += n
		Discard(part)
	}
	return written, err
}

func (v Value) writeWhole(w io.Writer) (written int64, err error) {
	total := v.node.Bytes()
	buffer := make([]byte, min(total, streamBuffer))
	for at := 0; at < total && err == nil; at += len(buffer) {
		buffer = buffer[:min(len(buffer), total-at)]
		v.ReadAt(buffer, v.Kind(), at/v.Kind().Size())
		var n int
		n, err = w.Write(buffer)
		written += int64(n)
	}
	return written, err
}
