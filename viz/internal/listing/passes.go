package listing

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/draft"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/passes"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	passHeight = 280
	passBytes  = 40_000
	context    = 3   // unchanged lines that are shown on each side of a change
	runMarkup  = 160 // about what it takes to mark or fold a run of lines
)

// Passes returns a view of each kernel's IR as it was built, and of what each pass changed.
func Passes(work draft.Work, wasRun bool) (markup, text string) {
	return render(work, wasRun, func(p *page, k draft.Kernel) {
		if k.IR == nil {
			p.beside(k.Lines, func() {})
			return
		}
		var h history
		p.beside(k.Lines, func() { p.asBuilt(h.next(k.IR.String())) })
		var idle []string
		_, err := passes.Watch(k.IR, k.Device.Caps.Target, func(pass string, after *ir.Kernel) {
			rows := h.next(after.String())
			if count(rows, ' ') == len(rows) {
				idle = append(idle, pass)
				return
			}
			p.idle(idle)
			idle = nil
			p.pass(pass, rows)
		})
		if p.idle(idle); err != nil {
			p.refusal(k, err)
		}
	})
}

func count(rows []row, mark byte) (n int) {
	for _, r := range rows {
		if r.mark == mark {
			n++
		}
	}
	return n
}

func (p *page) asBuilt(rows []row) {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = r.text
	}
	lines = p.take(lines, passBytes, 0)
	title := "as built · " + style.Plural(len(rows), "line", "lines")
	p.markup.WriteString(codeBox(passHeight, style.Grey, unwrapped) + style.Muted("// "+title) + "\n" + p.colour("ir", lines...) + "</pre>")
	fmt.Fprintf(&p.text, "-- %s\n%s\n", title, strings.Join(lines, "\n"))
}

func (p *page) idle(names []string) {
	if len(names) > 0 {
		text := "no change: " + strings.Join(names, ", ")
		p.markup.WriteString("<div style='margin-left:26px'>" + style.Muted(text) + "</div>")
		p.text.WriteString("\n-- " + text + "\n")
	}
}

func (p *page) pass(name string, rows []row) {
	added, removed := count(rows, '+'), count(rows, '-')
	size := style.Plural(len(rows)-removed, "line", "lines")
	fmt.Fprintf(&p.text, "\n-- %s +%d -%d · %s\n", name, added, removed, size)
	fmt.Fprintf(&p.markup, "<details open style='margin:0 0 4px 13px'><summary style='cursor:pointer'><b>%s</b> "+
		"<span style='color:%s'>+%d</span> <span style='color:%s'>−%d</span> %s</summary>%s",
		html.EscapeString(name), style.Green, added, style.Red, removed, style.Muted("· "+size), codeBox(passHeight, style.Grey, unwrapped))
	least := max(0, p.room-passBytes)
	for start := 0; start < len(rows); {
		if p.room-least < runMarkup {
			rest := "… " + style.Plural(len(rows)-start, "line", "lines") + " left out"
			p.markup.WriteString(rest)
			p.text.WriteString(rest + "\n")
			break
		}
		end := len(rows)
		if n := slices.IndexFunc(rows[start:], func(r row) bool { return r.mark != rows[start].mark }); n >= 0 {
			end = start + n
		}
		p.room -= runMarkup
		p.run(rows[start:end], start > 0, end < len(rows), min(p.room-least, passBytes/2))
		start = end
	}
	p.markup.WriteString("</pre></details>")
}

// run writes rows that have one mark. Those that are unchanged fold, unless they are near a change before or after them.
func (p *page) run(rows []row, changeBefore, changeAfter bool, limit int) {
	write := func(rows []row, opening string) {
		if lines := p.take(marked(rows), limit, 0); len(lines) > 0 {
			p.markup.WriteString(opening + p.colour("ir", lines...) + "</div>")
			p.text.WriteString(strings.Join(lines, "\n") + "\n")
		}
	}
	if tint, changed := map[byte]style.Colour{'+': style.Green, '-': style.Red}[rows[0].mark]; changed {
		write(rows, "<div style='background-color:"+tint.Tint(0.17)+"'>")
		return
	}
	from, to := 0, len(rows)
	if changeBefore {
		from += context
	}
	if changeAfter {
		to -= context
	}
	if to-from < context {
		write(rows, "<div>")
		return
	}
	write(rows[:from], "<div>")
	summary := style.Count(to-from) + " unchanged lines"
	p.markup.WriteString(style.Folded(summary, p.colour("ir", p.take(marked(rows[from:to]), limit/4, 0)...)))
	p.text.WriteString("  … " + summary + "\n")
	write(rows[to:], "<div>")
}

func marked(rows []row) []string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = string(r.mark) + " " + r.text
	}
	return lines
}
