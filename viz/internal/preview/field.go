package preview

import (
	"html"
	"math"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	mostCells      = 1 << 17 // that are read of a field
	mostFieldTiles = 128     // along a side, so that a sample leaves few of them empty
)

// Field reads the active cells of a field that is too large to become a tensor, and returns how to show them over its
// text. It returns nil unless f holds numbers or vectors, has axes and is in use.
func Field(f *storage.Field) func(text string) display.Bundle {
	if f == nil || f.Element == nil || f.Element.Kind == ir.Void || f.Element.Size == 0 || !f.InUse() {
		return nil
	}
	shape, _ := f.Shape()
	if len(shape) == 0 {
		return nil
	}
	type point struct {
		at    [2]int
		value float64
	}
	var points []point
	var values tally
	lo, hi := [2]int{math.MaxInt, math.MaxInt}, [2]int{}
	active := f.Sample(mostCells, func(index []int, lanes []float64) {
		p, squares := point{[2]int{0, index[0]}, lanes[0]}, 0.0
		for _, v := range lanes {
			values.add(tallyOf(v))
			squares += v * v
		}
		if len(lanes) > 1 {
			p.value = math.Sqrt(squares)
		}
		if len(index) > 1 {
			p.at = [2]int(index)
		}
		for axis, i := range p.at {
			lo[axis], hi[axis] = min(lo[axis], i), max(hi[axis], i)
		}
		points = append(points, p)
	})
	return func(text string) display.Bundle {
		facts, body := append([]string{f.Element.Go.String(), style.Plural(active, "active cell", "active cells")}, values.facts()...), ""
		if len(points) > 0 {
			c := newCensus([2]int{hi[0] - lo[0] + 1, hi[1] - lo[1] + 1}, mostFieldTiles)
			if c.first, c.sampled = lo, active > mostCells; c.sampled {
				facts[2] = "in a sample of " + style.Count(len(points)) + ": " + facts[2]
			}
			for _, p := range points {
				c.add(p.at[0], p.at[1], p.value)
			}
			notes := []string{"the active part"}
			if len(shape) > 2 {
				notes = append(notes, "axes 0 and 1, with the mean along the rest")
			}
			if len(f.Element.Shape) > 0 {
				notes = append(notes, "lengths of the vectors")
			}
			body = figure(c.heatmap(notes...)) + style.Folded("values", html.EscapeString(text))
		}
		bundle := display.Text(text)
		bundle.Data["text/html"] = style.Block(heading(shape, facts) + body)
		return bundle
	}
}
