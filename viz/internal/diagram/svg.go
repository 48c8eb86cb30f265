package diagram

import (
	"encoding/xml"
	"fmt"
	"math"
	"strings"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

// The font has one width, so text can be measured without it.
const titleSize, noteSize, advance, lineHeight = 12, 11, 0.605, 15

// An image cannot see the theme. So text is either white on a fill of its own, or a mid-tone.
var fills = map[Look]style.Colour{Operation: 0x2b69c4, Data: 0x626a75, Result: 0x17804f}

func textWidth(text string, size float64) float64 {
	const firstWide = 0x2e80
	cells := 0.0
	for _, r := range text {
		if cells++; r >= firstWide {
			cells++
		}
	}
	return math.Ceil(cells * size * advance)
}

func (b *Box) size() point {
	width := textWidth(b.Title, titleSize)
	switch b.Look {
	case Constant:
		return point{textWidth(b.Title, noteSize) + 14, 18}
	case Operation:
		return point{width + textWidth(" "+strings.Join(b.Notes, " "), noteSize) + 2*padding, 24}
	}
	for _, note := range b.Notes {
		width = max(width, textWidth(note, noteSize))
	}
	return point{width + 2*padding, float64(1+len(b.Notes))*lineHeight + padding}
}

// SVG draws the boxes, and returns the picture's width in pixels too. Each box must come after
// its frame and after those that its arrows come from, and the boxes in a frame must come together.
func SVG(boxes []*Box) (svg string, width int) {
	d := layOut(boxes)
	var c canvas
	width, height := int(d.outer.size.x)+2*margin+1, int(d.outer.size.y)+2*margin+1
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="%d">`, width, height, noteSize)
	for _, b := range boxes {
		c.box(b, d.corner(b), d.items[b])
	}
	var a arrows
	a.addSheet(d.outer, d.origin(nil), 0, 0)
	for _, b := range boxes {
		if f := d.frames[b]; f != nil {
			a.addSheet(&f.sheet, d.origin(b), -f.corner.y, d.items[b].height-f.corner.y)
		}
	}
	c.printf(`<path d="%s" fill="none" stroke="%v" stroke-width="1.2"/><path d="%s" fill="%[2]v"/></svg>`, a.lines.String(), style.Grey, a.heads.String())
	return c.String(), width
}

type canvas struct{ strings.Builder }

func (c *canvas) printf(format string, args ...any) { _, _ = fmt.Fprintf(c, format, args...) }

func (c *canvas) text(at point, paint, text string) {
	c.printf(`<text x="%.1f" y="%.1f" %s>`, at.x, at.y, paint)
	_ = xml.EscapeText(c, []byte(text)) // a Builder does not fail
	c.printf(`</text>`)
}

func (c *canvas) box(b *Box, at point, it *item) {
	rect := func(radius int, paint string) {
		c.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%d" %s/>`, at.x, at.y, it.width, it.height, radius, paint)
	}
	title, note := `fill="#fff"`, `fill="#fff" fill-opacity="0.88"`
	muted := fmt.Sprintf(`fill="%v"`, style.Grey)
	switch b.Look {
	case Constant:
		rect(9, fmt.Sprintf(`%s fill-opacity="0.1" stroke="%v"`, muted, style.Grey))
		c.text(point{at.x + it.width/2, at.y + 13}, muted+` text-anchor="middle"`, b.Title)
		return
	case Frame, Pile:
		title, note = fmt.Sprintf(`fill="%v"`, style.Orange), muted
		rect(8, fmt.Sprintf(`%s fill-opacity="0.06" stroke="%v" stroke-width="1.2"`, title, style.Orange))
		for i := 1.0; b.Look == Pile && i <= 2; i++ { // the edges of the sheets below
			c.printf(`<path d="M%.1f %.1fq3 1 3 7v%.1fq0 8 -8 8h%.1fq-6 0 -7 -3" fill="none" stroke="%v" stroke-opacity="%.2f"/>`,
				at.x+it.width+3*i-3, at.y+3*i+1, it.height-16, 16-it.width, style.Orange, 1-0.3*i)
		}
	default:
		rect(5, fmt.Sprintf(`fill="%v"`, fills[b.Look]))
	}
	pen := point{at.x + padding, at.y + 16.5}
	c.text(pen, fmt.Sprintf(`%s font-size="%d" font-weight="bold"`, title, titleSize), b.Title)
	if b.Look == Operation {
		c.text(point{at.x + it.width - padding, pen.y}, note+` text-anchor="end"`, strings.Join(b.Notes, " "))
		return
	}
	for _, line := range b.Notes {
		pen.y += lineHeight
		c.text(pen, note, line)
	}
}

// arrows are two paths, so that where several run together they are no darker than one.
type arrows struct{ lines, heads canvas }

// addSheet draws a sheet's links. Those of ports go on to the heights of the frame's edges.
func (a *arrows) addSheet(s *sheet, origin point, topEdge, bottomEdge float64) {
	const headLength = 5
	for _, l := range s.links {
		way := s.route(l)
		tip := way[len(way)-1]
		if l.from.pin == top {
			way[0].y = topEdge
		}
		if l.to.pin == bottom {
			way = append(way, point{tip.x, bottomEdge})
		}
		if l.anywhere {
			way[len(way)-1].y -= headLength
			a.heads.printf("M%.1f %.1fl-3.2 -6h6.4z", origin.x+tip.x, origin.y+tip.y)
		}
		a.lines.printf("M%.1f %.1f", origin.x+way[0].x, origin.y+way[0].y)
		for i, to := range way[1:] {
			from := way[i]
			if dx, dy := to.x-from.x, to.y-from.y; math.Abs(dx) >= 0.05 {
				a.lines.printf("C%.1f %.1f %.1f %.1[2]f %.1[3]f %.1f", origin.x+from.x, origin.y+from.y+dy/2, origin.x+to.x, origin.y+to.y)
			} else if dy != 0 {
				a.lines.printf("V%.1f", origin.y+to.y)
			}
		}
	}
}
