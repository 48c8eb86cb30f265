package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The separator and the header are chosen from the start of a file: this many rows, or fewer if they are long.
const (
	sampleRows  = 1000
	sampleBytes = 1 << 18
)

func all[T any](values []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !holds(v) })
}

// A row is one record, with the spaces round its cells removed.
type row struct {
	cells    []string
	line     int
	afterGap bool // an empty row comes before it
}

// filled counts the cells that are not empty.
func (r row) filled() int {
	n := 0
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// extent counts the cells up to the last that is not empty.
func (r row) extent() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

// first returns the first cell that is not empty.
func (r row) first() string {
	if i := slices.IndexFunc(r.cells, func(s string) bool { return s != "" }); i >= 0 {
		return r.cells[i]
	}
	return ""
}

func (r row) isComment() bool {
	return strings.HasPrefix(r.cells[0], "# ") || len(r.cells) == 1 && r.cells[0] == "#"
}

// A rowReader yields the rows that are not empty.
type rowReader struct {
	text    []byte
	records *csv.Reader
	recheck *bufio.Reader
}

func newRowReader(text []byte, separator rune) *rowReader {
	records := newRecords(bytes.NewReader(text), separator)
	records.LazyQuotes = true // for inches and the like, inside a field that is not quoted
	return &rowReader{text: text, records: records, recheck: bufio.NewReader(nil)}
}

func newRecords(r io.Reader, separator rune) *csv.Reader {
	records := csv.NewReader(r)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = separator, -1, true
	records.TrimLeadingSpace = separator != '\t'
	return records
}

// next returns a row whose cells last until the next call, or io.EOF.
func (r *rowReader) next() (row, error) {
	for afterGap := false; ; afterGap = true {
		start := r.records.InputOffset()
		cells, err := r.records.Read()
		if err != nil {
			return row{}, err
		}
		raw := r.text[start:r.records.InputOffset()]
		line, _ := r.records.FieldPos(0)
		hasQuote := bytes.IndexByte(raw, '"') >= 0
		if hasQuote && r.hasOpenQuote(raw, cells) {
			return row{}, fmt.Errorf("line %d opens a quote that does not close at the end of a field; close it, and double any quote inside it", line)
		}
		if r.records.Comma == ' ' && len(cells) > 1 && cells[0] == "#" {
			cells = cells[1:]
			cells[0] = "# " + cells[0]
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		// A lone "" is how a table of one column tells a missing value from an empty row.
		if next := (row{cells, line, afterGap || raw[0] == '\n'}); next.extent() > 0 || hasQuote && len(cells) == 1 {
			return next, nil
		}
	}
}

// hasOpenQuote reports whether lenient reading let a field swallow later lines, or run into the end of the file.
func (r *rowReader) hasOpenQuote(raw []byte, cells []string) bool {
	if raw[len(raw)-1] == '\n' && !slices.ContainsFunc(cells, func(s string) bool { return strings.Contains(s, "\n") }) {
		return false
	}
	r.recheck.Reset(bytes.NewReader(raw))
	_, err := newRecords(r.recheck, r.records.Comma).Read()
	return errors.Is(err, csv.ErrQuote)
}

// sample reads the first rows.
func (r *rowReader) sample() ([]row, error) {
	const fewest = 20
	var rows []row
	for len(rows) < fewest || len(rows) < sampleRows && r.records.InputOffset() < sampleBytes {
		next, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(next.cells) > mostColumns {
			return nil, fmt.Errorf("line %d has %d columns, and a table may have %d", next.line, len(next.cells), mostColumns)
		}
		next.cells = slices.Clone(next.cells)
		rows = append(rows, next)
	}
	return rows, nil
}
