package tensor

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/kiln-nb/kiln/internal/erased"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/tensor/internal/table"
)

// How much of a table is shown.
const (
	rowsAtEachEnd    = 5
	columnsAtEachEnd = 10
	shownRunes       = 40
	leftOut          = -1
)

func init() {
	erased.TablePreview = func(t any) (string, [][]string) { return t.(*Table).preview() }
}

// String returns t's size, names and dtypes, and its first and last rows.
func (t *Table) String() string {
	if t == nil {
		return "<nil>"
	}
	title, rows := t.preview()
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")+"\t") // a Builder does not fail
	}
	_ = w.Flush()
	return strings.TrimSuffix(title+"\n"+b.String(), "\n")
}

// preview returns the names, the dtypes and some rows, each after a label. It allows for a table that its user has changed.
func (t *Table) preview() (title string, rows [][]string) {
	length := 0
	for _, name := range t.Names {
		if c := t.Columns[name]; c != nil && c.Rank() == 1 {
			length = max(length, c.Size())
		}
	}
	shown := ends(length, rowsAtEachEnd)
	rows = [][]string{{""}, {""}}
	for _, i := range shown {
		label := "…"
		if i != leftOut {
			label = strconv.Itoa(i)
		}
		rows = append(rows, []string{label})
	}
	for _, j := range ends(len(t.Names), columnsAtEachEnd) {
		var cells []string
		if j != leftOut {
			cells = t.previewColumn(t.Names[j], length, shown)
		}
		for i := range rows {
			cell := "…"
			if i < len(cells) {
				cell = cells[i]
			}
			rows[i] = append(rows[i], cell)
		}
	}
	return fmt.Sprintf("table [%d %d]", length, len(t.Names)), rows
}

func (t *Table) previewColumn(name string, length int, shown []int) []string {
	c := t.Columns[name]
	if c == nil {
		return []string{oneLine(name), "<nil>"}
	}
	if c.Rank() != 1 || c.Size() != length || c.DType().lanes() > 0 {
		return []string{oneLine(name), fmt.Sprint(c.DType(), c.Shape())}
	}
	cells := []string{oneLine(name), c.DType().String()}
	// One copy is far quicker than compiling a kernel for each end.
	values := c.column(name)
	levels, isText := t.Levels[name]
	if isText = isText && values.Kind == ir.Int64; isText {
		cells[1] = "text"
	}
	for _, i := range shown {
		if i == leftOut {
			cells = append(cells, "…")
			continue
		}
		switch bits := values.Bits[i]; {
		case isText && bits < uint64(len(levels)):
			cells = append(cells, oneLine(levels[bits]))
		case isText && int64(bits) == -1:
			cells = append(cells, "NA")
		case values.Kind == ir.Float64:
			cells = append(cells, strconv.FormatFloat(math.Float64frombits(bits), 'g', previewDigits(c.DType()), 64))
		default:
			cells = append(cells, string(table.AppendValue(nil, values.Kind, bits)))
		}
	}
	return cells
}

func previewDigits(d DType) int {
	if d == Float64 {
		return 10
	}
	return 6
}

// ends counts to n, with leftOut in place of the middle if that is long.
func ends(n, each int) []int {
	var indices []int
	for i := 0; i < n; i++ {
		if i == each && n > 2*each+1 {
			indices, i = append(indices, leftOut), n-each
		}
		indices = append(indices, i)
	}
	return indices
}

// oneLine shortens s, and spells out its control characters.
func oneLine(s string) string {
	if short := fmt.Sprintf("%.*s", shownRunes, s); len(short) < len(s) {
		s = short + "…"
	}
	if !strconv.CanBackquote(s) || strings.Contains(s, "\t") {
		return strconv.QuoteToGraphic(s)
	}
	return s
}
