package disk

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/kiln-nb/kiln/internal/files"
)

// Contents up to this size wait in memory, and larger ones in a file.
const mostHeldBytes = 64 << 20

// Fill overwrites r with contents, which are as long as it. They are gathered first, so that a
// failure or an interrupt in making them changes nothing. The copy that follows cannot be interrupted.
func (r *Region) Fill(contents io.WriterTo) error {
	if err := r.use("write to", 0, r.size, r.file.checkWritable); err != nil || r.size == 0 {
		return err
	}
	if r.size > mostHeldBytes {
		return r.fillByWayOfFile(contents)
	}
	held := bytes.NewBuffer(make([]byte, 0, r.size))
	if _, err := contents.WriteTo(held); err != nil {
		return err
	}
	return r.copyFrom(held)
}

func (r *Region) fillByWayOfFile(contents io.WriterTo) error {
	held, err := os.CreateTemp(filepath.Dir(r.file.path), ".kiln-")
	if err != nil { // a file may be writable in a folder that is not
		held, err = os.CreateTemp("", "kiln-")
	}
	if err == nil {
		if os.Remove(held.Name()) != nil { // Windows keeps an open file's name
			defer os.Remove(held.Name()) //nolint:errcheck // nothing more can be done
		}
		defer held.Close() //nolint:errcheck // it has been read back by then
		_, err = contents.WriteTo(held)
	}
	if err != nil {
		return fmt.Errorf("cannot write to %s, which first takes room for a copy of the %d MB: %w", r.Name(), r.size>>20, err)
	}
	return r.copyFrom(bufio.NewReader(io.NewSectionReader(held, 0, int64(r.size))))
}

func (r *Region) copyFrom(src io.Reader) error {
	err := r.use("write to", 0, r.size, func() (err error) {
		if err := r.file.checkWritable(); err != nil {
			return err
		}
		defer files.BeginOverwrite()()
		defer r.file.lockBytes()()
		r.each(0, r.size, func(from, to int) {
			if err == nil {
				_, err = io.ReadFull(src, r.file.bytes[from:to])
			}
		})
		return err
	})
	if err != nil {
		return err
	}
	return r.use("write to", 0, r.size, func() error { return r.file.bytes.Flush() })
}

var pathLocks [64]sync.Mutex

// lockBytes keeps other mappings of the same path from a copy that is under way, as
// an interrupted cell's may still be when the next cell opens the file. No lock is taken inside it.
func (f *file) lockBytes() (unlock func()) {
	lock := &pathLocks[crc32.ChecksumIEEE([]byte(f.path))%uint32(len(pathLocks))]
	lock.Lock()
	return lock.Unlock
}
