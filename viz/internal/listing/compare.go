package listing

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A row is a line of IR, marked '+' if a pass added it, '-' if the pass removed it, and otherwise ' '.
type row struct {
	mark byte
	text string
}

// A statement is a line of IR, taken apart.
type statement struct {
	text    string
	defines string   // its value's name, if it has one
	uses    []string // its operands' names
	key     string   // what it says, with each operand's operation in place of its number
}

var valueName = regexp.MustCompile(`\bv\d+\b`)

func parse(ir string) (statements []statement, keys []string) {
	operations := map[string]string{}
	for _, line := range splitLines(ir) {
		s, rest := statement{text: line}, strings.TrimSpace(line)
		if words := strings.Fields(rest); len(words) > 3 && words[2] == "=" {
			s.defines, rest = words[0], strings.TrimPrefix(rest, words[0])
			operations[s.defines] = words[3]
		}
		s.key = valueName.ReplaceAllStringFunc(rest, func(name string) string {
			if operations[name] == "" {
				return name // the kernel's own
			}
			s.uses = append(s.uses, name)
			return operations[name]
		})
		statements, keys = append(statements, s), append(keys, s.key)
	}
	return statements, keys
}

// A history follows one kernel through the passes. Each pass numbers its values afresh, so a
// history gives them numbers of its own, which they keep for as long as they survive.
type history struct {
	statements []statement
	keys       []string
	names      map[string]string // from the latest IR's to ours
	count      int
}

// next returns the rows that lead from the previous IR, if any, to this one.
func (h *history) next(ir string) (rows []row) {
	before, beforeKeys, beforeNames := h.statements, h.keys, h.names
	h.statements, h.keys = parse(ir)
	h.names = map[string]string{}
	survives := map[string]bool{}
	var added []row // which follow the removed rows that they stand beside
	i, j := 0, 0
	for _, mark := range align(beforeKeys, h.keys) {
		switch mark {
		case '-':
			rows = append(rows, row{'-', rename(before[i].text, beforeNames)})
			i++
		case '+':
			if s := h.statements[j]; s.defines != "" {
				h.names[s.defines] = "v" + strconv.Itoa(h.count)
				h.count++
			}
			added = append(added, row{'+', rename(h.statements[j].text, h.names)})
			j++
		default:
			old, s := before[i], h.statements[j]
			if s.defines != "" {
				h.names[s.defines], survives[beforeNames[old.defines]] = beforeNames[old.defines], true
			}
			rewired := false
			for n, operand := range s.uses {
				was, is := beforeNames[old.uses[n]], h.names[operand]
				rewired = rewired || was != is && (survives[was] || survives[is])
			}
			if text := rename(s.text, h.names); rewired {
				rows, added = append(rows, row{'-', rename(old.text, beforeNames)}), append(added, row{'+', text})
			} else {
				rows, added = append(append(rows, added...), row{' ', text}), nil
			}
			i, j = i+1, j+1
		}
	}
	return append(rows, added...)
}

// align returns the marks of the rows that lead from a to b.
func align(a, b []string) (marks []byte) {
	repeat := func(mark byte, n int) { marks = append(marks, bytes.Repeat([]byte{mark}, n)...) }
	done := 0
	for _, d := range lcs.DiffLines(a, b) {
		repeat(' ', d.Start-done)
		removed, added := a[d.Start:d.End], b[d.ReplStart:d.ReplEnd]
		if done = d.End; len(removed) > 0 && len(added) > 0 && len(removed) < len(a) {
			// The library gives up after a hundred differences, and calls all that lies between them one.
			marks = append(marks, align(removed, added)...)
		} else {
			repeat('-', len(removed))
			repeat('+', len(added))
		}
	}
	repeat(' ', len(a)-done)
	return marks
}

func rename(text string, names map[string]string) string {
	return valueName.ReplaceAllStringFunc(text, func(name string) string {
		if ours, ok := names[name]; ok {
			return ours
		}
		return name
	})
}
