package chart

import (
	"fmt"
	"math"
	"reflect"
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
)

const maxBins = 1 << 20

// A series is a list of points.
type series struct {
	kind       kind
	x, y       []float64 // a nil x counts from 0
	categories []string  // in place of x
	width      float64   // of a bar
	skipped    int       // values that a histogram could not count
}

// NewLine returns points that are joined in order.
func NewLine(x, y any) (Layer, error) { return newSeries(line, x, y) }

// NewScatter returns points that are marked.
func NewScatter(x, y any) (Layer, error) { return newSeries(scatter, x, y) }

// NewBars returns points that are the tops of bars.
func NewBars(x, y any) (Layer, error) { return newSeries(bars, x, y) }

func newSeries(k kind, x, y any) (l Layer, err error) {
	s := &series{kind: k}
	if s.y, err = readVector("y", y); err != nil {
		return Layer{}, err
	}
	length := len(s.y)
	if s.categories = readNames(x); s.categories != nil {
		length = len(s.categories)
	} else if x != nil {
		s.x, err = readVector("x", x)
		length = len(s.x)
	}
	if err == nil && length != len(s.y) {
		err = fmt.Errorf("x has %s but y has %s", style.Plural(length, "value", "values"), style.Count(len(s.y)))
	}
	if k == bars {
		s.width = leastSpacing(s.x)
	}
	return Layer{series: s}, err
}

// readVector accepts any shape that has at most one axis longer than 1.
func readVector(name string, v any) ([]float64, error) {
	a, err := array.Read(v)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(a.Values) > 1 && !slices.Contains(a.Shape, len(a.Values)) {
		return nil, fmt.Errorf("%s has shape %v, but must have one axis; plot each series and join them with Add", name, a.Shape)
	}
	return a.Values, nil
}

// readNames returns nil unless v is a list of strings.
func readNames(v any) []string {
	r := reflect.ValueOf(v)
	if r.Kind() != reflect.Slice && r.Kind() != reflect.Array || r.Type().Elem().Kind() != reflect.String {
		return nil
	}
	names := make([]string, r.Len())
	for i := range names {
		names[i] = r.Index(i).String()
	}
	return names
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

// NewHistogram counts values in bins of equal width. The last bin includes its upper edge.
func NewHistogram(values any, bins int) (Layer, error) {
	if bins < 1 || bins > maxBins {
		return Layer{}, fmt.Errorf("want from 1 to %d bins, not %d", maxBins, bins)
	}
	a, err := array.Read(values)
	if err != nil {
		return Layer{}, err
	}
	s := &series{kind: histogram, skipped: len(a.Values)}
	extent := extentOf(a.Values)
	if extent.empty() {
		return Layer{series: s}, nil
	}
	extent = extent.widened()
	s.x, s.y = make([]float64, bins), make([]float64, bins)
	s.width = min(extent.Hi/float64(bins)-extent.Lo/float64(bins), math.MaxFloat64)
	for i := range s.x {
		s.x[i] = extent.at((float64(i) + 0.5) / float64(bins))
	}
	for _, v := range a.Values {
		if array.Finite(v) {
			const rounding = 1e-9 // a value on an edge belongs to the bin above
			s.y[min(int(extent.fraction(v)*float64(bins)+rounding), bins-1)]++
			s.skipped--
		}
	}
	return Layer{series: s}, nil
}

func extentOf(values []float64) Range {
	lo, hi := array.Extent(values)
	return Range{lo, hi}
}

func (s *series) xAt(i int) float64 {
	if s.x == nil {
		return float64(i)
	}
	return s.x[i]
}

func (s *series) standsOnZero() bool { return s.kind == bars || s.kind == histogram }

// extent returns the ranges of the points that can be drawn and that lie within limits on x.
func (s *series) extent(limits *Range, log bool) (x, y Range) {
	x, y = emptyRange, emptyRange
	for i, v := range s.y {
		at := s.xAt(i)
		if !array.Finite(at) {
			continue
		}
		// A gap keeps its place, so that a loss that turns NaN is seen to stop short.
		x = x.union(Range{at, at})
		if array.Finite(v) && (!log || v > 0) && (limits == nil || limits.Lo <= at && at <= limits.Hi) {
			y = y.union(Range{v, v})
		}
	}
	if s.standsOnZero() && !x.empty() {
		x = Range{finite(x.Lo - s.width/2), finite(x.Hi + s.width/2)}
		if !log {
			y = y.union(Range{0, 0})
		} else if !y.empty() {
			y.Lo = max(y.Lo/2, math.SmallestNonzeroFloat64) // the shortest bar must have some height
		}
	}
	return x, y
}

func (s *series) String() string {
	var text string
	skipped := s.skipped
	switch s.kind {
	case line:
		text = "line of " + style.Plural(len(s.y), "point", "points")
	case scatter:
		text = "scatter of " + style.Plural(len(s.y), "point", "points")
	case bars:
		text = style.Plural(len(s.y), "bar", "bars")
	case histogram:
		text = "histogram of " + style.Plural(len(s.y), "bin", "bins")
	}
	for i, v := range s.y {
		if !array.Finite(v) || !array.Finite(s.xAt(i)) {
			skipped++
		}
	}
	if x, _ := s.extent(nil, false); s.kind == histogram && !x.empty() {
		text += fmt.Sprintf(" from %.4g to %.4g", x.Lo, x.Hi)
	} else if y := extentOf(s.y); !y.empty() {
		text += fmt.Sprintf(", y from %.4g to %.4g", y.Lo, y.Hi)
	}
	if s.kind == line && len(s.y) > 0 {
		text += fmt.Sprintf(", ending at %.4g", s.y[len(s.y)-1])
	}
	if skipped > 0 {
		text += ", " + style.Count(skipped) + " not finite"
	}
	return text
}

// placeCategories gives each category of the layers a position on x, in order
// of appearance, and returns layers that use those positions.
func placeCategories(layers []Layer) (placed []Layer, names []string) {
	type category struct {
		name   string
		repeat int // a name that one series repeats has a place for each time
	}
	positions := map[category]int{}
	placed = slices.Clone(layers)
	for i, l := range placed {
		if l.series == nil || l.series.categories == nil {
			continue
		}
		s, repeats := *l.series, map[string]int{}
		for _, name := range s.categories {
			c := category{name, repeats[name]}
			repeats[name]++
			if _, ok := positions[c]; !ok {
				positions[c], names = len(names), append(names, name)
			}
			s.x = append(s.x, float64(positions[c]))
		}
		placed[i].series = &s
	}
	return placed, names
}
