package chart

import (
	"image"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

// cellArea keeps cells square, except a heatmap's where that would make a sliver or leave a given size unfilled.
func (f Figure) cellArea(cells image.Point, within room) vg.Point {
	const largestCell = 72
	r := f.backdrop()
	square := f.Equal || r != nil && !r.isHeatmap()
	if within.given && !square {
		return within.Point
	}
	zoom := min(within.X/vg.Length(cells.X), within.Y/vg.Length(cells.Y))
	if !within.given {
		zoom = min(zoom, largestCell)
	}
	size := vg.Point{X: zoom * vg.Length(cells.X), Y: zoom * vg.Length(cells.Y)}
	if square {
		return vg.Point{X: max(size.X, 1), Y: max(size.Y, 1)}
	}
	if f.annotated() {
		size.X = max(size.X, 44*vg.Length(cells.X))
	}
	return vg.Point{X: min(max(size.X, within.Y*2/3), within.X), Y: max(size.Y, within.Y/3)}
}

func (f Figure) annotated() bool {
	return f.backdrop() != nil && f.backdrop().annotated() && !f.has(Layer.isFlow)
}

func (a area) drawRaster(r *raster, visible image.Rectangle) {
	if r.isHeatmap() {
		a.DrawImage(a.Rectangle, r.coloured(a.colours).SubImage(visible))
	} else {
		a.DrawImage(a.Rectangle, r.images()[0].SubImage(visible))
	}
}

// annotate writes a heatmap's values in its cells, if they all fit.
func (a area) annotate(r *raster, visible image.Rectangle) {
	sty := textStyle(10.5, text.XCenter, text.YCenter)
	extent := extentOf(r.values())
	figures := style.Figures(extent.Lo, extent.Hi, 2)
	for _, v := range r.values() {
		if sty.Width(cellText(v, figures))*vg.Length(visible.Dx()) > a.Size().X || sty.Font.Size*vg.Length(visible.Dy()) > a.Size().Y {
			return
		}
	}
	for i, v := range r.values() {
		cell := image.Pt(i%r.columns, i/r.columns)
		if !cell.In(visible) {
			continue
		}
		label := sty
		if under := a.colours.of(v); color.GrayModel.Convert(under).(color.Gray).Y > 120 {
			label.Color = color.Black
		} else if under.A > 0 {
			label.Color = color.White
		}
		a.FillText(label, a.point(float64(cell.X), float64(cell.Y)).Add(vg.Point{Y: 1}), cellText(v, figures))
	}
}

// cellText writes v with so many figures, or at least three if it needs neither a leading zero nor an exponent.
func cellText(v float64, figures int) string {
	size := math.Abs(v)
	if size >= 1 && size < 1e6 {
		figures = max(figures, 3)
	}
	if size < 1e6 && (v == math.Trunc(v) || size >= math.Pow10(figures-1)) {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return shortExponent(strconv.FormatFloat(v, 'g', figures, 64))
}
