package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// maxShapes is the most marks of a series that are drawn as vector shapes.
// The canvas takes quadratic time over a tangled path, so more go through a mask.
const maxShapes = 200

func (a area) drawSeries(layers []Layer) {
	counts := map[kind]int{}
	for _, l := range layers {
		if l.series != nil {
			counts[l.series.kind]++
		}
	}
	barsDrawn := 0
	for i, l := range layers {
		switch s, colour := l.series, layerColour(i); {
		case s == nil:
		case s.kind == line:
			a.drawLine(s, colour.Alpha(1))
		case s.kind == scatter:
			a.drawScatter(s, colour.Alpha(1))
		case s.kind == bars:
			const filled = 0.76
			width := filled / float64(counts[bars])
			left := -filled/2 + width*float64(barsDrawn)
			a.drawBars(s, Range{left, left + width}, colour.Alpha(1))
			barsDrawn++
		case counts[histogram] > 1:
			a.drawBars(s, Range{-0.5, 0.5}, colour.Alpha(0.6))
		default:
			a.drawBars(s, Range{-0.5, 0.5}, colour.Alpha(1))
		}
	}
}

func isGap(p vg.Point) bool { return math.IsNaN(float64(p.X + p.Y)) }

// runs returns the stretches of a line between its gaps. Of the consecutive
// points in one column of dots it keeps the first, lowest, highest and last,
// which cover the same dots as all of them.
func (a area) runs(s *series) (runs [][]vg.Point, points int) {
	var run []vg.Point
	var first, low, high, last vg.Point
	inColumn := 0
	endColumn := func() {
		if inColumn > 0 {
			run = append(run, first)
		}
		if inColumn > 2 {
			run = append(run, low, high)
		}
		if inColumn > 1 {
			run = append(run, last)
		}
		inColumn = 0
	}
	endRun := func() {
		if endColumn(); len(run) > 0 {
			runs, points, run = append(runs, run), points+len(run), nil
		}
	}
	for i, y := range s.y {
		p := a.point(s.xAt(i), y)
		if isGap(p) {
			endRun()
			continue
		}
		if inColumn == 0 || math.Floor(float64(p.X*density)) != math.Floor(float64(first.X*density)) {
			endColumn()
			first, low, high = p, p, p
		}
		if p.Y < low.Y {
			low = p
		} else if p.Y > high.Y {
			high = p
		}
		last = p
		inColumn++
	}
	endRun()
	return runs, points
}

func (a area) drawLine(s *series, ink color.NRGBA) {
	runs, points := a.runs(s)
	if points > maxShapes {
		m := newMask(a.Rectangle, ink)
		m.strokeRuns(runs, 1.4)
		a.DrawImage(a.Rectangle, m)
		return
	}
	for _, run := range runs {
		if len(run) == 1 { // it has no length, but must not vanish
			a.DrawGlyph(draw.GlyphStyle{Color: ink, Radius: 2, Shape: draw.CircleGlyph{}}, run[0])
		} else {
			a.StrokeLines(draw.LineStyle{Color: ink, Width: 1.8}, a.ClipLinesXY(run)...)
		}
	}
}

// drawScatter makes marks smaller and fainter as they grow in number, so that density shows.
func (a area) drawScatter(s *series, ink color.NRGBA) {
	crowding := math.Log10(float64(len(s.y)))
	radius, opacity := vg.Length(clamp(4.8-0.8*crowding, 0.95, 3.5)), clamp(1.3-0.2*crowding, 0.3, 0.85)
	if len(s.y) <= maxShapes {
		ink.A = uint8(255 * opacity)
		for i, y := range s.y {
			if p := a.point(s.xAt(i), y); !isGap(p) {
				a.DrawGlyph(draw.GlyphStyle{Color: ink, Radius: radius, Shape: draw.CircleGlyph{}}, p)
			}
		}
		return
	}
	m := newMask(a.Rectangle, ink)
	mark := newDisc(radius, opacity)
	for i, y := range s.y {
		if p := a.point(s.xAt(i), y); a.Contains(p) {
			m.stamp(mark, p)
		}
	}
	a.DrawImage(a.Rectangle, m)
}

// drawBars draws each bar over span, which is measured from its x in bar widths.
func (a area) drawBars(s *series, span Range, ink color.NRGBA) {
	paint := func(r vg.Rectangle) { fill(a.Canvas, r, ink) }
	if len(s.y) > maxShapes {
		m := newMask(a.Rectangle, ink)
		paint = m.fill
		defer a.DrawImage(a.Rectangle, m)
	}
	ground := a.Min.Y
	if !a.y.log {
		ground = a.point(0, 0).Y
	}
	for i, y := range s.y {
		from, to := a.point(s.xAt(i)+span.Lo*s.width, y), a.point(s.xAt(i)+span.Hi*s.width, y)
		if isGap(from) || isGap(to) || to.X < a.Min.X || from.X > a.Max.X {
			continue
		}
		left, right := snap(max(from.X, a.Min.X)), snap(min(to.X, a.Max.X))
		bottom, top := max(min(ground, to.Y), a.Min.Y), min(max(ground, to.Y), a.Max.Y)
		if right-left > 4 {
			right -= 1 // parts it from its neighbour
		}
		if bottom < top {
			paint(box(left, bottom, max(right-left, 1.0/density), max(top-bottom, 1.0/density)))
		}
	}
}
