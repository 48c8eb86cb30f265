package chart

import (
	"encoding/binary"
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

// A mask is an image of one ink that takes a million marks in linear time.
type mask struct {
	coverage *image.Alpha
	ink      color.NRGBA
	topLeft  vg.Point
	budget   float64 // the dots of length that may still be stroked at full width
}

func newMask(r vg.Rectangle, ink color.NRGBA) *mask {
	size := r.Size()
	coverage := image.NewAlpha(image.Rect(0, 0, dots(size.X), dots(size.Y)))
	return &mask{coverage, ink, vg.Point{X: r.Min.X, Y: r.Max.Y}, 4 * float64(len(coverage.Pix))}
}

func (m *mask) ColorModel() color.Model { return color.NRGBAModel }

func (m *mask) At(x, y int) color.Color {
	c := m.ink
	c.A = uint8(int(c.A) * int(m.coverage.AlphaAt(x, y).A) / 255)
	return c
}

func (m *mask) Bounds() image.Rectangle { return m.coverage.Rect }

// A dot is a place on a mask. Whole numbers are the centres of its pixels.
type dot struct{ x, y float64 }

func (m *mask) locate(p vg.Point) dot {
	return dot{float64(p.X-m.topLeft.X)*density - 0.5, float64(m.topLeft.Y-p.Y)*density - 0.5}
}

func (m *mask) fill(r vg.Rectangle) {
	covered := image.Rect(dots(r.Min.X-m.topLeft.X), dots(m.topLeft.Y-r.Max.Y), dots(r.Max.X-m.topLeft.X), dots(m.topLeft.Y-r.Min.Y)).Intersect(m.coverage.Rect)
	for x := covered.Min.X; x < covered.Max.X; x++ {
		// Bars grow from one level, so one whose ends are both inked adds nothing.
		if m.coverage.AlphaAt(x, covered.Min.Y).A > 0 && m.coverage.AlphaAt(x, covered.Max.Y-1).A > 0 {
			continue
		}
		for y := covered.Min.Y; y < covered.Max.Y; y++ {
			m.coverage.Pix[y*m.coverage.Stride+x] = 255
		}
	}
}

// newDisc returns a mark for stamp, centred on the origin.
func newDisc(radius vg.Length, opacity float64) *image.Alpha {
	r := float64(radius) * density
	reach := int(r + 0.49)
	disc := image.NewAlpha(image.Rect(-reach, -reach, reach+1, reach+1))
	for y := -reach; y <= reach; y++ {
		for x := -reach; x <= reach; x++ {
			disc.SetAlpha(x, y, color.Alpha{uint8(255 * opacity * clamp(r+0.5-math.Hypot(float64(x), float64(y)), 0, 1))})
		}
	}
	return disc
}

// stamp lays mark over what is at p.
func (m *mask) stamp(mark *image.Alpha, p vg.Point) {
	d := m.locate(p)
	centre := image.Pt(int(d.x+0.5), int(d.y+0.5))
	r := mark.Rect.Add(centre).Intersect(m.coverage.Rect)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		from := mark.Pix[mark.PixOffset(r.Min.X-centre.X, y-centre.Y):]
		to := m.coverage.Pix[m.coverage.PixOffset(r.Min.X, y):][:r.Dx()]
		for x, under := range to {
			to[x] = under + uint8(int(255-under)*int(from[x])/255)
		}
	}
}

// stampInk is stamp for marks that differ in colour. The ink must be opaque.
func stampInk(sheet *image.RGBA, mark *image.Alpha, d dot, ink color.NRGBA) {
	centre := image.Pt(int(d.x+0.5), int(d.y+0.5))
	r := mark.Rect.Add(centre).Intersect(sheet.Rect)
	// With a channel in each 16 bits of a number, one multiplication scales all four.
	const channels = 0x00ff00ff00ff00ff
	spread := func(pixel uint32) uint64 { return (uint64(pixel) | uint64(pixel)<<24) & channels }
	over := spread(binary.LittleEndian.Uint32([]byte{ink.R, ink.G, ink.B, 255}))
	for y := r.Min.Y; y < r.Max.Y; y++ {
		to := sheet.Pix[sheet.PixOffset(r.Min.X, y):]
		for x, share := range mark.Pix[mark.PixOffset(r.Min.X-centre.X, y-centre.Y):][:r.Dx()] {
			mixed := (over*uint64(share) + spread(binary.LittleEndian.Uint32(to[4*x:]))*(256-uint64(share))) >> 8 & channels
			binary.LittleEndian.PutUint32(to[4*x:], uint32(mixed|mixed>>24))
		}
	}
}

// strokeRuns joins the points of each run. A tangle so long that it covers the
// picture many times over is drawn one dot wide, which is far quicker.
func (m *mask) strokeRuns(runs [][]vg.Point, width vg.Length) {
	for _, run := range runs {
		for i, p := range run {
			a, b, ok := m.clip(m.locate(run[max(i-1, 0)]), m.locate(p))
			if !ok {
				continue
			}
			if m.budget -= max(math.Abs(b.x-a.x), math.Abs(b.y-a.y), 1); m.budget > 0 {
				m.stroke(a, b, float64(width)*density/2)
			} else {
				m.hairline(a, b)
			}
		}
	}
}

// clip returns the part of a segment that is on the mask.
func (m *mask) clip(a, b dot) (from, to dot, ok bool) {
	enter, leave := 0.0, 1.0
	within := func(start, change, limit float64) bool {
		if change == 0 {
			return start >= -0.5 && start <= limit+0.5
		}
		t0, t1 := (-0.5-start)/change, (limit+0.5-start)/change
		enter, leave = max(enter, min(t0, t1)), min(leave, max(t0, t1))
		return enter <= leave
	}
	dx, dy := b.x-a.x, b.y-a.y
	right, bottom := float64(m.coverage.Rect.Dx()-1), float64(m.coverage.Rect.Dy()-1)
	ok = within(a.x, dx, right) && within(a.y, dy, bottom)
	at := func(t float64) dot { return dot{clamp(a.x+t*dx, 0, right), clamp(a.y+t*dy, 0, bottom)} }
	return at(enter), at(leave), ok
}

// stroke inks the pixels within radius of a segment, with a soft edge.
func (m *mask) stroke(a, b dot, radius float64) {
	// The loops walk along x, so a steep segment is drawn with the axes exchanged.
	columns, rows, xStride, yStride := m.coverage.Rect.Dx(), m.coverage.Rect.Dy(), 1, m.coverage.Stride
	if math.Abs(b.y-a.y) > math.Abs(b.x-a.x) {
		a, b = dot{a.y, a.x}, dot{b.y, b.x}
		columns, rows, xStride, yStride = rows, columns, yStride, xStride
	}
	if a.x > b.x {
		a, b = b, a
	}
	dx, dy := max(b.x-a.x, 1e-9), b.y-a.y
	slope, perLength := dy/dx, 1/(dx*dx+dy*dy)
	edge := radius + 0.5
	reach := edge * math.Sqrt(1+slope*slope)
	for x := max(0, int(a.x-edge+1)); x <= min(columns-1, int(b.x+edge)); x++ {
		px := float64(x) - a.x
		centre := a.y + slope*px
		for y := max(0, int(centre-reach+1)); y <= min(rows-1, int(centre+reach)); y++ {
			pixel := &m.coverage.Pix[x*xStride+y*yStride]
			if *pixel == 255 {
				continue
			}
			py := float64(y) - a.y
			along := clamp((px*dx+py*dy)*perLength, 0, 1)
			ox, oy := px-along*dx, py-along*dy
			*pixel = max(*pixel, uint8(255*clamp(edge-math.Sqrt(ox*ox+oy*oy), 0, 1)))
		}
	}
}

// hairline inks one pixel at each step along a segment that is on the mask.
func (m *mask) hairline(a, b dot) {
	const one = 1 << 16 // fixed point
	steps := int(max(math.Abs(b.x-a.x), math.Abs(b.y-a.y))) + 1
	x, y := int((a.x+0.5)*one), int((a.y+0.5)*one)
	dx, dy := int((b.x-a.x)*one)/steps, int((b.y-a.y)*one)/steps
	pix, stride := m.coverage.Pix, m.coverage.Stride
	for range steps + 1 {
		pix[y>>16*stride+x>>16] = 255
		x, y = x+dx, y+dy
	}
}
