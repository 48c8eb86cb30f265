package core

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
	"github.com/kiln-nb/kiln/tensor/internal/schedule"
)

// FromHost returns row-major elements that will never change, and that the collector frees.
// They are copied only if the device is apart from the host.
func FromHost(d *device.Device, k ir.Kind, elements *host.Buffer, shape ...int) Value {
	if !d.Caps.Apart {
		return FromBlock(d, k, &device.Block{Buffer: elements}, shape...)
	}
	block, err := d.Alloc(len(elements.Bytes))
	if err == nil {
		block.Keep()
		err = d.Upload(block.Buffer, elements.Bytes, 0)
	}
	if err != nil {
		panic(err)
	}
	return FromBlock(d, k, block, shape...)
}

// FromBlock is FromHost for elements that are on the device already.
func FromBlock(d *device.Device, k ir.Kind, elements *device.Block, shape ...int) Value {
	return Value{node: graph.NewHeld(d, k, Count(shape), elements), shape: slices.Clone(shape)}
}

// ApartBlock computes v, and returns its own elements if they are of kind k and on a device
// that is apart from the host, or else nil. They must not be changed.
func (v Value) ApartBlock(k ir.Kind) (*device.Device, *device.Block) {
	if Realize(v); v.OnDisk() || v.Kind() != k || !v.node.Device.Caps.Apart {
		return nil, nil
	}
	return v.node.Device, schedule.BlockOf(v.node)
}

// HostBytes computes v, and returns its own elements if they are of kind k and in host memory, or else nil.
// They must not be changed, and last for as long as owner is reachable.
func (v Value) HostBytes(k ir.Kind) (elements []byte, owner any) {
	if Realize(v); v.OnDisk() || v.Kind() != k {
		return nil, nil
	}
	block := schedule.BlockOf(v.node)
	if buffer, ok := block.Buffer.(*host.Buffer); ok {
		return buffer.Bytes[:v.node.Bytes()], block
	}
	return nil, nil
}
