package chart

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kiln-nb/kiln/viz/internal/array"
)

// A flow has a vector in each cell of a matrix.
type flow struct {
	size   image.Point      // in columns and rows
	values func() []float64 // x and y in turn, row by row
}

// NewArrows reads vectors of shape [H W 2].
func NewArrows(vectors any) (Layer, error) {
	shape, read, err := array.ReadLater(vectors, math.MaxInt)
	if err != nil {
		return Layer{}, err
	}
	if len(shape) != 3 || shape[2] != 2 || slices.Contains(shape, 0) {
		return Layer{}, fmt.Errorf("want shape [H W 2], such as a field of Vec2 with two axes, not %v", shape)
	}
	return Layer{flow: &flow{image.Pt(shape[1], shape[0]), func() []float64 { return read().Values }}}, nil
}

// An arrow is a vector (u, v) at a place.
type arrow struct{ x, y, u, v float64 }

func (a arrow) length() float64 { return finite(math.Hypot(a.u, a.v)) }

// thinned returns, row by row, the mean of the finite vectors in each block of some cells. It is NaN if there are none.
func (f *flow) thinned(cells image.Rectangle, block image.Point) (means []arrow) {
	values := f.values()
	for top := cells.Min.Y; top < cells.Max.Y; top += block.Y {
		for left := cells.Min.X; left < cells.Max.X; left += block.X {
			r := image.Rect(left, top, left+block.X, top+block.Y).Intersect(cells)
			var u, v, weight float64
			share := 1 / float64(r.Dx()*r.Dy()) // taken first, so that the sums cannot overflow
			for y := r.Min.Y; y < r.Max.Y; y++ {
				row := values[2*(y*f.size.X+r.Min.X):][:2*r.Dx()]
				for i := 0; i < len(row); i += 2 {
					if array.Finite(row[i]) && array.Finite(row[i+1]) {
						u, v, weight = u+share*row[i], v+share*row[i+1], weight+share
					}
				}
			}
			means = append(means, arrow{float64(r.Min.X+r.Max.X-1) / 2, float64(r.Min.Y+r.Max.Y-1) / 2, finite(u / weight), finite(v / weight)})
		}
	}
	return means
}

// A quiver is a flow as it is drawn at one size.
type quiver struct {
	arrows    []arrow
	full      float64   // the length of a vector whose arrow is longest
	capped    bool      // some vectors are longer still
	longest   vg.Length // of the arrows
	ink, halo color.Color
}

// newQuivers returns a quiver for each layer, which is nil unless that is a flow.
func (f Figure) newQuivers(a area, size vg.Point) []*quiver {
	quivers := make([]*quiver, len(f.Layers))
	for i, l := range f.Layers {
		if l.flow == nil {
			continue
		}
		q := newQuiver(l.flow, a, size)
		switch dark := (color.NRGBA{0x20, 0x24, 0x2c, 255}); {
		case f.backdrop() == nil || slices.ContainsFunc(f.Layers[:i], Layer.isFlow):
			q.ink = layerColour(i).Alpha(1)
		case a.colours != nil && a.colours.diverging:
			q.ink, q.halo = dark, color.NRGBA{255, 255, 255, 150}
		default:
			dark.A = 150
			q.ink, q.halo = color.White, dark
		}
		quivers[i] = q
	}
	return quivers
}

func newQuiver(f *flow, a area, size vg.Point) *quiver {
	const spacing, mostLength = 17, 48
	// along returns the cells that are on a scale, how many of them make a block, and a block's length.
	along := func(s scale, cells int, length vg.Length) (first, end, block int, pitch vg.Length) {
		first, end = int(math.Ceil(clamp(s.Lo, 0, float64(cells)))), int(math.Floor(clamp(s.Hi, -1, float64(cells-1))))+1
		cell := float64(length) / (s.Hi - s.Lo)
		block = int(math.Ceil(clamp(spacing/cell, 1, float64(cells))))
		// Whole blocks only, centred, so that no arrow is crowded against an edge.
		if spare := (end - first) % block; end-first > block {
			first, end = first+spare/2, end-(spare+1)/2
		}
		return first, end, block, vg.Length(max(cell*float64(block), spacing))
	}
	var cells image.Rectangle
	var block image.Point
	var pitch vg.Point
	cells.Min.X, cells.Max.X, block.X, pitch.X = along(a.x, f.size.X, size.X)
	cells.Min.Y, cells.Max.Y, block.Y, pitch.Y = along(a.y, f.size.Y, size.Y)

	q := &quiver{longest: min(0.95*min(pitch.X, pitch.Y), mostLength)}
	q.arrows = slices.DeleteFunc(f.thinned(cells, block), func(a arrow) bool { return !(a.length() > 0) })
	lengths := make([]float64, len(q.arrows))
	for i, a := range q.arrows {
		lengths[i] = a.length()
	}
	if slices.Sort(lengths); len(lengths) > 0 {
		// Scaled to the vectors beside a singularity, all the rest would be specks.
		most := lengths[len(lengths)-1]
		q.full = min(most, 2*lengths[len(lengths)*9/10])
		q.capped = q.full < most
	}
	return q
}

// key says what the longest arrow stands for.
func (q *quiver) key() string {
	if q.capped {
		return fmt.Sprintf("%.3g or more", q.full)
	}
	return fmt.Sprintf("%.3g", q.full)
}

// draw does nothing for a nil quiver.
func (q *quiver) draw(a area) {
	if q == nil || len(q.arrows) == 0 {
		return
	}
	// An arrow points along the path that its vector would take on these axes.
	unit := a.point(1, 1).Sub(a.point(0, 0))
	var outlines vg.Path
	for _, v := range q.arrows {
		angle := math.Atan2(v.v/v.length()*float64(unit.Y), v.u/v.length()*float64(unit.X))
		outlines = append(outlines, arrowOutline(a.point(v.x, v.y), angle, q.longest*vg.Length(min(v.length()/q.full, 1)))...)
	}
	if q.halo != nil {
		a.SetLineStyle(draw.LineStyle{Color: q.halo, Width: 1})
		a.Stroke(outlines)
	}
	a.SetColor(q.ink)
	a.Fill(outlines)
}

func arrowOutline(centre vg.Point, angle float64, length vg.Length) (outline vg.Path) {
	length = max(length, 1.5)
	tip, head := length/2, min(length*0.55, 4+length/10)
	shaft, barb := min(0.7, head/5), head*0.48
	sin, cos := vg.Length(math.Sin(angle)), vg.Length(math.Cos(angle))
	for _, p := range [][2]vg.Length{{tip, 0}, {tip - head, barb}, {tip - head, shaft}, {-tip, shaft}, {-tip, -shaft}, {tip - head, -shaft}, {tip - head, -barb}} {
		outline.Line(centre.Add(vg.Point{X: p[0]*cos - p[1]*sin, Y: p[0]*sin + p[1]*cos}))
	}
	outline[0].Type = vg.MoveComp
	outline.Close()
	return outline
}
