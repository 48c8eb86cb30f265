package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/lib"
)

const maxSuggestions = 3

// everyday names the packages whose members people write without the package's name.
var everyday = []string{"tensor", "nn", "optim", "viz", "fmt", "math"}

// otherNames maps what Python's libraries call a thing to Kiln's word, where spelling does not tell.
var otherNames = map[string]string{
	"torch": "tensor", "np": "tensor", "numpy": "tensor", "plt": "viz", "None": "nil", "null": "nil",
	"mm": "MatMul", "bmm": "MatMul", "dot": "MatMul", "view": "Reshape", "numel": "Size",
}

// suggest returns a hint for the unknown name at pos, or "".
func (c *checker) suggest(pos token.Pos) string {
	spot := c.find(func(id *ast.Ident) bool {
		return id.Pos() == pos && id.Name != "_" && !strings.HasPrefix(id.Name, hidden)
	})
	if spot == nil {
		return ""
	}
	candidates, general := spot.Candidates()
	near := nearest(spot.id.Name, candidates)
	if general && (near == nil || !strings.EqualFold(near[0], spot.id.Name)) {
		if qualified := c.inEverydayPackages(spot.id.Name); qualified != nil {
			near = qualified
		}
	}
	if near != nil {
		return "did you mean " + strings.Join(near[:min(len(near), maxSuggestions)], " or ") + "?"
	}
	if x, ok := spot.operand().(*ast.Ident); ok {
		if name, ok := c.info.Uses[x].(*types.PkgName); ok {
			return c.inNamesake(name.Imported(), spot.id.Name)
		}
	}
	return ""
}

func (c *checker) inEverydayPackages(name string) (qualified []string) {
	for _, short := range everyday {
		if pkg := c.session.automaticImport(short); pkg != nil {
			for _, member := range c.exported(pkg) {
				if len(name) > 2 && fold(member.Name()) == fold(name) {
					qualified = append(qualified, short+"."+member.Name())
				}
			}
		}
	}
	return qualified
}

// inNamesake looks for a member in the other packages of the same name, such as the three called rand.
func (c *checker) inNamesake(pkg *types.Package, member string) string {
	for _, other := range lib.BuiltInPaths() {
		if other != pkg.Path() && path.Base(strings.TrimSuffix(other, "/v2")) == pkg.Name() {
			if found, err := c.session.Library.Import(other); err == nil && token.IsExported(member) && found.Scope().Lookup(member) != nil {
				return fmt.Sprintf("this %s is %q; for %s, import %q", pkg.Name(), pkg.Path(), member, other)
			}
		}
	}
	return ""
}

// fold drops what differs between mat_mul, matmul and MatMul.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// nearest returns the names that need the fewest edits, if that is few for a name of this length.
func nearest(name string, candidates []types.Object) (near []string) {
	const longest = 100
	typed := []rune(fold(name))
	least := min(len(typed)/3, 3)
	for _, obj := range candidates {
		other := []rune(fold(obj.Name()))
		edits := 0
		if obj.Name() != otherNames[name] {
			if obj.Name() == name || len(typed) > longest || max(len(typed)-len(other), len(other)-len(typed)) > least {
				continue
			}
			edits = Distance(typed, other)
		}
		if edits < least {
			least, near = edits, nil
		}
		if edits == least && !slices.Contains(near, obj.Name()) {
			near = append(near, obj.Name())
		}
	}
	return near
}

// Distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func Distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
