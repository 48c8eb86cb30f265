package diagram

import (
	"cmp"
	"math"
	"slices"
)

type point struct{ x, y float64 }

// A pin holds an item in the first or the last layer.
type pin uint8

const (
	free pin = iota
	top
	bottom
)

// An item is a rectangle to be placed, or a bend of the links that pass through a layer.
type item struct {
	width, height float64
	pin           pin
	rank          float64 // orders the items at the top, if the sheet is ranked
	isBend        bool

	point   // the middle of its top side
	layer   int
	in, out []*link // each between neighbouring layers, once bends are added
}

// An end is a place on an item's side, dx from the middle.
type end struct {
	*item
	dx float64
}

func (e end) at() float64 { return e.x + e.dx }

type link struct {
	from, to end
	anywhere bool    // it may meet the top of its target at any place
	hops     []*link // the same way, a layer at a time
}

// A sheet lays out an acyclic graph from the top down, in the usual steps: layers, their order, and then places.
type sheet struct {
	items   []*item // each after those that link to it
	links   []*link
	gap     point   // between items, and between layers
	longest float64 // the width at which a layer is full
	ranked  bool

	layers        [][]*item
	tops, bottoms []float64 // of the layers
	size          point
}

func (s *sheet) arrange() {
	s.assignLayers()
	s.addBends()
	s.order()
	s.place()
	s.stack()
}

func (s *sheet) assignLayers() {
	for _, it := range s.items {
		it.in, it.out, it.layer = nil, nil, 0
	}
	for _, l := range s.links {
		l.from.out, l.to.in = append(l.from.out, l), append(l.to.in, l)
	}
	used := map[int]float64{}
	settle := func(it *item, layer, step int) {
		for used[layer] > 0 && used[layer]+it.width > s.longest {
			layer += step
		}
		it.layer, used[layer] = layer, used[layer]+it.width+s.gap.x
	}
	last := 0
	for _, it := range s.items {
		if len(it.in) > 0 && it.pin == free {
			settle(it, 1+slices.MaxFunc(it.in, func(a, b *link) int { return a.from.layer - b.from.layer }).from.layer, 1)
			last = max(last, it.layer)
		}
	}
	// Whatever has no more links in than out sinks to its first reader, which shortens the links.
	first := 0
	for _, it := range slices.Backward(s.items) {
		lowest := 0
		if len(it.out) > 0 {
			lowest = slices.MinFunc(it.out, func(a, b *link) int { return a.to.layer - b.to.layer }).to.layer - 1
		}
		switch {
		case it.pin == bottom:
			it.layer = last + 1
		case it.pin == top:
		case len(it.in) == 0:
			settle(it, lowest, -1)
		case len(it.in) <= len(it.out) && lowest > it.layer:
			used[it.layer] -= it.width + s.gap.x
			settle(it, lowest, -1)
		}
		first = min(first, it.layer)
	}
	s.layers = make([][]*item, last+2-first)
	for _, it := range s.items {
		s.layers[it.layer-first] = append(s.layers[it.layer-first], it)
	}
	s.layers = slices.DeleteFunc(s.layers, func(layer []*item) bool { return len(layer) == 0 })
	for i, layer := range s.layers {
		for _, it := range layer {
			it.layer, it.in, it.out = i, nil, nil
		}
	}
}

// addBends cuts the links into hops. Those from one place share their hops for as long as they can.
func (s *sheet) addBends() {
	join := func(from, to end, anywhere bool) *link {
		hop := &link{from: from, to: to, anywhere: anywhere}
		from.out, to.in = append(from.out, hop), append(to.in, hop)
		return hop
	}
	onward := map[end]*link{}
	for _, l := range s.links {
		at := l.from
		for l.hops = nil; at.layer+1 < l.to.layer; at = onward[at].to {
			if onward[at] == nil {
				bend := &item{isBend: true, layer: at.layer + 1}
				s.layers[bend.layer], onward[at] = append(s.layers[bend.layer], bend), join(at, end{item: bend}, false)
			}
			l.hops = append(l.hops, onward[at])
		}
		l.hops = append(l.hops, join(at, l.to, l.anywhere))
	}
}

// stack sets the heights. An item stays close to its only neighbours, if those are all above or all below.
func (s *sheet) stack() {
	s.tops, s.bottoms, s.size.y = nil, nil, 0
	for _, layer := range s.layers {
		height, slant := 0.0, 0.0
		for _, it := range layer {
			height = max(height, it.height)
			for _, hop := range it.in {
				slant = max(slant, math.Abs(hop.from.at()-hop.to.at()))
			}
		}
		if len(s.tops) > 0 {
			s.size.y += s.gap.y + math.Round(min(s.gap.y, slant/12)) // a link that goes far aside needs room to turn
		}
		for _, it := range layer {
			if it.y = s.size.y; len(it.in) == 0 && it.pin == free {
				it.y += height - it.height
			}
		}
		s.tops, s.bottoms, s.size.y = append(s.tops, s.size.y), append(s.bottoms, s.size.y+height), s.size.y+height
	}
}

// route returns the corners of a link's way.
func (s *sheet) route(l *link) []point {
	way := []point{{l.from.at(), l.from.y + l.from.height}}
	for _, hop := range l.hops {
		way = append(way, point{hop.from.at(), s.bottoms[hop.from.layer]}, point{hop.to.at(), s.tops[hop.to.layer]})
	}
	return way
}

// order sweeps down and up, sorting each layer by where its neighbours are, and keeps the order with the fewest crossings.
func (s *sheet) order() {
	const sweeps = 12
	for _, layer := range s.layers {
		s.pack(layer)
	}
	var best [][]*item
	fewest := math.MaxInt
	for sweep := 0; sweep < sweeps && fewest > 0; sweep++ {
		s.sweep(sweep%2 == 0, s.sortLayer)
		s.sweep(true, func(layer []*item, _ bool) { s.swapNeighbours(layer) })
		if n := s.crossings(); n < fewest {
			best, fewest = nil, n
			for _, layer := range s.layers {
				best = append(best, slices.Clone(layer))
			}
		}
	}
	s.layers = best
	for _, layer := range s.layers {
		s.pack(layer)
	}
}

func (s *sheet) sweep(down bool, visit func(layer []*item, down bool)) {
	for i := range s.layers {
		if !down {
			i = len(s.layers) - 1 - i
		}
		visit(s.layers[i], down)
	}
}

func (s *sheet) sortLayer(layer []*item, down bool) {
	wanted := map[*item]float64{}
	for _, it := range layer {
		wanted[it], _ = it.pull(down, !down, func(*link) float64 { return 1 })
	}
	slices.SortStableFunc(layer, func(a, b *item) int { return cmp.Compare(wanted[a], wanted[b]) })
	if s.ranked {
		pinned := slices.DeleteFunc(slices.Clone(layer), func(it *item) bool { return it.pin != top })
		slices.SortStableFunc(pinned, func(a, b *item) int { return cmp.Compare(a.rank, b.rank) })
		for i, it := range layer {
			if it.pin == top {
				layer[i], pinned = pinned[0], pinned[1:]
			}
		}
	}
	s.pack(layer)
}

func (s *sheet) swapNeighbours(layer []*item) {
	for i := 1; i < len(layer); i++ {
		a, b := layer[i-1], layer[i]
		if (!s.ranked || a.pin != top || b.pin != top) && tangles(b, a) < tangles(a, b) {
			layer[i-1], layer[i] = b, a
		}
	}
	s.pack(layer)
}

// tangles counts the crossings between the hops of two items, if the first is on the left.
func tangles(left, right *item) (n int) {
	for _, a := range left.in {
		for _, b := range right.in {
			if a.from.at() > b.from.at() {
				n++
			}
		}
	}
	for _, a := range left.out {
		for _, b := range right.out {
			if a.to.at() > b.to.at() {
				n++
			}
		}
	}
	return n
}

func (s *sheet) crossings() (n int) {
	for _, layer := range s.layers {
		var hops []*link
		for _, it := range layer {
			hops = append(hops, it.in...)
		}
		for i, a := range hops {
			for _, b := range hops[:i] {
				if (a.from.at()-b.from.at())*(a.to.at()-b.to.at()) < 0 {
					n++
				}
			}
		}
	}
	return n
}
