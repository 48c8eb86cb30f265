package dist

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/kiln-nb/kiln/internal/mpi"
	"github.com/kiln-nb/kiln/tensor/internal/core"
	"github.com/kiln-nb/kiln/tensor/internal/replica"
	"github.com/kiln-nb/kiln/tensor/internal/resume"
	"github.com/kiln-nb/kiln/tensor/optim"
)

// optimisers numbers those that are parallel, so that ranks cannot step different ones together.
var optimisers atomic.Int64

// Parallel makes o data-parallel, and returns it. Every rank takes rank 0's parameters, and what its optimiser
// remembers of them. From then on Step and Apply are collective, and use the mean of the ranks' gradients:
// with a mean loss and equal batches, that is one rank's step on all the batches together.
// The ranks must agree on Rate and the other fields at each step.
func Parallel(o *optim.Optimizer) *optim.Optimizer {
	if o == nil {
		core.Fail("the optimiser is nil; make one with optim.SGD or optim.Adam")
	}
	if Size() == 1 {
		return o
	}
	memories, release := resume.Hold(o)
	defer release()
	params, combine := replica.Open(o)
	for i, p := range params {
		memory := memories[i]
		what := fmt.Sprintf("Parallel, with parameter %d of %d (moments: %d)", i, len(params), len(memory.Moments))
		p.Set(broadcast(p.Value().Detach(), 0, what))
		for j, moment := range memory.Moments {
			memory.Moments[j] = broadcast(moment, 0, what)
		}
		together(*memory.Steps, func(x *mpi.Exchange) error {
			*memory.Steps = x.Notes[0]
			return nil
		}, "%s", what)
	}
	serial := optimisers.Add(1)
	*combine = func(grads []core.Value, present []bool, also ...core.Value) []core.Value {
		return average(grads, present, also, fmt.Sprintf("a step of parallel optimiser %d with Rate %v, Decay %v, Clip %v, Momentum %v, Beta1 %v and Beta2 %v",
			serial, o.Rate, o.Decay, o.Clip, o.Momentum, o.Beta1, o.Beta2))
	}
	return o
}

// average is a replica.Combine. A gradient is present if any rank has it.
func average(grads []core.Value, present []bool, also []core.Value, what string) (sums []core.Value) {
	sizes, absent := 0, 0
	for i, g := range grads {
		wire, _ := summedAs(g.Kind())
		grads[i] = g.Detach().Cast(wire) // so the sum cannot overflow a half float before it is divided
		if sizes += g.Size(); !present[i] {
			absent++
		}
	}
	core.Realize(slices.Concat(also, grads)...)
	together(absent, func(x *mpi.Exchange) error {
		if slices.Max(x.Notes) > 0 {
			if err := orOverRanks(x, present); err != nil {
				return err
			}
		}
		for _, number := range []*mpi.Number{mpi.Float32, mpi.Float64} {
			var b bundle
			for i, g := range grads {
				if wire, its := summedAs(g.Kind()); present[i] && its == number {
					p := newParcel(g, g.Shape(), wire, wire)
					b, sums = append(b, p), append(sums, p.result)
					grads[i] = p.result.Times(1 / float64(Size()))
				}
			}
			if err := x.Sum(number, b.length(), b.mover((*parcel).read), b.mover((*parcel).write)); err != nil {
				return err
			}
		}
		return nil
	}, "%s, for %d numbers", what, sizes)
	return sums
}

func orOverRanks(x *mpi.Exchange, flags []bool) error {
	return x.Sum(mpi.Uint32, 4*len(flags), func(part []byte, offset int) {
		clear(part)
		for i := 0; i < len(part); i += 4 {
			if flags[(offset+i)/4] {
				binary.NativeEndian.PutUint32(part[i:], 1)
			}
		}
	}, func(part []byte, offset int) {
		for i := 0; i < len(part); i += 4 {
			flags[(offset+i)/4] = binary.NativeEndian.Uint32(part[i:]) > 0
		}
	})
}
