package lib

import (
	"maps"
	"slices"
	"sync"
)

// Names lists, in order, every name for which Paths has an answer.
var Names = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(pathsByName())) })

// Importable lists, in order, the paths of the built-in packages.
var Importable = sync.OnceValue(func() []string {
	paths := []string{"unsafe"}
	for path, p := range catalogue() {
		if !p.Hidden {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
})
