package lib

import (
	"maps"
	"slices"
	"sync"

	"github.com/kiln-nb/kiln/interp/internal/lib/bound"
	"github.com/kiln-nb/kiln/interp/internal/lib/bound/kiln"
	"github.com/kiln-nb/kiln/interp/internal/lib/bound/std"
)

var catalogue = sync.OnceValue(func() map[string]*bound.Package {
	all := map[string]*bound.Package{}
	for _, set := range [][]bound.Package{std.Packages, kiln.Packages} {
		for i := range set {
			all[set[i].Path] = &set[i]
		}
	}
	return all
})

var pathsByName = sync.OnceValue(func() map[string][]string {
	paths := map[string][]string{"unsafe": {"unsafe"}}
	for path, p := range catalogue() {
		if !p.Hidden {
			paths[p.Name] = append(paths[p.Name], path)
			slices.Sort(paths[p.Name])
		}
	}
	paths["rand"] = []string{"math/rand/v2"}
	return paths
})

// Paths returns the packages that name may stand for in a cell that has not imported it.
func Paths(name string) []string { return pathsByName()[name] }

// BuiltIn reports whether a package was described when Kiln was built.
func BuiltIn(path string) bool { return path == "unsafe" || catalogue()[path] != nil }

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
