package layout

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/viz/internal/mosaic"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	mostDots               = 128 // along a side of a map
	textColumns, textLines = 64, 16
	none                   = -1 // the rows of a map of one axis
)

// A plane counts the active cells of a box, as seen along all axes but two.
type plane struct {
	axes               [2]int // down and across
	first, pitch, dots [2]int
	counts             []float64
}

// newPlanes returns the views of a box, of which hi is just past the end: one, or three for three axes or more.
func newPlanes(lo, hi []int) (planes []*plane) {
	for _, axes := range [][][2]int{1: {{none, 0}}, 2: {{0, 1}}, 3: {{0, 1}, {0, 2}, {1, 2}}}[min(len(lo), 3)] {
		p := &plane{axes: axes, pitch: [2]int{1, 1}, dots: [2]int{1, 1}}
		for i, axis := range axes {
			if axis != none {
				length := hi[axis] - lo[axis]
				p.first[i], p.pitch[i] = lo[axis], (length-1)/mostDots+1
				p.dots[i] = (length-1)/p.pitch[i] + 1
			}
		}
		p.counts = make([]float64, p.dots[0]*p.dots[1])
		planes = append(planes, p)
	}
	return planes
}

// add counts a run of cells along the last axis. Those outside the box, which another goroutine has just activated, are left out.
func (p *plane) add(index []int, run int) {
	row := 0
	if p.axes[0] != none {
		row = (index[p.axes[0]] - p.first[0]) / p.pitch[0]
	}
	for at := index[p.axes[1]] - p.first[1]; run > 0 && at >= 0 && row >= 0 && row < p.dots[0]; {
		column, part := at/p.pitch[1], run
		if column >= p.dots[1] {
			return
		}
		if p.axes[1] == len(index)-1 {
			part = min(run, (column+1)*p.pitch[1]-at)
		}
		p.counts[row*p.dots[1]+column] += float64(part)
		at, run = at+part, run-part
	}
}

// survey maps the cells of n within a box, and returns the least box that holds all of them.
func survey(n node, lo, hi []int) (planes []*plane, least, past []int) {
	planes, least, past = newPlanes(lo, hi), slices.Clone(hi), slices.Clone(lo)
	last := len(lo) - 1
	n.EachActive(func(index []int, run int) {
		for axis, i := range index {
			least[axis], past[axis] = min(least[axis], i), max(past[axis], i+1)
		}
		past[last] = max(past[last], index[last]+run)
		for _, p := range planes {
			p.add(index, run)
		}
	})
	return planes, least, past
}

// grain returns the shape of the indices that one of o's cells covers, in the first field under it.
func grain(o *storage.Outline) []int {
	leaf := o
	for len(leaf.Slots) == 0 && len(leaf.Children) > 0 {
		leaf = leaf.Children[0]
	}
	shape := make([]int, len(o.Extent))
	for axis := range shape {
		shape[axis] = leaf.Extent[axis] / o.Extent[axis]
	}
	return shape
}

// activity draws where a sparse node's cells are active, and again from close by if that is a small part of it.
func (p *page) activity(n node) {
	lo, block := make([]int, len(n.Extent)), grain(n.Outline)
	planes, least, past := survey(n, lo, n.Extent)
	what := count(n.Active) + " active"
	if product(block) > 1 {
		what += ", each a block of " + join(block, "×")
	}
	p.heading(n.String(), what)
	p.html.WriteString("<div style='display:flex;flex-wrap:wrap'>")
	p.planes(planes, n, block, n.Extent, "")
	isSmall := false
	for axis, length := range n.Extent {
		isSmall = isSmall || length > mostDots/2 && past[axis]-least[axis] <= length/4
	}
	if isSmall && past[0] > least[0] {
		planes, _, _ = survey(n, least, past)
		p.planes(planes, n, block, past, "the active part")
	}
	p.html.WriteString("</div>")
}

func (p *page) planes(planes []*plane, n node, block, past []int, note string) {
	colour := kindColours[n.Kind]
	palette := color.Palette{style.Grey.Alpha(0.14)}
	const shades = 16
	for i := range shades {
		palette = append(palette, colour.Alpha(0.4+0.6*float64(i+1)/shades))
	}
	for _, plane := range planes {
		m := mosaic.Mosaic{Rows: plane.dots[0], Columns: plane.dots[1], Palette: palette, Side: 192, Caption: note, Gaps: true}
		if len(planes) > 1 {
			m.Side, m.Caption = 160, fmt.Sprintf("axes %d and %d", plane.axes[0], plane.axes[1])
			if note != "" {
				m.Caption += ", " + note
			}
		}
		for i, axis := range plane.axes {
			if axis != none {
				m.First[i], m.Last[i] = plane.first[i]*block[axis], past[axis]*block[axis]-1
			}
		}
		most := max(1, slices.Max(plane.counts))
		for _, c := range plane.counts {
			m.Tiles = append(m.Tiles, uint8(math.Ceil(shades*c/most)))
		}
		p.html.WriteString("<div style='margin-right:16px'>" + m.HTML() + "</div>")
		p.sketch(m, plane.axes[0] != none)
	}
}

// sketch writes a map as text.
func (p *page) sketch(m mosaic.Mosaic, hasRows bool) {
	p.text.WriteString("  [")
	if hasRows {
		fmt.Fprintf(&p.text, "%d:%d, ", m.First[0], m.Last[0]+1)
	}
	fmt.Fprintf(&p.text, "%d:%d] %s\n", m.First[1], m.Last[1]+1, m.Caption)
	lines, columns := min(m.Rows, textLines), min(m.Columns, textColumns)
	if m.Rows > textLines {
		columns = min(columns, 2*textLines) // characters are twice as high as they are wide
	}
	marks := slices.Repeat([]rune{'·'}, lines*columns)
	for i, tile := range m.Tiles {
		if tile > 0 {
			marks[i/m.Columns*lines/m.Rows*columns+i%m.Columns*columns/m.Columns] = '█'
		}
	}
	for line := range slices.Chunk(marks, columns) {
		p.text.WriteString("  " + string(line) + "\n")
	}
}
