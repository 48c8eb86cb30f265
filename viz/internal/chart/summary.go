package chart

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// String describes the figure in a line, for a reader who cannot see it, and sketches it below.
func (f Figure) String() string {
	const mostLayers, mostPanels = 10, 16
	var parts, below []string
	if f.Panels != nil {
		var panels []Figure
		for _, p := range f.Panels {
			if len(p.Layers) > 0 {
				panels = append(panels, p)
			}
		}
		parts = append(parts, style.Plural(len(panels), "subplot", "subplots"))
		for _, p := range panels[:min(len(panels), mostPanels)] {
			below = append(below, strings.Split(p.String(), "\n")...)
		}
		if more := len(panels) - mostPanels; more > 0 {
			below = append(below, fmt.Sprintf("and %d more", more))
		}
	}
	more := len(f.Layers) - mostLayers
	f.Layers = f.Layers[:min(len(f.Layers), mostLayers)]
	f = f.placed()
	for _, l := range f.Layers {
		parts = append(parts, l.String())
	}
	if more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	if len(f.Captions) > 0 {
		parts = append(parts, oneLine(strings.Join(f.Captions, ", ")))
	}
	name := "plot"
	if f.Title != "" {
		name += ` "` + oneLine(f.Title) + `"`
	}
	summary := "[" + name + ": " + cmp.Or(strings.Join(parts, "; "), "no data") + "]"
	return strings.Join(append(append([]string{summary}, below...), f.sketch()...), "\n  ")
}

func (l Layer) String() string {
	var text string
	switch {
	case l.raster != nil:
		text = l.raster.String()
	case l.flow != nil:
		text = l.flow.String()
	default:
		text = l.series.String()
	}
	if l.Label != "" {
		return oneLine(l.Label) + ": " + text
	}
	return text
}

// phrase returns words such as ", y from 1 to 3", or none for an empty range.
func (r Range) phrase(lead string) string {
	if r.empty() {
		return ""
	}
	figures := style.Figures(r.Lo, r.Hi, 4)
	return fmt.Sprintf("%s from %.*g to %.*g", lead, figures, r.Lo, figures, r.Hi)
}

func notFinite(n int) string {
	if n == 0 {
		return ""
	}
	return ", " + style.Count(n) + " not finite"
}

func (s *series) String() string {
	if s.kind == histogram {
		x, _ := s.extent(Axis{}, Axis{})
		text := "histogram of " + style.Plural(len(s.y), "bin", "bins") + x.phrase("") + notFinite(s.skipped)
		if s.geometric && s.skipped > 0 {
			text += " or not positive"
		}
		return text
	}
	text := style.Plural(len(s.y), "bar", "bars")
	switch points := style.Plural(len(s.y), "point", "points"); s.kind {
	case line:
		text = "line of " + points
	case scatter:
		text = "scatter of " + points
	}
	if s.categories == nil {
		text += extentOf(s.x).phrase(", x")
	}
	heights := extentOf(s.y)
	text += heights.phrase(", y") + extentOf(s.shades).phrase(", colour")
	if s.kind == line && len(s.y) > 0 {
		text += fmt.Sprintf(", ending at %.*g", style.Figures(heights.Lo, heights.Hi, 4), s.y[len(s.y)-1])
	}
	skipped := 0
	for i, v := range s.y {
		if !array.Finite(v) || !array.Finite(s.xAt(i)) || s.shades != nil && math.IsNaN(s.shades[i]) {
			skipped++
		}
	}
	return text + notFinite(skipped)
}

func (r *raster) String() string {
	if !r.isHeatmap() {
		return fmt.Sprintf("%s of %d×%d", style.Plural(r.count, "image", "images"), r.rows, r.columns)
	}
	skipped := 0
	for _, v := range r.values() {
		if !array.Finite(v) {
			skipped++
		}
	}
	return fmt.Sprintf("heatmap of %d×%d", r.rows, r.columns) + extentOf(r.values()).phrase(",") + notFinite(skipped)
}

func (f *flow) String() string {
	lengths, skipped := emptyRange, 0
	for values := f.values(); len(values) > 0; values = values[2:] {
		if length := math.Hypot(values[0], values[1]); array.Finite(length) {
			lengths.include(length)
		} else {
			skipped++
		}
	}
	return fmt.Sprintf("arrows of %d×%d", f.size.Y, f.size.X) + lengths.phrase(", length") + notFinite(skipped)
}
