package magic

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"
	"unicode"
)

// A Part is one magic of a cell, or the Go between two.
type Part struct {
	// Magic is the name as written, such as "%env", "%%time" or "!", and empty for Go.
	// One that starts with %% applies to all the parts after it.
	Magic string
	// Text is the magic's arguments, the shell command, or the Go.
	Text string
	// Line is the line of the cell on which the part starts, from 1.
	Line int
}

// Source returns a Go part after enough empty lines to keep its positions.
func (p Part) Source() string { return strings.Repeat("\n", p.Line-1) + p.Text }

// Split separates a cell into magics and Go, in the order written. It does not
// check that the magics exist. Go that is only comments is left out, unless the cell has no magic.
//
// A magic is a line that starts with % or ! where a top-level statement could.
// A last line such as !done is Go if the name is one that declared knows, or
// that the cell's Go mentions. declared may be nil.
func Split(cell string, declared func(name string) bool) []Part {
	cell = strings.TrimPrefix(cell, "\uFEFF")
	s := splitter{cell: []byte(cell), declared: declared, mentioned: map[string]bool{}}
	var parts []Part
	for start, line := 0, 1; ; {
		at, hasGo := s.nextMagic(start)
		if hasGo || start == 0 && at == len(cell) {
			parts = append(parts, Part{Text: cell[start:at], Line: line})
		}
		if at == len(cell) {
			return parts
		}
		line += strings.Count(cell[start:at], "\n")
		part, size := readMagic(cell[at:])
		part.Line, start = line, at+size
		parts, line = append(parts, part), line+strings.Count(cell[at:start], "\n")
	}
}

type splitter struct {
	cell      []byte
	declared  func(string) bool
	mentioned map[string]bool
}

// nextMagic returns the offset of the first line from start on that is a magic, or the cell's length.
func (s *splitter) nextMagic(start int) (offset int, hasGo bool) {
	text := s.cell[start:]
	file := token.NewFileSet().AddFile("", -1, len(text))
	var lexer scanner.Scanner
	lexer.Init(file, text, nil, 0) // errors are for the parser to report
	previous, depth := token.SEMICOLON, 0
	inHeader := false // of an if, for or switch, whose semicolons end no statement
	for ; ; hasGo = true {
		pos, tok, word := lexer.Scan()
		switch tok {
		case token.EOF:
			return len(s.cell), hasGo
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
		case token.IF, token.FOR, token.SWITCH:
			inHeader = inHeader || depth == 0
		case token.SEMICOLON:
			inHeader = inHeader && (depth != 0 || previous != token.RBRACE)
		case token.IDENT:
			s.mentioned[word] = s.mentioned[word] || previous != token.PERIOD
		case token.REM, token.NOT:
			if depth == 0 && previous == token.SEMICOLON && !inHeader {
				at := file.Offset(pos)
				if line, ok := lineStart(text, at); ok && (tok == token.REM || !s.isNegation(text[at:])) {
					return start + line, hasGo
				}
			}
		}
		previous = tok
	}
}

// lineStart returns where the line starts, if only blanks come before offset on it.
func lineStart(text []byte, offset int) (int, bool) {
	for offset > 0 && (text[offset-1] == ' ' || text[offset-1] == '\t') {
		offset--
	}
	return offset, offset == 0 || text[offset-1] == '\n'
}

// longestNegation bounds the text that is tried as an expression, so that splitting stays linear.
const longestNegation = 2000

// isNegation reports whether rest, which runs from a ! to the end of the cell, is a final Go expression.
func (s *splitter) isNegation(rest []byte) bool {
	if bytes.HasPrefix(rest, []byte("!!")) {
		return true
	}
	if len(rest) < 2 || len(rest) > longestNegation || rest[1] == ' ' {
		return false
	}
	expr, err := parser.ParseExpr(string(rest))
	if err != nil {
		return false
	}
	for n := range ast.Preorder(expr) {
		switch n := n.(type) {
		case *ast.CallExpr: // no shell would take it
			return true
		case *ast.Ident:
			return s.mentioned[n.Name] || s.declared != nil && s.declared(n.Name)
		}
	}
	return true
}

// readMagic reads the magic that text starts with, and says how many bytes it takes.
func readMagic(text string) (part Part, size int) {
	isShell := strings.HasPrefix(strings.TrimLeft(text, " \t"), "!")
	for line := range strings.Lines(text) {
		size += len(line)
		if !isShell || !strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`) {
			break
		}
	}
	written := strings.TrimSpace(strings.ReplaceAll(text[:size], "\r\n", "\n"))
	end := strings.IndexFunc(written, unicode.IsSpace)
	if isShell {
		end = 1
	} else if end < 0 {
		end = len(written)
	}
	return Part{Magic: written[:end], Text: strings.TrimSpace(written[end:])}, size
}
