// Package mosaic draws a grid of coloured tiles as HTML, with the indices of its corners as text around it.
package mosaic

import (
	"fmt"
	"html"
	"image"
	"image/color"
	"slices"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

// density is the number of dots to a CSS pixel.
const density = 2

// A Mosaic is a small picture of a matrix that may be vast.
type Mosaic struct {
	Rows, Columns int
	Tiles         []uint8 // row-major, as places in Palette
	Palette       color.Palette
	First, Last   [2]int // the indices that its ends stand for, down and across
	Side          int    // roughly its greater length, in CSS pixels
	Gaps          bool   // large tiles stand apart
	Ringed        []int  // tiles that must not be missed, however small they are
	Beside        string // markup
	Caption       string
}

// zoom returns the size of a tile in dots. It is square unless that would make a sliver.
func (m Mosaic) zoom() image.Point {
	const largest = 28 * density
	side := m.Side * density
	square := max(1, min(side/m.Rows, side*3/2/m.Columns, largest))
	return image.Pt(max(square, min(side/2/m.Columns, largest)), max(square, min(side/4/m.Rows, largest)))
}

// Height returns that of the picture, in CSS pixels.
func (m Mosaic) Height() int { return m.zoom().Y * m.Rows / density }

func (m Mosaic) draw() *image.Paletted {
	zoom, gap := m.zoom(), 0
	picture := image.NewPaletted(image.Rect(0, 0, zoom.X*m.Columns, zoom.Y*m.Rows), append(slices.Clip(m.Palette), color.Transparent, color.White))
	blank, white := uint8(len(m.Palette)), uint8(len(m.Palette)+1)
	if m.Gaps && min(zoom.X, zoom.Y) >= 4*density {
		gap = min(min(zoom.X, zoom.Y)/(4*density), density)
	}
	for y := range picture.Rect.Dy() {
		line := picture.Pix[y*picture.Stride:]
		for column, tile := range m.Tiles[y/zoom.Y*m.Columns:][:m.Columns] {
			for x := range zoom.X {
				if line[column*zoom.X+x] = tile; x >= zoom.X-gap || y%zoom.Y >= zoom.Y-gap {
					line[column*zoom.X+x] = blank
				}
			}
		}
	}
	const inner, middle, outer = 5 * density, 7 * density, 8 * density
	for _, i := range m.Ringed {
		centre := image.Pt(i%m.Columns*zoom.X+zoom.X/2, i/m.Columns*zoom.Y+zoom.Y/2)
		for y := -outer; y <= outer; y++ {
			for x := -outer; x <= outer; x++ {
				if d := x*x + y*y; d >= inner*inner && d < middle*middle {
					picture.SetColorIndex(centre.X+x, centre.Y+y, m.Tiles[i])
				} else if d >= middle*middle && d < outer*outer {
					picture.SetColorIndex(centre.X+x, centre.Y+y, white)
				}
			}
		}
	}
	return picture
}

// HTML returns the picture in its frame. Palette may have up to 254 colours.
func (m Mosaic) HTML() string {
	picture := m.draw()
	size := picture.Rect.Size().Div(density)
	ends := func(axis int, layout string) string {
		last := ""
		if m.Last[axis] > m.First[axis] {
			last = style.Count(m.Last[axis])
		}
		return fmt.Sprintf("<div style='display:flex;justify-content:space-between;%s'><span>%s</span><span style='padding-left:8px'>%s</span></div>", layout, style.Count(m.First[axis]), last)
	}
	rows := ""
	if m.Last[0] > 0 {
		rows = ends(0, fmt.Sprintf("flex-direction:column;text-align:right;padding-right:5px;height:%dpx", size.Y))
	}
	return fmt.Sprintf("<div style='display:flex;margin:4px 0;font-size:11px;line-height:14px;white-space:nowrap;color:%s'>%s<div>%s%s<div>%s</div></div>%s</div>",
		style.Grey, rows, style.Image(picture, size, "a map of the cells"), ends(1, fmt.Sprintf("padding-top:2px;width:max-content;min-width:%dpx", size.X)), html.EscapeString(m.Caption), m.Beside)
}
