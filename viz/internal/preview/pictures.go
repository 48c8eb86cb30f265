package preview

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/chart"
	"github.com/kiln-nb/kiln/viz/internal/mosaic"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// The places in a heatmap's palette after its shades.
const (
	shades = 128 + iota
	nanTile
	infiniteTile
	emptyTile
)

const (
	mostRings      = 64
	infiniteColour = style.Orange
	nanColour      = style.Colour(0xff2d3c)
)

var palette = func() (p color.Palette) {
	for i := range shades + 1 {
		p = append(p, chart.Shade(float64(i)/shades))
	}
	return append(p, nanColour.Alpha(1), infiniteColour.Alpha(1), style.Grey.Alpha(0.14))
}()

// heatmap colours each tile by its mean, unless it has a NaN or an infinity.
func (c *census) heatmap(notes ...string) string {
	m := mosaic.Mosaic{Rows: c.tiles[0], Columns: c.tiles[1], Palette: palette, Side: mostTiles, First: c.first,
		Last: [2]int{c.first[0] + c.size[0] - 1, c.first[1] + c.size[1] - 1}}
	var means tally
	for _, t := range c.tallies {
		if t.finite > 0 {
			means.add(tallyOf(t.mean))
		}
	}
	for i, t := range c.tallies {
		tile := uint8(shades / 2)
		switch {
		case t.nans > 0:
			tile, m.Ringed = nanTile, append(m.Ringed, i)
		case t.infinities > 0:
			tile, m.Ringed = infiniteTile, append(m.Ringed, i)
		case t.finite == 0:
			tile = emptyTile
		case means.hi/2 > means.lo/2:
			tile = uint8(math.Round(shades * ((t.mean/2 - means.lo/2) / (means.hi/2 - means.lo/2))))
		}
		m.Tiles = append(m.Tiles, tile)
	}
	if len(m.Ringed) > mostRings {
		m.Ringed = nil
	}
	switch {
	case c.sampled:
		notes = append(notes, fmt.Sprintf("a dot is a sample of %d×%d", c.tile[0], c.tile[1]))
	case c.tile != [2]int{1, 1}:
		notes = append(notes, fmt.Sprintf("a dot is the mean of %d×%d", c.tile[0], c.tile[1]))
	}
	m.Caption, m.Beside = strings.Join(notes, " · "), legend(means, c.total(), m.Height())
	return m.HTML()
}

// legend returns a colour bar, and the colours of what is not finite if there is any.
func legend(means, total tally, height int) string {
	var bar, labels string
	label := func(v float64) string {
		return fmt.Sprintf("<span>%.*g</span>", style.Figures(means.lo, means.hi, 4), v)
	}
	if means.finite > 0 {
		ramp := image.NewPaletted(image.Rect(0, 0, 1, shades+1), palette)
		for i := range ramp.Pix {
			if ramp.Pix[i] = uint8(shades - i); means.lo == means.hi {
				ramp.Pix[i] = shades / 2
			}
		}
		bar, labels = style.Image(ramp, image.Pt(12, height), "the scale of colours"), label(means.hi)
	}
	if total.nans > 0 {
		labels += fmt.Sprintf("<b style='color:%s'>● NaN</b>", nanColour)
	}
	if total.infinities > 0 {
		labels += fmt.Sprintf("<b style='color:%s'>● Inf</b>", infiniteColour)
	}
	if means.hi > means.lo {
		labels += label(means.lo)
	}
	return fmt.Sprintf("<div style='margin:0 6px 0 14px'>%s</div><div style='display:flex;flex-direction:column;justify-content:space-between;height:%dpx'>%s</div>", bar, height, labels)
}

// line draws a census of one row through the least and greatest of each tile, and marks where values are not finite.
func (c *census) line() string {
	var x, y, nans, infinities []float64
	for i, t := range c.tallies {
		at := float64(c.first[1] + i*c.tile[1])
		if t.finite == 0 {
			t.lo, t.hi = math.NaN(), math.NaN()
		}
		if x, y = append(x, at), append(y, t.lo); t.hi > t.lo {
			x, y = append(x, at), append(y, t.hi)
		}
		if t.nans > 0 {
			nans = append(nans, at)
		}
		if t.infinities > 0 {
			infinities = append(infinities, at)
		}
	}
	f := chart.Figure{Layers: must(chart.NewLines(x, y))}
	lo, hi := array.Extent(y)
	if lo > hi {
		lo, hi = 0, 0
	}
	mark := func(label string, x []float64, y float64) {
		if len(x) > 0 {
			marks := must(chart.NewScatters(x, slices.Repeat([]float64{y}, len(x))))[0]
			marks.Label = label
			f.Layers = append(f.Layers, marks)
		}
	}
	mark("NaN", nans, hi)
	mark("Inf", infinities, lo)
	picture := f.Draw()
	return style.Image(picture.Pixels, picture.Size, "a line through the values")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
