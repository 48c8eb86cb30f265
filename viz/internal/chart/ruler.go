package chart

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A ruler is the text along an axis.
type ruler struct {
	label   string
	ticks   []plot.Tick
	length  vg.Length
	reach   vg.Length // of the ticks' labels, away from the axis
	slanted bool
}

const tickGap = 6

func tickStyle() text.Style { return textStyle(smallText, text.XCenter, text.YTop) }

func labelStyle() text.Style { return textStyle(labelText, text.XCenter, text.YTop) }

func newRuler(user Axis, s scale, length vg.Length, horizontal bool) ruler {
	const nameWidth = 130
	spacing := vg.Length(52)
	switch {
	case len(user.Names) > 0:
		spacing = lineHeight
	case horizontal:
		spacing = 80
	}
	r := ruler{label: fitText(labelStyle(), user.Label, length+24), length: length}
	if len(user.Names) == 0 && length > 100 {
		spacing = min(spacing, length/3)
	}
	r.ticks = s.ticks(max(2, int(length/spacing)), user.Names)
	if horizontal && len(user.Names) == 0 && widest(r.ticks) > spacing*3/4 {
		r.ticks = s.ticks(min(3, max(2, int(length/80))), nil)
	}
	for i := range r.ticks {
		r.ticks[i].Label = fitText(tickStyle(), r.ticks[i].Label, nameWidth)
	}
	r.reach = widest(r.ticks)
	if !horizontal {
		return r
	}
	for i := 1; i < len(r.ticks); i++ {
		r.slanted = r.slanted || r.reach+4 > length*vg.Length(r.ticks[i].Value-r.ticks[i-1].Value)
	}
	if r.reach = r.reach/math.Sqrt2 + 8; !r.slanted {
		r.reach = smallText + 1
	}
	return r
}

func widest(ticks []plot.Tick) (width vg.Length) {
	for _, t := range ticks {
		width = max(width, tickStyle().Width(t.Label))
	}
	return width
}

// depth returns the margin that the ruler needs.
func (r ruler) depth() vg.Length {
	if r.label == "" {
		return tickGap + r.reach + 4
	}
	return tickGap + r.reach + 26
}

// overhang returns how far the labels of a horizontal ruler pass its ends.
func (r ruler) overhang() (before, after vg.Length) {
	for _, t := range r.ticks {
		width, at := tickStyle().Width(t.Label), r.length*vg.Length(t.Value)
		if r.slanted {
			before = max(before, width/math.Sqrt2+4-at)
		} else {
			before, after = max(before, width/2-at), max(after, at+width/2-r.length)
		}
	}
	return before, after
}

func (r ruler) drawBelow(c draw.Canvas) {
	sty, y := tickStyle(), c.Min.Y-tickGap+1
	if r.slanted {
		sty.Rotation, sty.XAlign, sty.YAlign, y = math.Pi/4, text.XRight, text.YCenter, y-2
	}
	for _, t := range r.ticks {
		c.FillText(sty, vg.Point{X: c.X(t.Value), Y: y}, t.Label)
	}
	c.FillText(labelStyle(), vg.Point{X: c.X(0.5), Y: c.Min.Y - tickGap - r.reach - 5}, r.label)
}

func (r ruler) drawLeft(c draw.Canvas) {
	for _, t := range r.ticks {
		c.FillText(textStyle(smallText, text.XRight, text.YCenter), vg.Point{X: c.Min.X - tickGap, Y: c.Y(t.Value) + 1}, t.Label)
	}
	drawUpright(c, c.Min.X-r.depth()+3, r.label)
}

// drawUpright writes a label from bottom to top, halfway up c and to the right of x.
func drawUpright(c draw.Canvas, x vg.Length, label string) {
	if sty := labelStyle(); label != "" {
		sty.Rotation = math.Pi / 2
		c.FillText(sty, vg.Point{X: x, Y: c.Y(0.5)}, label)
	}
}
