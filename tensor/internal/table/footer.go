package table

import (
	"fmt"
	"regexp"
	"slices"
)

// mostNotes is how many rows without a number may hide a row of totals above them.
const mostNotes = 10

var totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|average|mean|sum|summe|gesamt|totale|totaal|somme|suma|итого|合计|合計)( \(.*\))?:?$`)

// checkFooter refuses last rows that would pass for data and probably are not.
func (g *grid) checkFooter() error {
	end := len(g.lines) - 1
	if end < 1 || len(g.columns) < 2 {
		return nil
	}
	if g.endsAfterGap && g.rowAt(end).filled() == 1 && isWord(g.rowAt(end).first()) {
		return fmt.Errorf("line %d, %s, may be a note or data; delete it, or else the empty row above it", g.lines[end], quote(g.rowAt(end).first()))
	}
	for i := end; i >= max(1, end-mostNotes); i-- {
		if r := g.rowAt(i); slices.ContainsFunc(r.cells, isNumber) {
			return g.checkTotals(i, g.columns[slices.Index(r.cells, r.first())], i == end && g.endsAfterGap)
		}
	}
	return nil
}

// checkTotals looks at row i, whose first value is in column c.
func (g *grid) checkTotals(i int, c *cells, afterGap bool) error {
	switch first := g.columns[0]; {
	case totalLabel.MatchString(c.at(i)) && !c.recurs(i):
		return c.errorAt(i, "looks like a row of totals; delete the row, or rename it if it is data")
	case afterGap && c != first && !first.recurs(i):
		return c.errorAt(i, "may be a total or data; delete its row, or else the empty row above it")
	}
	return nil
}

func (g *grid) rowAt(i int) (r row) {
	for _, c := range g.columns {
		r.cells = append(r.cells, c.at(i))
	}
	return r
}

// recurs reports whether cell i is like an earlier one, as a category is and a footer's label is not.
func (c *cells) recurs(i int) bool {
	for earlier := range i {
		if c.at(earlier) == c.at(i) {
			return true
		}
	}
	return false
}
