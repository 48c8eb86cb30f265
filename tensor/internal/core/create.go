package core

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// FromBytes copies row-major elements onto a device.
func FromBytes(d *device.Device, k ir.Kind, elements []byte, shape ...int) (Value, error) {
	node, err := graph.NewData(d, k, elements)
	return Value{node: node, shape: slices.Clone(shape)}, err
}

// Full repeats x.
func Full(d *device.Device, k ir.Kind, x Number, shape ...int) Value {
	return Value{node: graph.NewScalar(d, k, Count(shape), x.as(k)), shape: slices.Clone(shape)}
}

// Filled repeats x in v's shape and dtype. Changing x compiles nothing.
func (v Value) Filled(x Number) Value {
	return v.like(graph.NewScalar(v.Device(), v.Kind(), v.Size(), x.as(v.Kind())), v.shape)
}

// Literal is Filled for a number that never changes, and may be written into the code.
func (v Value) Literal(x float64) Value {
	return v.like(graph.NewLiteral(v.Device(), v.Kind(), v.Size(), v.Kind().FromFloat(x)), v.shape)
}

// Arange counts from 0 to n-1.
func Arange(d *device.Device, k ir.Kind, n int) Value {
	shape := []int{n}
	return Value{node: graph.NewIota(d, k, Count(shape)), shape: shape}
}

// Positions has v's shape, and holds each element's index along an axis.
func (v Value) Positions(k ir.Kind, axis int) Value {
	axis = v.Axis(axis)
	column := slices.Repeat([]int{1}, v.Rank()-axis)
	column[0] = v.shape[axis]
	return Arange(v.Device(), k, v.shape[axis]).Reshape(column...).Expand(v.shape...)
}

// keys hands each random tensor a key of its own.
var keys = struct {
	sync.Mutex
	*rand.PCG
}{PCG: rand.NewPCG(rand.Uint64(), rand.Uint64())}

// Seed restarts the random numbers.
func Seed(seed uint64) {
	keys.Lock()
	defer keys.Unlock()
	keys.Seed(seed, ^seed)
}

// RandomState returns the state of the random numbers, for RestoreRandom.
func RandomState() []byte {
	keys.Lock()
	defer keys.Unlock()
	state, _ := keys.MarshalBinary() // cannot fail
	return state
}

// RestoreRandom goes back to a RandomState.
func RestoreRandom(state []byte) error {
	keys.Lock()
	defer keys.Unlock()
	return keys.UnmarshalBinary(state)
}

// Random draws graph.Uniform, graph.Normal or graph.Bits. The numbers are fixed now.
func Random(d *device.Device, draw uint64, shape ...int) Value {
	size := Count(shape)
	keys.Lock()
	defer keys.Unlock()
	return Value{node: graph.NewRandom(d, draw, size, keys.Uint64()), shape: slices.Clone(shape)}
}
