// Package highlight colours generated source as HTML.
package highlight

import (
	"fmt"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

// lexer knows what Kiln's printers write: C and its dialects, and the kernel IR.
// Chroma's own C lexer comes only with some 250 others, all loaded at start-up.
var lexer = sync.OnceValue(func() chroma.Lexer {
	rule := func(pattern string, kind chroma.TokenType) chroma.Rule {
		return chroma.Rule{Pattern: pattern, Type: kind}
	}
	return chroma.MustNewLexer(&chroma.Config{Name: "kernel"}, func() chroma.Rules {
		return chroma.Rules{"root": {
			rule(`[^\w/#"]+`, chroma.Text),
			rule(`(?:if|else|for|while|do|loop|switch|case|default|break|continue|return|goto|typedef|struct|union|enum|`+
				`static|inline|extern|const|volatile|restrict|sizeof|kernel|parallel|__attribute__|__restrict|__global__|__kernel)\b`, chroma.Keyword),
			rule(`(?:void|bool|_Bool|char|short|long|signed|unsigned|double|half|_Float16|size_t|(?:u?int|b?float)\d*(?:x\d+|_t)?|`+
				`(?:[fiub]|bf)(?:8|16|32|64)(?:x\d+)?)\b`, chroma.KeywordType),
			rule(`\d(?:[eEpP][-+]|[\w.])*`, chroma.LiteralNumber),
			rule(`\w+`, chroma.Text),
			rule(`//[^\n]*|/\*[\s\S]*?\*/`, chroma.Comment),
			rule(`#\w+`, chroma.Keyword),
			rule(`"(?:\\.|[^"\\\n])*"`, chroma.LiteralString),
			rule(`.`, chroma.Text),
		}}
	})
})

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

// HTML returns source as markup for a pre element. Colours lengthen it, so they
// stop where they would add more than spare, as measured by size.
func HTML(source string, spare int, size func(markup string) int) string {
	tokens, err := lexer().Tokenise(&chroma.TokeniseOptions{State: "root"}, source)
	if err != nil {
		panic(fmt.Errorf("highlight: bad lexer rule: %w", err))
	}
	var b strings.Builder
	rest := source
	// The lexer turns invalid UTF-8 into other bytes, and the rest then goes without colours.
	for t := tokens(); t != chroma.EOF && strings.HasPrefix(rest, t.Value); t = tokens() {
		var start, end string
		if colour, ok := colours[t.Type]; ok {
			start, end = "<span style='color:"+colour.String()+"'>", "</span>"
			if spare -= size(start) + size(end); spare < 0 {
				break
			}
		}
		b.WriteString(start + Escape(t.Value) + end)
		rest = rest[len(t.Value):]
	}
	return b.String() + Escape(rest)
}
