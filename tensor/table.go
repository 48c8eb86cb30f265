package tensor

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/files"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/internal/table"
)

// A Table is named columns of one length. Integers are Int64, decimals Float64, and true and false Bool.
// A text column holds Int64 codes into its Levels. A missing value is NaN, which makes its column Float64, or code -1.
type Table struct {
	Names   []string // in the file's order
	Columns map[string]*Tensor
	Levels  map[string][]string // of text columns only: as they first appear, or for dates in order of time
}

// LoadTable reads a CSV or TSV file, which may be gzipped, onto the default device. It finds the separator, the
// header and the decimal mark. Dates become text in ISO 8601, and ids that a number would change stay text.
// What could be read in two ways is an error that names the line, the value and the fix.
func LoadTable(path string) (*Table, error) {
	t, err := loadTable(path)
	return t, fileError("load", path, err)
}

func loadTable(path string) (*Table, error) {
	d, columns, err := readColumns(path)
	if err != nil {
		return nil, err
	}
	t := &Table{Columns: map[string]*Tensor{}, Levels: map[string][]string{}}
	for _, c := range columns {
		v, err := core.FromBytes(d, c.Kind, c.Elements(), len(c.Bits))
		if err != nil {
			return nil, err
		}
		t.Names, t.Columns[c.Name] = append(t.Names, c.Name), wrap(v)
		if c.Levels != nil {
			t.Levels[c.Name] = c.Levels
		}
	}
	return t, nil
}

func readColumns(path string) (d *device.Device, columns []table.Column, err error) {
	if d, err = device.Default(); err != nil {
		return nil, nil, err
	}
	err = files.Read(path, func(file *io.SectionReader) error {
		r, err := unpacked(file)
		if err != nil {
			return fmt.Errorf("it is cut off or damaged: %w", err)
		}
		columns, err = table.Read(r, core.RoomToLoad(d, 2))
		return err
	})
	return d, columns, err
}

// tableFormat writes with the separator, and reads with whichever a file has.
func tableFormat(separator byte) fileFormat {
	return fileFormat{
		load: loadMatrix,
		save: func(path string, t *Tensor) error { return saveMatrix(path, separator, t) },
		loadAll: func(path string) (map[string]*Tensor, error) {
			t, err := loadTable(path)
			if err != nil {
				return nil, err
			}
			return t.Columns, nil
		},
		saveAll: func(path string, ts map[string]*Tensor) error { return saveColumns(path, separator, ts) },
	}
}

func loadMatrix(path string) (*Tensor, error) {
	d, columns, err := readColumns(path)
	if err != nil {
		return nil, err
	}
	values, shape, err := table.Matrix(columns)
	if err != nil {
		return nil, err
	}
	v, err := core.FromBytes(d, values.Kind, values.Elements(), shape...)
	if err != nil {
		return nil, err
	}
	return wrap(v), nil
}

func saveMatrix(path string, separator byte, t *Tensor) error {
	if _, err := t.source(); err != nil {
		return err
	}
	width := 1
	if t.Rank() == 2 {
		width = t.Dim(1)
	} else if t.Rank() != 1 {
		return fmt.Errorf("a table has one or two axes, and the shape is %v; reshape it, or use .npy", t.Shape())
	}
	return writePacked(path, func(w io.Writer) error { return table.WriteMatrix(w, separator, t.column(""), width) })
}

func saveColumns(path string, separator byte, ts map[string]*Tensor) error {
	var columns []table.Column
	for _, name := range slices.Sorted(maps.Keys(ts)) {
		t := ts[name]
		if _, err := t.source(); err != nil {
			return fmt.Errorf("column %q: %w", name, err)
		}
		if t.Rank() != 1 {
			return fmt.Errorf("a column has one axis, and %q has shape %v; reshape it, or use .npz", name, t.Shape())
		}
		columns = append(columns, t.column(name))
	}
	return writePacked(path, func(w io.Writer) error { return table.Write(w, separator, columns) })
}

// column widens t's elements to 64 bits, which changes no value.
func (t *Tensor) column(name string) table.Column {
	c := table.Column{Name: name, Kind: t.stored().Kind()}
	switch {
	case c.Kind == ir.Uint64 || c.Kind == ir.Bool:
		c.Bits = Values[uint64](t)
	case c.Kind.IsFloat():
		c.Kind, c.Bits = ir.Float64, make([]uint64, t.Size())
		for i, x := range t.Float64s() {
			c.Bits[i] = math.Float64bits(x)
		}
	default:
		c.Kind, c.Bits = ir.Int64, make([]uint64, t.Size())
		for i, x := range t.Int64s() {
			c.Bits[i] = uint64(x)
		}
	}
	return c
}
