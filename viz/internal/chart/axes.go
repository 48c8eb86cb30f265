package chart

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

// The area that the data fills. Labels go around it, so a live plot keeps its shape as they change.
const (
	areaWidth    = 580
	areaHeight   = 280
	squareHeight = 360 // of a matrix, or a plot of equal aspect
)

// An area is the part of a canvas that holds data.
type area struct {
	draw.Canvas
	x, y    scale
	colours *colourScale // nil if nothing is coloured by value
}

func (a *area) point(x, y float64) vg.Point {
	return vg.Point{
		X: a.Min.X + vg.Length(a.x.position(x))*(a.Max.X-a.Min.X),
		Y: a.Min.Y + vg.Length(a.y.position(y))*(a.Max.Y-a.Min.Y),
	}
}

// A fitting is a figure with scales that suit its data.
type fitting struct {
	Figure
	area    area
	visible image.Rectangle // the cells that are within limits; empty unless the figure starts with a matrix
}

func (f Figure) fitted() fitting {
	g := fitting{Figure: f}
	a, v := &g.area, &g.visible
	if cells, ok := f.cells(); ok {
		a.x, v.Min.X, v.Max.X = fitCells(cells.X, f.X.Limits)
		a.y, v.Min.Y, v.Max.Y = fitCells(cells.Y, f.Y.Limits)
		a.y.flipped, v.Max = true, v.Max.Add(image.Pt(1, 1))
	} else {
		a.x, a.y = f.fitSeries()
	}
	a.colours = f.fitColours()
	return g
}

func (f Figure) fitSeries() (x, y scale) {
	xs, ys := emptyRange, emptyRange
	whole := len(f.Layers) > 0 && !f.X.Log
	for _, l := range f.Layers {
		if l.flow != nil {
			xs, ys = xs.union(Range{-0.5, float64(l.flow.size.X) - 0.5}), ys.union(Range{-0.5, float64(l.flow.size.Y) - 0.5})
			continue
		}
		lx, ly := l.series.extent(f.X, f.Y)
		xs, ys = xs.union(lx), ys.union(ly)
		whole = whole && !slices.ContainsFunc(l.series.x, func(v float64) bool { return v != math.Trunc(v) })
	}
	margin := 0.015
	if f.Equal || f.has(func(l Layer) bool { return l.series != nil && l.series.kind == scatter }) {
		margin = 0.03
	}
	x, y = fit(xs, f.X, margin, false), fit(ys, f.Y, 0.05, f.has(Layer.standsOnZero))
	x.whole = whole && x.Hi-x.Lo >= 1 && !xs.empty()
	return x, y
}

// shape returns the size of the data. For an equal aspect it may widen a scale, rather than draw a sliver.
func (g *fitting) shape(within room) vg.Point {
	if !g.visible.Empty() {
		return g.cellArea(g.visible.Size(), within)
	}
	if !g.Equal {
		return within.Point
	}
	x, y := &g.area.x, &g.area.y
	ratio := vg.Length(clamp((x.Hi/2-x.Lo/2)/(y.Hi/2-y.Lo/2), 1e-300, 1e300))
	side := func(s *scale, user Axis, exact, most vg.Length) vg.Length {
		least := most / 3
		if user.Limits != nil {
			least = min(most, 16)
		} else if within.given {
			least = most
		}
		s.stretch(float64(least / exact))
		return max(exact, least)
	}
	return vg.Point{X: side(x, g.X, min(within.X, within.Y*ratio), within.X), Y: side(y, g.Y, min(within.Y, within.X/ratio), within.Y)}
}

func (g fitting) plan(within room) plan {
	if within.X == 0 {
		if within.Point = (vg.Point{X: areaWidth, Y: areaHeight}); g.Equal || !g.visible.Empty() {
			within.Y = squareHeight
		}
	}
	size := g.shape(within)
	size = vg.Point{X: snap(size.X), Y: snap(size.Y)}
	a := g.area
	if len(g.Captions) == 1 && g.X.Label == "" {
		g.X.Label = g.Captions[0]
	}
	x, y := newRuler(g.X, a.x, size.X, true), newRuler(g.Y, a.y, size.Y, false)
	quivers := g.newQuivers(a, size)
	key := g.newLegend(within, quivers)
	bar := newColourBar(a.colours, size.Y)

	var p plan
	before, after := x.overhang()
	p.left, p.right = ceil(max(y.depth(), before+2)), ceil(max(12, after+2, bar.width()))
	p.top, p.bottom = max(g.titleSpace()+key.height(), 8), ceil(x.depth())
	title, titleWidth := g.fitTitle(within.X + p.right)
	p.size = vg.Point{X: max(size.X, titleWidth-p.right, key.width()), Y: size.Y}
	p.paint = func(c draw.Canvas, corner vg.Point, top vg.Length) {
		a.Canvas = draw.Canvas{Canvas: c.Canvas, Rectangle: box(corner.X, corner.Y-size.Y, size.X, size.Y)}
		drawTitle(c, vg.Point{X: corner.X, Y: top}, title)
		key.draw(c, corner.Add(vg.Point{Y: key.height()}))
		x.drawBelow(a.Canvas)
		y.drawLeft(a.Canvas)
		bar.draw(a.Canvas)
		if r := g.backdrop(); r != nil {
			if a.drawRaster(r, g.visible); g.annotated() {
				a.annotate(r, g.visible)
			}
		} else if g.X.Names == nil && !g.has(Layer.standsOnZero) {
			a.drawGrid(x.ticks, y.ticks)
		} else {
			a.drawGrid(nil, y.ticks)
		}
		for _, q := range quivers {
			q.draw(a)
		}
		a.drawSeries(g.Layers)
	}
	return p
}

func (a area) drawGrid(x, y []plot.Tick) {
	faint, firm := style.Grey.Alpha(0.18), style.Grey.Alpha(0.6)
	size := a.Size()
	for _, t := range y {
		fill(a.Canvas, box(a.Min.X, snap(a.Y(t.Value))-0.5, size.X, 1), faint)
	}
	for _, t := range x {
		fill(a.Canvas, box(snap(a.X(t.Value))-0.5, a.Min.Y, 1, size.Y), faint)
	}
	fill(a.Canvas, box(a.Min.X, a.Min.Y-1, size.X, 1), firm)
}
