package dist

import (
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/mpi"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

func valueOf(t *tensor.Tensor) core.Value { return (*core.Variable)(t).Value() }

func wrap(v core.Value) *tensor.Tensor { return (*tensor.Tensor)(core.NewVariable(v)) }

func describe(v core.Value) string { return fmt.Sprint(wrap(v).DType(), " ", v.Shape()) }

// AllReduce returns the sum of t over the ranks, with t's shape, dtype and device. Every rank gets the same bits.
// As with Add, integers wrap and the sum of Bools is their or. Half floats are added as Float32, and rounded once.
func AllReduce(t *tensor.Tensor) *tensor.Tensor { return wrap(allReduce(valueOf(t))) }

func allReduce(v core.Value) core.Value {
	if Size() == 1 {
		return v
	}
	core.Realize(v)
	wire, number := summedAs(v.Kind())
	p := newParcel(v, v.Shape(), v.Kind(), wire)
	together(0, func(x *mpi.Exchange) error { return x.Sum(number, p.length(), p.read, p.write) }, "AllReduce of %s", describe(v))
	return core.Record(p.result, func(g, _ core.Value, _ int) core.Value { return allReduce(g) }, v)
}

// Broadcast returns the t of the rank root. The others give a tensor of the same shape and dtype, which is not computed.
func Broadcast(t *tensor.Tensor, root int) *tensor.Tensor {
	if root < 0 || root >= Size() {
		core.Fail("cannot broadcast from rank %d: the ranks are 0 to %d", root, Size()-1)
	}
	return wrap(broadcast(valueOf(t), root, fmt.Sprint("Broadcast from rank ", root)))
}

func broadcast(v core.Value, root int, what string) core.Value {
	if Size() == 1 {
		return v
	}
	p := &parcel{source: v, result: v, wire: v.Kind()}
	if Rank() == root {
		core.Realize(v)
	} else {
		p = newParcel(v, v.Shape(), v.Kind(), v.Kind())
	}
	together(0, func(x *mpi.Exchange) error { return x.Broadcast(root, p.length(), p.read, p.write) }, "%s of %s", what, describe(v))
	return core.Record(p.result, func(g, _ core.Value, _ int) core.Value {
		if total := allReduce(g); Rank() == root {
			return total
		}
		return g.Literal(0)
	}, v)
}

// AllGather joins the ranks' tensors along the first axis, in the order of the ranks. As for Concat, they may
// differ in that axis alone. A tensor with no axes counts as one row.
func AllGather(t *tensor.Tensor) *tensor.Tensor {
	v := valueOf(t)
	if v.Rank() == 0 {
		v = v.Reshape(1)
	}
	if Size() == 1 {
		return wrap(v)
	}
	core.Realize(v)
	row := v.Shape()[1:]
	rowBytes := core.Count(row) * max(1, v.Lanes()) * v.Kind().Size()
	var p *parcel
	before := 0
	together(v.Dim(0), func(x *mpi.Exchange) error {
		rows, lengths := 0, make([]int, Size())
		for rank, n := range x.Notes {
			if rank == Rank() {
				before = rows
			}
			rows, lengths[rank] = rows+n, n*rowBytes
		}
		p = newParcel(v, slices.Concat([]int{rows}, row), v.Kind(), v.Kind())
		return x.Gather(lengths, p.read, p.write)
	}, "AllGather of %v rows of shape %v", t.DType(), row)
	after := before + v.Dim(0)
	return wrap(core.Record(p.result, func(g, _ core.Value, _ int) core.Value { return allReduce(g).Range(0, before, after) }, v))
}
