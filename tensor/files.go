package tensor

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/tensor/internal/formats"
)

// A fileFormat is what can be done with files of one extension; the rest is nil. The caller adds the path to errors.
type fileFormat struct {
	load    func(path string) (*Tensor, error)
	save    func(path string, t *Tensor) error
	loadAll func(path string) (map[string]*Tensor, error)
	saveAll func(path string, ts map[string]*Tensor) error
}

var fileFormats = map[string]fileFormat{
	".npy":         arrayFormat(formats.ReadNPY, formats.WriteNPY),
	".idx":         arrayFormat(formats.ReadIDX, formats.WriteIDX),
	".png":         arrayFormat(formats.ReadImage, formats.WritePNG),
	".jpg":         arrayFormat(formats.ReadImage, formats.WriteJPEG),
	".jpeg":        arrayFormat(formats.ReadImage, formats.WriteJPEG),
	".csv":         tableFormat(','),
	".tsv":         tableFormat('\t'),
	".npz":         archiveFormat(formats.ReadNPZ, formats.WriteNPZ),
	".safetensors": archiveFormat(readSafetensors, writeSafetensors),
}

// IDX files have names such as train-images-idx3-ubyte.
var idxName = regexp.MustCompile(`(idx\d+(-\w+)?|-ubyte)$`)

// formatOf goes by a path's extension, in any letter case and before any .gz.
func formatOf(path string) (fileFormat, error) {
	name := strings.TrimSuffix(strings.ToLower(path), ".gz")
	if idxName.MatchString(name) {
		name = ".idx"
	}
	f, ok := fileFormats[filepath.Ext(name)]
	if !ok {
		return f, fmt.Errorf("its name ends in none of %s", strings.Join(slices.Sorted(maps.Keys(fileFormats)), ", "))
	}
	return f, nil
}

// Load reads a tensor onto the default device, in the format that the path's extension names: NumPy's .npy,
// .png or .jpg, or IDX (the format of MNIST, under any other name). The file may be gzipped.
// An image is Uint8 (Uint16 for a 16-bit PNG), of shape [height, width] if grey and else [height, width, channels].
// A .csv or .tsv file of numbers, read as by LoadTable, has shape [rows, columns].
func Load(path string) (t *Tensor, err error) {
	switch f, unknown := formatOf(path); {
	case unknown != nil:
		if t, err = fileFormats[".idx"].load(path); errors.Is(err, formats.ErrNotIDX) {
			err = fmt.Errorf("%w, and %w", unknown, err)
		}
	case f.load == nil:
		err = errors.New("this format holds tensors by name; use LoadAll")
	default:
		t, err = f.load(path)
	}
	return t, fileError("load", path, err)
}

// Save writes t in a format that Load reads, gzipped if the path ends in .gz. A dtype or shape
// that the format lacks is an error. If saving fails, an earlier file at the path is unharmed.
func Save(path string, t *Tensor) error {
	f, err := formatOf(path)
	switch {
	case err != nil:
	case t == nil:
		err = errors.New("the tensor is nil")
	case f.save == nil:
		err = errors.New("this format holds tensors by name; use SaveAll")
	default:
		err = f.save(path, t)
	}
	return fileError("save", path, err)
}

// LoadAll reads named tensors onto the default device, from a .safetensors or .npz file,
// or the Columns that LoadTable finds in a .csv or .tsv file.
func LoadAll(path string) (ts map[string]*Tensor, err error) {
	f, err := formatOf(path)
	switch {
	case err != nil:
	case f.loadAll == nil:
		err = errors.New("this format holds one tensor; use Load")
	default:
		ts, err = f.loadAll(path)
	}
	return ts, fileError("load", path, err)
}

// SaveAll writes named tensors in a format that LoadAll reads. If it fails, an earlier file at the path is unharmed.
func SaveAll(path string, ts map[string]*Tensor) error {
	for name, t := range ts {
		if t == nil {
			return fileError("save", path, fmt.Errorf("tensor %q is nil", name))
		}
	}
	f, err := formatOf(path)
	switch {
	case err != nil:
	case f.saveAll == nil:
		err = errors.New("this format holds one tensor; use Save")
	default:
		err = f.saveAll(path, ts)
	}
	return fileError("save", path, err)
}

func fileError(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}
