// Package listing draws drafted kernels: their generated code, and their IR from pass to pass.
package listing

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/draft"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/viz/internal/highlight"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// These keep a page's markup and its text under a megabyte each.
const (
	mostShown  = 40      // kernels
	mostOpen   = 4       // of those, in the markup
	pageBytes  = 300_000 // of code, once it is escaped
	pageTokens = 6000    // that have colours
	lineBytes  = 2000
	goBytes    = 30_000 // beside one kernel
)

// A page is a view in both its forms, as it is being written.
type page struct {
	markup, text strings.Builder
	room, tokens int // what is left of pageBytes and pageTokens
}

// An entry is a kernel, and how often the work launches that same code for the same lines.
type entry struct {
	draft.Kernel
	times int
}

// render has body write what follows each kernel's heading. wasRun says that a function of plain Go was run to find the work.
func render(work draft.Work, wasRun bool, body func(*page, draft.Kernel)) (markup, text string) {
	p := &page{room: pageBytes, tokens: pageTokens}
	if wasRun {
		p.note("The function is not a kernel, so it was run. Its calls of kernels did nothing, but all else in it had its usual effects.")
	}
	if len(work.Kernels) == 0 {
		p.note("Nothing would be launched. A tensor that has been computed, as by printing it, has no work left: " +
			"pass the expression that made it.")
		return style.Block(p.markup.String()), strings.TrimSpace(p.text.String())
	}
	p.headline(work)
	leftOut := work.LeftOut
	for i, e := range merge(work.Kernels) {
		if i >= mostShown || p.room < pageBytes/20 {
			leftOut += e.times
			continue
		}
		p.heading(e, i < mostOpen, e.Device != work.Kernels[0].Device)
		if e.Note != "" {
			p.note(e.Note)
		}
		body(p, e.Kernel)
		p.markup.WriteString("</details>")
	}
	if leftOut > 0 {
		p.text.WriteString("\n")
		p.note(fmt.Sprintf("… and %s. Pass an earlier or smaller part of the work to see it whole.", style.Plural(leftOut, "more kernel", "more kernels")))
	}
	return style.Block(p.markup.String()), strings.TrimSpace(p.text.String())
}

func merge(kernels []draft.Kernel) (entries []entry) {
	same := map[ir.Digest][]int{}
	for _, k := range kernels {
		var digest ir.Digest
		if k.IR != nil {
			digest = k.IR.Digest()
		}
		at := slices.IndexFunc(same[digest], func(i int) bool {
			e := entries[i]
			return e.Name == k.Name && e.Device == k.Device && slices.Equal(e.Lines, k.Lines)
		})
		if at >= 0 {
			entries[same[digest][at]].times++
		} else {
			same[digest], entries = append(same[digest], len(entries)), append(entries, entry{k, 1})
		}
	}
	return entries
}

func (p *page) headline(work draft.Work) {
	var names []string
	var absent *device.Device
	for _, k := range work.Kernels {
		if !slices.Contains(names, k.Device.Name) {
			names = append(names, k.Device.Name)
		}
		if k.Device.IsTypical() {
			absent = k.Device
		}
	}
	title := style.Plural(len(work.Kernels)+work.LeftOut, "kernel", "kernels") + " for " + strings.Join(names, " and ")
	detail := work.Kernels[0].Device.Caps.Detail
	if absent != nil {
		detail = fmt.Sprintf("%s is not available here, so this is for a typical one: %s", absent.Name, absent.Caps.Detail)
	}
	fmt.Fprintf(&p.markup, "<div style='margin-bottom:4px'><b>%s</b> %s</div>", html.EscapeString(title), style.Muted("· "+detail))
	fmt.Fprintf(&p.text, "%s (%s)\n", title, detail)
}

// heading leaves a details element open.
func (p *page) heading(e entry, open, elsewhere bool) {
	var facts []string
	if e.Pos != 0 {
		facts = append(facts, label(e.Pos))
	}
	if e.times > 1 {
		facts = append(facts, style.Count(e.times)+" times")
	}
	if elsewhere {
		facts = append(facts, "on "+e.Device.Name)
	}
	name, rest := style.Clip(e.Name, 100), strings.Join(append([]string{""}, facts...), " · ")
	fmt.Fprintf(&p.markup, "<details%s style='border-top:1px solid %s;padding:2px 0'><summary style='cursor:pointer'><b>%s</b>%s</summary>",
		openIf(open), style.Grey.Tint(0.2), html.EscapeString(name), style.Muted(rest))
	fmt.Fprintf(&p.text, "\n== %s%s ==\n", name, rest)
}

func openIf(open bool) string {
	if open {
		return " open"
	}
	return ""
}

func (p *page) note(text string) {
	text = style.Clip(text, lineBytes)
	p.markup.WriteString("<div>" + style.Muted(text) + "</div>")
	p.text.WriteString(text + "\n")
}

// take returns as many of the lines as fit in limit and in the page, each clipped, and a last one that counts the rest.
func (p *page) take(lines []string, limit, overhead int) (kept []string) {
	limit = min(limit, p.room)
	for i, line := range lines {
		line = style.Clip(line, lineBytes)
		size := len(highlight.Escape(line)) + 1 + overhead
		if size > limit {
			return append(kept, "… "+style.Plural(len(lines)-i, "line", "lines")+" left out")
		}
		kept, limit, p.room = append(kept, line), limit-size, p.room-size
	}
	return kept
}

// colour returns the markup of some lines.
func (p *page) colour(language string, lines ...string) string {
	markup, coloured := highlight.In(language, strings.Join(lines, "\n"), p.tokens)
	p.tokens -= coloured
	return markup
}

// codeBox opens a pre element. In any other, nbconvert would drop the spaces between two colours.
func codeBox(height int, tint style.Colour, layout string) string {
	return fmt.Sprintf("<pre style='%s;%s;font-size:11px;line-height:16px;margin:0;padding:8px;border-radius:4px;"+
		"max-height:%dpx;overflow:auto;background-color:%s'>", layout, style.Mono, height, tint.Tint(0.08))
}

const unwrapped = "white-space:pre"

func label(at origin.Pos) string { return fmt.Sprintf("In[%d]:%d", at.Cell(), at.Line()) }

// beside writes the user's lines, and what the function writes to the right of them, or below if the page is narrow.
func (p *page) beside(lines []draft.Line, right func()) {
	p.markup.WriteString("<div style='display:flex;flex-wrap:wrap;align-items:flex-start;margin:4px 0'>")
	if len(lines) > 0 {
		p.markup.WriteString("<div style='flex:2 1 300px;min-width:0;margin:0 8px 4px 0'>")
		p.goLines(lines)
		p.markup.WriteString("</div>")
	}
	p.markup.WriteString("<div style='flex:3 1 400px;min-width:0'>")
	right()
	p.markup.WriteString("</div></div>")
}

func (p *page) goLines(lines []draft.Line) {
	const rowMarkup = 100
	texts, indent, width := make([]string, len(lines)), lineBytes, 0
	for i, l := range lines {
		texts[i], width = strings.ReplaceAll(l.Text, "\t", "  "), max(width, len(label(l.Pos)))
		if code := strings.TrimLeft(texts[i], " "); code != "" {
			indent = min(indent, len(texts[i])-len(code))
		}
	}
	for i, text := range texts {
		texts[i] = text[min(indent, len(text)):]
	}
	p.markup.WriteString(codeBox(sourceHeight, style.Blue, "display:grid;grid-template-columns:auto 1fr;white-space:pre-wrap;word-break:normal"))
	for i, text := range p.take(texts, goBytes, rowMarkup) {
		fmt.Fprintf(&p.markup, "<span style='opacity:0.6;padding-right:10px'>%s</span><span>%s</span>", label(lines[i].Pos), p.colour("go", text))
		fmt.Fprintf(&p.text, "%-*s | %s\n", width, label(lines[i].Pos), text)
	}
	p.markup.WriteString("</pre>")
	p.text.WriteString("\n")
}
