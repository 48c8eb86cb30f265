package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A body describes the data at the end of the sample, against which the rows at the top are judged.
type body struct {
	extent    int    // the usual number of cells, without empty ones at the end
	hasValues []bool // for each column, whether it is mostly numbers, dates or truth values
}

func describeBody(rows []row) body {
	var b body
	var lead []int
	extents := map[int]int{}
	for _, r := range rows[len(rows)/2:] {
		n := r.extent()
		if extents[n]++; extents[n] > extents[b.extent] || extents[n] == extents[b.extent] && n > b.extent {
			b.extent = n
		}
		for i, cell := range r.cells[:n] {
			if i == len(lead) {
				lead = append(lead, 0)
			}
			if isValue(cell) {
				lead[i] += 2 // so that a stray word in a short table does not outvote them
			} else if !isMissing(cell) {
				lead[i]--
			}
		}
	}
	for _, n := range lead {
		b.hasValues = append(b.hasValues, n > 0)
	}
	return b
}

// count returns how many of r's cells are values, and how many are words that stand over values.
func (b body) count(r row) (values, labels int) {
	for i, cell := range r.cells {
		if isValue(cell) {
			values++
		} else if i < len(b.hasValues) && b.hasValues[i] && !isMissing(cell) {
			labels++
		}
	}
	return values, labels
}

// findHeader returns the header, which has no cells if there is none, and the line on which the data starts.
func findHeader(sample []row) (header row, start int, err error) {
	rows := slices.DeleteFunc(slices.Clone(sample), func(r row) bool { return r.isComment() || r.extent() == 0 })
	if len(rows) == 0 {
		return row{}, 0, errors.New("it is empty")
	}
	b := describeBody(rows)
	top := b.skipNotes(rows)
	first := rows[top]
	if b.extent == 1 && !b.hasValues[0] && len(rows) > top+1 && rows[top+1].afterGap {
		return row{}, 0, fmt.Errorf("line %d, %s, may be a title or the header; delete it, or else the empty row below it", first.line, quote(first.first()))
	}
	if is, err := b.isHeader(rows[top:]); is || err != nil {
		return first, first.line + 1, err
	}
	at := slices.IndexFunc(sample, func(r row) bool { return r.line == first.line })
	for at > 0 && sample[at-1].extent() == 0 {
		at--
	}
	if at == 0 {
		return row{}, 0, nil
	}
	above, start := sample[at-1], sample[at].line
	switch {
	case above.isComment():
		// numpy.savetxt writes its header as a comment.
		above.cells = slices.Concat([]string{strings.TrimSpace(above.cells[0][1:])}, above.cells[1:])
		if above.extent() != first.extent() && len(above.cells) != len(first.cells) {
			return row{}, start, nil
		}
	case first.afterGap || strings.HasPrefix(above.cells[0], "#"):
		return row{}, start, nil
	}
	return above, start, nil
}

// skipNotes returns the index of the first row that is not a title or a note.
func (b body) skipNotes(rows []row) int {
	top, widest := 0, 0
	if b.extent == 1 {
		// A title is as wide as the header here, so only an empty row sets it apart.
		for i := 0; i < len(rows) && b.isNames(rows[i]); i++ {
			if rows[i].afterGap {
				top = i
			}
		}
		return top
	}
	for i, r := range rows[:len(rows)-1] {
		// Names over values outrank whatever is narrower above them.
		if b.isNames(r) && len(r.cells) >= b.extent {
			if r.filled() > widest || r.afterGap && widest <= 2 && top < i && !b.isNames(rows[top]) {
				top = i
			}
			if 2*r.filled() > b.extent && r.extent() >= b.extent {
				break
			}
		}
		if r.filled() > 1 && isValue(r.first()) {
			break
		}
		widest = max(widest, r.filled())
	}
	for top < len(rows)-1 && b.isNote(rows[top], rows[top+1]) {
		top++
	}
	return top
}

func (b body) isNames(r row) bool {
	values, labels := b.count(r)
	return values == 0 && labels > 0
}

func (b body) isNote(r, next row) bool {
	if strings.HasPrefix(r.cells[0], "#") && len(r.cells[0]) > 1 && b.isNames(next) {
		return true
	}
	// A spreadsheet pads a note with empty cells. Then only the names that follow it tell it from a header.
	isShort := len(r.cells) < b.extent || r.extent() < b.extent && next.afterGap && all(next.cells[:next.extent()], isWord)
	return isWord(r.first()) && (r.filled() == 1 && r.extent() < b.extent ||
		isShort && (next.afterGap || strings.HasPrefix(r.cells[0], "#")))
}

// isHeader reports whether the first of rows holds names.
func (b body) isHeader(rows []row) (bool, error) {
	r := rows[0]
	values, labels := b.count(r)
	if values == 0 {
		return slices.ContainsFunc(r.cells, isWord), nil
	}
	if len(rows) == 1 {
		return false, nil
	}
	below := rows[1]
	byPeriods, perhapsByPeriods := namesPeriods(r, rows[1:])
	switch {
	case labels > values, byPeriods, r.cells[0] == "" && countsFrom(0, r.cells[1:]) && below.cells[0] != "":
		return true, nil
	case labels > 0, perhapsByPeriods, isCountOverDecimals(r, below):
		return false, fmt.Errorf(`line %d, %s, may be a header or data; start it with "# " if it is the header, or else put a header above it`,
			r.line, quote(strings.Join(r.cells, ", ")))
	}
	return false, nil
}

// namesPeriods reports whether r names its columns by years or dates, as in "country,2023,2024". It surely does
// if those are rare beneath it, as when an amount happens to be 1900. It does not if there is nothing else.
func namesPeriods(r row, below []row) (surely, perhaps bool) {
	if isValue(r.cells[0]) || slices.ContainsFunc(r.cells, func(s string) bool { return isValue(s) && !isPeriod(s) }) {
		return false, false
	}
	surely = true
	for i, name := range r.cells {
		if !isValue(name) {
			continue
		}
		periods, others := 0, 0
		for _, next := range below {
			if i < len(next.cells) && isPeriod(next.cells[i]) {
				periods++
			} else if i < len(next.cells) && !isMissing(next.cells[i]) {
				others++
			}
		}
		surely, perhaps = surely && periods <= others, perhaps || others > 0
	}
	return surely, perhaps
}

func isPeriod(s string) bool {
	year, err := strconv.Atoi(s)
	return err == nil && year >= 1800 && year <= 2200 || isDate(s)
}

// isCountOverDecimals reports whether r looks like numbered columns, as in "0,1,2", "id,1,2" or "nm,400,450,500".
func isCountOverDecimals(r, below row) bool {
	const fewest = 3
	if len(r.cells) < fewest || len(below.cells) != len(r.cells) {
		return false
	}
	names := r.cells
	if !isValue(names[0]) {
		names = names[1:]
	}
	counts := countsFrom(0, names) || countsFrom(1, names) && len(names) < len(r.cells) || len(names) >= fewest && risesEvenly(names)
	return counts && all(below.cells[1:], func(s string) bool { return strings.ContainsAny(s, ".,") })
}

// countsFrom reports whether cells count up, as the names that pandas gives to unnamed columns do.
func countsFrom(first int, cells []string) bool { return countsBy(first, 1, cells) }

func risesEvenly(cells []string) bool {
	first, _ := strconv.Atoi(cells[0]) // countsBy finds what is no integer
	second, _ := strconv.Atoi(cells[1])
	return second > first && countsBy(first, second-first, cells)
}

func countsBy(first, step int, cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(first+i*step) {
			return false
		}
	}
	return true
}
