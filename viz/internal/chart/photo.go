package chart

import (
	"fmt"
	"image"
	"image/draw"

	"github.com/kiln-nb/kiln/internal/display"
)

const (
	maxPixels = 1 << 27
	maxSide   = 2048 // dots that are sent to the notebook
)

// A Photo is an image.Image that is shown as it is, with no frame.
type Photo struct {
	size   image.Point
	pixels *image.NRGBA // nil if there are none or too many
}

// NewPhoto copies picture.
func NewPhoto(picture image.Image) Photo {
	p := Photo{size: picture.Bounds().Size()}
	if !picture.Bounds().Empty() && float64(p.size.X)*float64(p.size.Y) <= maxPixels {
		p.pixels = copyImage(picture)
	}
	return p
}

func copyImage(picture image.Image) *image.NRGBA {
	pixels := image.NewNRGBA(image.Rectangle{Max: picture.Bounds().Size()})
	draw.Draw(pixels, pixels.Rect, picture, picture.Bounds().Min, draw.Src)
	return pixels
}

func (p Photo) String() string {
	return fmt.Sprintf("[image, %d wide and %d high]", p.size.X, p.size.Y)
}

// Bundle gives the photo as a PNG, shrunk if it is larger than a screen.
func (p Photo) Bundle() display.Bundle {
	if p.pixels == nil {
		return display.Text(p.String())
	}
	var picture image.Image = p.pixels
	if side := max(p.size.X, p.size.Y); side > maxSide {
		picture = shrink(picture, p.size.X*maxSide/side, p.size.Y*maxSide/side)
	}
	return pngBundle(p.String(), picture, picture.Bounds().Dx(), picture.Bounds().Dy())
}
