package tensor

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/files"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/internal/formats"
)

// arrayFormat is for files of one tensor.
func arrayFormat(read func(io.Reader, int) (formats.Array, error), write func(io.Writer, formats.Source) error) fileFormat {
	return fileFormat{
		load: func(path string) (*Tensor, error) {
			ts, err := loadArrays(path, func(file *io.SectionReader, limit int, receive formats.Receiver) error {
				r, err := unpacked(file)
				if err != nil {
					return fmt.Errorf("it is cut off or damaged: %w", err)
				}
				a, err := read(r, limit)
				if err != nil {
					return err
				}
				return receive("", a)
			})
			return ts[""], err
		},
		save: func(path string, t *Tensor) error {
			s, err := t.source()
			if err != nil {
				return err
			}
			return writePacked(path, func(w io.Writer) error { return write(w, s) })
		},
	}
}

type archiveReader func(file *io.SectionReader, limit int, receive formats.Receiver) error

// archiveFormat is for files of named tensors.
func archiveFormat(read archiveReader, write func(io.Writer, map[string]formats.Source) error) fileFormat {
	return fileFormat{
		loadAll: func(path string) (map[string]*Tensor, error) { return loadArrays(path, read) },
		saveAll: func(path string, ts map[string]*Tensor) (err error) {
			if isGzipName(path) {
				return errors.New("this format cannot be gzipped")
			}
			sources := map[string]formats.Source{}
			for name, t := range ts {
				if !utf8.ValidString(name) {
					return fmt.Errorf("the name %q is not UTF-8", name)
				}
				if sources[name], err = t.source(); err != nil {
					return fmt.Errorf("tensor %q: %w", name, err)
				}
			}
			return files.Write(path, func(w io.Writer) error { return write(w, sources) })
		},
	}
}

func readSafetensors(file *io.SectionReader, limit int, receive formats.Receiver) error {
	_, err := formats.ReadSafetensors(file, limit, receive)
	return err
}

func writeSafetensors(w io.Writer, sources map[string]formats.Source) error {
	return formats.WriteSafetensors(w, sources, nil)
}

func loadArrays(path string, read archiveReader) (map[string]*Tensor, error) {
	d, err := device.Default()
	if err != nil {
		return nil, err
	}
	ts := map[string]*Tensor{}
	err = files.Read(path, func(file *io.SectionReader) error {
		// The elements may be on the host twice, while they are unpacked, and on the device.
		return read(file, core.RoomToLoad(d, 3), func(name string, a formats.Array) error {
			v, err := core.FromBytes(d, a.Kind, a.Elements, a.Shape...)
			ts[name] = wrap(v)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return ts, nil
}

func (t *Tensor) source() (formats.Source, error) {
	v := t.stored()
	if v.Lanes() > 0 {
		return nil, fmt.Errorf("files have no vector dtypes; cast %v to %v first, which makes the lanes a last axis", t.DType(), v.Kind())
	}
	return v, nil
}

// writePacked replaces a file atomically, gzipped if its name says so.
func writePacked(path string, write func(io.Writer) error) error {
	return files.Write(path, func(w io.Writer) error {
		if !isGzipName(path) {
			return write(w)
		}
		packed := gzip.NewWriter(w)
		return errors.Join(write(packed), packed.Close())
	})
}

func isGzipName(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// unpacked goes by contents, since browsers unpack a download and leave its name ending in .gz.
func unpacked(file *io.SectionReader) (io.Reader, error) {
	var head [2]byte
	if _, err := file.ReadAt(head[:], 0); err == nil && head == [2]byte{0x1f, 0x8b} {
		return gzip.NewReader(file)
	}
	return file, nil
}
