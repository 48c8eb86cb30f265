package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// maxShapes is the most marks of a series that are drawn on a bitmap as vector shapes.
// The canvas takes quadratic time over a tangled path, so more go through a mask.
const maxShapes = 200

// A painter draws an area's series.
type painter struct {
	area
	points int // of all the scatters
	// Series so many that their colours repeat share a mask for each, which are drawn last. Otherwise this is nil.
	shared map[color.NRGBA]*mask
}

func (a area) drawSeries(layers []Layer) {
	p, counts := painter{area: a}, map[kind]int{}
	for _, l := range layers {
		if l.series != nil {
			if counts[l.series.kind]++; l.series.kind == scatter {
				p.points += len(l.series.y)
			}
		}
	}
	if len(layers) > len(palette) {
		p.shared = map[color.NRGBA]*mask{}
	}
	barsDrawn := 0
	for i, l := range layers {
		switch s, colour := l.series, layerColour(i); {
		case s == nil:
		case s.kind == line:
			p.drawLine(s, colour.Alpha(1))
		case s.kind == scatter:
			p.drawScatter(s, colour.Alpha(1))
		case s.kind == bars:
			const filled = 0.76
			width := filled / float64(counts[bars])
			left := -filled/2 + width*float64(barsDrawn)
			p.drawBars(s, Range{left, left + width}, colour.Alpha(1))
			barsDrawn++
		case counts[histogram] > 1:
			p.drawBars(s, Range{-0.5, 0.5}, colour.Alpha(0.6))
		default:
			p.drawBars(s, Range{-0.5, 0.5}, colour.Alpha(1))
		}
	}
	for _, colour := range palette {
		for _, ink := range []color.NRGBA{colour.Alpha(0.6), colour.Alpha(1)} {
			if m := p.shared[ink]; m != nil {
				a.DrawImage(a.Rectangle, m)
			}
		}
	}
}

// asShapes reports whether marks are few enough to be vector shapes, given the bytes that each would take in an SVG.
func (p painter) asShapes(marks, bytesEach int) bool {
	if d, ok := p.Canvas.Canvas.(*document); ok {
		return d.afford(marks * bytesEach)
	}
	return p.shared == nil && marks <= maxShapes
}

// onMask has paint put marks on a mask, which is drawn now or with the other series of its ink.
func (p painter) onMask(ink color.NRGBA, paint func(*mask)) {
	if p.shared == nil {
		m := newMask(p.Rectangle, ink)
		paint(m)
		p.DrawImage(p.Rectangle, m)
		return
	}
	if p.shared[ink] == nil {
		p.shared[ink] = newMask(p.Rectangle, ink)
		p.shared[ink].budget /= float64(len(palette)) / 2
	}
	paint(p.shared[ink])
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

func (p painter) drawLine(s *series, ink color.NRGBA) {
	runs, points := p.runs(s)
	width := vg.Length(1.8)
	if points > maxShapes || p.shared != nil {
		width = 1.4
	}
	if !p.asShapes(points+len(runs)*shapeBytes/pointBytes, pointBytes) {
		p.onMask(ink, func(m *mask) { m.strokeRuns(runs, width) })
		return
	}
	for _, run := range runs {
		if len(run) == 1 { // it has no length, but must not vanish
			p.DrawGlyph(draw.GlyphStyle{Color: ink, Radius: 2, Shape: draw.CircleGlyph{}}, run[0])
		} else {
			p.StrokeLines(draw.LineStyle{Color: ink, Width: width}, p.ClipLinesXY(run)...)
		}
	}
}

// drawScatter makes marks smaller and fainter as they grow in number, so that density shows.
func (p painter) drawScatter(s *series, ink color.NRGBA) {
	crowding := math.Log10(float64(max(len(s.y), p.points/len(palette))))
	radius, opacity := vg.Length(clamp(4.8-0.8*crowding, 0.95, 3.5)), clamp(1.3-0.2*crowding, 0.3, 0.85)
	if s.shades != nil {
		opacity = 0.9 // or a mark would not match the colour bar
	}
	each := func(mark func(at vg.Point, ink color.NRGBA)) {
		for i, y := range s.y {
			if s.shades != nil {
				ink = p.colours.of(s.shades[i])
			}
			if at := p.point(s.xAt(i), y); p.Contains(at) && ink.A > 0 {
				mark(at, ink)
			}
		}
	}
	switch disc := newDisc(radius, opacity); {
	case p.asShapes(len(s.y), shapeBytes):
		each(func(at vg.Point, ink color.NRGBA) {
			ink.A = uint8(255 * opacity)
			p.DrawGlyph(draw.GlyphStyle{Color: ink, Radius: radius, Shape: draw.CircleGlyph{}}, at)
		})
	case s.shades != nil:
		m := newMask(p.Rectangle, ink)
		sheet := image.NewRGBA(m.Bounds())
		each(func(at vg.Point, ink color.NRGBA) { stampInk(sheet, disc, m.locate(at), ink) })
		p.DrawImage(p.Rectangle, sheet)
	default:
		p.onMask(ink, func(m *mask) { each(func(at vg.Point, _ color.NRGBA) { m.stamp(disc, at) }) })
	}
}

// drawBars draws each bar over span, which is measured from its x in bar widths.
func (p painter) drawBars(s *series, span Range, ink color.NRGBA) {
	if p.asShapes(len(s.y), shapeBytes) {
		p.eachBar(s, span, func(r vg.Rectangle) { fill(p.Canvas, r, ink) })
	} else {
		p.onMask(ink, func(m *mask) { p.eachBar(s, span, m.fill) })
	}
}

func (a area) eachBar(s *series, span Range, paint func(vg.Rectangle)) {
	ground := a.Min.Y
	if !a.y.log {
		ground = a.Y(a.y.position(0))
	}
	for i, y := range s.y {
		from, to := a.point(s.beside(s.xAt(i), span.Lo), y), a.point(s.beside(s.xAt(i), span.Hi), y)
		if a.x.log && s.xAt(i) > 0 && isGap(from) {
			from = vg.Point{X: a.Min.X, Y: to.Y} // it reaches past zero
		}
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
