package chart

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

type kind int

const (
	line kind = iota
	scatter
	bars
	histogram
	arrows
)

const maxSeries = 4096

// A series is a list of points.
type series struct {
	kind       kind
	x, y       []float64 // a nil x counts from 0
	categories []string  // in place of x
	oneRow     bool      // y had shape [1 N]
	shades     []float64 // the values that colour a scatter's marks
	width      float64   // of a bar
	geometric  bool      // width is in powers of ten
	counted    []float64 // what a histogram was made from
	skipped    int       // values that a histogram could not count
}

// NewLines returns points that are joined in order, in a layer for each column of y.
func NewLines(x, y any) ([]Layer, error) { return newSeries(line, x, y) }

// NewScatters is as NewLines, for points that are marked.
func NewScatters(x, y any) ([]Layer, error) { return newSeries(scatter, x, y) }

// NewBars is as NewLines, for points that are the tops of bars.
func NewBars(x, y any) ([]Layer, error) { return newSeries(bars, x, y) }

func newSeries(k kind, x, y any) ([]Layer, error) {
	ys, err := readMatrix("y", y)
	if err != nil {
		return nil, err
	}
	xs, categories := matrix{rows: ys.rows, columns: 1}, readNames(x)
	if categories != nil {
		xs.rows = len(categories)
	} else if x != nil {
		if xs, err = readMatrix("x", x); err != nil {
			return nil, err
		}
	}
	if ys.oneRow && xs.rows == 1 {
		ys.rows, ys.columns = 1, ys.rows
	}
	switch {
	case xs.columns > 1 && (xs.rows != ys.rows || xs.columns != ys.columns):
		return nil, fmt.Errorf("x has shape [%d %d], but must have one axis or the shape of y", xs.rows, xs.columns)
	case xs.rows == ys.rows:
	case ys.columns == 1:
		return nil, fmt.Errorf("x has %s but y has %s", style.Plural(xs.rows, "value", "values"), style.Count(ys.rows))
	case xs.rows == ys.columns:
		ys.rows, ys.columns, ys.transposed = ys.columns, ys.rows, true
	default:
		return nil, fmt.Errorf("x has %s but y has shape [%d %d]", style.Plural(xs.rows, "value", "values"), ys.rows, ys.columns)
	}
	if ys.columns > maxSeries {
		return nil, fmt.Errorf("y has %s series, and the most is %s; each column is one, unless x is as long as a row", style.Count(ys.columns), style.Count(maxSeries))
	}
	layers := make([]Layer, ys.columns)
	s := series{kind: k, categories: categories, oneRow: ys.oneRow && x == nil}
	for i := range layers {
		if s.y = ys.column(i); i < xs.columns {
			if s.x = xs.column(i); k == bars {
				s.width = leastSpacing(s.x)
			}
		}
		layers[i] = Layer{series: new(s), column: i}
		if len(layers) > 1 && len(layers) <= len(palette) {
			layers[i].Label = fmt.Sprint("series ", i)
		}
	}
	return layers, nil
}

// splitLast serves a matrix that grows a row at a time. While it has
// one row or none, only its names tell that it is several series.
func splitLast(layers []Layer, names int) []Layer {
	last := len(layers) - 1
	if last < 0 || layers[last].series == nil || names < 2 {
		return layers
	}
	whole := *layers[last].series
	oneRow, noRows := whole.oneRow && len(whole.y) == names, len(whole.y) == 0 && names > len(layers)
	if !oneRow && !noRows {
		return layers
	}
	layers = layers[:last]
	for i := range names {
		s := series{kind: whole.kind, width: whole.width}
		if oneRow {
			s.y = whole.y[i : i+1]
		}
		layers = append(layers, Layer{series: &s, column: i})
	}
	return layers
}

// Shade colours the marks of the last layer, which must be a scatter, by a value for each.
func (f *Figure) Shade(values any) error {
	n := len(f.Layers)
	if n == 0 || f.Layers[n-1].series == nil || f.Layers[n-1].series.kind != scatter || f.Layers[n-1].column > 0 {
		return errors.New("only a Scatter of one series is coloured by values")
	}
	a, err := array.Read(values)
	if err != nil {
		return err
	}
	s := *f.Layers[n-1].series
	if len(a.Values) != len(s.y) {
		return fmt.Errorf("%s for %s", style.Plural(len(a.Values), "value", "values"), style.Plural(len(s.y), "point", "points"))
	}
	s.shades, f.Layers[n-1].series = a.Values, &s
	return nil
}

// leastSpacing returns the least distance between two different values, or 1.
func leastSpacing(x []float64) float64 {
	sorted := slices.Sorted(slices.Values(x))
	least := math.Inf(1)
	for i := 1; i < len(sorted); i++ {
		if d := sorted[i] - sorted[i-1]; d > 0 && d < least {
			least = d
		}
	}
	if !array.Finite(least) {
		return 1
	}
	return least
}

func (s *series) xAt(i int) float64 {
	if s.x == nil {
		return float64(i)
	}
	return s.x[i]
}

func (s *series) standsOnZero() bool { return s.kind == bars || s.kind == histogram }

// beside returns the place that is so many bar widths from x.
func (s *series) beside(x, widths float64) float64 {
	if s.geometric {
		return finite(x * math.Pow(10, widths*s.width))
	}
	return finite(x + widths*s.width)
}

// extent returns the range on x of what can be drawn, and the range on y of the part of it that is within the limits on x.
func (s *series) extent(across, up Axis) (x, y Range) {
	x, y = emptyRange, emptyRange
	for i, v := range s.y {
		at := s.xAt(i)
		if !array.Finite(at) || across.Log && at <= 0 {
			continue
		}
		// A gap keeps its place, so that a loss that turns NaN is seen to stop short.
		x.include(at)
		if array.Finite(v) && (!up.Log || v > 0) && (across.Limits == nil || s.reaches(at, *across.Limits)) {
			y.include(v)
		}
	}
	if l := across.Limits; l != nil && s.kind == line {
		y = y.union(s.crossings(l.Lo, across.Log, up.Log)).union(s.crossings(l.Hi, across.Log, up.Log))
	}
	if s.standsOnZero() && !x.empty() {
		if left := s.beside(x.Lo, -0.5); left > 0 || !across.Log {
			x.Lo = left
		}
		x.Hi = s.beside(x.Hi, 0.5)
		if !up.Log {
			y.include(0)
		} else if !y.empty() {
			y.Lo = max(y.Lo/2, math.SmallestNonzeroFloat64) // the shortest bar must have some height
		}
	}
	return x, y
}

// reaches reports whether some of the point or the bar at x is within limits.
func (s *series) reaches(x float64, limits Range) bool {
	return limits.Lo <= x && x <= limits.Hi || s.standsOnZero() && limits.Lo < s.beside(x, 0.5) && s.beside(x, -0.5) < limits.Hi
}

// crossings returns the range of the heights at which a line passes x between two of its points.
func (s *series) crossings(x float64, logX, logY bool) Range {
	heights, across, up := emptyRange, scale{log: logX}, scale{log: logY}
	for i := 1; i < len(s.y); i++ {
		from, to := s.xAt(i-1), s.xAt(i)
		if !(from < x && x < to || to < x && x < from) {
			continue
		}
		run, rise := Range{across.transform(from), across.transform(to)}, Range{up.transform(s.y[i-1]), up.transform(s.y[i])}
		height := rise.at(run.fraction(across.transform(x)))
		if array.Finite(run.Lo) && array.Finite(run.Hi) && array.Finite(height) { // or else there is a gap
			heights.include(up.restore(height))
		}
	}
	return heights
}
