package panel

import (
	"fmt"
	"html"
	"strings"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

// An update replaces the panel's elements, which would shut whatever the reader
// had opened. So each click is noted in the page, and an element that is born
// open, and therefore gets a toggle event, reopens what was noted. A notebook
// that is not trusted loses both handlers, but it gets no updates either.
const (
	noteClicks = `let d=event.target.closest('summary')?.parentNode;if(d)(window.kilnOpen??={})[this.dataset.panel+d.dataset.key]=!d.open`
	reopen     = `let p=this.parentNode;for(let d of p.querySelectorAll('[data-key]'))if(window.kilnOpen?.[p.dataset.panel+d.dataset.key])d.open=true`
)

// html returns the panel, with sources[i] as the markup of row i's source.
func (p profile) html(id string, sources []string) string {
	var b strings.Builder
	headline := p.headline()
	colour := style.Green
	if p.running {
		colour = style.Orange
	}
	fmt.Fprintf(&b, `<div data-panel='%s' onclick="%s"><details data-key=''>`, id, noteClicks)
	fmt.Fprintf(&b, "<summary style='cursor:pointer;white-space:nowrap'><span style='color:%s'>●</span> %s %s</summary>",
		colour, html.EscapeString(headline[0]), style.Muted(strings.Join(append([]string{""}, headline[1:]...), " · ")))
	fmt.Fprintf(&b, "<div style='margin:4px 0 6px 14px;width:790px;white-space:nowrap'><div style='color:%s'>"+
		"<span style='display:inline-block;width:13px'></span>%s</div>",
		style.Grey, columns("kernel", "line", "share of time", "time", "calls", "per call", "speed", "compile"))
	total := p.sumFrom(0)
	for i, r := range p.top(htmlRows) {
		var source string
		if i < len(sources) {
			source = sources[i]
		}
		r.writeHTML(&b, total, source)
	}
	fmt.Fprintf(&b, `</div></details><details open style='display:none' ontoggle="%s"><summary></summary></details></div>`, reopen)
	return style.Block(b.String())
}

func (r row) writeHTML(b *strings.Builder, total row, source string) {
	var share float64
	if total.running > 0 {
		share = float64(r.running) / float64(total.running)
	}
	var time, perCall, compile string
	if r.calls > 0 {
		time, perCall = style.Seconds(r.running.Seconds()), style.Seconds(r.running.Seconds()/float64(r.calls))
	}
	if r.compile > 0 {
		compile = style.Seconds(r.compile.Seconds())
	}
	percent := fmt.Sprintf(" %.0f%%", 100*share)
	if r.calls > 0 && share < 0.01 {
		percent = " &lt;1%"
	}
	name := html.EscapeString(r.name())
	fmt.Fprintf(b, "<details data-key='%p.%x' style='border-top:1px solid %s'><summary style='cursor:pointer;padding:1px 0'>%s</summary>",
		r.program, uint64(r.origin), style.Grey.Tint(0.2),
		columns(name, r.origin.String(), style.Bar(60, share, style.Blue)+percent,
			time, style.Count(r.calls), perCall, r.rate(), compile))
	if r.program != nil {
		fmt.Fprintf(b, "<div style='margin-left:13px'>%s</div>", style.Muted(r.name()+" on "+r.device()))
	}
	fmt.Fprintf(b, "<pre style='margin:2px 0 8px 13px;padding:8px;max-height:340px;overflow:auto;white-space:pre;"+
		"font-size:11px;line-height:15px;background-color:%s'>", style.Grey.Tint(0.08))
	if source == "" {
		source = "No room for source."
	}
	b.WriteString(source + "</pre></details>")
}

// columns lays out a row's markup. A table cannot be used, because its rows cannot open.
func columns(name, line, share string, figures ...string) string {
	return "<span style='display:inline-grid;grid-template-columns:200px 86px 100px 70px 70px 70px 106px 70px;text-align:right'>" +
		"<b style='text-align:left;overflow:hidden;text-overflow:ellipsis;padding-right:8px'>" + name + "</b>" +
		"<span style='text-align:left'>" + line + "</span><span style='text-align:left'>" + share + "</span>" +
		"<span>" + strings.Join(figures, "</span><span>") + "</span></span>"
}
