package timeline

import (
	"encoding/base64"
	"fmt"
	"html"
	"strings"
	"unicode"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/events"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const width = 790

// Orange is kept for compiles, and grey for Go and for the rows after these.
var palette = []style.Colour{style.Blue, style.Green, style.Purple, style.Teal, style.Pink, style.Olive, style.Red}

func (j *job) colour() style.Colour {
	switch {
	case j != nil && j.kind == events.Compile:
		return style.Orange
	case j == nil || j.rank == 0 || j.rank > len(palette):
		return style.Grey
	}
	return palette[j.rank-1]
}

// Bundle gives the lanes, the rooflines and the table.
func (r *Recording) Bundle() display.Bundle {
	bundle := display.Text(r.String())
	if len(r.jobs) == 0 {
		return bundle
	}
	var b strings.Builder
	headline := r.headline()
	fmt.Fprintf(&b, "<div style='width:%dpx'><div><b>Timeline of %s</b> %s</div>", width, headline[0], style.Muted(" · "+strings.Join(headline[1:], " · ")))
	b.WriteString(r.drawLanes().image("What each device did, on a time axis"))
	for _, d := range r.drawRooflines() {
		b.WriteString(d.image("Each kernel's speed against its device's limits"))
	}
	heads := make([]string, len(headings))
	for i, h := range headings {
		heads[i] = style.Muted(h)
	}
	writeRow(&b, heads, "")
	for _, j := range r.rows() {
		cells := r.cells(j)
		for i, c := range cells {
			cells[i] = html.EscapeString(c)
		}
		cells[0] = fmt.Sprintf("<span style='display:inline-block;width:16px;line-height:16px;border-radius:8px;font-size:10px;"+
			"text-align:center;color:#fff;background-color:%s'>%s</span>", j.colour(), cells[0])
		cells[1] = "<b>" + cells[1] + "</b>"
		if s := r.standing(j); s.limit != "" {
			cells[7] = style.Bar(60, min(s.share, 1), j.colour()) + " " + cells[7]
		}
		writeRow(&b, cells, "border-top:1px solid "+style.Grey.Tint(0.2))
	}
	for _, note := range r.notes() {
		b.WriteString("<div>" + style.Muted(note) + "</div>")
	}
	bundle.Data["text/html"] = style.Block(b.String() + "</div>")
	return bundle
}

func writeRow(b *strings.Builder, cells []string, css string) {
	fmt.Fprintf(b, "<div style='display:grid;grid-template-columns:24px 180px 90px 70px 70px 70px 116px 104px 66px;white-space:nowrap;padding:1px 0;%s'>", css)
	for i, c := range cells {
		layout := "overflow:hidden;text-overflow:ellipsis"
		switch i {
		case 4, 5:
			layout = "text-align:right"
		case 6:
			layout = "text-align:right;padding-right:16px"
		}
		fmt.Fprintf(b, "<span style='%s'>%s</span>", layout, c)
	}
	b.WriteString("</div>")
}

// A drawing is an SVG as wide as the view.
type drawing struct {
	strings.Builder
	height int
}

func (d *drawing) add(format string, args ...any) { fmt.Fprintf(d, format, args...) }

// text is anchored at its "start", "middle" or "end".
func (d *drawing) text(x, y float64, anchor string, ink style.Colour, s string) {
	s = strings.Map(func(r rune) rune { // XML has no way to write some of the others
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, s)
	d.add("<text x='%.1f' y='%.1f' text-anchor='%s' fill='%s'>%s</text>", x, y, anchor, ink, html.EscapeString(s))
}

func (d *drawing) rule(x1, y1, x2, y2 float64) {
	d.add("<path d='M%.1f %.1fL%.1f %.1f' stroke='%s' stroke-opacity='.22'/>", x1, y1, x2, y2, style.Grey)
}

const white style.Colour = 0xffffff

// image wraps the drawing so that an untrusted notebook shows it.
func (d *drawing) image(description string) string {
	svg := fmt.Sprintf("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='Helvetica,Arial,sans-serif' font-size='11'>%s</svg>",
		width, d.height, d.String())
	return fmt.Sprintf("<img style='display:block;margin:6px 0' width='%d' height='%d' alt='%s' src='data:image/svg+xml;base64,%s'>",
		width, d.height, html.EscapeString(description), base64.StdEncoding.EncodeToString([]byte(svg)))
}
