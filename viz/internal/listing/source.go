package listing

import (
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/draft"
	"github.com/kiln-nb/kiln/internal/passes"
	"github.com/kiln-nb/kiln/viz/internal/highlight"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const sourceHeight = 420

// Source returns a view of each kernel's generated code, beside its Go.
func Source(work draft.Work, wasRun bool) (markup, text string) {
	return render(work, wasRun, func(p *page, k draft.Kernel) {
		p.beside(k.Lines, func() {
			if k.IR == nil {
				return
			}
			lowered, err := passes.Run(k.IR, k.Device.Caps.Target)
			if err != nil {
				p.refusal(k, err)
				return
			}
			p.code(k.Device.Print(lowered))
		})
	})
}

func (p *page) refusal(k draft.Kernel, err error) {
	p.note(k.Device.Name + " cannot run this: " + err.Error())
}

func (p *page) code(source, language string) {
	lines := p.take(splitLines(source), pageBytes/2, 0)
	p.text.WriteString(strings.Join(lines, "\n") + "\n")
	p.markup.WriteString(codeBox(sourceHeight, style.Grey, unwrapped))
	if from, to := helpers(lines, language); to > from {
		summary := "// " + style.Plural(to-from, "line", "lines") + " of types and helpers"
		p.markup.WriteString(p.colour(language, lines[:from]...) + style.Folded(summary, highlight.Escape(strings.Join(lines[from:to], "\n"))))
		lines = lines[to+1:]
	}
	p.markup.WriteString(p.colour(language, lines...) + "</pre>")
}

func splitLines(text string) []string { return strings.Split(strings.TrimRight(text, "\n"), "\n") }

// helpers finds the definitions that are much the same in every kernel. An empty line follows them.
func helpers(lines []string, language string) (from, to int) {
	switch language {
	case "c", "cuda":
		return 0, slices.Index(lines, "")
	case "wgsl":
		return slices.Index(lines, "") + 1, slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "fn run(") }) - 1
	}
	return 0, 0
}
