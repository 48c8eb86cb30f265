package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/ints"
	"github.com/kiln-nb/kiln/tensor"
	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/chart"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	mostImages = 32
	mostPixels = 1 << 18 // of all the images shown
	leastSide  = 5
)

// An album is a tensor read as images. Its axes are image, row, column and channel.
type album struct {
	lengths, strides [4]int
	note             string
}

// albumOf reports whether a tensor whose axes are longer than 1 looks like images.
func albumOf(axes []int, d tensor.DType, values tally) (album, bool) {
	rank := len(axes)
	if rank < 3 {
		return album{}, false
	}
	isImage := func(h, w int) bool { return min(h, w) >= leastSide && max(h, w) <= 4*min(h, w) }
	a, b, c := axes[rank-3], axes[rank-2], axes[rank-1]
	n := asMatrix(axes[:rank-2])[0]
	hasColourRange := d == tensor.Uint8 || values.lo >= 0 && values.hi <= 1
	switch {
	case (c == 3 || c == 4 && hasColourRange) && isImage(a, b):
		return album{[4]int{n, a, b, c}, [4]int{a * b * c, b * c, c, 1}, "colour along the last axis"}, true
	case c <= 4 && rank == 3 && isImage(a, b):
		return album{[4]int{c, a, b, 1}, [4]int{1, b * c, c, 0}, "an image for each place along the last axis"}, true
	case a == 3 && (rank > 3 || hasColourRange) && isImage(b, c):
		return album{[4]int{n, b, c, 3}, [4]int{3 * b * c, c, 1, b * c}, "colour along the axis of 3"}, true
	}
	return album{lengths: [4]int{n * a, b, c, 1}, strides: [4]int{b * c, c, 1, 0}}, isImage(b, c)
}

// draw shows the first images, reading only as many pixels as there is room for.
func (a album) draw(t *tensor.Tensor) string {
	shown, step := a.lengths, 1
	shown[0] = min(shown[0], mostImages)
	for shown[0]*shown[1]*shown[2] > mostPixels {
		step++
		shown[1], shown[2] = ints.CeilDiv(a.lengths[1], step), ints.CeilDiv(a.lengths[2], step)
	}
	var offsets []int
	for image := range shown[0] {
		for pixel := range shown[1] * shown[2] {
			for channel := range shown[3] {
				offsets = append(offsets, image*a.strides[0]+(pixel/shown[2]*a.strides[1]+pixel%shown[2]*a.strides[2])*step+channel*a.strides[3])
			}
		}
	}
	picture := chart.Figure{Layers: []chart.Layer{must(chart.NewImages(array.Peek(t, offsets).Reshape(shown[:]...)))}}.Draw()
	notes := []string{fmt.Sprintf("%s of %d×%d", style.Plural(a.lengths[0], "image", "images"), a.lengths[1], a.lengths[2]), a.note}
	if shown[0] < a.lengths[0] {
		notes[0] = fmt.Sprintf("the first %d of %s", shown[0], notes[0])
	}
	if step > 1 {
		notes = append(notes, fmt.Sprintf("one pixel in %d×%[1]d", step))
	}
	notes = slices.DeleteFunc(notes, func(s string) bool { return s == "" })
	return style.Image(picture.Pixels, picture.Size, notes[0]) + style.Muted(strings.Join(notes, " · "))
}
