package pretty

import (
	"reflect"
	"slices"

	"github.com/kiln-nb/kiln/internal/display"
)

type entry struct{ key, value reflect.Value }

// firstEntries returns the n entries of a map whose keys are least, in order.
func firstEntries(m reflect.Value, n int) (first []entry) {
	for all := m.MapRange(); all.Next(); {
		key := all.Key()
		if len(first) == n && display.CompareKeys(key, first[n-1].key) >= 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(first, key, func(e entry, key reflect.Value) int { return display.CompareKeys(e.key, key) })
		first = slices.Insert(first[:min(len(first), n-1)], at, entry{key, all.Value()})
	}
	return first
}
