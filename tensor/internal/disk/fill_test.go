package disk

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// failing gives its bytes, and then fails.
type failing []byte

func (f failing) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write(f)
	return int64(n), errors.Join(err, io.ErrUnexpectedEOF)
}

func TestFillIsWholeOrNothing(t *testing.T) {
	for _, size := range []int{16, mostHeldBytes + 16} {
		folder := t.TempDir()
		old, next := make([]byte, size+4), bytes.Repeat([]byte{1, 2, 3, 4}, size/4)
		whole, err := Create(filepath.Join(folder, "x.bin"), len(old), bytes.NewReader(old))
		if err != nil {
			t.Fatal(err)
		}
		part := whole.Runs(0, 2, size/2, size/2+4)
		holds := func(want []byte) bool {
			got := make([]byte, size)
			left, _ := os.ReadDir(folder)
			return part.Read(got, 0) == nil && bytes.Equal(got, want) && len(left) == 1
		}
		if err := part.Fill(failing(next[:size/2])); !errors.Is(err, io.ErrUnexpectedEOF) || !holds(old[:size]) {
			t.Errorf("%d bytes: a failed Fill changed the folder, or gave %v", size, err)
		}
		if err := part.Fill(bytes.NewReader(next)); err != nil || !holds(next) {
			t.Errorf("%d bytes: Fill wrote something else, or gave %v", size, err)
		}
	}
}
