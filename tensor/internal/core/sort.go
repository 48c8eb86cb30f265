package core

import (
	"cmp"
	"slices"

	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/ir"
)

// ArgSort returns the Int64 places that put each line along an axis in ascending order.
// Equal elements keep their order, and NaN comes last.
func (v Value) ArgSort(axis int) Value {
	_, places := v.Ascending(axis)
	return places
}

// Ascending returns v sorted along an axis, and ArgSort.
func (v Value) Ascending(axis int) (elements, places Value) {
	if v.Rank() == 0 {
		elements, places = v.Unsqueeze(0).Ascending(axis)
		return elements.Squeeze(), places.Squeeze()
	}
	return v.Sorted(axis, v.Dim(axis), false)
}

// Sorted returns the first elements of each line along an axis, were it sorted, and their Int64 places.
// Equal elements keep their order, and NaN is the greatest.
func (v Value) Sorted(axis, keep int, descending bool) (elements, places Value) {
	if axis = v.Axis(axis); keep < 0 || keep > v.shape[axis] {
		Fail("cannot keep %d elements of axis %d of shape %v", keep, axis, v.shape)
	}
	unpacked := v.WithLanes(0)
	places = unpacked.order(axis, keep, descending)
	return unpacked.gather(axis, places).WithLanes(v.lanes), places.WithLanes(v.lanes)
}

type sortEntry struct{ key, place uint64 }

func (x sortEntry) compare(y sortEntry) int {
	if x.key == y.key {
		return cmp.Compare(x.place, y.place)
	}
	return cmp.Compare(x.key, y.key)
}

func (v Value) order(axis, keep int, descending bool) Value {
	a, k := v.around(axis, axis+1), v.Kind()
	var reverse uint64
	if descending {
		reverse = ^reverse
	}
	return OnHost(ir.Int64, v.withLength(axis, keep), func(out []byte, in ...[]byte) error {
		stop, places := interrupt.Begin(), numbersIn[uint64](out)
		entries := make([]sortEntry, 0, min(a.Len, 2*keep))
		for line := range a.Outer * a.Inner {
			if stop.Raised() {
				return interrupt.Err
			}
			outer, inner, worst := line/a.Inner, line%a.Inner, ^uint64(0)
			entries = entries[:0]
			for i := range a.Len {
				// The losers are dropped whenever the list fills, so a few of many cost one pass.
				if len(entries) == 2*keep {
					slices.SortFunc(entries, sortEntry.compare)
					entries, worst = entries[:keep], entries[keep-1].key
				}
				if key := sortKey(k, wordAt(in[0], k, (outer*a.Len+i)*a.Inner+inner)) ^ reverse; key <= worst {
					entries = append(entries, sortEntry{key, uint64(i)})
				}
			}
			slices.SortFunc(entries, sortEntry.compare)
			for i, e := range entries[:keep] {
				places[(outer*keep+i)*a.Inner+inner] = e.place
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
