package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
)

var idxKinds = map[byte]ir.Kind{0x08: ir.Uint8, 0x09: ir.Int8, 0x0b: ir.Int16, 0x0c: ir.Int32, 0x0d: ir.Float32, 0x0e: ir.Float64}

// ErrNotIDX is the cause when a file is in some other format.
var ErrNotIDX = errors.New("not an IDX header")

// IsIDX reports whether a file that starts with head is in the format of MNIST, which has no extension of its own.
func IsIDX(head []byte) bool {
	return len(head) >= 3 && head[0] == 0 && head[1] == 0 && idxKinds[head[2]] != ir.Void
}

// ReadIDX reads an array of at most limit bytes: two zeros, a type, a number of axes, their lengths, and the elements, all big-endian.
func ReadIDX(r io.Reader, limit int) (Array, error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil || !IsIDX(head[:]) {
		return Array{}, fmt.Errorf("it starts with % x, which is %w", head, ErrNotIDX)
	}
	lengths := make([]uint32, head[3])
	if err := binary.Read(r, binary.BigEndian, lengths); err != nil {
		return Array{}, fmt.Errorf("it is cut off inside its header: %w", err)
	}
	a := Array{Kind: idxKinds[head[2]]}
	for _, length := range lengths {
		a.Shape = append(a.Shape, int(length))
	}
	err := a.readElements(r, limit)
	swapBytes(a.Elements, a.Kind)
	return a, err
}

// WriteIDX writes what ReadIDX reads.
func WriteIDX(w io.Writer, s Source) error {
	code, ok := codeOf(idxKinds, s.Kind())
	if !ok {
		return fmt.Errorf("IDX has no %v; Cast to uint8, int8, int16, int32, float32 or float64", s.Kind())
	}
	head := []byte{0, 0, code, byte(len(s.Shape()))}
	for _, length := range s.Shape() {
		if length > math.MaxUint32 {
			return fmt.Errorf("IDX cannot hold an axis of length %d", length)
		}
		head = binary.BigEndian.AppendUint32(head, uint32(length))
	}
	elements, err := elementsOf(s)
	if err != nil {
		return err
	}
	swapBytes(elements, s.Kind())
	if _, err = w.Write(head); err == nil {
		_, err = w.Write(elements)
	}
	return err
}
