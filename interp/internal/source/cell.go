// Package source holds the text of cells, and parses it.
package source

import (
	"go/token"
	"strings"
	"unicode/utf8"

	"github.com/kiln-nb/kiln/internal/origin"
)

// A Cell is the text that ran as In[Count].
type Cell struct {
	Count int
	Text  string
	Whole string        // the notebook's cell, of which Text is the Go between two magics; empty for the debugger's own
	files []*token.File // each is one line of our own, and then Text with parts blanked
}

// NewCell returns the cell In[count].
func NewCell(count int, text string) *Cell {
	return &Cell{Count: count, Text: strings.TrimPrefix(text, "\uFEFF")}
}

// Pos returns the place in c that the parser called pos, or zero if that lies elsewhere.
func (c *Cell) Pos(pos token.Pos) origin.Pos {
	for _, f := range c.files {
		if offset := int(pos) - f.Base(); offset >= 0 && offset <= f.Size() {
			return c.inFile(f, offset)
		}
	}
	return 0
}

// Offset returns the byte of Text that the parser called pos, or -1 if that lies elsewhere.
func (c *Cell) Offset(pos token.Pos) int {
	for _, f := range c.files {
		if offset := int(pos) - int(f.LineStart(2)); offset >= 0 && offset <= len(c.Text) {
			return offset
		}
	}
	return -1
}

func (c *Cell) inFile(f *token.File, offset int) origin.Pos {
	start := f.Offset(f.LineStart(2))
	at := f.PositionFor(f.Pos(min(max(offset, start), start+len(c.Text))), false)
	return origin.At(c.Count, at.Line-1, at.Column)
}

// At returns the place of a byte of Text.
func (c *Cell) At(offset int) origin.Pos {
	before := c.Text[:offset]
	return origin.At(c.Count, strings.Count(before, "\n")+1, offset-strings.LastIndexByte(before, '\n'))
}

// quoteReach is how many bytes of a long line are quoted on each side of the caret.
const quoteReach = 100

// Quote returns the line that holds pos, indented, above a caret at its column.
func (c *Cell) Quote(pos origin.Pos) string {
	line, n := "", 0
	for text := range strings.Lines(c.Text) {
		if n++; n == pos.Line() {
			line = strings.TrimRight(text, "\r\n")
			break
		}
	}
	column := min(max(pos.Column()-1, 0), len(line))
	before, after := strings.TrimLeft(line[:column], " \t"), line[column:]
	if len(before) > quoteReach {
		before = "..." + before[len(before)-quoteReach:]
	}
	if len(after) > quoteReach {
		after = after[:quoteReach] + "..."
	}
	tidy := func(s string) string { return strings.ReplaceAll(strings.ToValidUTF8(s, "?"), "\t", " ") }
	before = "    " + tidy(before)
	return before + tidy(after) + "\n" + strings.Repeat(" ", utf8.RuneCountInString(before)) + "^"
}

// An Error is a reason why a cell does not compile.
type Error struct {
	Pos     origin.Pos // zero if it concerns the whole cell
	Message string
}

func (e Error) Error() string {
	if e.Pos == 0 {
		return e.Message
	}
	return e.Pos.String() + ": " + e.Message
}

// Errors lists a cell's errors in the order of their positions.
type Errors []Error

func (e Errors) Error() string { return e[0].Error() }

// Release takes a cell that will not run out of the set that it was parsed into.
func (c *Cell) Release(fset *token.FileSet) {
	for _, f := range c.files {
		fset.RemoveFile(f)
	}
	c.files = nil
}
