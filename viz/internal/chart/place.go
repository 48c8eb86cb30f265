package chart

import "slices"

// placed returns the figure with its categories given positions, and its histograms counted to suit the x axis.
func (f Figure) placed() Figure {
	var categories []string
	if f.Layers, categories = placeCategories(f.Layers); f.X.Names == nil {
		f.X.Names = categories
	}
	for i, l := range f.Layers {
		if s := l.series; f.X.Log && s != nil && s.kind == histogram {
			f.Layers[i].series = count(s.counted, len(s.y), true)
		}
	}
	return f
}

// placeCategories gives each category of the layers a position on x, in order
// of appearance, and returns layers that use those positions.
func placeCategories(layers []Layer) (placed []Layer, names []string) {
	type category struct {
		name   string
		repeat int // a name that one series repeats has a place for each time
	}
	positions := map[category]int{}
	locate := func(categories []string) (x []float64) {
		repeats := map[string]int{}
		for _, name := range categories {
			c := category{name, repeats[name]}
			repeats[name]++
			if _, ok := positions[c]; !ok {
				positions[c], names = len(names), append(names, name)
			}
			x = append(x, float64(positions[c]))
		}
		return x
	}
	var first []string
	placed = slices.Clone(layers)
	for i, l := range placed {
		switch {
		case l.series == nil || l.series.categories == nil:
		case first == nil:
			first = l.series.categories
		case !slices.Equal(l.series.categories, first):
			// Series that agree with the first count from 0, so usually no name is looked up.
			if len(positions) == 0 {
				locate(first)
			}
			s := *l.series
			s.x, placed[i].series = locate(s.categories), &s
		}
	}
	if names == nil {
		names = first
	}
	return placed, names
}
