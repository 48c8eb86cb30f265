package table

import (
	"fmt"
	"html"
	"strings"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/erased"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// Columns shows t's names and dtypes over its first and last rows.
func Columns(t *tensor.Table) display.Bundle {
	title, rows := erased.TablePreview(t)
	var b strings.Builder
	// The classes keep MathJax from reading what lies between two dollar signs.
	fmt.Fprintf(&b, "<div><b>%s</b></div><table class='tex2jax_ignore mathjax_ignore' style='margin:2px 0;font-size:12px;border-collapse:collapse;%s'>", title, style.Mono)
	for i, row := range rows {
		b.WriteString("<tr style='background-color:transparent'>")
		for j, cell := range row {
			switch text := html.EscapeString(cell); {
			case i == 0:
				fmt.Fprintf(&b, "<th style='%s'>%s</th>", cellStyle, text)
			case i == 1 || j == 0:
				writeIndex(&b, text)
			default:
				fmt.Fprintf(&b, "<td style='%s'>%s</td>", cellStyle, text)
			}
		}
		b.WriteString("</tr>")
	}
	b.WriteString("</table>")
	bundle := display.Text(t.String())
	bundle.Data["text/html"] = style.Block(b.String())
	return bundle
}
