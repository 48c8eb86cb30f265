// Package disk reads and writes parts of raw files, through a mapping.
package disk

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/edsrzf/mmap-go"

	"github.com/kiln-nb/kiln/internal/files"
)

// A file is mapped from its first use until it is unreachable.
type file struct {
	name string // as the user gave it
	path string // absolute, since the working folder may change

	mutex    sync.Mutex
	contents io.WriterTo // what is still to be written, if anything
	mapping
	readOnly error // why the file could not be opened for writing
}

type mapping struct {
	handle *os.File
	bytes  mmap.MMap
}

func (m mapping) close() {
	// Every write has been flushed, and nobody is left to tell.
	if m.bytes != nil {
		_ = m.bytes.Unmap()
	}
	_ = m.handle.Close()
}

func newFile(name string, contents io.WriterTo) (*file, error) {
	if name == "" {
		return nil, errors.New("the path is empty")
	}
	path, err := filepath.Abs(name)
	return &file{name: name, path: path, contents: contents}, err
}

// open writes the file if that is still to do, and maps it. After a failure it can be tried again.
func (f *file) open() error {
	if f.contents != nil {
		if err := files.Write(f.path, func(w io.Writer) error { _, err := f.contents.WriteTo(w); return err }); err != nil {
			return err
		}
		f.contents = nil
	}
	if f.handle != nil {
		return nil
	}
	info, err := files.Stat(f.path)
	if err != nil {
		return err
	}
	var m mapping
	access := mmap.RDWR
	if info.Mode().Perm()&0o222 == 0 {
		f.readOnly = os.ErrPermission // even for root
	} else {
		m.handle, f.readOnly = os.OpenFile(f.path, os.O_RDWR, 0)
	}
	if f.readOnly != nil {
		if m.handle, err = os.Open(f.path); err != nil {
			return err
		}
		access = mmap.RDONLY
	}
	if info.Size() > 0 {
		if m.bytes, err = mmap.Map(m.handle, access, 0); err != nil {
			m.close()
			return err
		}
	}
	f.mapping = m
	runtime.AddCleanup(f, mapping.close, m)
	return nil
}

// use runs work, which touches the mapping below byte end. A fault there is an error.
func (f *file) use(end int, work func() error) (err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err := f.open(); err != nil {
		return err
	}
	if err := f.checkLength(end); err != nil {
		return err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch r := recover(); r.(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = errors.New("the system could not reach part of it; the disk may be full or gone")
		default:
			panic(r)
		}
		// A cut inside the last page gives zeros rather than a fault.
		if short := f.checkLength(end); short != nil {
			err = short
		}
	}()
	return work()
}

func (f *file) checkLength(end int) error {
	info, err := f.handle.Stat()
	if err != nil {
		return err
	}
	if size := min(int(info.Size()), len(f.bytes)); size < end {
		return fmt.Errorf("it has shrunk to %d bytes since it was opened, and %d are needed", size, end)
	}
	return nil
}

// checkWritable refuses a write that nobody could find afterwards.
func (f *file) checkWritable() error {
	if f.readOnly != nil {
		return fmt.Errorf("it is read-only: %w", f.readOnly)
	}
	mapped, err := f.handle.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(f.path); err != nil || !os.SameFile(mapped, named) {
		return errors.New("it has been replaced, moved or removed since it was opened; Open it again")
	}
	return nil
}
