package timeline

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	plotLeft   = 120
	plotWidth  = width - plotLeft - 2
	laneHeight = 20
	lanePitch  = 25
	leastBar   = 4 // pixels high, so that the briefest event shows
	letter     = 6.2
)

// A column is a slice of a lane's time.
type column struct {
	cover float64 // how much of it was busy
	most  float64 // how much of that was job's
	job   *job
	used  bool
}

// spread adds a span to the columns that it touches.
func (r *Recording) spread(s span, columns []column) {
	scale := float64(len(columns)) / float64(r.elapsed)
	from, to := float64(s.start)*scale, float64(s.end)*scale
	density := float64(s.busy) / float64(max(s.end-s.start, 1))
	for i := min(int(from), len(columns)-1); i < len(columns) && (float64(i) < to || i == int(from)); i++ {
		c, part := &columns[i], density*(min(to, float64(i+1))-max(from, float64(i)))
		c.cover, c.used = c.cover+part, true
		if c.job == s.job {
			c.most += part
		} else if part >= c.most {
			c.job, c.most = s.job, part
		}
	}
}

// gaps returns the time in which no device had anything to do.
func (r *Recording) gaps(count int) []column {
	columns := make([]column, count)
	for _, l := range r.lanes {
		for _, s := range l.spans {
			r.spread(s, columns)
		}
	}
	for i, c := range columns {
		columns[i] = column{cover: max(0, 1-c.cover), used: c.cover < 0.98}
	}
	return columns
}

func (r *Recording) drawLanes() *drawing {
	bottom := float64(lanePitch * (1 + len(r.lanes)))
	d := &drawing{height: int(bottom) + 16}
	r.drawAxis(d, bottom)
	count := max(1, plotWidth/(1+len(r.lanes)/5)) // fewer for many lanes, which bounds the size
	d.lane(0, "Go")
	d.columns(0, r.gaps(count), 0.55)
	for i, l := range r.lanes {
		top := lanePitch * (i + 1)
		d.lane(top, l.name())
		columns, drawn := make([]column, count), time.Duration(0)
		for _, s := range l.spans {
			// What is wide enough, and not under another, is a box of its own.
			if s.count == 1 && s.start >= drawn && float64(s.busy)*float64(count) >= 4*float64(r.elapsed) {
				d.box(r.x(s.start), r.x(s.end), top, s.job)
				drawn = s.end
			} else {
				r.spread(s, columns)
			}
		}
		d.columns(top, columns, 1)
	}
	return d
}

func (r *Recording) x(t time.Duration) float64 {
	return plotLeft + plotWidth*float64(t)/float64(r.elapsed)
}

var unit = regexp.MustCompile(`(\d)([nµm]?s)$`)

func (r *Recording) drawAxis(d *drawing, bottom float64) {
	step := time.Duration(1)
	for i := 0; r.elapsed/step > 8; i++ {
		step = step * []time.Duration{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10
	}
	for t := time.Duration(0); t <= r.elapsed; t += step {
		label, anchor := unit.ReplaceAllString(t.String(), "$1 $2"), "middle"
		if t == 0 {
			label = "0"
		} else if r.x(t) > width-20 {
			anchor = "end"
		}
		d.rule(r.x(t), 0, r.x(t), bottom)
		d.text(r.x(t), bottom+12, anchor, style.Grey, label)
	}
}

func (d *drawing) lane(top int, name string) {
	d.add("<rect x='%d' y='%d' width='%d' height='%d' fill='%s' opacity='.08'/>", plotLeft, top, plotWidth, laneHeight, style.Grey)
	d.text(plotLeft-8, float64(top+14), "end", style.Grey, name)
}

func (d *drawing) box(left, right float64, top int, j *job) {
	d.add("<rect x='%.1f' y='%d' width='%.1f' height='%d' rx='2' fill='%s'/>", left, top, right-left-0.6, laneHeight, j.colour())
	name := j.name()
	if room := int((right - left - 8) / letter); room >= len(name) || room >= 8 {
		if room < len(name) {
			name = style.Clip(name, room-2)
		}
		d.text(left+4, float64(top+14), "start", white, name)
	} else if j.rank > 0 && right-left > 14 {
		d.text((left+right)/2, float64(top+14), "middle", white, fmt.Sprint(j.rank))
	}
}

// columns draws each as high as it was busy, with one path for each colour.
func (d *drawing) columns(top int, columns []column, opacity float64) {
	height := func(c column) int {
		if !c.used {
			return 0
		}
		return max(leastBar, int(math.Round(min(c.cover, 1)*laneHeight)))
	}
	paths := map[style.Colour][]byte{}
	for i := 0; i < len(columns); {
		first, h, ink := i, height(columns[i]), columns[i].job.colour()
		for i < len(columns) && height(columns[i]) == h && columns[i].job.colour() == ink {
			i++
		}
		if h > 0 {
			paths[ink] = fmt.Appendf(paths[ink], "M%d 0v%dH%dV0", first, h, i)
		}
	}
	for _, ink := range slices.Sorted(maps.Keys(paths)) {
		d.add("<path transform='translate(%d %d)scale(%.4f -1)' fill='%s' opacity='%g' d='%s'/>",
			plotLeft, top+laneHeight, float64(plotWidth)/float64(len(columns)), ink, opacity, paths[ink])
	}
}
