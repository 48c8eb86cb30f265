package chart

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const maxPanels = 144

// NewPanels returns a figure of others, in rows of so many columns.
func NewPanels(columns int, panels []Figure) (Figure, error) {
	if columns < 1 {
		return Figure{}, fmt.Errorf("want 1 or more columns, not %d", columns)
	}
	if len(panels) == 0 || len(panels) > maxPanels {
		return Figure{}, fmt.Errorf("want from 1 to %d plots, not %d", maxPanels, len(panels))
	}
	for _, p := range panels {
		if p.Panels != nil {
			return Figure{}, errors.New("subplots cannot hold subplots; list all the plots in one call, with nil for a blank")
		}
	}
	return Figure{Panels: panels, Columns: min(columns, len(panels))}, nil
}

// A room is the most that a plot's data may fill. The zero room leaves that to the plot.
type room struct {
	vg.Point
	given bool      // by the user, who wants it filled
	slot  vg.Length // if it is given, the height for the plot with its labels
}

// margins hold the labels around the data.
type margins struct{ left, right, top, bottom vg.Length }

// A plan is a plot that has been laid out in some room.
type plan struct {
	margins
	size vg.Point // within the margins
	// paint puts the top left of the data at corner, and the title under top.
	paint func(c draw.Canvas, corner vg.Point, top vg.Length)
}

// planner reads the figure's data once, and returns a function that lays it out, which may take several tries.
func (f Figure) planner() func(room) plan {
	if r := f.backdrop(); r != nil && !r.isHeatmap() && !f.needsAxes() {
		images := r.images()
		return func(within room) plan { return f.planGrid(r, images, within) }
	}
	return f.placed().fitted().plan
}

// layOut returns the size of the picture, in whole pixels, and how to paint it.
func (f Figure) layOut() (vg.Point, func(draw.Canvas)) {
	size := vg.Point{X: vg.Length(f.Size.X), Y: vg.Length(f.Size.Y)}
	var s sheet
	var title string
	var above vg.Length
	if f.Panels == nil {
		s = newSheet(1, []func(room) plan{f.planner()})
	} else {
		planners := make([]func(room) plan, len(f.Panels))
		for i, p := range f.Panels {
			if len(p.Layers) > 0 {
				planners[i] = p.planner()
			}
		}
		s, above = newSheet(f.Columns, planners), f.titleSpace()
	}
	s.settle(func() room { return f.roomOn(s, size.Sub(vg.Point{Y: above})) })
	if size.X == 0 {
		size = vg.Point{X: ceil(s.across.length()), Y: ceil(s.down.length() + above)}
	}
	indent := s.across[0].before + max(0, size.X-s.across.length())/2
	heading := titleStyle()
	heading.Font.Size += 3
	if f.Panels != nil {
		title = fitText(heading, f.Title, size.X-indent)
	}
	return size, func(c draw.Canvas) {
		c.FillText(heading, vg.Point{X: indent, Y: size.Y - 1}, title)
		s.paint(c, vg.Point{X: indent - s.across[0].before, Y: size.Y - above})
	}
}

func ceil(l vg.Length) vg.Length { return max(1, vg.Length(math.Ceil(float64(l)))) }

// roomOn returns the room for each plot. If the user gave a size, that is a share of what the margins leave of whole.
func (f Figure) roomOn(s sheet, whole vg.Point) room {
	const pageWidth, usualMargins, leastWidth, stackedHeight = 880, 85, 110, 170
	switch {
	case f.Size.X > 0:
		return room{vg.Point{X: s.across.share(whole.X), Y: s.down.share(whole.Y)}, true, whole.Y / vg.Length(len(s.down))}
	case f.Panels == nil:
		return room{}
	}
	// The labels do not count, so that live plots keep their shape.
	width := vg.Length(min(max(pageWidth/f.Columns-usualMargins, leastWidth), areaWidth))
	for _, p := range f.Panels {
		if _, square := p.cells(); square || p.Equal || len(p.Layers) == 0 {
			continue
		}
		if f.Columns == 1 {
			return room{Point: vg.Point{X: width, Y: stackedHeight}}
		}
		return room{Point: vg.Point{X: width, Y: snap(min(width*0.72, areaHeight))}}
	}
	return room{Point: vg.Point{X: width, Y: min(width, squareHeight)}}
}

// A sheet lines up the data of plots in columns and rows, whatever the sizes of their labels.
type sheet struct {
	planners     []func(room) plan // nil for a blank
	plans        []plan
	across, down tracks
}

// A track is a column or a row of a sheet.
type track struct{ before, data, after vg.Length }

type tracks []track

const trackGap = 12

func (ts tracks) length() vg.Length { return ts.start(len(ts)) - trackGap }

func (ts tracks) start(i int) (at vg.Length) {
	for _, t := range ts[:i] {
		at += t.before + t.data + t.after + trackGap
	}
	return at
}

// share returns the length for each track's data that makes them all fill whole.
func (ts tracks) share(whole vg.Length) vg.Length {
	const least = 16
	whole -= ts.length()
	for _, t := range ts {
		whole += t.data
	}
	return max(least, vg.Length(math.Floor(float64(whole)/float64(len(ts)))))
}

func newSheet(columns int, planners []func(room) plan) sheet {
	return sheet{planners, make([]plan, len(planners)), make(tracks, columns), make(tracks, (len(planners)+columns-1)/columns)}
}

// settle plans every plot. Labels depend on the room, and the room on the labels,
// so it tries again until they agree, which they soon do because margins only grow.
func (s sheet) settle(free func() room) {
	const mostTries = 5
	for range mostTries {
		within := free()
		for _, ts := range []tracks{s.across, s.down} {
			for i := range ts {
				ts[i].data = 0
			}
		}
		for i, planner := range s.planners {
			if planner == nil {
				continue
			}
			p := planner(within)
			column, row := &s.across[i%len(s.across)], &s.down[i/len(s.across)]
			*column = track{max(column.before, p.left), max(column.data, p.size.X), max(column.after, p.right)}
			*row = track{max(row.before, p.top), max(row.data, p.size.Y), max(row.after, p.bottom)}
			s.plans[i] = p
		}
		if free() == within {
			return
		}
	}
}

func (s sheet) paint(c draw.Canvas, topLeft vg.Point) {
	for i, p := range s.plans {
		if column, row := i%len(s.across), i/len(s.across); p.paint != nil {
			top := topLeft.Y - s.down.start(row)
			p.paint(c, vg.Point{X: snap(topLeft.X + s.across.start(column) + s.across[column].before), Y: snap(top - s.down[row].before)}, top)
		}
	}
}
