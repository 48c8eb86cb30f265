package storage

import (
	"math"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/fields/storage/element"
	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/internal/ir"
)

// SharesWithTensor reports whether a tensor of f's cells would cost no copy now.
func (f *Field) SharesWithTensor() bool { return f.InUse() && f.isWhole() && !f.Memory().isPinned() }

// Sample visits the active cells of a field of numbers or vectors that is in use: all of them, or if there are more
// than most, about that many, the same ones each time. Each is given as its lanes. It returns how many are active.
func (f *Field) Sample(most int, visit func(index []int, lanes []float64)) (active int) {
	for _, count := range f.rows {
		active += count
	}
	e, random := f.Element, rand.New(rand.NewPCG(1, 1))
	cell, size := reflect.New(e.Go).UnsafePointer(), e.Kind.Size()
	lanes := make([]float64, e.Size/size)
	gap, next := ints.CeilDiv(active, most), 0
	for index, count := range f.rows {
		last := len(index) - 1
		for start := index[last]; next < count; next += 1 + random.IntN(2*max(1, gap)-1) {
			index[last] = start + next
			f.At(index, cell)
			for i := range lanes {
				word := e.Kind.Wrap(element.Peek(unsafe.Add(cell, i*size), 0, 8*size))
				lanes[i] = math.Float64frombits(ir.CastWord(word, e.Kind, ir.Float64))
			}
			visit(index, lanes)
		}
		next -= count
	}
	return active
}
