package tensor

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/internal/formats"
)

// Load reads a tensor onto the default device from an IDX file, the format of MNIST. It may be gzipped.
func Load(path string) (*Tensor, error) {
	d, err := device.Default()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	// The elements are on the host and on the device at once.
	a, err := readArray(bufio.NewReader(file), d.Caps.Memory/3)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", path, err)
	}
	v, err := core.FromBytes(d, a.Kind, a.Elements, a.Shape...)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", path, err)
	}
	return wrap(v), nil
}

// readArray goes by contents, since browsers unpack a download and leave its name ending in .gz.
func readArray(r *bufio.Reader, limit int) (formats.Array, error) {
	head, err := r.Peek(2)
	if errors.Is(err, io.EOF) && len(head) == 0 {
		return formats.Array{}, errors.New("it is empty")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return formats.Array{}, err
	}
	if !bytes.Equal(head, []byte{0x1f, 0x8b}) {
		return formats.ReadIDX(r, limit)
	}
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return formats.Array{}, err
	}
	return formats.ReadIDX(unpacked, limit)
}
