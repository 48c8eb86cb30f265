package viz

import "github.com/kiln-nb/kiln/viz/internal/layout"

// Layout shows how fields are stored: the tree that they are placed in, with the active cells and the memory of
// each node; the bytes of a cell and the bits of a quantised word; and a map of the active blocks.
//
// It takes fields, Bitpacks and nodes, and slices and maps of them. A string names what follows it, as in
// Layout("u", u, "v", v). Looking activates nothing, and more fields can still be placed afterwards.
func Layout(of ...any) *View {
	text, markup, err := layout.Render(of)
	check("Layout", err)
	return richView(markup, text)
}
