package core

import (
	"reflect"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/schedule"
)

// This file lets a display look at a value that may be too large to store.

const (
	mostComputed = 1 << 26 // elements that are stored merely to be looked at
	mostFetches  = 1024    // separate reads from a device that is apart from the host
)

// Settle computes v, unless it is vast and its elements can be had one by one. It reports whether v is now stored.
func (v Value) Settle() bool {
	if v.Size() > mostComputed && !v.Computed() && schedule.IsPiecemeal(v.node, mostComputed) {
		return false
	}
	Realize(v.Detach())
	return true
}

// Peek returns a computed vector of v's numbers at some row-major offsets. It computes no others that it can avoid.
func (v Value) Peek(offsets []int) Value {
	v = v.Detach().WithLanes(0)
	var starts []int // of each run of neighbours
	for i, offset := range offsets {
		if i == 0 || offset != offsets[i-1]+1 {
			starts = append(starts, i)
		}
	}
	if !v.OnDisk() && (!v.Computed() || v.Device().Caps.Apart && len(starts) > mostFetches) {
		index, err := FromBytes(v.Device(), ir.Int64, BytesOf(reflect.ValueOf(offsets)), len(offsets))
		must(err)
		picked := v.Reshape(v.Size()).Take(0, index)
		Realize(picked)
		return picked
	}
	Realize(v)
	size := v.Kind().Size()
	elements := make([]byte, len(offsets)*size)
	end := len(offsets)
	for _, start := range slices.Backward(starts) {
		must(v.read(elements[start*size:end*size], offsets[start]*size))
		end = start
	}
	picked, err := FromBytes(v.Device(), v.Kind(), elements, len(offsets))
	must(err)
	return picked
}

// PeekText is Text for a value that is not to be computed.
func (v Value) PeekText() string {
	var offsets []int
	v.text(func(_ []byte, at int) { offsets = append(offsets, at) })
	elements := v.Peek(offsets).Bytes()
	return v.text(func(raw []byte, _ int) { elements = elements[copy(raw, elements):] })
}
