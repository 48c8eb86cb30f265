package panel

import (
	"strings"

	"github.com/kiln-nb/kiln/viz/internal/highlight"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// listings returns markup for the source of each row, together no larger than room.
// Where that is too little, every row has an excerpt, and the first rows have
// most of the text and of the colours.
func listings(rows []row, room int) []string {
	sources, whole := make([]string, len(rows)), 0
	for i, r := range rows {
		if r.program != nil {
			sources[i] = strings.TrimRight(r.program.Source, "\n")
			whole += len(sources[i])
		}
	}
	forText := room * 2 / 3
	room -= forText
	least, cramped := forText/3/len(rows), whole > forText
	for i, source := range sources {
		if cramped {
			source = withoutPrelude(source)
		}
		var size int
		sources[i], size = excerpt(source, forText-least*(len(rows)-1-i))
		forText -= size
	}
	tokens := (room + forText) / highlight.TokenSize
	for i, source := range sources {
		var coloured int
		sources[i], coloured = highlight.HTML(source, tokens)
		tokens -= coloured
	}
	return sources
}

// withoutPrelude drops the type definitions and helpers with which generated C
// begins, which are much the same in every kernel. A blank line ends them.
func withoutPrelude(source string) string {
	prelude, kernel, ok := strings.Cut(source, "\n\n")
	if !ok || !strings.HasPrefix(source, "typedef") {
		return source
	}
	return "// … " + countLines(prelude) + " of types and helpers\n" + kernel
}

func countLines(text string) string {
	return style.Plural(strings.Count(text, "\n")+1, "line", "lines")
}

// excerpt returns as many lines of whole as fit in room, and the size of their markup.
func excerpt(whole string, room int) (source string, size int) {
	if whole == "" {
		return "", 0
	}
	for keep := min(len(whole), room); keep > 0; keep = keep * 4 / 5 {
		source = whole
		if keep < len(whole) {
			cut := strings.LastIndexByte(whole[:keep], '\n') + 1
			source = whole[:cut] + "// … " + countLines(whole[cut:]) + " left out; tensor.Schedule gives the whole source"
		}
		if size = jsonSize(highlight.Escape(source)); size <= room {
			return source, size
		}
	}
	return "", 0
}
