package assist

import (
	"go/scanner"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

type lexeme struct {
	tok    token.Token
	offset int
}

// A level is a bracket that is still open, or the top of the cell.
type level struct {
	lexeme
	before lexeme // the token in front of the bracket
	// lacks is what the statement in progress needs to be whole: a body, or a case's colon.
	lacks string
}

// A prefix is what the tokens of a cell tell about the place where they end.
type prefix struct {
	top                 level
	open                []level
	lexemes             []lexeme
	junk                [][2]int // stretches that keep the text from parsing
	stray               bool     // a bracket closes none, or can no longer be closed
	inString, inComment bool
	continues           bool // a line cannot end here
}

var closers = map[token.Token]token.Token{token.LPAREN: token.RPAREN, token.LBRACK: token.RBRACK, token.LBRACE: token.RBRACE}

func scan(text string) *prefix {
	p := new(prefix)
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	s.Init(file, []byte(text), nil, scanner.ScanComments)
	var previous lexeme
	for {
		pos, tok, literal := s.Scan()
		l := lexeme{tok, file.Offset(pos)}
		if tok == token.EOF {
			break
		}
		if tok != token.COMMENT {
			p.continues = tok != token.SEMICOLON && tok != token.ILLEGAL
			if l.offset == len(text) { // the semicolon that the end brings
				break
			}
			p.take(l, previous, literal == "\n")
			previous = l
		}
		p.lexemes = append(p.lexemes, l)
	}
	switch rest := text[p.last().offset:]; p.last().tok {
	case token.STRING, token.CHAR:
		_, err := strconv.QuotedPrefix(rest)
		p.inString = err != nil
	case token.COMMENT:
		p.inComment = rest[1] == '/' && !strings.Contains(rest, "\n") || rest[1] == '*' && !strings.Contains(rest[2:], "*/")
	}
	return p
}

func (p *prefix) last() lexeme {
	if len(p.lexemes) == 0 {
		return lexeme{}
	}
	return p.lexemes[len(p.lexemes)-1]
}

func (p *prefix) innermost() *level {
	if len(p.open) == 0 {
		return &p.top
	}
	return &p.open[len(p.open)-1]
}

func (p *prefix) take(l, previous lexeme, endsLine bool) {
	current := p.innermost()
	switch l.tok {
	case token.LPAREN, token.LBRACK, token.LBRACE:
		if l.tok == token.LBRACE {
			current.lacks = ""
		}
		p.open = append(p.open, level{lexeme: l, before: previous})
	case token.RPAREN, token.RBRACK, token.RBRACE:
		if closers[current.tok] == l.tok {
			p.open = p.open[:len(p.open)-1]
		} else {
			p.stray, p.junk = true, append(p.junk, [2]int{l.offset, l.offset + 1})
		}
	case token.IF, token.FOR, token.SWITCH, token.FUNC:
		current.lacks = "{}"
	case token.CASE:
		current.lacks = ":"
	case token.COLON:
		current.lacks = ""
	case token.GO, token.DEFER: // the parser drops what follows them unless it is a call
		p.junk = append(p.junk, [2]int{l.offset, l.offset + len(l.tok.String())})
	case token.SEMICOLON:
		if endsLine {
			p.endLine(l.offset)
		}
	}
}

// endLine gives up the calls and indices that a line left open with no comma.
func (p *prefix) endLine(offset int) {
	groups := []token.Token{token.IMPORT, token.VAR, token.CONST, token.TYPE}
	from := offset
	for b := p.innermost(); b.tok == token.LBRACK || b.tok == token.LPAREN && !slices.Contains(groups, b.before.tok); b = p.innermost() {
		p.stray, from = true, b.offset
		p.open = p.open[:len(p.open)-1]
	}
	p.junk = append(p.junk, [2]int{from, offset})
	p.innermost().lacks = ""
}

// closing returns the text that ends all that is open.
func (p *prefix) closing() string {
	var text strings.Builder
	for _, b := range slices.Backward(p.open) {
		text.WriteString(b.lacks + closers[b.tok].String())
	}
	return text.String() + p.top.lacks
}

// inImport reports whether the last token is the path of an import.
func (p *prefix) inImport() bool {
	if p.innermost().before.tok == token.IMPORT {
		return true
	}
	recent := p.lexemes[max(len(p.lexemes)-3, 0):] // there may be a name between
	return slices.ContainsFunc(recent, func(l lexeme) bool { return l.tok == token.IMPORT })
}
