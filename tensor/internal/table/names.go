package table

import (
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// needsGuard reports whether a name is written after an apostrophe, a spreadsheet's sign for
// text, because a spreadsheet would run it or Read would not take it for a name.
func needsGuard(name string) bool {
	name = strings.TrimLeft(name, "'")
	for _, prefix := range []string{"=", "+", "-", "@", "＝", "＋", "－", "＠", "#", "\ufeff", "sep="} {
		if strings.HasPrefix(strings.ToLower(name), prefix) {
			return true
		}
	}
	return name != strings.TrimSpace(name) || !isWord(name)
}

func unguard(cell string) string {
	if name, ok := strings.CutPrefix(cell, "'"); ok && needsGuard(name) {
		cell = name
	}
	return norm.NFC.String(cell)
}

// nameUniquely keeps the first of equal names as it is, and numbers the others as pandas does.
func nameUniquely(columns []*cells) {
	taken := map[string]bool{}
	for _, c := range columns {
		taken[c.name] = true
	}
	kept, repeats := map[string]bool{}, map[string]int{}
	for i, c := range columns {
		base := c.name
		switch {
		case c.isIndex:
			base = "index"
		case base == "":
			base = "column" + strconv.Itoa(i+1)
		case !kept[base]:
			kept[base] = true
			continue
		}
		for c.name = base; taken[c.name]; {
			repeats[base]++
			c.name = base + "." + strconv.Itoa(repeats[base])
		}
		taken[c.name] = true
	}
}
