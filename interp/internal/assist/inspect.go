package assist

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/interp/internal/check"
	"github.com/kiln-nb/kiln/interp/internal/magic"
	"github.com/kiln-nb/kiln/interp/internal/source"
)

// maxCalls bounds how many enclosing calls are tried.
const maxCalls = 4

// Inspect implements cell.Assistant.
func (a *Assistant) Inspect(code string, cursor int) string {
	if len(code) > source.MaxBytes {
		return ""
	}
	text, magics := withoutMagics(code)
	if line, ok := magicAt(code, cursor, magics); ok {
		return describeMagic(line + code[cursor:])
	}
	head := scan(text[:cursor])
	var named string
	if !head.inString && !head.inComment {
		var isFunc bool
		named, isFunc = a.describeWord(text, cursor)
		// Right after an argument the user is still typing the call.
		if _, end := wordAt(text, cursor); named != "" && (isFunc || cursor < end) {
			return named
		}
	}
	tried := 0
	for _, b := range slices.Backward(head.open) {
		if b.tok == token.LBRACE && b.before.tok == token.RPAREN || tried == maxCalls {
			break // a function's body is no argument
		}
		if callee, ok := head.callee(b); ok {
			tried++
			if described, _ := a.describeWord(text, callee); described != "" {
				return described
			}
		}
	}
	return named
}

// callee returns where the name stands that b follows, in f( or f[T](.
func (p *prefix) callee(b level) (offset int, ok bool) {
	if b.tok != token.LPAREN {
		return 0, false
	}
	depth := 0
	for _, l := range slices.Backward(p.lexemes) {
		switch {
		case l.offset >= b.offset:
		case l.tok == token.RBRACK:
			depth++
		case l.tok == token.LBRACK && depth > 0:
			depth--
		case depth == 0:
			return l.offset, l.tok == token.IDENT
		}
	}
	return 0, false
}

func (a *Assistant) describeWord(text string, cursor int) (described string, isFunc bool) {
	start, end := wordAt(text, cursor)
	if name := text[start:end]; token.IsIdentifier(name) {
		a.examine(text, start, end, name, func(spot *check.Spot) {
			if obj := spot.Object(); obj != nil {
				described = a.describe(obj, spot)
				switch obj.(type) {
				case *types.Func, *types.Builtin:
					isFunc = true
				}
			}
		})
	}
	return described, isFunc
}

func describeMagic(line string) string {
	name := "!"
	if words := strings.Fields(line); len(words) > 0 && line[0] != '!' {
		name = words[0]
	}
	help, _ := magic.Help(name)
	return help
}

// Question returns the name in a cell that is only "name?" or "?name".
func Question(code string) (name string, ok bool) {
	code = strings.TrimSpace(code)
	name = strings.Trim(code, "? ")
	if name == code || name == "" || strings.Contains(name, "\n") {
		return "", false
	}
	if name[0] == '%' || name[0] == '!' { // a command may well end with a question mark
		_, ok = magic.Help(name)
		return name, ok
	}
	last := scan(name).last()
	return name, last.tok == token.IDENT && parses(name)
}
