package chart

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

// needsAxes reports whether a single image has been given anything that refers to its coordinates.
func (f Figure) needsAxes() bool {
	set := func(a Axis) bool { return a.Label != "" || a.Limits != nil || a.Names != nil }
	return f.backdrop().count == 1 && (len(f.Layers) > 1 || set(f.X) || set(f.Y))
}

// gridColumns chooses a grid that is wider than high, with full rows if it can.
func gridColumns(images int) int {
	if images <= 8 {
		return images
	}
	least := max(5, int(math.Ceil(math.Sqrt(float64(images)*1.5))))
	for columns := least; columns < least*2; columns++ {
		if images%columns == 0 {
			return columns
		}
	}
	return least
}

// zoomed returns the size of r's images within a width and height. An enlarged pixel covers whole dots.
func (r *raster) zoomed(width, height vg.Length) vg.Point {
	zoom := min(float64(width)/float64(r.columns), float64(height)/float64(r.rows)) * density
	if zoom > 1 {
		zoom = math.Floor(zoom)
	}
	return vg.Point{X: max(1, snap(vg.Length(zoom*float64(r.columns)/density))), Y: max(1, snap(vg.Length(zoom*float64(r.rows)/density)))}
}

// planGrid lays out a grid of images.
func (f Figure) planGrid(r *raster, images []*image.NRGBA, within room) plan {
	const spacing, captionLines, captionWidth = 6, 3, 84
	gridWidth := int(cmp.Or(within.X, 760))
	columns := gridColumns(len(images))
	if within.Y > 0 { // the grid takes the shape of the room
		columns = int(math.Ceil(math.Sqrt(float64(len(images)*r.rows) / float64(r.columns) * float64(within.X/within.Y))))
		columns = min(columns, len(images))
	}
	if len(f.Captions) > 0 {
		columns = min(columns, max(1, gridWidth/captionWidth-1))
	}
	rows := (len(images) + columns - 1) / columns
	// A small image is enlarged only so far; a large one may have the whole width.
	side := vg.Length(clamp(8*float64(max(r.rows, r.columns)), 112, 512))
	if columns > 1 {
		side = max(side/2, 112)
	}
	slot := vg.Length(max(1, gridWidth/columns-spacing))

	sty := textStyle(smallText, text.XCenter, text.YTop)
	captions := make([][]string, len(images))
	var caption vg.Point // the largest
	for i := range min(len(f.Captions), len(captions)) {
		captions[i] = strings.SplitN(f.Captions[i], "\n", captionLines)
		for j, line := range captions[i] {
			captions[i][j] = fitText(sty, line, slot)
			caption.X = max(caption.X, snap(sty.Width(captions[i][j])))
		}
		caption.Y = max(caption.Y, 4+lineHeight*vg.Length(len(captions[i])))
	}
	tile := r.zoomed(min(slot, side*3/2), side)
	if within.Y > 0 {
		tile = r.zoomed(slot, max(1, within.Y/vg.Length(rows)-spacing-caption.Y))
	}
	pitch := vg.Point{X: max(tile.X, caption.X) + spacing, Y: tile.Y + caption.Y + spacing}

	title, titleWidth := f.fitTitle(vg.Length(gridWidth))
	p := plan{size: vg.Point{X: max(pitch.X*vg.Length(columns), titleWidth), Y: pitch.Y * vg.Length(rows)}}
	p.top = f.titleSpace()
	var note string
	if r.count > len(images) {
		note = fmt.Sprintf("the first %d of %s images", len(images), style.Count(r.count))
		p.bottom = lineHeight
	}
	p.paint = func(c draw.Canvas, corner vg.Point, top vg.Length) {
		drawTitle(c, vg.Point{X: corner.X, Y: top}, title)
		for i, picture := range images {
			centre := corner.X + pitch.X*vg.Length(i%columns) + (pitch.X-spacing)/2
			bottom := corner.Y - pitch.Y*vg.Length(i/columns) - tile.Y
			c.DrawImage(box(snap(centre-tile.X/2), bottom, tile.X, tile.Y), picture)
			for j, line := range captions[i] {
				c.FillText(sty, vg.Point{X: centre, Y: bottom - 3 - lineHeight*vg.Length(j)}, line)
			}
		}
		c.FillText(textStyle(smallText, text.XLeft, text.YTop), corner.Sub(vg.Point{Y: p.size.Y}), note)
	}
	return p
}
