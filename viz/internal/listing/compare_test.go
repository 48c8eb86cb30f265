package listing

import (
	"strconv"
	"strings"
	"testing"
)

func TestComparisonIsBlindToNumbers(t *testing.T) {
	const before = "kernel v1[] {\n  v3 index = task\n  v4 index = param #0\n  v5 index = param #1\n  v6 index = neg v3\n  v7 index = add v3 v4\n}\n"
	for name, c := range map[string]struct{ after, want string }{
		"renumbered": {strings.NewReplacer("v3", "v9", "v4", "v3", "v7", "v4").Replace(before), ""},
		"pruned":     {strings.NewReplacer("  v6 index = neg v3\n", "", "v7", "v6").Replace(before), "-v3 index = neg v0"},
		"rewired":    {strings.Replace(before, "add v3 v4", "add v3 v5", 1), "-v4 index = add v0 v1|+v4 index = add v0 v2"},
		"replaced":   {strings.Replace(before, "add", "mul", 1), "-v4 index = add v0 v1|+v5 index = mul v0 v1"},
	} {
		var h history
		h.next(before)
		var changes []string
		for _, r := range h.next(c.after) {
			if r.mark != ' ' {
				changes = append(changes, string(r.mark)+strings.TrimSpace(r.text))
			}
		}
		if got := strings.Join(changes, "|"); got != c.want {
			t.Errorf("%s: the changes are %q, want %q", name, got, c.want)
		}
	}
}

func TestManyChangesAreEachFound(t *testing.T) {
	var before, after []string
	for i := range 2000 {
		if before = append(before, strconv.Itoa(i)); i%4 != 0 {
			after = append(after, before[i])
		}
	}
	if marks := string(align(before, after)); marks != strings.Repeat("-   ", 500) {
		t.Errorf("the marks are %q", marks)
	}
}
