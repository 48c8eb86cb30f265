// Package chart draws plots and images, on gonum/plot's canvases.
//
// Pictures have a transparent ground and mid-tone ink, so that one PNG suits
// light and dark themes. A length of 1 is one CSS pixel.
package chart

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

// A Figure is all that is needed to draw a plot. It has layers or panels, never both.
type Figure struct {
	Title    string
	X, Y     Axis
	Layers   []Layer     // from back to front
	Captions []string    // one for each image
	Equal    bool        // a unit is as long on x as on y
	Size     image.Point // of the whole picture; zero to suit the data

	Colours   *Range // the ends of the colour bar; nil to follow the data
	LogColour bool
	ColourMap string // empty to suit the data

	Panels  []Figure // row by row; one with no layers is a blank
	Columns int
}

// An Axis is what the user has said about one direction.
type Axis struct {
	Label  string
	Limits *Range   // nil to follow the data
	Names  []string // of the positions 0, 1, 2...
	Log    bool
}

// A Layer is one set of data. Exactly one of series, raster and flow is set, and none ever changes.
type Layer struct {
	Label  string
	column int // of the matrix that it came from
	series *series
	raster *raster
	flow   *flow
}

// Clone returns a figure that later changes to f do not affect.
func (f Figure) Clone() Figure {
	f.Layers, f.Panels = slices.Clone(f.Layers), slices.Clone(f.Panels)
	for i, p := range f.Panels {
		f.Panels[i] = p.Clone()
	}
	return f
}

// Name labels the last layers, one for each name. A single name for the columns of a matrix is numbered.
func (f *Figure) Name(names []string) error {
	f.Layers = splitLast(f.Layers, len(names))
	n := len(f.Layers)
	if len(names) == 0 || len(names) > n {
		return fmt.Errorf("%s for %s", style.Plural(len(names), "name", "names"), style.Plural(n, "series", "series"))
	}
	if columns := f.Layers[n-1].column + 1; len(names) == 1 && columns > 1 {
		for i := range columns {
			f.Layers[n-columns+i].Label = fmt.Sprint(names[0], " ", i)
		}
		return nil
	} else if len(names) < columns {
		return fmt.Errorf("%d names for %d columns", len(names), columns)
	}
	for i, name := range names {
		f.Layers[n-len(names)+i].Label = name
	}
	return nil
}

// Overlay adds g's layers, and takes from g the settings that f lacks.
func (f *Figure) Overlay(g Figure) {
	f.Layers = append(f.Layers, g.Layers...)
	f.Title = cmp.Or(f.Title, g.Title)
	f.Equal, f.Size = f.Equal || g.Equal, cmp.Or(f.Size, g.Size)
	f.Colours, f.LogColour, f.ColourMap = cmp.Or(f.Colours, g.Colours), f.LogColour || g.LogColour, cmp.Or(f.ColourMap, g.ColourMap)
	f.X.inherit(g.X)
	f.Y.inherit(g.Y)
	if f.Captions == nil {
		f.Captions = g.Captions
	}
}

func (a *Axis) inherit(b Axis) {
	a.Label, a.Limits, a.Log = cmp.Or(a.Label, b.Label), cmp.Or(a.Limits, b.Limits), a.Log || b.Log
	if a.Names == nil {
		a.Names = b.Names
	}
}

// backdrop returns the figure's heatmap or images, or nil.
func (f Figure) backdrop() *raster {
	if len(f.Layers) == 0 {
		return nil
	}
	return f.Layers[0].raster
}

// cells returns the columns and rows of a figure that starts with a matrix, and so has row 0 on top.
func (f Figure) cells() (size image.Point, ok bool) {
	if r := f.backdrop(); r != nil {
		return image.Pt(r.columns, r.rows), true
	}
	if len(f.Layers) > 0 && f.Layers[0].flow != nil {
		return f.Layers[0].flow.size, true
	}
	return image.Point{}, false
}

func (f Figure) has(test func(Layer) bool) bool { return slices.ContainsFunc(f.Layers, test) }

func (l Layer) isFlow() bool { return l.flow != nil }

func (l Layer) standsOnZero() bool { return l.series != nil && l.series.standsOnZero() }

// Validate reports why f cannot be drawn.
func (f Figure) Validate() error {
	for _, p := range f.Panels {
		if err := p.Validate(); err != nil {
			return err
		}
	}
	return cmp.Or(f.X.validate(), f.Y.validate(), f.validateLayers(), f.validateColours())
}

func (a Axis) validate() error {
	switch l := a.Limits; {
	case a.Log && len(a.Names) > 0:
		return errNamedLog
	case l == nil:
	case !(l.Lo < l.Hi):
		return fmt.Errorf("the lower limit %v is not below the upper limit %v", l.Lo, l.Hi)
	case a.Log && (l.Hi <= 0 || l.Lo <= 0 && !math.IsInf(l.Lo, -1)):
		return fmt.Errorf("a logarithmic axis needs positive limits, not %v and %v", l.Lo, l.Hi)
	}
	return nil
}

var errNamedLog = errors.New("an axis of names cannot be logarithmic")

func (f Figure) validateLayers() error {
	r := f.backdrop()
	for i, l := range f.Layers {
		switch {
		case i > 0 && l.raster != nil:
			return errors.New("a heatmap or an image would hide what is under it; start with it, and add the rest")
		case l.flow != nil && r != nil && l.flow.size != image.Pt(r.columns, r.rows):
			return fmt.Errorf("%d×%d arrows do not match the %d×%d cells under them", l.flow.size.Y, l.flow.size.X, r.rows, r.columns)
		case f.X.Log && l.series != nil && l.series.categories != nil:
			return errNamedLog
		}
	}
	switch {
	case len(f.Captions) > 0 && (r == nil || r.isHeatmap()):
		return errors.New("only an Image has captions")
	case (f.X.Log || f.Y.Log) && (r != nil || f.has(Layer.isFlow)):
		return errors.New("the axes of a heatmap, an image or arrows cannot be logarithmic; LogColor makes a heatmap's colours so")
	case f.Equal && f.X.Log != f.Y.Log:
		return errors.New("a logarithmic axis and a linear one cannot have an equal aspect")
	case r == nil:
	case len(f.Captions) > 0 && len(f.Captions) != r.count:
		return fmt.Errorf("%s for %s", style.Plural(len(f.Captions), "caption", "captions"), style.Plural(r.count, "image", "images"))
	case r.count > 1 && (len(f.Layers) > 1 || f.X.Limits != nil || f.Y.Limits != nil):
		return errors.New("a grid of images has no axes")
	}
	return nil
}
