package formats

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

var idxKinds = map[byte]ir.Kind{0x08: ir.Uint8, 0x09: ir.Int8, 0x0b: ir.Int16, 0x0c: ir.Int32, 0x0d: ir.Float32, 0x0e: ir.Float64}

// IsIDX reports whether a file that starts with head is in the format of MNIST, which has no extension of its own.
func IsIDX(head []byte) bool {
	return len(head) >= 3 && head[0] == 0 && head[1] == 0 && idxKinds[head[2]] != ir.Void
}

// ReadIDX reads an array of at most limit bytes: two zeros, a type, a number of axes, their lengths, and the elements, all big-endian.
func ReadIDX(r io.Reader, limit int) (Array, error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil || !IsIDX(head[:]) {
		return Array{}, fmt.Errorf("it starts with % x, which is not an IDX header", head)
	}
	lengths := make([]uint32, head[3])
	if err := binary.Read(r, binary.BigEndian, lengths); err != nil {
		return Array{}, fmt.Errorf("it is cut off inside its header: %w", err)
	}
	a := Array{Kind: idxKinds[head[2]]}
	for _, length := range lengths {
		a.Shape = append(a.Shape, int(length))
	}
	n, err := byteCount(a.Kind, a.Shape, limit)
	if err == nil {
		a.Elements, err = readRest(r, n)
	}
	if a.Kind.Size() > 1 {
		for element := range slices.Chunk(a.Elements, a.Kind.Size()) {
			slices.Reverse(element)
		}
	}
	return a, err
}
