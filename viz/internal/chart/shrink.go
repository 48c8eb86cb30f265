package chart

import (
	"image"

	xdraw "golang.org/x/image/draw"
)

// shrink averages, so that every pixel of picture counts.
func shrink(picture image.Image, width, height int) image.Image {
	small := image.NewRGBA(image.Rect(0, 0, max(width, 1), max(height, 1)))
	// The scaler takes 32 bytes for each of the picture's rows and small's columns, so it does only the last of the work.
	from, most := picture.Bounds().Size(), small.Rect.Size().Mul(4)
	if from.X > most.X || from.Y > most.Y {
		picture = averageBlocks(picture, min(from.X, most.X), min(from.Y, most.Y))
	}
	xdraw.BiLinear.Scale(small, small.Rect, picture, picture.Bounds(), xdraw.Src, nil)
	return small
}

// averageBlocks cuts picture into so many blocks each way, and makes a pixel of each.
func averageBlocks(picture image.Image, across, down int) *image.RGBA {
	corner, size := picture.Bounds().Min, picture.Bounds().Size()
	means, row := image.NewRGBA(image.Rect(0, 0, across, down)), image.NewRGBA(image.Rect(0, 0, size.X, 1))
	sums := make([][4]int, across)
	left := func(block int) int { return block * size.X / across }
	for y := range down {
		clear(sums)
		top, bottom := y*size.Y/down, (y+1)*size.Y/down
		for at := top; at < bottom; at++ {
			xdraw.Draw(row, row.Rect, picture, corner.Add(image.Pt(0, at)), xdraw.Src)
			for x := range sums {
				for i, channel := range row.Pix[4*left(x) : 4*left(x+1)] {
					sums[x][i%4] += int(channel)
				}
			}
		}
		for x, sum := range sums {
			pixels := (bottom - top) * (left(x+1) - left(x))
			for i, channel := range sum {
				means.Pix[means.PixOffset(x, y)+i] = uint8((channel + pixels/2) / pixels)
			}
		}
	}
	return means
}
