package chart

import (
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

// The most characters of a sketch.
const (
	sketchWidth  = 48
	sketchHeight = 8
)

// sketch draws a placed figure in lines of text: a sparkline for each series that has one, or else the first layer.
func (f Figure) sketch() []string {
	if len(f.Layers) == 0 {
		return nil
	}
	switch l := f.Layers[0]; {
	case l.flow != nil:
		return l.flow.sketch()
	case l.raster != nil && l.raster.isHeatmap():
		return l.raster.sketch(f.fitColours().bar)
	case l.raster != nil:
		return nil
	case len(f.Layers) == 1 && l.series.categories != nil && len(l.series.y) <= 2*sketchHeight:
		return l.series.listing()
	}
	x, y := f.fitSeries()
	var names, sparks []string
	for _, l := range f.Layers {
		if s := l.series; s != nil && len(s.y) > 0 && (s.standsOnZero() || s.kind == line && slices.IsSorted(s.x)) {
			names, sparks = append(names, l.Label), append(sparks, s.sparkline(f.X, y))
		}
	}
	if sparks == nil {
		return f.dots(x, y)
	}
	return beside(names, sparks)
}

// beside puts each text after its name, in a column.
func beside(names, texts []string) []string {
	const mostRunes = 24
	width := 0
	for _, name := range names {
		width = max(width, min(utf8.RuneCountInString(oneLine(name)), mostRunes))
	}
	for i := range texts {
		if width > 0 {
			texts[i] = fmt.Sprintf("%-*.*s %s", width, width, oneLine(names[i]), texts[i])
		}
	}
	return texts
}

// pick returns the one of n steps that a fraction falls in.
func pick(fraction float64, n int) int { return min(int(clamp(fraction, 0, 1)*float64(n)), n-1) }

// sparkline shows the mean height in each stretch of x. A stretch that has only gaps is blank.
func (s *series) sparkline(across Axis, y scale) string {
	type stretch struct{ sum, drawn, all float64 }
	extent := Range{0, float64(len(s.y) - 1)}
	if s.x != nil || across.Log {
		extent, _ = (&series{x: s.x, y: s.y}).extent(across, Axis{})
	}
	x := fit(extent, across, 0, false)
	stretches := make([]stretch, min(len(s.y), sketchWidth))
	for i, v := range s.y {
		if at := x.position(s.xAt(i)); at >= 0 && at <= 1 {
			here := &stretches[pick(at, len(stretches))]
			here.all++
			if height := y.position(v); !math.IsNaN(height) {
				here.sum, here.drawn = here.sum+clamp(height, 0, 1), here.drawn+1
			}
		}
	}
	blocks, spark := []rune("▁▂▃▄▅▆▇█"), make([]rune, len(stretches))
	for i, here := range stretches {
		switch {
		case here.drawn > 0:
			spark[i] = blocks[pick(here.sum/here.drawn, len(blocks))]
		case here.all == 0 && i > 0 && s.kind == line:
			spark[i] = spark[i-1]
		default:
			spark[i] = ' '
		}
	}
	return string(spark)
}

// listing has a row for each category, with a bar as long as its value is large.
func (s *series) listing() []string {
	extent := extentOf(s.y)
	rows := make([]string, len(s.y))
	for i, v := range s.y {
		if length := math.Round(sketchWidth / 2 * (math.Abs(v) / max(-extent.Lo, extent.Hi))); length >= 1 && length <= sketchWidth {
			rows[i] = strings.Repeat("█", int(length)) + " "
		}
		rows[i] += fmt.Sprintf("%.*g", style.Figures(extent.Lo, extent.Hi, 4), v)
	}
	return beside(s.categories, rows)
}

// dots marks the points of every series in Braille, which has two columns and four rows to a character.
func (f Figure) dots(x, y scale) []string {
	const blank, width = '\u2800', sketchWidth * 2 / 3
	bits := [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}
	page, marked := slices.Repeat([]rune{blank}, width*sketchHeight), false
	for _, l := range f.Layers {
		if l.series == nil {
			continue
		}
		for i, v := range l.series.y {
			if across, up := x.position(l.series.xAt(i)), y.position(v); across >= 0 && across <= 1 && up >= 0 && up <= 1 {
				column, row := pick(across, 2*width), pick(1-up, 4*sketchHeight)
				page[row/4*width+column/2] |= bits[row%4][column%2]
				marked = true
			}
		}
	}
	if !marked {
		return nil
	}
	return lines(page, width)
}

func lines(page []rune, width int) (rows []string) {
	for row := range slices.Chunk(page, width) {
		rows = append(rows, string(row))
	}
	return rows
}

// sketch shades blocks of a heatmap by their mean place on the colour bar. One with no value is blank.
func (r *raster) sketch(bar scale) []string {
	height := min(r.rows, sketchHeight)
	width := min(max(2*height*r.columns/r.rows, 2), sketchWidth)
	shades, values := []rune("·░▒▓█"), r.values()
	page := slices.Repeat([]rune{' '}, width*height)
	for i := range page {
		left, top := i%width*r.columns/width, i/width*r.rows/height
		right, bottom := max((i%width+1)*r.columns/width, left+1), (i/width+1)*r.rows/height
		var sum, n float64
		for row := top; row < bottom; row++ {
			for _, v := range values[row*r.columns:][left:right] {
				if at := bar.position(v); !math.IsNaN(at) {
					sum, n = sum+clamp(at, 0, 1), n+1
				}
			}
		}
		if n > 0 {
			page[i] = shades[pick(sum/n, len(shades))]
		}
	}
	return lines(page, width)
}

// sketch gives the direction of each block of a flow.
func (f *flow) sketch() []string {
	blocks := func(cells, each int) int { return (cells + each - 1) / each }
	side := max(blocks(f.size.Y, sketchHeight), blocks(f.size.X, sketchWidth/2))
	directions := []rune("→↘↓↙←↖↑↗")
	var page []rune
	for _, a := range f.thinned(image.Rectangle{Max: f.size}, image.Pt(side, side)) {
		mark := ' '
		if a.length() > 0 {
			mark = directions[int(math.Round(math.Atan2(a.v, a.u)/(math.Pi/4))+8)%8]
		} else if a.length() == 0 {
			mark = '·'
		}
		page = append(page, mark, ' ')
	}
	rows := lines(page, 2*blocks(f.size.X, side))
	for i := range rows {
		rows[i] = strings.TrimRight(rows[i], " ")
	}
	return rows
}
