package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// cells is one column as text. It keeps no string for each cell, which the collector would have to trace.
type cells struct {
	name    string
	isIndex bool
	text    []byte
	joined  string // text, once it is complete
	ends    []int32
	lines   []int32
}

func (c *cells) at(i int) string {
	if i == 0 {
		return c.joined[:c.ends[0]]
	}
	return c.joined[c.ends[i-1]:c.ends[i]]
}

// errorAt names a cell, and then says what is wrong with it.
func (c *cells) errorAt(i int, format string, args ...any) error {
	return fmt.Errorf("line %d, column %s: %s %s", c.lines[i], quote(c.name), quote(c.at(i)), fmt.Sprintf(format, args...))
}

// A grid is a table's data rows, as text.
type grid struct {
	separator rune
	header    row
	model     row // the header, or else the first row: the others must be as wide
	fewest    int // cells that a row must have
	columns   []*cells
	lines     []int32
	mostCells int
	// endsAfterGap is set if an empty row comes before the last one.
	endsAfterGap bool
	// hashIsData is set where the first column is text, which may start with "# ".
	hashIsData bool
}

func split(text []byte, mostCells int) (*grid, error) {
	separator, text, err := chooseSeparator(text)
	if err != nil {
		return nil, err
	}
	rows := newRowReader(text, separator)
	sample, err := rows.sample()
	if err != nil {
		return nil, err
	}
	header, start, err := findHeader(sample)
	if err != nil {
		return nil, err
	}
	g := &grid{separator: separator, header: header, mostCells: mostCells}
	if header.cells != nil {
		g.takeWidth(header)
	}
	for _, r := range sample {
		if r.line < start {
			continue
		}
		if err := g.add(r); err != nil {
			return nil, err
		}
	}
	for {
		r, err := rows.next()
		if errors.Is(err, io.EOF) {
			return g, g.finish()
		} else if err == nil {
			err = g.add(r)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (g *grid) takeWidth(r row) {
	g.model, g.fewest = r, r.extent()
	for range r.cells {
		g.columns = append(g.columns, &cells{})
	}
}

func (g *grid) add(r row) error {
	if g.columns == nil {
		g.takeWidth(r)
	}
	fits := len(r.cells) >= g.fewest && r.extent() <= len(g.columns)
	switch {
	case r.isComment() && !g.hashIsData, !fits && (r.extent() == 0 || strings.HasPrefix(r.cells[0], "#")):
		return nil
	case !fits:
		return fmt.Errorf(`line %d, %s, has %d fields, and line %d has %d; give each row the same number, quote a value that holds %q, or start a note with "# "`,
			r.line, quote(strings.Join(r.cells, string(g.separator))), len(r.cells), g.model.line, len(g.columns), g.separator)
	case len(g.lines) == 0 && g.header.cells != nil && isRule(r):
		return nil
	case len(g.lines) == 0:
		g.hashIsData = isWord(r.cells[0])
	}
	if g.lines = append(g.lines, int32(r.line)); len(g.lines)*len(g.columns) > g.mostCells {
		return fmt.Errorf("by line %d it has more than the %d cells that fit in memory; split it", r.line, g.mostCells)
	}
	for i, c := range g.columns {
		if i < len(r.cells) {
			c.text = append(c.text, r.cells[i]...)
		}
		c.ends = append(c.ends, int32(len(c.text)))
	}
	g.endsAfterGap = r.afterGap
	return nil
}

// isRule reports whether r only underlines the header.
func isRule(r row) bool {
	return len(r.cells) > 1 && all(r.cells, func(s string) bool { return strings.Trim(s, "-=:") == "" })
}

// finish names the columns, and drops those that have neither name nor values.
func (g *grid) finish() error {
	for i, c := range g.columns {
		c.joined, c.text, c.lines = string(c.text), nil, g.lines
		if g.header.cells != nil {
			c.name = unguard(g.header.cells[i])
		}
	}
	g.columns = slices.DeleteFunc(g.columns, func(c *cells) bool { return c.name == "" && c.joined == "" })
	if len(g.columns) == 0 {
		return errors.New("it is empty")
	}
	g.columns[0].isIndex = g.columns[0].name == "" && len(g.columns) > 1 && all(g.columns[1:], func(c *cells) bool { return c.name != "" })
	nameUniquely(g.columns)
	return g.checkFooter()
}
