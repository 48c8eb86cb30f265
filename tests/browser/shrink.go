package main

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
)

// shrink cuts a PNG to 256 of its colours, which halves its size. Each is chosen for being both common and
// unlike those before it, so backgrounds stay exact and a small icon keeps its hue.
func shrink(encoded []byte) []byte {
	decoded := must(png.Decode(bytes.NewReader(encoded)))
	whole := image.NewRGBA(decoded.Bounds())
	draw.Draw(whole, whole.Rect, decoded, whole.Rect.Min, draw.Src)

	type shade struct {
		color.RGBA
		count, distance float64
		nearest         uint8
	}
	var shades []*shade
	byColour := map[color.RGBA]*shade{}
	at := func(i int) color.RGBA { return whole.RGBAAt(i%whole.Rect.Dx(), i/whole.Rect.Dx()) }
	small := image.NewPaletted(whole.Rect, nil)
	for i := range small.Pix {
		c := at(i)
		if byColour[c] == nil {
			byColour[c] = &shade{RGBA: c, distance: math.MaxUint16}
			shades = append(shades, byColour[c])
		}
		byColour[c].count++
	}
	for index := range min(256, len(shades)) {
		chosen := shades[0]
		for _, s := range shades {
			if s.count*s.distance*s.distance > chosen.count*chosen.distance*chosen.distance {
				chosen = s
			}
		}
		small.Palette = append(small.Palette, chosen.RGBA)
		for _, s := range shades {
			red, green, blue := float64(s.R)-float64(chosen.R), float64(s.G)-float64(chosen.G), float64(s.B)-float64(chosen.B)
			if distance := math.Sqrt(red*red + green*green + blue*blue); distance < s.distance {
				s.distance, s.nearest = distance, uint8(index)
			}
		}
	}
	for i := range small.Pix {
		small.Pix[i] = byColour[at(i)].nearest
	}
	var out bytes.Buffer
	check((&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&out, small))
	return out.Bytes()
}
