package chart

import (
	"image"
	"image/color"
	"math"

	xdraw "golang.org/x/image/draw"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// density is the number of dots to a CSS pixel, enough for a high-resolution screen.
const density = 2

// A Picture is a figure or a photo that has been drawn.
type Picture struct {
	Pixels image.Image
	Size   image.Point // in CSS pixels
}

// Draw paints the figure.
func (f Figure) Draw() Picture { return f.drawOn(color.Transparent) }

func (f Figure) drawOn(ground color.Color) Picture {
	size, paint := f.layOut()
	c := bitmap{vgimg.NewWith(vgimg.UseWH(size.X, size.Y), vgimg.UseDPI(density*int(vg.Inch)), vgimg.UseBackgroundColor(ground))}
	paint(draw.New(c))
	return Picture{c.Image(), image.Pt(int(size.X), int(size.Y))}
}

// Bundle gives the picture as a PNG.
func (p Picture) Bundle(description string) display.Bundle {
	return PNGBundle(description, style.PNG(p.Pixels), p.Size)
}

// PNGBundle shows a PNG at a size in CSS pixels.
func PNGBundle(description string, encoded []byte, size image.Point) display.Bundle {
	b := display.Text(description)
	b.Data["image/png"] = encoded
	b.Metadata = map[string]any{"image/png": map[string]any{"width": size.X, "height": size.Y}}
	return b
}

// A bitmap is gonum's canvas, except that it puts images on whole dots and
// enlarges them without blurring.
type bitmap struct{ *vgimg.Canvas }

func (c bitmap) DrawImage(r vg.Rectangle, picture image.Image) {
	dst := c.Image()
	top := dst.Bounds().Dy()
	to := image.Rect(dots(r.Min.X), top-dots(r.Max.Y), dots(r.Max.X), top-dots(r.Min.Y))
	paste(dst, to, picture)
}

func paste(dst xdraw.Image, to image.Rectangle, picture image.Image) {
	from := picture.Bounds()
	if m, ok := picture.(*mask); ok {
		xdraw.DrawMask(dst, to, image.NewUniform(m.ink), image.Point{}, m.coverage, from.Min, xdraw.Over)
		return
	}
	if from.Dx() > to.Dx() || from.Dy() > to.Dy() {
		picture = shrink(picture, min(from.Dx(), to.Dx()), min(from.Dy(), to.Dy()))
	}
	if picture.Bounds().Size() == to.Size() {
		xdraw.Draw(dst, to, picture, picture.Bounds().Min, xdraw.Over)
		return
	}
	xdraw.NearestNeighbor.Scale(dst, to, picture, picture.Bounds(), xdraw.Over, nil)
}

func dots(l vg.Length) int { return int(math.Round(float64(l) * density)) }

// snap moves l to the nearest edge between dots.
func snap(l vg.Length) vg.Length { return vg.Length(dots(l)) / density }

func box(x, y, width, height vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: x, Y: y}, Max: vg.Point{X: x + width, Y: y + height}}
}

func fill(c draw.Canvas, r vg.Rectangle, ink color.Color) {
	c.SetColor(ink)
	c.Fill(r.Path())
}
