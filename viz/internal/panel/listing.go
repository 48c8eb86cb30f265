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
	preludes, sources, whole := make([]string, len(rows)), make([]string, len(rows)), 0
	for i, r := range rows {
		if r.program != nil {
			preludes[i], sources[i] = splitPrelude(r.program.Source)
			whole += len(r.program.Source)
		}
	}
	markup := make([]string, len(rows))
	for i, prelude := range preludes {
		markup[i] = fold(prelude, whole < room/2 && jsonSize(highlight.Escape(prelude)) < room/4/len(rows))
		room -= jsonSize(markup[i])
	}
	forText := room * 2 / 3
	room -= forText
	least := forText / 3 / len(rows)
	for i, source := range sources {
		var size int
		sources[i], size = excerpt(source, forText-least*(len(rows)-1-i))
		forText -= size
	}
	tokens := (room + forText) / highlight.TokenSize
	for i, source := range sources {
		listing, coloured := highlight.HTML(source, tokens)
		markup[i] += listing
		tokens -= coloured
	}
	return markup
}

// splitPrelude finds the type definitions and helpers with which generated C
// begins, which are much the same in every kernel. A blank line ends them.
func splitPrelude(source string) (prelude, kernel string) {
	source = strings.TrimRight(source, "\n")
	if prelude, kernel, ok := strings.Cut(source, "\n\n"); ok && strings.HasPrefix(source, "typedef") {
		return prelude, kernel
	}
	return "", source
}

// fold returns one line of markup in place of a prelude. It opens if there is room for the text.
func fold(prelude string, hasRoom bool) string {
	if prelude == "" {
		return ""
	}
	note := "// " + countLines(prelude) + " of types and helpers"
	if !hasRoom {
		return style.Muted(note) + "\n"
	}
	return style.Folded(note, highlight.Escape(prelude)+"\n\n")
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
