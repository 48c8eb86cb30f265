// Package highlight colours generated source as HTML.
package highlight

import (
	"fmt"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	cKeywords = `if|else|for|while|do|switch|case|default|break|continue|return|goto|typedef|struct|union|enum|static|inline|INLINE|` +
		`extern|const|volatile|restrict|sizeof|kernel|buffer|step|__attribute__|__restrict|__global__|__kernel|__global|__local|__shared__`
	cTypes = `void|_Bool|char|short|long|signed|unsigned|double|half|_Float16|size_t|` +
		`(?:bool|index|(?:u?int|b?float)\d*|(?:[fiub]|bf)(?:8|16|32|64)(?=x))(?:x\d+|_t)?`
	slashComments = `//[^\n]*|/\*[\s\S]*?\*/`
)

// lexers know what Kiln's printers write, and Go. The one for C and its dialects also serves for any other.
// Chroma's own lexers come only with some 250 others, all loaded at start-up.
var lexers = map[string]func() chroma.Lexer{
	"":   newLexer(cKeywords, cTypes, slashComments),
	"ir": newLexer(`tuned|kernel|buffer|group|for|lanes|while|if|else|step|load|store|atomic|update|barrier|check|bound`, cTypes, slashComments),
	"go": newLexer(`break|case|const|continue|default|defer|else|for|func|go|goto|if|map|range|return|struct|switch|type|var`,
		`any|bool|byte|string|(?:u?int|float|complex)\d*`, slashComments),
	"wgsl": newLexer(`break|const|continue|continuing|else|fn|for|if|let|loop|return|var|while`, `array|atomic|bool|vec\d|[fiu]32`, slashComments),
	"llvm": newLexer(`define|declare|br|ret|phi|call|load|store|atomicrmw|cmpxchg|alloca`, `void|ptr|label|i\d+|half|float|double`, `;[^\n]*`),
}

func newLexer(keywords, types, comments string) func() chroma.Lexer {
	rule := func(pattern string, kind chroma.TokenType) chroma.Rule {
		return chroma.Rule{Pattern: pattern, Type: kind}
	}
	return sync.OnceValue(func() chroma.Lexer {
		return chroma.MustNewLexer(&chroma.Config{Name: "kernel"}, func() chroma.Rules {
			return chroma.Rules{"root": {
				rule(`[^\w/#";]+`, chroma.Text),
				rule(`\d(?:[eEpP][-+]|[\w.])*`, chroma.LiteralNumber),
				rule(`(?:`+types+`)\b`, chroma.KeywordType),
				rule(`(?:`+keywords+`)\b`, chroma.Keyword),
				rule(`\w+`, chroma.Text),
				rule(comments, chroma.Comment),
				rule(`#\w+`, chroma.Keyword),
				rule(`"(?:\\.|[^"\\\n])*"`, chroma.LiteralString),
				rule(`.`, chroma.Text),
			}}
		})
	})
}

var colours = map[chroma.TokenType]style.Colour{
	chroma.Keyword:       style.Purple,
	chroma.KeywordType:   style.Blue,
	chroma.LiteralNumber: style.Orange,
	chroma.LiteralString: style.Green,
	chroma.Comment:       style.Grey,
}

// Escape makes source safe as the content of an element. It is shorter than
// html.EscapeString's result, which is also safe in an attribute.
var Escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// HTML returns source as markup for a pre element, with colours for its first
// few tokens, and how many it coloured. Each adds TokenSize.
func HTML(source string, tokens int) (markup string, coloured int) {
	if tokens <= 0 {
		return Escape(source), 0
	}
	return paint(source, findSpans(source), tokens)
}

// In is HTML for a language: go, ir, wgsl, llvm, or else a dialect of C.
func In(language, source string, tokens int) (markup string, coloured int) {
	if tokens <= 0 {
		return Escape(source), 0
	}
	if lexers[language] == nil {
		language = ""
	}
	return paint(source, lex(language, source), tokens)
}

func paint(source string, spans []span, tokens int) (markup string, coloured int) {
	spans = spans[:min(tokens, len(spans))]
	var b strings.Builder
	done := 0
	for _, s := range spans {
		fmt.Fprintf(&b, "%s<span style='color:%s'>%s</span>", Escape(source[done:s.start]), s.colour, Escape(source[s.start:s.end]))
		done = s.end
	}
	return b.String() + Escape(source[done:]), len(spans)
}

// TokenSize is what one token's colour adds to markup, once that is encoded as JSON.
const TokenSize = len(`\u003cspan style='color:#000000'\u003e\u003c/span\u003e`)

// A span is a range of bytes that has a colour.
type span struct {
	start, end int
	colour     style.Colour
}

// recent saves lexing the same kernels at each update of a panel and each run of a cell.
var recent struct {
	sync.Mutex
	spans map[string][]span
}

func findSpans(source string) []span {
	const remembered = 128
	recent.Lock()
	defer recent.Unlock()
	spans, ok := recent.spans[source]
	if !ok {
		if recent.spans == nil || len(recent.spans) == remembered {
			recent.spans = map[string][]span{}
		}
		spans = lex("", source)
		recent.spans[source] = spans
	}
	return spans
}

func lex(language, source string) (spans []span) {
	tokens, err := lexers[language]().Tokenise(&chroma.TokeniseOptions{State: "root"}, source)
	if err != nil {
		panic(fmt.Errorf("highlight: bad lexer rule: %w", err))
	}
	// The lexer turns invalid UTF-8 into other bytes, and the rest then goes without colours.
	for t, at := tokens(), 0; t != chroma.EOF && strings.HasPrefix(source[at:], t.Value); t = tokens() {
		if colour, ok := colours[t.Type]; ok {
			spans = append(spans, span{at, at + len(t.Value), colour})
		}
		at += len(t.Value)
	}
	return spans
}
