package viz

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/files"
	"github.com/kiln-nb/kiln/viz/internal/chart"
)

// A Plot is a picture of data. Its methods change it and return it, so that calls chain.
type Plot struct{ figure chart.Figure }

// Line joins the points (x[i], y[i]) in order. A nil x counts from 0, and a
// []string x names categories. A NaN or an infinity leaves a gap.
//
// A matrix y has a series in each column, or in each row if only the rows are as long as x.
func Line(x, y any) *Plot { return newSeries("Line")(chart.NewLines(x, y)) }

// Scatter marks the points (x[i], y[i]), which are given as for [Line].
func Scatter(x, y any) *Plot { return newSeries("Scatter")(chart.NewScatters(x, y)) }

// Bar draws a bar of height y[i] at each x[i], which are given as for [Line].
// The bars of several series stand side by side.
func Bar(x, y any) *Plot { return newSeries("Bar")(chart.NewBars(x, y)) }

// Hist counts the finite values, of any shape, in bins of equal width.
func Hist(values any, bins int) *Plot { return newPlot("Hist")(chart.NewHistogram(values, bins)) }

// Heatmap colours a matrix by value, with row 0 on top and a colour bar. A NaN is left blank.
func Heatmap(values any) *Plot { return newPlot("Heatmap")(chart.NewHeatmap(values)) }

// Image shows pixels, with row 0 on top. They are an [image.Image], or have
// shape [H W] or [H W C] with 1, 3 or 4 channels. A batch, [N H W], [N H W C]
// or [N C H W], is a grid of its first 256 images.
//
// Black to white is 0 to 255 for uint8, 0 to 1 for other values that lie within
// that range, and otherwise the least value to the greatest.
func Image(pixels any) *Plot { return newPlot("Image")(chart.NewImages(pixels)) }

// Arrows draws vectors of shape [H W 2], such as a field of Vec2, with row 0 on top as
// in a [Heatmap], to which it can be added. A vector is (x, y): x points to higher
// columns and y to higher rows. Where arrows would crowd, each is the mean of a block.
func Arrows(vectors any) *Plot { return newPlot("Arrows")(chart.NewArrows(vectors)) }

// Subplots sets plots side by side, in rows of so many columns. A nil leaves a blank.
// Title, Size and Save apply to the whole, and the other methods to each plot that they suit.
func Subplots(columns int, plots ...*Plot) *Plot {
	panels := make([]chart.Figure, len(plots))
	for i, p := range plots {
		if p != nil {
			panels[i] = p.figure.Clone()
		}
	}
	f, err := chart.NewPanels(columns, panels)
	check("Subplots", err)
	return &Plot{f}
}

func newPlot(caller string) func(chart.Layer, error) *Plot {
	return func(layer chart.Layer, err error) *Plot { return newSeries(caller)([]chart.Layer{layer}, err) }
}

func newSeries(caller string) func([]chart.Layer, error) *Plot {
	return func(layers []chart.Layer, err error) *Plot {
		check(caller, err)
		return &Plot{chart.Figure{Layers: layers}}
	}
}

// try applies change, unless it fails or makes a figure that cannot be drawn.
// Of subplots it changes those that it can, which must be some.
func (p *Plot) try(caller string, change func(*chart.Figure) error) *Plot {
	apply := func(to *chart.Figure) error {
		f := to.Clone()
		if err := change(&f); err != nil {
			return err
		}
		if err := f.Validate(); err != nil {
			return err
		}
		*to = f
		return nil
	}
	if p.figure.Panels == nil {
		check(caller, apply(&p.figure))
		return p
	}
	var refusal error
	changed := false
	for i := range p.figure.Panels {
		if panel := &p.figure.Panels[i]; len(panel.Layers) > 0 {
			err := apply(panel)
			refusal, changed = cmp.Or(refusal, err), changed || err == nil
		}
	}
	if !changed {
		check(caller, refusal)
	}
	return p
}

// edit is try, for a change that cannot itself fail.
func (p *Plot) edit(caller string, change func(*chart.Figure)) *Plot {
	return p.try(caller, func(f *chart.Figure) error { change(f); return nil })
}

// Add draws q over p, in the next colour. Where p has no title, labels or limits, it takes q's.
func (p *Plot) Add(q *Plot) *Plot {
	if q == nil {
		panic(errors.New("viz.Add: the plot is nil"))
	} else if q.figure.Panels != nil {
		panic(errors.New("viz.Add: subplots cannot be drawn over another plot"))
	}
	return p.edit("Add", func(f *chart.Figure) { f.Overlay(q.figure) })
}

// Title sets the text above the plot.
func (p *Plot) Title(s string) *Plot {
	p.figure.Title = s
	return p
}

// XLabel names the horizontal axis.
func (p *Plot) XLabel(s string) *Plot {
	return p.edit("XLabel", func(f *chart.Figure) { f.X.Label = s })
}

// YLabel names the vertical axis.
func (p *Plot) YLabel(s string) *Plot {
	return p.edit("YLabel", func(f *chart.Figure) { f.Y.Label = s })
}

// Label names the data added last, in the legend or, if it is coloured by value, on the
// colour bar. Several names are for as many series, such as the columns of a matrix.
func (p *Plot) Label(names ...string) *Plot {
	return p.try("Label", func(f *chart.Figure) error { return f.Name(names) })
}

// LogX makes the horizontal axis logarithmic. Values that are not positive leave a gap.
func (p *Plot) LogX() *Plot {
	return p.edit("LogX", func(f *chart.Figure) { f.X.Log = true })
}

// LogY makes the vertical axis logarithmic. Values that are not positive leave a gap.
func (p *Plot) LogY() *Plot {
	return p.edit("LogY", func(f *chart.Figure) { f.Y.Log = true })
}

// XLim fixes the ends of the horizontal axis. An infinite end still follows the data.
func (p *Plot) XLim(lo, hi float64) *Plot {
	return p.edit("XLim", func(f *chart.Figure) { f.X.Limits = &chart.Range{Lo: lo, Hi: hi} })
}

// YLim fixes the ends of the vertical axis. An infinite end still follows the data.
func (p *Plot) YLim(lo, hi float64) *Plot {
	return p.edit("YLim", func(f *chart.Figure) { f.Y.Limits = &chart.Range{Lo: lo, Hi: hi} })
}

// EqualAspect makes a unit as long on one axis as on the other, so that a circle is round.
func (p *Plot) EqualAspect() *Plot {
	return p.edit("EqualAspect", func(f *chart.Figure) { f.Equal = true })
}

// ColorBy colours the marks of the [Scatter] added last by a value for each, and adds a
// colour bar. A mark whose value is NaN is left out.
func (p *Plot) ColorBy(values any) *Plot {
	return p.try("ColorBy", func(f *chart.Figure) error { return f.Shade(values) })
}

// ColorLim fixes the values at the ends of the colour bar, so that a
// colour means the same in every frame of an animation.
func (p *Plot) ColorLim(lo, hi float64) *Plot {
	return p.edit("ColorLim", func(f *chart.Figure) { f.Colours = &chart.Range{Lo: lo, Hi: hi} })
}

// ColorMap chooses the colours of the colour bar: "viridis", "grey", or "diverging", which is
// blue below zero and red above. The default is diverging if the bar reaches at least
// a fifth as far on one side of zero as on the other, and otherwise viridis.
func (p *Plot) ColorMap(name string) *Plot {
	return p.edit("ColorMap", func(f *chart.Figure) { f.ColourMap = strings.ToLower(name) })
}

// LogColor makes the colour bar logarithmic. Values that are not positive are left blank.
func (p *Plot) LogColor() *Plot {
	return p.edit("LogColor", func(f *chart.Figure) { f.LogColour = true })
}

// Ticks names the positions 0, 1, 2 and so on of the horizontal axis, such as
// bars or a heatmap's columns.
func (p *Plot) Ticks(names ...string) *Plot {
	return p.edit("Ticks", func(f *chart.Figure) { f.X.Names = slices.Clone(names) })
}

// YTicks names the positions 0, 1, 2 and so on of the vertical axis, such as a heatmap's rows.
func (p *Plot) YTicks(names ...string) *Plot {
	return p.edit("YTicks", func(f *chart.Figure) { f.Y.Names = slices.Clone(names) })
}

// Captions puts a text under each picture of an [Image]. A text may have several lines.
func (p *Plot) Captions(s ...string) *Plot {
	return p.edit("Captions", func(f *chart.Figure) { f.Captions = slices.Clone(s) })
}

// Size sets the size of the whole picture on the screen, from 100 to 4,000 pixels a side.
// A PNG has twice as many each way.
func (p *Plot) Size(width, height int) *Plot {
	const least, most = 100, 4000
	if min(width, height) < least || max(width, height) > most {
		check("Size", fmt.Errorf("want from %d to %d pixels a side, not %d by %d", least, most, width, height))
	}
	p.figure.Size = image.Pt(width, height)
	return p
}

// Save writes the plot on a white ground, as a PNG or an SVG according to the path's
// extension. If it fails, a file that was there is left as it was.
func (p *Plot) Save(path string) error {
	var err error
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		err = files.Write(path, p.figure.WritePNG)
	case ".svg":
		err = files.Write(path, p.figure.WriteSVG)
	default:
		err = errors.New("the name must end in .png or .svg")
	}
	if err != nil {
		return fmt.Errorf("viz.Save: cannot write %q: %w", path, err)
	}
	return nil
}

// String gives the plot's ranges in a line, over a sketch of it, for where it cannot be drawn.
func (p *Plot) String() string { return p.figure.String() }
