package tests

import (
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/kiln-nb/kiln/"

// An entry stands for a package and all below it; with a final slash, for those below only.
var (
	sockets     = []string{"kernel", "github.com/go-zeromq"}
	interpreter = []string{"interp", "github.com/traefik/yaegi"}
	goSemantics = append([]string{"go", "golang.org/x/tools"}, interpreter...)
	tensors     = []string{"tensor", "devices", "internal/device", "internal/ir"}
	notebooks   = slices.Concat(sockets, interpreter, []string{"viz", "internal/cell", "internal/display", "internal/notebook"})
)

// What each part must know nothing of.
var layers = []struct {
	part      string
	forbidden []string
	through   string // a package of ours that may know on its behalf
}{
	{part: "kernel", forbidden: slices.Concat(goSemantics, tensors)},
	{part: "interp", forbidden: sockets},
	{part: "tensor", forbidden: notebooks},
	{part: "tensor", forbidden: []string{"devices/"}, through: "devices"},
	{part: "devices", forbidden: []string{"tensor"}},
	{part: "viz", forbidden: slices.Concat(sockets, interpreter)},
}

func within(pkg, entry string) bool {
	return pkg == entry || strings.HasPrefix(pkg, strings.TrimSuffix(entry, "/")+"/")
}

// An importGraph gives the imports of each of our packages, on any platform, tests aside.
type importGraph map[string][]string

func readImports() importGraph {
	graph := importGraph{}
	for _, file := range sources() {
		if path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") || strings.Contains(file, "/testdata/") {
			continue
		}
		for _, spec := range must(parser.ParseFile(token.NewFileSet(), filepath.Join(root, file), nil, parser.ImportsOnly)).Imports {
			graph[path.Dir(file)] = append(graph[path.Dir(file)], strings.TrimPrefix(must(strconv.Unquote(spec.Path.Value)), module))
		}
	}
	return graph
}

// chain returns a line of imports from pkg to a forbidden package, or nil.
func (g importGraph) chain(pkg string, forbidden []string, visited map[string]bool) []string {
	if slices.ContainsFunc(forbidden, func(entry string) bool { return within(pkg, entry) }) {
		return []string{pkg}
	}
	if !visited[pkg] {
		visited[pkg] = true
		for _, next := range g[pkg] {
			if rest := g.chain(next, forbidden, visited); rest != nil {
				return append([]string{pkg}, rest...)
			}
		}
	}
	return nil
}

func TestPartsKeepToTheirJobs(t *testing.T) {
	graph := readImports()
	for pkg := range graph {
		for _, layer := range layers {
			if !within(pkg, layer.part) {
				continue
			}
			if chain := graph.chain(pkg, layer.forbidden, map[string]bool{layer.through: true}); chain != nil {
				t.Errorf("%s/ must not know of this: %s", layer.part, strings.Join(chain, " imports "))
			}
		}
	}
	if graph.chain("kernel", []string{"github.com/go-zeromq"}, map[string]bool{}) == nil {
		t.Error("an indirect import that is known to exist was not found")
	}
}
