package lib

import (
	"maps"
	"slices"
	"sync"
)

// Names lists, in order, every name for which Paths has an answer.
var Names = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(pathsByName())) })

// BuiltInPaths lists, in order, the paths of the built-in packages.
var BuiltInPaths = sync.OnceValue(func() []string {
	paths := []string{"unsafe"}
	for path, p := range catalogue() {
		if !p.Hidden {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
})

// ModulePaths lists, in order, the third-party packages that have been added.
func ModulePaths() (paths []string) {
	for path := range modulePaths.Range {
		paths = append(paths, path.(string))
	}
	slices.Sort(paths)
	return paths
}
