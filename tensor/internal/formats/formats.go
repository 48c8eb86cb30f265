// Package formats reads and writes the files that hold tensors. It trusts no
// length in a file: memory is taken only for bytes that are really there.
package formats

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// An Array is a tensor on the host: row-major, little-endian elements.
type Array struct {
	Kind     ir.Kind
	Shape    []int
	Elements []byte
}

// A Source is a tensor to be written. WriteTo gives its elements as an Array has them.
type Source interface {
	Kind() ir.Kind
	Shape() []int
	io.WriterTo
}

// A Receiver is handed each array of a file as soon as it is read, so that only one is on the host at a time.
type Receiver func(name string, a Array) error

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

// readElements fills a, of at most limit bytes, with all that r has left.
func (a *Array) readElements(r io.Reader, limit int) error {
	n, err := byteCount(a.Kind, a.Shape, limit)
	if err == nil {
		a.Elements, err = readRest(r, n)
	}
	if a.Kind == ir.Bool {
		TidyBools(a.Elements)
	}
	return err
}

// TidyBools makes every true a 1, which kernels rely on.
func TidyBools(elements []byte) {
	for i, b := range elements {
		elements[i] = min(b, 1)
	}
}

// readRest reads exactly the n bytes that r has left.
func readRest(r io.Reader, n int) (data []byte, err error) {
	if section, ok := r.(*io.SectionReader); ok {
		at, _ := section.Seek(0, io.SeekCurrent) // cannot fail
		if err := checkLength(int(section.Size()-at), n); err != nil {
			return nil, err
		}
		data = make([]byte, n)
		_, err = io.ReadFull(r, data)
	} else {
		data, err = io.ReadAll(io.LimitReader(r, int64(n)+1))
	}
	if err != nil {
		return nil, fmt.Errorf("it is cut off or damaged within its %d bytes of data: %w", n, err)
	}
	return data, checkLength(len(data), n)
}

func checkLength(found, promised int) error {
	switch {
	case found < promised:
		return fmt.Errorf("it is cut off: its header promises %d bytes of data, and there are %d", promised, found)
	case found > promised:
		return fmt.Errorf("it has more than the %d bytes of data that its header promises", promised)
	}
	return nil
}

func swapBytes(elements []byte, k ir.Kind) {
	if k.Size() > 1 {
		for element := range slices.Chunk(elements, k.Size()) {
			slices.Reverse(element)
		}
	}
}

func elementsOf(s Source) ([]byte, error) {
	var elements bytes.Buffer
	_, err := s.WriteTo(&elements)
	return elements.Bytes(), err
}

// codeOf looks a kind up in a format's table of types.
func codeOf[Code comparable](kinds map[Code]ir.Kind, k ir.Kind) (code Code, ok bool) {
	for code, kind := range kinds {
		if kind == k {
			return code, true
		}
	}
	return code, false
}
