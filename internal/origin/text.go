package origin

import (
	"slices"
	"strings"
	"sync"
)

// Past either limit, the oldest cells are forgotten.
const (
	mostTextBytes = 4 << 20
	mostTexts     = 4096
)

type cellText struct {
	count int
	text  string
	lines []string // cut when first needed
}

var texts struct {
	sync.Mutex
	cells []*cellText // the oldest first
	bytes int
}

// Remember keeps the text that ran as In[count], for Text.
func Remember(count int, text string) {
	texts.Lock()
	defer texts.Unlock()
	if len(text) > mostTextBytes/2 {
		text = "" // it would push out all the others
	}
	texts.cells, texts.bytes = append(texts.cells, &cellText{count: count, text: text}), texts.bytes+len(text)
	for texts.bytes > mostTextBytes || len(texts.cells) > mostTexts {
		texts.bytes -= len(texts.cells[0].text)
		texts.cells[0], texts.cells = nil, texts.cells[1:]
	}
}

// Text returns the line that holds p, or "" if that is unknown, as it is outside a notebook.
func (p Pos) Text() string {
	texts.Lock()
	defer texts.Unlock()
	for _, c := range slices.Backward(texts.cells) {
		if c.count != p.Cell() {
			continue
		}
		if c.lines == nil {
			c.lines = strings.Split(c.text, "\n")
		}
		if p.Line() < 1 || p.Line() > len(c.lines) {
			return ""
		}
		return strings.TrimSuffix(c.lines[p.Line()-1], "\r")
	}
	return ""
}
