package chart

import (
	"fmt"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

var palette = [...]style.Colour{
	style.Blue, style.Orange, style.Green, style.Red, style.Purple, style.Teal, style.Pink, style.Olive,
	0x8fb4e8, 0xe8b04a, 0x7cc46a, 0xa0603c, 0x5c58c4, 0x5fcfc4, 0xe8a0b4, 0x667080,
}

func layerColour(i int) style.Colour { return palette[i%len(palette)] }

const legendRow = 19

// A legend runs in rows above the data, where it can hide none of it.
type legend []legendEntry

type legendEntry struct {
	label    string
	kind     kind
	colour   style.Colour
	swatch   vg.Length // its width
	x, right vg.Length
	row      int
}

func legendStyle() text.Style { return textStyle(labelText, text.XLeft, text.YCenter) }

func (f Figure) newLegend(within room, quivers []*quiver) legend {
	const swatch = 15
	mostRows := 6
	if within.given { // or it would push the data out of the picture
		mostRows = min(mostRows, max(1, int(within.slot/3/legendRow)))
	}
	var entries legend
	for i, l := range f.Layers {
		if q := quivers[i]; q != nil {
			e := legendEntry{label: strings.TrimPrefix(l.Label+": "+q.key(), ": "), kind: arrows, colour: layerColour(i), swatch: q.longest}
			if q.halo != nil {
				e.colour = style.Grey
			}
			entries = append(entries, e)
		} else if l.Label != "" && l.series != nil && !l.shaded() {
			entries = append(entries, legendEntry{label: l.Label, kind: l.series.kind, colour: layerColour(i), swatch: swatch})
		}
	}
	for shown := min(len(entries), len(palette)); ; shown-- {
		l := append(legend{}, entries[:shown]...)
		if shown < len(entries) {
			l = append(l, legendEntry{label: fmt.Sprintf("and %d more", len(entries)-shown)})
		}
		if l.wrap(within.X); len(l) == 0 || l[len(l)-1].row < mostRows {
			return l
		}
	}
}

func (l legend) wrap(width vg.Length) {
	const spacing = 16
	var x vg.Length
	var row int
	for i := range l {
		e := &l[i]
		e.label = fitText(legendStyle(), e.label, width-e.indent())
		length := e.indent() + legendStyle().Width(e.label)
		if x > 0 && x+length > width {
			x, row = 0, row+1
		}
		e.x, e.right, e.row = x, x+length, row
		x += length + spacing
	}
}

func (e legendEntry) indent() vg.Length { return e.swatch + min(e.swatch, 5) }

func (l legend) width() (width vg.Length) {
	for _, e := range l {
		width = max(width, e.right)
	}
	return width
}

func (l legend) height() vg.Length {
	if len(l) == 0 {
		return 0
	}
	return vg.Length(l[len(l)-1].row+1)*legendRow + 2
}

func (l legend) draw(c draw.Canvas, topLeft vg.Point) {
	for _, e := range l {
		x, y := snap(topLeft.X+e.x), snap(topLeft.Y-legendRow*vg.Length(e.row)-7)
		switch ink := e.colour.Alpha(1); {
		case e.swatch == 0:
		case e.kind == line:
			fill(c, box(x, y-1, e.swatch, 2.5), ink)
		case e.kind == scatter:
			c.DrawGlyphNoClip(draw.GlyphStyle{Color: ink, Radius: 3.5, Shape: draw.CircleGlyph{}}, vg.Point{X: x + 10, Y: y})
		case e.kind == arrows:
			c.SetColor(ink)
			c.Fill(arrowOutline(vg.Point{X: x + e.swatch/2, Y: y}, 0, e.swatch))
		default:
			fill(c, box(x+5, y-5, 10, 10), ink)
		}
		c.FillText(legendStyle(), vg.Point{X: x + e.indent(), Y: y + 1.5}, e.label)
	}
}
