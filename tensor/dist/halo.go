package dist

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/fields/adjoint"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/mpi"
	"github.com/kiln-nb/kiln/tensor/field"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// ExchangeHalo is for a grid that is cut along its first axis, of which each rank's f holds its own rows
// with width more, the halo, before and after them. It fills each halo with the nearest rows of the rank on that side.
// The first rank's first halo and the last rank's last are left alone, and so can hold the boundary.
//
// The ranks' fields may differ in their number of rows. In a sparse field, a zero activates no cell.
func ExchangeHalo(f field.Any, width int) { exchangeHalo("ExchangeHalo", f, width, false) }

// ExchangePeriodicHalo is ExchangeHalo for a grid whose last row is followed by its first.
func ExchangePeriodicHalo(f field.Any, width int) {
	exchangeHalo("ExchangePeriodicHalo", f, width, true)
}

func exchangeHalo(what string, of field.Any, width int, periodic bool) {
	f := storageOf(of)
	l, err := f.Layout()
	must(err)
	switch {
	case l.IsList:
		core.Fail("%s cannot exchange lists; use a field that is not placed under Dynamic", what)
	case width < 0:
		core.Fail("%s needs a width of 0 or more, not %d", what, width)
	case len(l.Shape) == 0 || l.Shape[0]/3 < width:
		core.Fail("%s of width %d needs that many rows of the rank's own between the two halos, but the field has shape %v", what, width, l.Shape)
	case adjoint.Recording() != nil:
		core.Fail("field.Backward cannot differentiate %s", what)
	}
	below, above := Rank()-1, Rank()+1
	if periodic {
		below, above = (below+Size())%Size(), above%Size()
	} else if Size() == 1 {
		return
	} else if above == Size() {
		above = -1
	}

	rows, b := l.Shape[0], band{f, l, width}
	low, high := b.read(width), b.read(rows-2*width)
	if Size() == 1 {
		low, high = high, low
	} else {
		together(0, func(x *mpi.Exchange) error { return x.Swap(below, above, low, high) },
			"%s of width %d for %v (%d bytes) in rows of shape %v", what, width, f.Element.Go, f.Element.Size, l.Shape[1:])
	}
	if below >= 0 {
		b.write(0, low)
	}
	if above >= 0 {
		b.write(rows-width, high)
	}
}

// storageOf finds the storage where kernels do: every field.Any points to a struct that starts with it.
func storageOf(f field.Any) *storage.Field {
	if f == nil || reflect.ValueOf(f).IsNil() {
		panic(storage.ErrZero)
	}
	return *(**storage.Field)(reflect.ValueOf(f).UnsafePointer())
}

// A band is some consecutive rows of a field. It goes cell by cell, which suits every layout, and
// fetches only the pages that it touches from a device that is apart.
type band struct {
	*storage.Field
	layout *storage.Layout
	rows   int
}

func (b band) each(first int, cells []byte, visit func(index []int, cell []byte)) {
	shape := b.layout.Shape
	index := make([]int, len(shape))
	index[0] = first
	for cell := range slices.Chunk(cells, max(1, b.Element.Size)) {
		visit(index, cell)
		axis := len(index) - 1
		for index[axis]++; axis > 0 && index[axis] == shape[axis]; axis-- {
			index[axis] = 0
			index[axis-1]++
		}
	}
}

func (b band) read(first int) []byte {
	size := b.rows * core.Count(b.layout.Shape[1:]) * b.Element.Size
	must(storage.CheckRoom("a halo", 2*size))
	cells := make([]byte, size)
	b.each(first, cells, func(index []int, cell []byte) { b.At(index, unsafe.Pointer(&cell[0])) })
	return cells
}

func (b band) write(first int, cells []byte) {
	b.each(first, cells, func(index []int, cell []byte) {
		if b.layout.Grain == nil || slices.Max(cell) > 0 || b.Active(index) {
			b.Set(index, unsafe.Pointer(&cell[0]))
		}
	})
}
