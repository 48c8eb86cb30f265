package chart

import (
	"fmt"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

var palette = [...]style.Colour{style.Blue, style.Orange, style.Green, style.Red, style.Purple, style.Teal, style.Pink, style.Olive}

func layerColour(i int) style.Colour { return palette[i%len(palette)] }

const (
	legendRow    = 19
	legendSwatch = 20
)

// A legend runs in rows above the data, where it can hide none of it.
type legend []legendEntry

type legendEntry struct {
	label  string
	kind   kind
	colour style.Colour
	x      vg.Length
	row    int
}

func legendStyle() text.Style { return textStyle(labelText, text.XLeft, text.YCenter) }

func (f Figure) newLegend(width vg.Length) legend {
	const spacing, mostEntries = 16, 24
	var entries legend
	for i, l := range f.Layers {
		if l.Label != "" && l.series != nil {
			entries = append(entries, legendEntry{label: l.Label, kind: l.series.kind, colour: layerColour(i)})
		}
	}
	if more := len(entries) - mostEntries; more > 0 {
		entries = append(entries[:mostEntries], legendEntry{label: fmt.Sprintf("and %d more", more), colour: style.Grey})
	}
	var x vg.Length
	var row int
	for i := range entries {
		e := &entries[i]
		e.label = fitText(legendStyle(), e.label, width-legendSwatch)
		length := legendSwatch + legendStyle().Width(e.label)
		if x > 0 && x+length > width {
			x, row = 0, row+1
		}
		e.x, e.row = x, row
		x += length + spacing
	}
	return entries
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
		ink := e.colour.Alpha(1)
		switch e.kind {
		case line:
			fill(c, box(x, y-1, 15, 2.5), ink)
		case scatter:
			c.DrawGlyphNoClip(draw.GlyphStyle{Color: ink, Radius: 3.5, Shape: draw.CircleGlyph{}}, vg.Point{X: x + 10, Y: y})
		default:
			fill(c, box(x+5, y-5, 10, 10), ink)
		}
		c.FillText(legendStyle(), vg.Point{X: x + legendSwatch, Y: y + 1.5}, e.label)
	}
}
