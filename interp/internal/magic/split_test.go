package magic

import (
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"
)

var splits = []struct {
	cell string
	want []Part // nil if the whole cell is Go
}{
	{"", nil},
	{"s := `\n%who\n!ls\n`", nil},
	{"/*\n%who\n*/", nil},
	{"f(\n!ok,\n)", nil},
	{"x := a &&\n!b\ny := 1", nil},
	{"if x := f();\n!x {\n}", nil},
	{"x := 1; %who", nil},
	{"!done", nil},
	{"!!true", nil},
	{"ok := f()\n!ok\n", nil},
	{`!strings.Contains("a", "b")`, nil},
	{"! done", []Part{{"!", "done", 1}}},
	{"!false", []Part{{"!", "false", 1}}},
	{"p.ls = 1\n!ls -l", []Part{{"", "p.ls = 1\n", 1}, {"!", "ls -l", 2}}},
	{"!done\nx", []Part{{"!", "done", 1}, {"", "x", 2}}},
	{"\uFEFF// note\r\n  %env A=b c \r\n\r\nx", []Part{{"%env", "A=b c", 2}, {"", "\r\nx", 3}}},
	{"%%time\nfor {\n}\n!echo it's `a\n%who", []Part{{"%%time", "", 1}, {"", "for {\n}\n", 2}, {"!", "echo it's `a", 4}, {"%who", "", 5}}},
	{"!echo a \\\n b\nx", []Part{{"!", "echo a \\\n b", 1}, {"", "x", 3}}},
}

func TestSplit(t *testing.T) {
	for _, c := range splits {
		if c.want == nil {
			c.want = []Part{{"", c.cell, 1}}
		}
		if got := Split(c.cell, func(name string) bool { return name == "done" }); !slices.Equal(got, c.want) {
			t.Errorf("Split(%q) = %#v, want %#v", c.cell, got, c.want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, c := range splits {
		f.Add(c.cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		lines := strings.SplitAfter(strings.TrimPrefix(cell, "\uFEFF"), "\n")
		parts, last := Split(cell, nil), 0
		for _, p := range parts {
			rest := strings.Join(lines[p.Line-1:], "")
			if p.Line <= last || p.Magic == "" && !strings.HasPrefix(rest, p.Text) || !strings.HasPrefix(strings.TrimLeft(rest, " \t"), p.Magic) {
				t.Fatalf("%#v is not on its line", p)
			}
			last = p.Line
		}
		if _, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+cell, 0); err == nil && (len(parts) != 1 || parts[0].Magic != "") {
			t.Fatalf("a Go file was split into %#v", parts)
		}
	})
}
