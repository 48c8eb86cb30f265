package chart

import (
	"image"
	"image/color"
	"image/png"
	"io"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// WritePNG draws the figure on white, since a file has no theme behind it.
func (f Figure) WritePNG(w io.Writer) error { return png.Encode(w, f.drawOn(color.White).Pixels) }

// WriteSVG draws the figure on white. Its text and axes are always vectors, and its data is if there is not too much.
func (f Figure) WriteSVG(w io.Writer) error {
	size, paint := f.layOut()
	d := &document{Canvas: vgsvg.New(size.X, size.Y), budget: shapeBudget}
	c := draw.New(d)
	fill(c, c.Rectangle, color.White)
	paint(c)
	var svg strings.Builder
	if _, err := d.WriteTo(&svg); err != nil {
		return err
	}
	// gonum measures in points, calls its PNGs JPEGs, names a font that few have, and mitres corners into spikes.
	// Users' text cannot match, because its quotes are escaped.
	_, err := strings.NewReplacer(
		`"data:image/jpg;`, `"data:image/png;`,
		`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
		`viewBox="`, `stroke-linejoin="round" viewBox="`,
	).WriteString(w, strings.Replace(svg.String(), `pt"`, `"`, 2))
	return err
}

// What data takes in an SVG, roughly.
const (
	pointBytes  = 15
	shapeBytes  = 150
	shapeBudget = 1 << 20
)

// A document is gonum's SVG canvas, with a limit on shapes, and with images
// at the resolution of a bitmap, so that a viewer neither blurs nor chokes on them.
type document struct {
	*vgsvg.Canvas
	budget int
}

// afford reports whether there is room for so many bytes of shapes, and takes it.
func (d *document) afford(bytes int) bool {
	if bytes > d.budget {
		return false
	}
	d.budget -= bytes
	return true
}

func (d *document) DrawImage(r vg.Rectangle, picture image.Image) {
	scaled := image.NewRGBA(image.Rect(0, 0, max(1, dots(r.Size().X)), max(1, dots(r.Size().Y))))
	paste(scaled, scaled.Rect, picture)
	d.Canvas.DrawImage(r, scaled)
}
