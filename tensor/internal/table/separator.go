package table

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	if len(fields) < 2 || !slices.ContainsFunc(fields, isPlain) || !all(fields, func(s string) bool { return isPlain(s) || isMissingText(s) }) {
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
