package core

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

// ArgSort returns the Int64 places that put each line along an axis in ascending order.
// Equal elements keep their order, and NaN comes last.
func (v Value) ArgSort(axis int) Value {
	v.RefuseLanes("sorting")
	axis = v.Axis(axis)
	a, k := v.around(axis, axis+1), v.Kind()
	return OnHost(ir.Int64, v.shape, func(out []byte, in ...[]byte) error {
		stop := interrupt.Begin()
		type entry struct{ key, place uint64 }
		entries := make([]entry, a.Len)
		var raw [8]byte
		for line := range a.Outer * a.Inner {
			if stop.Raised() {
				return interrupt.Err
			}
			first := line/a.Inner*a.Len*a.Inner + line%a.Inner
			for i := range entries {
				copy(raw[:], in[0][(first+i*a.Inner)*k.Size():][:k.Size()])
				entries[i] = entry{sortKey(k, k.Wrap(binary.LittleEndian.Uint64(raw[:]))), uint64(i)}
			}
			slices.SortFunc(entries, func(x, y entry) int {
				if x.key == y.key {
					return cmp.Compare(x.place, y.place)
				}
				return cmp.Compare(x.key, y.key)
			})
			for i, e := range entries {
				binary.LittleEndian.PutUint64(out[(first+i*a.Inner)*8:], e.place)
			}
		}
		return nil
	}, v)
}

// sortKey returns an unsigned number that is ordered as the element is.
func sortKey(k ir.Kind, word uint64) uint64 {
	const middle = 1 << 63
	if k.IsSigned() {
		return word ^ middle
	}
	if !k.IsFloat() {
		return word
	}
	sign := uint64(1) << (k.Bits() - 1)
	switch size := word &^ sign; {
	case size > k.Highest():
		return ^uint64(0)
	case word&sign != 0:
		return middle - size
	default:
		return middle + size
	}
}
