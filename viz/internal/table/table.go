// Package table shows a tensor as an HTML table.
package table

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const cellStyle = "padding:2px 9px;text-align:right;white-space:nowrap"

// HTML shows the values of t, which has some and no lanes, leaving out the middle of long axes.
func HTML(t *tensor.Tensor) string {
	var b strings.Builder
	take(t).write(&b)
	return b.String()
}

// write prints one table, in which the matrices of a stack follow one another.
func (s sample) write(b *strings.Builder) {
	axes := len(s.shape)
	fmt.Fprintf(b, "<table style='margin:2px 0;font-size:12px;border-collapse:collapse;%s'>", style.Mono)
	if axes > 0 {
		b.WriteString("<thead><tr>")
		if axes > 1 {
			writeIndex(b, "")
		}
		for _, column := range s.columns {
			writeIndex(b, indexText(column))
		}
		b.WriteString("</tr></thead>")
	}
	b.WriteString("<tbody>")
	cells := s.cells
	for i, matrix := range s.matrices {
		if matrix == gap {
			s.writeHeading(b, "⋮ "+style.Plural(s.matrices[i+1]-s.matrices[i-1]-1, "more matrix", "more matrices"))
			continue
		}
		if axes > 2 {
			s.writeHeading(b, matrixName(matrix, s.shape[:axes-2]))
		}
		for _, row := range s.rows {
			cells = s.writeRow(b, row, cells)
		}
	}
	b.WriteString("</tbody></table>")
}

// writeRow prints the first of cells, and returns the rest.
func (s sample) writeRow(b *strings.Builder, row int, cells []cell) []cell {
	b.WriteString("<tr style='background-color:transparent'>")
	if len(s.shape) > 1 {
		writeIndex(b, indexText(row))
	}
	for _, column := range s.columns {
		switch {
		case row == gap && column == gap:
			writeIndex(b, "⋱")
		case row == gap:
			writeIndex(b, "⋮")
		case column == gap:
			writeIndex(b, "⋯")
		default:
			fmt.Fprintf(b, "<td style='%s%s'>%s</td>", cellStyle, s.shade(cells[0].value), html.EscapeString(cells[0].text))
			cells = cells[1:]
		}
	}
	b.WriteString("</tr>")
	return cells
}

// shade tints a cell by its sign and size, so that patterns show at a glance.
func (s sample) shade(v float64) string {
	const strongest = 0.3
	switch {
	case !array.Finite(v):
		return fmt.Sprintf(";font-weight:bold;color:%s", style.Red)
	case v > 0:
		return ";background-color:" + style.Blue.Tint(v/s.largest*strongest)
	case v < 0:
		return ";background-color:" + style.Orange.Tint(math.Abs(v)/s.largest*strongest)
	}
	return ""
}

func (s sample) writeHeading(b *strings.Builder, text string) {
	fmt.Fprintf(b, "<tr style='background-color:transparent'><td colspan='%d' style='padding:6px 9px 2px;text-align:left'>%s</td></tr>",
		len(s.columns)+1, style.Muted(text))
}

func writeIndex(b *strings.Builder, text string) {
	fmt.Fprintf(b, "<th style='%s;font-weight:normal;color:%s'>%s</th>", cellStyle, style.Grey, text)
}

func indexText(i int) string {
	if i == gap {
		return ""
	}
	return fmt.Sprint(i)
}

// matrixName returns "[1, 2, :, :]" for a matrix's place among the leading axes.
func matrixName(flat int, leading []int) string {
	name := ":, :]"
	for axis := len(leading) - 1; axis >= 0; axis-- {
		name = fmt.Sprintf("%d, %s", flat%leading[axis], name)
		flat /= leading[axis]
	}
	return "[" + name
}
