package highlight

import (
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

func TestColours(t *testing.T) {
	markup, coloured := HTML("for (int format = 1e-3f; format < x1;) // if", 100)
	paint := func(c style.Colour, s string) string { return fmt.Sprintf("<span style='color:%s'>%s</span>", c, s) }
	want := paint(style.Purple, "for") + " (" + paint(style.Blue, "int") + " format = " + paint(style.Orange, "1e-3f") +
		"; format &lt; x1;) " + paint(style.Grey, "// if")
	if markup != want || coloured != 4 {
		t.Errorf("%d tokens in\n%s\nwant 4 in\n%s", coloured, markup, want)
	}
}

// FuzzHTML checks that colours leave the text as it was, and cost what TokenSize says.
func FuzzHTML(f *testing.F) {
	for _, source := range []string{"", "int x;\r\n", `"a\"b" /* open`, "<script>&amp;", "if \xff for é 1", "#define N 3\n/"} {
		f.Add(source, 2)
	}
	tags := regexp.MustCompile(`</?span[^>]*>`)
	f.Fuzz(func(t *testing.T, source string, tokens int) {
		markup, coloured := HTML(source, tokens)
		text := tags.ReplaceAllString(markup, "")
		if strings.ContainsAny(text, "<>") || html.UnescapeString(text) != source {
			t.Fatalf("%q became %q", source, markup)
		}
		with, _ := json.Marshal(markup)
		without, _ := json.Marshal(text)
		if coloured > max(tokens, 0) || len(with)-len(without) != coloured*TokenSize {
			t.Fatalf("%d of %d tokens added %d bytes", coloured, tokens, len(with)-len(without))
		}
	})
}

func BenchmarkLex(b *testing.B) {
	source := strings.Repeat("  f32x8 v12 = *(f32x8*)&a[i + 96] * 1.5f; if (i < n) s += v12;\n", 300)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		lex("", source)
	}
}
