package assist

import (
	"bytes"
	"errors"
	"go/token"
	"regexp"

	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// maxDroppedLines bounds how often a cell is parsed again to get past its errors.
const maxDroppedLines = 8

var declarationStart = regexp.MustCompile(`\n(func|type|const) `)

// examine visits the word that lies between start and end, spelled as name.
func (a *Assistant) examine(text string, start, end int, name string, visit func(*check.Spot)) {
	a.session.Examine(source.NewCell(0, mend(text[:start]+name, text[end:])), start, name, visit)
}

// mend returns a cell that starts like head, with the same positions, and parses as far as can be managed.
func mend(head, tail string) string {
	if parses(head + tail) {
		return head + tail
	}
	p, text := scan(head), []byte(head)
	for _, junk := range p.junk {
		blank(text[junk[0]:junk[1]])
	}
	text = append(text, p.closing()...)
	dropBrokenLines(text, bytes.Count(text, []byte("\n")))
	// Functions and types further down are in scope too.
	if at := declarationStart.FindStringIndex(tail); at != nil && parses(tail[at[0]:]) {
		text = append(text, tail[at[0]:]...)
	}
	return string(text)
}

// dropBrokenLines blanks those of the first n lines that have a syntax error, while that leaves brackets paired.
func dropBrokenLines(text []byte, n int) {
	lines := splitLines(text)
	for range maxDroppedLines {
		var errs source.Errors
		if _, err := source.NewCell(0, string(text)).Parse(token.NewFileSet()); !errors.As(err, &errs) {
			return
		}
		// A line that stops short is noticed only on the next.
		at := errs[0].Pos.Line() - 1
		if at > 0 && at <= n && stopsShort(lines[at-1]) {
			at--
		}
		if at < 0 || at >= n {
			return
		}
		if p := scan(string(bytes.TrimSpace(lines[at]))); p.stray || len(p.open) > 0 {
			return
		}
		blank(lines[at])
	}
}

func stopsShort(line []byte) bool {
	p := scan(string(line))
	return p.continues && len(p.open) == 0 && p.last().tok != token.COMMA && p.last().tok != token.COLON
}

// splitLines returns slices of text itself.
func splitLines(text []byte) [][]byte { return bytes.Split(text, []byte("\n")) }

func blank(text []byte) {
	for i, b := range text {
		if b != '\n' {
			text[i] = ' '
		}
	}
}
