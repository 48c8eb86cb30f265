package panel

import (
	"strings"
	"sync"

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
	room += forText
	for i, source := range sources {
		if source != "" {
			l := colour(source, room)
			markup[i] = l.markup
			room -= l.added
		}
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

// A listing is coloured source.
type listing struct {
	markup string
	added  int // how much larger the colours made it
	spare  int // how much they were allowed
}

// coloured remembers recent listings, since each update and each run of a cell needs the same ones.
var coloured struct {
	sync.Mutex
	bySource map[string]listing
}

func colour(source string, spare int) listing {
	const (
		remembered = 128
		step       = 4096 // the room changes a little at every update
	)
	spare -= spare % step
	coloured.Lock()
	defer coloured.Unlock()
	l, ok := coloured.bySource[source]
	complete := l.added < l.spare-step/16
	if ok && l.added <= spare && (complete || spare <= l.spare) {
		return l
	}
	markup := highlight.HTML(source, spare, func(tag string) int { return jsonSize(tag) - len(`""`) })
	l = listing{markup, jsonSize(markup) - jsonSize(highlight.Escape(source)), spare}
	if coloured.bySource == nil || len(coloured.bySource) == remembered {
		coloured.bySource = map[string]listing{}
	}
	coloured.bySource[source] = l
	return l
}
