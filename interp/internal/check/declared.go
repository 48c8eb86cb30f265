package check

import (
	"go/types"
	"maps"
	"slices"
)

// Declares reports whether a cell has declared name.
func (s *Session) Declares(name string) bool { return fromCell(s.names[name]) }

// Declared lists what cells have declared, in alphabetical order.
func (s *Session) Declared() (all []types.Object) {
	for _, name := range slices.Sorted(maps.Keys(s.names)) {
		if s.Declares(name) {
			all = append(all, s.names[name])
		}
	}
	return all
}
