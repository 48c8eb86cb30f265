package viz

import (
	"image"
	"image/draw"
)

// Pixels does all that displaying a picture does except to encode it, which is most of the work.
func Pixels(v any) *image.RGBA {
	f := capture(v)
	f.text()
	drawn := f.picture().Pixels
	if pixels, ok := drawn.(*image.RGBA); ok {
		return pixels
	}
	pixels := image.NewRGBA(drawn.Bounds())
	draw.Draw(pixels, pixels.Rect, drawn, pixels.Rect.Min, draw.Src)
	return pixels
}
