package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The separator and the header are chosen from the start of a file: this many rows, or fewer if they are long.
const (
	sampleRows  = 1000
	sampleBytes = 1 << 18
)

var (
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([^"\n])"?[,;\t ]*\n`)
	quotedField   = regexp.MustCompile(`(^|[,;|\s])"(?:[^"]|"")*"`)
)

// chooseSeparator returns the separator, and the text without a line that names it.
func chooseSeparator(text []byte) (rune, []byte, error) {
	if m := separatorLine.FindSubmatch(text); m != nil {
		// The line's end stays, so that the rest keep their numbers.
		return []rune(string(m[1]))[0], text[len(m[0])-1:], nil
	}
	lines := sampleLines(text)
	// Commas are also decimal marks and punctuation, so they lose a tie.
	best, longest := ',', 0
	for _, separator := range "\t;|," {
		if run := longestRun(lines, separator); run > longest {
			best, longest = separator, run
		}
	}
	switch {
	case best == ',' && longest > 0 && isOneColumn(lines):
		return ';', text, nil
	case longest > 0 || len(lines) == 0:
		return best, text, nil
	}
	// numpy.savetxt separates by spaces unless it is told otherwise.
	last := lines[len(lines)-1]
	fields := strings.Fields(last)
	isPlain := func(s string) bool { _, err := strconv.ParseFloat(s, 64); return err == nil }
	if len(fields) < 2 || !all(fields, isPlain) {
		return ',', text, nil
	}
	if !all(lines[min(1, len(lines)-1):], isNumber) {
		return ' ', text, nil
	}
	if len(strings.Fields(lines[0])) == len(fields) {
		return 0, nil, fmt.Errorf(`%s may be one number or %d; make the first line "sep=;" for one, or "sep= " for %[2]d`, quote(last), len(fields))
	}
	return ',', text, nil
}

// sampleLines returns the first lines that are neither blank nor comments, with quoted fields masked.
func sampleLines(text []byte) []string {
	end := min(len(text), sampleBytes)
	if rest := bytes.IndexByte(text[end:], '\n'); rest >= 0 {
		text = text[:end+rest]
	}
	var lines []string
	for line := range strings.Lines(string(quotedField.ReplaceAll(text, []byte("${1}q")))) {
		if strings.Trim(line, " \n") != "" && !strings.HasPrefix(line, "# ") && len(lines) < sampleRows {
			lines = append(lines, strings.Trim(line, " \n"))
		}
	}
	return lines
}

// longestRun counts the most lines in a row that the separator splits equally.
func longestRun(lines []string, separator rune) int {
	var longest, run, previous int
	for _, line := range lines {
		n := strings.Count(line, string(separator))
		if n != previous {
			run, previous = 0, n
		}
		if n > 0 {
			run++
		}
		longest = max(longest, run)
	}
	return longest
}

// isOneColumn reports whether the lines are one name over numbers, so that their commas separate nothing.
func isOneColumn(lines []string) bool {
	first := slices.IndexFunc(lines, isNumber)
	return first > 0 && !strings.Contains(lines[first-1], ",") &&
		all(lines[first:], func(s string) bool { return isNumber(s) || isMissing(s) })
}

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
