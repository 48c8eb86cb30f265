package tests

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// How pages mark their samples is in docs/architecture.md, under "A sample in the manual".

// A manualPage is what can be checked of one Markdown file.
type manualPage struct {
	path     string // from the repository's root
	samples  []*sample
	anchors  []string
	links    []string
	commands []string // each line of shell and each piece of inline code

	source []byte
	mark   string // of the comment that waits for its block
}

type sample struct {
	line   int
	kind   string // "go" or "sh"
	code   string
	hidden bool
	fails  bool
	output string
}

func manual(t *testing.T) map[string]*manualPage {
	pages := map[string]*manualPage{}
	for _, file := range sources() {
		if file != "README.md" && (!strings.HasPrefix(file, "docs/") || path.Ext(file) != ".md") {
			continue
		}
		p, err := parsePage(file, must(os.ReadFile(filepath.Join(root, file))))
		if err != nil {
			t.Error(err)
		}
		pages[file] = p
	}
	return pages
}

func parsePage(file string, source []byte) (*manualPage, error) {
	p := &manualPage{path: file, source: source}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	var faults []error
	must(0, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		if err := p.read(node); err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", file, p.lineOf(node), err))
		}
		return ast.WalkContinue, nil
	}))
	if p.mark != "" {
		faults = append(faults, fmt.Errorf("%s: no block follows %q", file, p.mark))
	}
	return p, errors.Join(faults...)
}

var (
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
	htmlLink    = regexp.MustCompile(`\b(?:src|srcset|href)="([^"]*)"`)
)

func (p *manualPage) read(node ast.Node) error {
	mark := p.mark
	p.mark = ""
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		return p.readBlock(node, mark)
	case *ast.CodeBlock:
		return errors.New("an indented block cannot be run; fence it")
	case *tables.Table:
		if column, ok := strings.CutPrefix(mark, "run the column "); ok {
			return p.readColumn(node, column)
		}
	case *ast.HTMLBlock:
		p.readHTML(node)
	case *ast.Heading:
		name := notInAnchor.ReplaceAllString(strings.ToLower(p.textOf(node)), "")
		p.anchors = append(p.anchors, strings.ReplaceAll(name, " ", "-"))
	case *ast.Link:
		p.links = append(p.links, string(node.Destination))
	case *ast.Image:
		p.links = append(p.links, string(node.Destination))
	case *ast.CodeSpan:
		p.commands = append(p.commands, p.textOf(node))
	}
	if mark != "" {
		return fmt.Errorf("%q does not apply to what follows it", mark)
	}
	return nil
}

func (p *manualPage) readHTML(node *ast.HTMLBlock) {
	html := string(node.Lines().Value(p.source))
	if node.HasClosure() {
		html += string(node.ClosureLine.Value(p.source))
	}
	for _, match := range htmlLink.FindAllStringSubmatch(html, -1) {
		p.links = append(p.links, match[1])
	}
	comment, ok := strings.CutPrefix(strings.TrimSpace(html), "<!--")
	if !ok {
		return
	}
	comment = strings.TrimSpace(strings.TrimSuffix(comment, "-->"))
	if code, ok := strings.CutPrefix(comment, "setup\n"); ok {
		p.samples = append(p.samples, &sample{line: p.lineOf(node), kind: "go", code: code, hidden: true})
	} else {
		p.mark = comment
	}
}

func (p *manualPage) readBlock(node *ast.FencedCodeBlock, mark string) error {
	s := &sample{line: p.lineOf(node), kind: string(node.Language(p.source)), code: string(node.Lines().Value(p.source))}
	if s.kind == "sh" {
		p.commands = slices.AppendSeq(p.commands, strings.Lines(s.code))
	}
	switch {
	case strings.HasPrefix(mark, "not run: "):
		if s.kind == "sh" {
			s.code = "set -n\n" + s.code // the shell reads it, and executes nothing
			p.samples = append(p.samples, s)
		}
	case s.kind == "go" && mark == "", s.kind == "sh" && mark == "run":
		p.samples = append(p.samples, s)
	case (s.kind == "go" || s.kind == "sh") && mark == "fails":
		s.fails = true
		p.samples = append(p.samples, s)
	case s.kind == "output" && mark == "" && len(p.samples) > 0:
		p.samples[len(p.samples)-1].output += s.code
	default:
		return fmt.Errorf("nothing checks a block of %q with the mark %q", s.kind, mark)
	}
	return nil
}

// readColumn makes a cell of each piece of code under a table's heading.
func (p *manualPage) readColumn(table *tables.Table, heading string) error {
	column := slices.IndexFunc(children(table.FirstChild()), func(cell ast.Node) bool { return p.textOf(cell) == heading })
	if column < 0 {
		return fmt.Errorf("the table has no column %q", heading)
	}
	for _, row := range children(table)[1:] {
		for _, part := range children(children(row)[column]) {
			if part.Kind() == ast.KindCodeSpan {
				p.samples = append(p.samples, &sample{line: p.lineOf(part), kind: "go", code: p.textOf(part)})
			}
		}
	}
	return nil
}

func children(node ast.Node) (all []ast.Node) {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all = append(all, child)
	}
	return all
}

func (p *manualPage) textOf(node ast.Node) (words string) {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(p.source))
	}
	for _, child := range children(node) {
		words += p.textOf(child)
	}
	return words
}

func (p *manualPage) lineOf(node ast.Node) int {
	for ; node != nil; node = node.FirstChild() {
		if leaf, ok := node.(*ast.Text); ok {
			return 1 + bytes.Count(p.source[:leaf.Segment.Start], []byte("\n"))
		}
		if node.Type() == ast.TypeBlock && node.Lines().Len() > 0 {
			return 1 + bytes.Count(p.source[:node.Lines().At(0).Start], []byte("\n"))
		}
	}
	return 0
}

func TestManualLetsNoBlockEscape(t *testing.T) {
	for _, source := range []string{
		"```\nx\n```", "```golang\nx\n```", "```sh\nls\n```", "    x := 1", "- a\n\n  ~~~python\n  x\n  ~~~",
		"<!-- not run -->\n```go\nx\n```", "<!-- fails -->\n\nWords.\n\n```go\nx\n```", "<!-- fails -->", "```output\n1\n```",
		"<!-- run the column C -->\n| A | B |\n|---|---|\n| `a` | `b` |",
	} {
		if _, err := parsePage("a.md", []byte(source)); err == nil {
			t.Errorf("accepted:\n%s", source)
		}
	}
}
