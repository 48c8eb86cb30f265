package schedule

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// random returns the element at position of a Random node.
func random(b *ir.Builder, n *graph.Node, key, position *ir.Value) *ir.Value {
	high := b.Word(ir.Scalar(ir.Uint32), 0)
	if n.Size > 1<<32 {
		high = b.Convert(b.With(ir.Shr, position, 32), ir.Uint32)
	}
	x, y := threefry(b, key, b.Convert(position, ir.Uint32), high)
	number := func(v float64) *ir.Value { return b.Number(ir.Scalar(ir.Float32), v) }
	top := func(word *ir.Value, bits int64) *ir.Value {
		return b.Convert(b.Bitcast(b.With(ir.Shr, word, 32-bits), ir.Int32), ir.Float32)
	}
	switch n.Imm {
	case graph.Uniform:
		return b.Mul(top(x, 24), number(0x1p-24))
	case graph.Normal: // Box and Muller's transform
		unit := b.Mul(b.Add(top(x, 31), number(0.5)), number(0x1p-31))
		radius := b.Op(ir.Sqrt, b.Mul(b.Op(ir.Log, unit), number(-2)))
		return b.Mul(radius, b.Op(ir.Cos, b.Mul(top(y, 24), number(2*math.Pi*0x1p-24))))
	}
	return b.Op(ir.Or, b.With(ir.Shl, b.Convert(y, ir.Uint64), 32), b.Convert(x, ir.Uint64))
}

// threefry is Salmon and others' Threefry-2x32 with 20 rounds. It needs
// only 32-bit additions, rotations and xors, which every device has.
func threefry(b *ir.Builder, key, x, y *ir.Value) (_, _ *ir.Value) {
	keys := [3]*ir.Value{b.Convert(key, ir.Uint32), b.Convert(b.With(ir.Shr, key, 32), ir.Uint32)}
	keys[2] = b.With(ir.Xor, b.Op(ir.Xor, keys[0], keys[1]), 0x1bd11bda)
	rotations := [2][4]int64{{13, 15, 26, 6}, {17, 29, 16, 24}}
	x, y = b.Add(x, keys[0]), b.Add(y, keys[1])
	for round := range 5 {
		for _, bits := range rotations[round%2] {
			x = b.Add(x, y)
			y = b.Op(ir.Xor, x, b.Op(ir.Or, b.With(ir.Shl, y, bits), b.With(ir.Shr, y, 32-bits)))
		}
		x, y = b.Add(x, keys[(round+1)%3]), b.Add(y, b.With(ir.Add, keys[(round+2)%3], int64(round+1)))
	}
	return x, y
}
