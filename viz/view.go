package viz

import "github.com/kiln-nb/kiln/internal/display"

// A View is something made to be looked at: end a cell with it, or pass it to [Show].
type View struct{ mime, markup, text string }

// HTML returns a view of HTML source, which is not escaped.
func HTML(source string) *View { return &View{"text/html", source, source} }

// Markdown returns a view of Markdown source, which may hold $LaTeX$.
func Markdown(source string) *View { return &View{"text/markdown", source, source} }

// richView returns a view that is HTML where that can be shown, and otherwise text.
func richView(markup, text string) *View { return &View{"text/html", markup, text} }

// String returns the view as plain text.
func (v *View) String() string { return v.text }

func (v *View) bundle() display.Bundle {
	b := display.Text(v.text)
	if v.mime != "" {
		b.Data[v.mime] = v.markup
	}
	return b
}
