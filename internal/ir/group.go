package ir

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ints"
)

// Thread returns the number of the running thread in its work group.
func (b *Builder) Thread() *Value { return b.Pure(Thread, Scalar(Index), 0) }

// Barrier waits for all threads of the work group.
func (b *Builder) Barrier() { b.Effect(Barrier, Type{}, 0, nil) }

// Apart returns the lanes of x.
func (b *Builder) Apart(x *Value) []*Value {
	if !x.Type.IsVector() {
		return []*Value{x}
	}
	half := Type{x.Type.Kind, x.Type.Lanes / 2}
	return slices.Concat(b.Apart(b.Pure(Half, half, 0, x)), b.Apart(b.Pure(Half, half, 1, x)))
}

// Together returns the vector with those lanes. Only a grouped kernel may Join scalars.
func (b *Builder) Together(lanes []*Value) *Value {
	n := len(lanes)
	if n == 1 {
		return lanes[0]
	}
	return b.Pure(Join, Type{lanes[0].Type.Kind, n}, 0, b.Together(lanes[:n/2]), b.Together(lanes[n/2:]))
}

// SharedAlignment is the boundary on which each Shared buffer starts: that of the widest load.
const SharedAlignment = 16

// SharedBytes returns how much shared memory a work group needs.
func (k *Kernel) SharedBytes() (bytes int) {
	for _, buf := range k.Buffers {
		if buf.Space == Shared {
			bytes += ints.RoundUp(buf.Len*buf.Elem.Size(), SharedAlignment)
		}
	}
	return bytes
}
