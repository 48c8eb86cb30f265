package chart

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// A colourMap lists evenly spaced colours. Those for marks keep clear of
// black and white, against one of which a small mark would vanish.
type colourMap struct{ cells, marks []style.Colour }

const diverging = "diverging"

var (
	// viridis is sampled from the colour map of that name (CC0), whose
	// lightness rises steadily, also for readers who are colour-blind.
	viridis = []style.Colour{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}
	greys   = colourMap{[]style.Colour{0x000000, 0xffffff}, []style.Colour{0x404040, 0xd0d0d0}}

	colourMaps = map[string]colourMap{
		"viridis": {viridis, viridis[2:8]},
		"grey":    greys,
		"gray":    greys,
		diverging: {
			[]style.Colour{0x1c4596, 0x3b7fd9, 0x9cc2ee, 0xf1efec, 0xf4ad92, 0xdd5b48, 0x9c1528},
			[]style.Colour{0x2458c8, 0x6a9fe6, 0xbdbbb9, 0xec8468, 0xc82432},
		},
	}
)

// shades returns the values that colour the layer, if any do.
func (l Layer) shades() func() []float64 {
	if l.raster != nil {
		return l.raster.values
	}
	if l.series != nil && l.series.shades != nil {
		return func() []float64 { return l.series.shades }
	}
	return nil
}

func (l Layer) shaded() bool { return l.shades() != nil }

func (f Figure) validateColours() error {
	_, known := colourMaps[f.ColourMap]
	switch l := f.Colours; {
	case l == nil && !f.LogColour && f.ColourMap == "":
	case !f.has(Layer.shaded):
		return errors.New("only a Heatmap has a scale of colours, or a Scatter after ColorBy")
	case f.ColourMap != "" && !known:
		return fmt.Errorf(`want "viridis", "diverging" or "grey", not %q`, style.Clip(f.ColourMap, 100))
	case l == nil:
	case !(l.Lo < l.Hi && array.Finite(l.Lo) && array.Finite(l.Hi)):
		return fmt.Errorf("want finite limits, the lower first, not %v and %v", l.Lo, l.Hi)
	case f.LogColour && l.Lo <= 0:
		return fmt.Errorf("a logarithmic colour bar needs positive limits, not %v and %v", l.Lo, l.Hi)
	}
	return nil
}

// A colourScale gives values their colours.
type colourScale struct {
	bar       scale
	label     string
	diverging bool
	span      Range // what ramp covers, which is more than bar if that is needed to put zero in its middle
	ramp      [257]color.NRGBA
}

// fitColours returns the one scale of all the layers that are coloured by value, or nil.
func (f Figure) fitColours() *colourScale {
	if !f.has(Layer.shaded) {
		return nil
	}
	s, data := &colourScale{}, emptyRange
	for _, l := range f.Layers {
		if s.label == "" && l.shaded() {
			s.label = l.Label
		}
		if f.Colours == nil && l.shaded() {
			data = data.union(drawableExtent(l.shades()(), f.LogColour))
		}
	}
	s.bar = fit(*cmp.Or(f.Colours, &data), Axis{Log: f.LogColour}, 0, false)
	s.span = s.bar.Range
	reach := max(-s.span.Lo, s.span.Hi)
	// A few values just below zero, such as from rounding, do not make data signed.
	signed := !f.LogColour && min(-s.span.Lo, s.span.Hi) >= reach/5 && (f.Colours != nil || data.Lo < 0)
	name := f.ColourMap
	if name == "" && signed {
		name = diverging
	}
	if s.diverging = name == diverging; s.diverging {
		s.span = Range{-reach, reach}
	}
	colours := colourMaps[cmp.Or(name, "viridis")]
	stops := colours.marks
	if f.backdrop() != nil {
		stops = colours.cells
	}
	for i := range s.ramp {
		s.ramp[i] = blend(stops, float64(i)/float64(len(s.ramp)-1))
	}
	return s
}

func blend(stops []style.Colour, fraction float64) color.NRGBA {
	at := fraction * float64(len(stops)-1)
	i := min(int(at), len(stops)-2)
	a, b := stops[i].Alpha(1), stops[i+1].Alpha(1)
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*(at-float64(i)) + 0.5) }
	return color.NRGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), 255}
}

// of returns v's colour, which is transparent if v has no place on the scale.
func (s *colourScale) of(v float64) color.NRGBA {
	if math.IsNaN(v) || s.bar.log && v <= 0 {
		return color.NRGBA{}
	}
	return s.at(s.bar.transform(v))
}

func (s *colourScale) at(transformed float64) color.NRGBA {
	return s.ramp[int(s.span.fraction(clamp(transformed, s.bar.Lo, s.bar.Hi))*float64(len(s.ramp)-1)+0.5)]
}

const (
	colourBarGap   = 14
	colourBarWidth = 12
)

// A colourBar stands to the right of the data. The zero one is nothing.
type colourBar struct {
	scale *colourScale
	ticks []plot.Tick
	label string
}

func newColourBar(s *colourScale, height vg.Length) colourBar {
	if s == nil {
		return colourBar{}
	}
	return colourBar{s, s.bar.ticks(min(5, max(2, int(height/36))), nil), fitText(labelStyle(), s.label, height+24)}
}

func (b colourBar) width() vg.Length {
	if b.scale == nil {
		return 0
	}
	width := colourBarGap + colourBarWidth + widest(b.ticks) + 10
	if b.label != "" {
		width += 20
	}
	return width
}

func (b colourBar) draw(c draw.Canvas) {
	if b.scale == nil {
		return
	}
	const shades = 128
	ramp := image.NewNRGBA(image.Rect(0, 0, 1, shades))
	for i := range shades {
		ramp.SetNRGBA(0, i, b.scale.at(b.scale.bar.at(1-float64(i)/(shades-1))))
	}
	bar := box(c.Max.X+colourBarGap, c.Min.Y, colourBarWidth, c.Size().Y)
	c.DrawImage(bar, ramp)
	sty := textStyle(smallText, text.XLeft, text.YCenter)
	for _, t := range b.ticks {
		y := snap(c.Y(t.Value))
		fill(c, box(bar.Max.X, y-0.5, 3, 1), sty.Color)
		c.FillText(sty, vg.Point{X: bar.Max.X + 6, Y: y + 1}, t.Label)
	}
	drawUpright(c, c.Max.X+b.width()-19, b.label)
}

// Shade returns the colour at a fraction of a heatmap's usual scale.
func Shade(fraction float64) color.NRGBA { return blend(viridis, fraction) }
