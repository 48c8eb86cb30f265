package dist

import (
	"runtime"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/mpi"
	"github.com/kiln-nb/kiln/tensor/internal/core"
)

// A parcel is a value to send, and the value that is filled with what comes back, as streams of bytes.
type parcel struct {
	source, result core.Value
	block          *device.Block // the result's
	wire           ir.Kind       // of the streams' elements
}

// newParcel makes room for a result of that shape and kind, with the source's lanes and device.
func newParcel(source core.Value, shape []int, kind, wire ir.Kind) *parcel {
	if source.Lanes() > 0 {
		shape = append(slices.Clone(shape), source.Lanes())
	}
	d := source.Device()
	block, err := d.AllocToKeep(core.Count(shape) * kind.Size())
	must(err)
	block.Keep()
	return &parcel{source, core.FromBlock(d, kind, block, shape...).WithLanes(source.Lanes()), block, wire}
}

func (p *parcel) length() int { return p.source.Size() * p.wire.Size() }

func (p *parcel) read(part []byte, offset int) { p.source.ReadAt(part, p.wire, offset/p.wire.Size()) }

func (p *parcel) write(part []byte, offset int) {
	kind := p.result.Kind()
	if kind != p.wire { // then it is narrower, and can be converted in place
		narrow := part[:len(part)/p.wire.Size()*kind.Size()]
		core.Recast(narrow, kind, part, p.wire)
		part = narrow
	}
	must(p.result.Device().Upload(p.block.Buffer, part, offset/p.wire.Size()*kind.Size()))
	runtime.KeepAlive(p.block)
}

// summedAs returns the kind in which MPI adds k. It has no half floats, and some libraries' narrow integers saturate.
func summedAs(k ir.Kind) (ir.Kind, *mpi.Number) {
	switch {
	case k == ir.Float64:
		return k, mpi.Float64
	case k.IsFloat():
		return ir.Float32, mpi.Float32
	case k.Size() == 8:
		return k, mpi.Uint64
	case k.Size() == 4:
		return k, mpi.Uint32
	}
	return ir.Uint32, mpi.Uint32
}

// A bundle is parcels whose streams lie end to end, so that many small ones take one message.
type bundle []*parcel

func (b bundle) length() (total int) {
	for _, p := range b {
		total += p.length()
	}
	return total
}

// mover applies a parcel's read or write to each that a part of the bundle's stream covers.
func (b bundle) mover(move func(p *parcel, part []byte, offset int)) mpi.Mover {
	return func(part []byte, offset int) {
		for _, p := range b {
			if n := min(len(part), p.length()-offset); n > 0 {
				move(p, part[:n], offset)
				part = part[n:]
			}
			offset = max(0, offset-p.length())
		}
	}
}
