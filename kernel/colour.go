package kernel

import (
	"regexp"
	"strings"
)

var (
	caretLine = regexp.MustCompile(`(?m)^ +\^$`)
	position  = regexp.MustCompile(`^In\[\d+\]:\d+:\d+`)
)

// coloured marks a traceback's causes in bold and its carets in red, with the ANSI codes
// that Jupyter's clients show. Red words would be faint on JupyterLab's pink.
// Only whole lines are marked, so that their text can still be searched for.
func coloured(traceback []string) []string {
	const bold, red, plain = "\x1b[1m", "\x1b[1;31m", "\x1b[0m"
	marked := make([]string, len(traceback))
	for i, entry := range traceback {
		head, _, _ := strings.Cut(entry, "\n")
		marked[i] = caretLine.ReplaceAllString(entry, red+"$0"+plain)
		// A frame has only a function's name after its position, and a compile error a colon.
		if at := position.FindString(head); i == 0 || at != "" && strings.HasPrefix(head[len(at):], ":") {
			marked[i] = bold + head + plain + marked[i][len(head):]
		}
	}
	return marked
}
