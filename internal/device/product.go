package device

import (
	"crypto/sha256"
	"fmt"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A Multiplier is a Backend with a library for matrix products.
type Multiplier interface {
	// Multiplies reports whether it takes operands of that kind. The library may be absent.
	Multiplies(ir.Kind) bool
	// Product returns what launches p, given A, B and the result as Buffers, and the shifts of A and B as Scalars.
	Product(p Product) (e Executable, library string)
}

// A Product is Batches products of an M by K matrix and a K by N one, whose results lie row after row.
// Sums of 16-bit operands are Float32, and Out may be that or In.
type Product struct {
	In, Out          ir.Kind
	Batches, M, N, K int
	A, B             Matrix
}

// A Matrix is where an operand's elements are in its buffer. It starts at Offset + shift*Step.
type Matrix struct {
	Offset, Step int
	Batch        int // from one matrix to the next
	Lead         int // from one row to the next, or from one column to the next if ByColumn
	ByColumn     bool
}

// Span returns how many elements there are from the first of such matrices' to the last.
func (m Matrix) Span(batches, rows, columns int) int {
	if m.ByColumn {
		rows, columns = columns, rows
	}
	return (batches-1)*m.Batch + (rows-1)*m.Lead + columns
}

// Multiplies reports whether the device has a library that multiplies matrices of that kind.
func (d *Device) Multiplies(k ir.Kind) bool {
	m, ok := d.backend.(Multiplier)
	return ok && m.Multiplies(k)
}

// Product returns the program for a product that the device Multiplies. It needs no compiling.
func (d *Device) Product(p Product) (*Program, error) {
	source := fmt.Sprintf("// %d × [%d %d] by [%d %d], %v to %v\n// left:  %+v\n// right: %+v\n", p.Batches, p.M, p.K, p.K, p.N, p.In, p.Out, p.A, p.B)
	program, _ := d.programs.find(sha256.Sum256([]byte(source)), func() *Program {
		e, library := d.backend.(Multiplier).Product(p)
		shown := events.Program{Name: "matmul_" + library, Device: d.Name, Source: "// A call of " + library + ".\n" + source, Language: "c"}
		return &Program{Program: shown, device: d, executable: e, reported: true}
	})
	return program, nil
}
