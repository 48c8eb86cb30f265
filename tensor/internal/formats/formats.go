// Package formats reads and writes the files that hold tensors. It trusts no
// length in a file: memory is taken only as the bytes really arrive.
package formats

import (
	"fmt"
	"io"

	"github.com/kiln-nb/kiln/internal/ir"
)

// An Array is a tensor on the host: row-major, little-endian elements.
type Array struct {
	Kind     ir.Kind
	Shape    []int
	Elements []byte
}

const mostAxes = 32

// byteCount returns the size of an array's elements, if that is at most limit.
func byteCount(k ir.Kind, shape []int, limit int) (int, error) {
	if len(shape) > mostAxes {
		return 0, fmt.Errorf("it has %d axes, and a tensor may have at most %d", len(shape), mostAxes)
	}
	filled, bytes := k.Size(), k.Size()
	for _, length := range shape {
		if length < 0 || length > limit/filled {
			return 0, fmt.Errorf("its header claims %v of shape %v, which cannot fit in memory", k, shape)
		}
		filled, bytes = filled*max(1, length), bytes*length
	}
	return bytes, nil
}

// readRest reads exactly the n bytes that r has left.
func readRest(r io.Reader, n int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(n)+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("it is cut off or damaged after %d of %d bytes of data: %w", len(data), n, err)
	case len(data) < n:
		return nil, fmt.Errorf("it is cut off: its header promises %d bytes of data, and there are %d", n, len(data))
	case len(data) > n:
		return nil, fmt.Errorf("it has more than the %d bytes of data that its header promises", n)
	}
	return data, nil
}
