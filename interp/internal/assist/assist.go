// Package assist completes, describes and assesses code that is being typed.
//
// A half-typed cell is mended until it parses, and then checked against the
// session like any other, so the answers come from the same types as its errors.
package assist

import (
	"go/token"
	"strings"
	"unicode"

	"github.com/kiln-nb/kiln/internal/cell"
	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/magic"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// An Assistant serves one session. It is not safe for concurrent use, with itself or with the checker.
type Assistant struct {
	session   *check.Session
	commented []*source.Cell // the cells that ran and may hold doc comments
}

var _ cell.Assistant = (*Assistant)(nil)

// New returns an assistant for session.
func New(session *check.Session) *Assistant { return &Assistant{session: session} }

// Remember keeps the doc comments of a cell that has been compiled.
func (a *Assistant) Remember(c *source.Cell) {
	if strings.Contains(c.Text, "//") || strings.Contains(c.Text, "/*") {
		a.commented = append(a.commented, c)
	}
}

// Assess implements cell.Assistant.
func (a *Assistant) Assess(code string) cell.Assessment {
	if len(code) > source.MaxBytes {
		return cell.Assessment{Status: cell.Invalid}
	}
	if _, ok := Question(code); ok {
		return cell.Assessment{Status: cell.Complete}
	}
	text, magics := withoutMagics(code)
	head := scan(text)
	more := cell.Assessment{Status: cell.Incomplete, Indent: strings.Repeat("\t", len(head.open))}
	switch last := head.last(); {
	case head.stray:
		return cell.Assessment{Status: cell.Invalid}
	case head.inComment && text[last.offset+1] == '*', head.inString && text[last.offset] == '`':
		return cell.Assessment{Status: cell.Incomplete}
	case !head.inString && (len(head.open) > 0 || head.continues):
		return more
	case !parses(text):
		return cell.Assessment{Status: cell.Invalid}
	}
	for _, m := range magics { // as the body of a cell magic could always go on, an empty line ends it
		if strings.HasPrefix(m.Magic, "%%") && !strings.HasSuffix(strings.TrimRight(code, " \t"), "\n") {
			return more
		}
	}
	return cell.Assessment{Status: cell.Complete}
}

func parses(text string) bool {
	_, err := source.NewCell(0, text).Parse(token.NewFileSet())
	return err == nil
}

// withoutMagics blanks all that is not Go, which keeps positions.
func withoutMagics(code string) (string, []magic.Part) {
	text := []byte(code)
	if strings.HasPrefix(code, "\uFEFF") {
		blank(text[:len("\uFEFF")])
	}
	var magics []magic.Part
	lines := splitLines(text)
	for _, part := range magic.Split(code, nil) {
		if part.Magic != "" {
			magics = append(magics, part)
			for _, line := range lines[part.Line-1:][:1+strings.Count(part.Text, "\n")] {
				blank(line)
			}
		}
	}
	return string(text), magics
}

// magicAt returns the magic's line up to the cursor, if the cursor is on one.
func magicAt(code string, cursor int, magics []magic.Part) (typed string, ok bool) {
	line := 1 + strings.Count(code[:cursor], "\n")
	for _, m := range magics {
		if m.Line == line {
			return strings.TrimLeft(code[strings.LastIndexByte(code[:cursor], '\n')+1:cursor], " \t\uFEFF"), true
		}
	}
	return "", false
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordAt returns the bounds of the letters and digits around the cursor.
func wordAt(text string, cursor int) (start, end int) {
	return len(strings.TrimRightFunc(text[:cursor], inWord)), len(text) - len(strings.TrimLeftFunc(text[cursor:], inWord))
}
