package timeline

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/viz/internal/limits"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	roofTop    = 20
	roofHeight = 170
)

// drawRooflines returns a chart for each device that has kernels in the table.
func (r *Recording) drawRooflines() (charts []*drawing) {
	for _, name := range slices.Sorted(maps.Keys(r.limits)) {
		placed := slices.DeleteFunc(r.rows(), func(j *job) bool {
			return j.lane.device != name || !j.isKernel() || j.flops == 0 || j.bytes == 0
		})
		if m := r.limits[name]; m.err == nil && len(placed) > 0 {
			charts = append(charts, drawRoofline(style.Clip(name, maxName), m.Limits, placed))
		}
	}
	return charts
}

// A logAxis runs over whole powers of ten.
type logAxis struct{ lo, hi, from, to float64 }

func newLogAxis(values []float64, from, to float64) logAxis {
	const margin = 0.15
	return logAxis{math.Floor(math.Log10(slices.Min(values)) - margin), math.Ceil(math.Log10(slices.Max(values)) + margin), from, to}
}

func (a logAxis) at(v float64) float64 {
	return a.from + (a.to-a.from)*(math.Log10(v)-a.lo)/(a.hi-a.lo)
}

func (a logAxis) ticks(draw func(at float64, label string)) {
	for power := a.lo; power <= a.hi; power += math.Ceil((a.hi - a.lo) / 8) {
		v := math.Pow10(int(power))
		draw(a.at(v), fmt.Sprint(v))
	}
}

func drawRoofline(name string, l limits.Limits, kernels []*job) *drawing {
	const bottom, right = roofTop + roofHeight, plotLeft + plotWidth
	peak, slowest := l.Flops/1e9, l.Bandwidths[len(l.Bandwidths)-1].Rate/1e9
	var intensities, speeds []float64
	for _, j := range kernels {
		intensities, speeds = append(intensities, j.flops/j.bytes), append(speeds, j.flops/float64(j.busy))
	}
	x := newLogAxis(append(intensities, 0.3*l.Flops/l.Bandwidths[0].Rate, 3*peak/slowest), plotLeft, right)
	leftmost := math.Pow10(int(x.lo))
	y := newLogAxis(append(speeds, peak, 1.5*slowest*leftmost), bottom, roofTop)

	d := &drawing{height: bottom + 32}
	x.ticks(func(at float64, label string) {
		d.rule(at, roofTop, at, bottom)
		d.text(min(at, right-3*float64(len(label))), bottom+14, "middle", style.Grey, label)
	})
	y.ticks(func(at float64, label string) {
		d.rule(plotLeft, at, right, at)
		d.text(plotLeft-8, at+4, "end", style.Grey, label)
	})
	d.text(plotLeft+plotWidth/2, bottom+29, "middle", style.Grey, "flops for each byte moved")
	d.text(plotLeft, roofTop-8, "start", style.Grey, "GFLOP/s against the limits of "+name)

	for i, b := range l.Bandwidths {
		rate := b.Rate / 1e9
		x1, y1, x2, y2 := x.at(leftmost), y.at(rate*leftmost), x.at(peak/rate), y.at(peak)
		roof, label, look := fmt.Sprintf("M%.1f %.1fL%.1f %.1fH%d", x1, y1, x2, y2, right), style.Number(rate)+" GB/s", "stroke-width='2'"
		if i < len(l.Bandwidths)-1 {
			label, look = fmt.Sprintf("%s within %g MB", label, b.Within/1e6), "stroke-dasharray='4 3'"
		} else {
			d.add("<path d='%sV%dH%d' fill='%s' opacity='.08'/>", roof, bottom, plotLeft, style.Grey)
		}
		d.add("<path d='%s' fill='none' stroke='%s' %s/>", roof, style.Grey, look)
		// The slopes may be close, so their names are in a key, in the same order.
		row := float64(bottom - 10 - 14*(len(l.Bandwidths)-1-i))
		d.add("<path d='M%d %.1fh20' stroke='%s' %s/>", right-170, row-4, style.Grey, look)
		d.text(right-144, row, "start", style.Grey, label)
	}
	d.text(right-6, y.at(peak)-5, "end", style.Grey, style.Number(peak)+" GFLOP/s")

	var marks drawing // over all the lines
	var taken [][2]float64
	for i, j := range kernels {
		cx, cy := x.at(intensities[i]), y.at(speeds[i])
		if j.colour() == style.Grey {
			d.add("<circle cx='%.1f' cy='%.1f' r='3' fill='%s'/>", cx, cy, style.Grey)
			d.text(cx+5, cy+4, "start", style.Grey, fmt.Sprint(j.rank))
			continue
		}
		roof := min(peak, l.Bandwidth(j.bytes/float64(j.count))/1e9*intensities[i])
		// A mark that another would hide steps aside, and its line turns a corner to reach it.
		mark := cx
		for slices.ContainsFunc(taken, func(p [2]float64) bool { return math.Hypot(p[0]-mark, p[1]-cy) < 14 }) {
			mark += 4
		}
		taken = append(taken, [2]float64{mark, cy})
		d.add("<path d='M%.1f %.1fV%.1fH%.1f' fill='none' stroke='%s' stroke-opacity='.6'/>", cx, y.at(roof), cy, mark, j.colour())
		marks.add("<circle cx='%.1f' cy='%.1f' r='8' fill='%s'/>", mark, cy, j.colour())
		marks.text(mark, cy+4, "middle", white, fmt.Sprint(j.rank))
	}
	d.WriteString(marks.String())
	return d
}
