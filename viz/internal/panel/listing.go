package panel

import (
	"strings"

	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/viz/internal/highlight"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// listings returns markup for the source of each row, together no larger than room.
// Where that is too little, the first rows come first, and whole source matters more than colours.
func listings(rows []row, room int) []string {
	const leastExcerpt = 2000
	markup, sources := make([]string, len(rows)), make([]string, len(rows))
	forText := room * 3 / 5
	room -= forText
	for i, r := range rows {
		if r.program == nil || forText < min(leastExcerpt, len(r.program.Source)) {
			continue
		}
		var size int
		sources[i], size = excerpt(r.program, forText)
		forText -= size
	}
	tokens := (room + forText) / highlight.TokenSize
	for i, source := range sources {
		var coloured int
		markup[i], coloured = highlight.HTML(source, tokens)
		tokens -= coloured
	}
	return markup
}

// excerpt returns as many lines of source as fit in room, and the size of their markup.
func excerpt(p *events.Program, room int) (source string, size int) {
	const noteSize = 80
	whole := strings.TrimRight(p.Source, "\n")
	for keep := min(len(whole), room); ; keep = keep * 4 / 5 {
		source = whole
		if keep < len(whole) {
			cut := strings.LastIndexByte(whole[:keep], '\n') + 1
			source = whole[:cut] + "// … and " + style.Plural(strings.Count(whole[cut:], "\n")+1, "more line", "more lines")
		}
		if size = jsonSize(highlight.Escape(source)); size <= room {
			return source, size
		}
		if keep < noteSize {
			return "", 0
		}
	}
}
