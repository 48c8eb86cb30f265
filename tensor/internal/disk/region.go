package disk

import (
	"fmt"
	"io"
)

// A Region is some of a file's bytes, in order. It is the whole file, or
// runs of equal length at equal distances within another region.
type Region struct {
	file *file
	size int

	parent              *Region
	offset, run, stride int
}

// Open maps the whole of a file.
func Open(path string) (*Region, error) {
	f, err := newFile(path, nil)
	if err == nil {
		err = f.open()
	}
	if err != nil {
		return nil, err
	}
	return &Region{file: f, size: len(f.bytes)}, nil
}

// Create returns a file of size bytes that will be written from contents when it is first used.
func Create(path string, size int, contents io.WriterTo) (*Region, error) {
	f, err := newFile(path, contents)
	return &Region{file: f, size: size}, err
}

// Name is the file's path, as it was given.
func (r *Region) Name() string { return r.file.name }

// Size counts the region's bytes.
func (r *Region) Size() int { return r.size }

// Runs picks count runs of r, each of run bytes. They start at offset, and are stride apart.
func (r *Region) Runs(offset, count, run, stride int) *Region {
	parent := r
	if r.parent != nil && r.run == r.size { // so that slicing off a head again and again builds no chain
		parent, offset = r.parent, offset+r.offset
	}
	if run == stride {
		count, run = 1, count*run
	}
	return &Region{file: r.file, size: count * run, parent: parent, offset: offset, run: run, stride: stride}
}

// each visits, in order, the stretches of the file that are the n bytes of r from at on.
func (r *Region) each(at, n int, visit func(from, to int)) {
	if r.parent == nil {
		visit(at, at+n)
		return
	}
	for n > 0 {
		length := min(n, r.run-at%r.run)
		r.parent.each(r.offset+at/r.run*r.stride+at%r.run, length, visit)
		at, n = at+length, n-length
	}
}

// use is the file's use, for the n bytes of r from at on.
func (r *Region) use(verb string, at, n int, work func() error) error {
	end := 0
	if n > 0 {
		r.each(at+n-1, 1, func(_, to int) { end = to })
	}
	if err := r.file.use(end, work); err != nil {
		return fmt.Errorf("cannot %s %s: %w", verb, r.Name(), err)
	}
	return nil
}

// Realize writes a file from Create, if that is still to do.
func (r *Region) Realize() error { return r.use("write", 0, 0, func() error { return nil }) }

// Read fills dst from byte at on.
func (r *Region) Read(dst []byte, at int) error {
	return r.use("read", at, len(dst), func() error {
		defer r.file.lockBytes()()
		r.each(at, len(dst), func(from, to int) { dst = dst[copy(dst, r.file.bytes[from:to]):] })
		return nil
	})
}
