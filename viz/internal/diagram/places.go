package diagram

import (
	"cmp"
	"math"
	"slices"
)

// distance is the least between the middles of two neighbours.
func (s *sheet) distance(a, b *item) float64 {
	if a.isBend && b.isBend {
		return s.gap.x / 2
	}
	return (a.width+b.width)/2 + s.gap.x
}

// pack puts a layer's items side by side, around zero.
func (s *sheet) pack(layer []*item) {
	layer[0].x = 0
	for i := 1; i < len(layer); i++ {
		layer[i].x = layer[i-1].x + s.distance(layer[i-1], layer[i])
	}
	middle := (layer[len(layer)-1].x + layer[len(layer)-1].width/2 - layer[0].width/2) / 2
	for _, it := range layer {
		it.x -= middle
	}
}

// pull returns the mean of the places at which the item's hops above or below would be upright, and their total weight.
func (it *item) pull(above, below bool, weigh func(*link) float64) (x, weight float64) {
	for _, hop := range it.in {
		if w := weigh(hop); above {
			x, weight = x+w*(hop.from.at()-hop.to.dx), weight+w
		}
	}
	for _, hop := range it.out {
		if w := weigh(hop); below {
			x, weight = x+w*(hop.to.at()-hop.from.dx), weight+w
		}
	}
	if weight == 0 {
		return it.x, 1e-6
	}
	return x / weight, weight
}

// stiffness is greatest for a hop that is nearly upright, so that it ends up exactly so. Long links and chains come first.
func stiffness(hop *link) float64 {
	weight := 1.0
	switch {
	case hop.from.isBend && hop.to.isBend:
		weight = 4
	case len(hop.from.in) == 0 && hop.from.pin == free:
		weight = 0.25
	case !hop.from.isBend && !hop.to.isBend:
		weight = 2
	}
	return weight / (0.1 + math.Abs(hop.from.at()-hop.to.at()))
}

// place moves the items sideways, in their order, to make the hops upright.
func (s *sheet) place() {
	const oneSided, sweeps = 4, 40
	for sweep := range sweeps {
		s.sweep(sweep%2 == 0, func(layer []*item, down bool) {
			wishes := make([]wish, len(layer))
			for i, it := range layer {
				wishes[i].x, wishes[i].weight = it.pull(down || sweep >= oneSided, !down || sweep >= oneSided, stiffness)
				if i > 0 {
					wishes[i].distance = s.distance(layer[i-1], it)
				}
			}
			for i, x := range reconcile(wishes) {
				layer[i].x = x
			}
		})
	}
	all := slices.Concat(s.layers...)
	left, right := math.Inf(1), math.Inf(-1)
	for _, it := range all {
		left, right = min(left, it.x-it.width/2), max(right, it.x+it.width/2)
	}
	s.size.x = right - left
	for _, it := range all {
		it.x -= left
	}
	for _, it := range all {
		it.spreadArrivals()
	}
}

// spreadArrivals has each hop meet the item as nearly below where it comes from as the others allow.
func (it *item) spreadArrivals() {
	if len(it.in) == 0 || !it.in[0].anywhere {
		return
	}
	slices.SortStableFunc(it.in, func(a, b *link) int { return cmp.Compare(a.from.at(), b.from.at()) })
	const corner, apart = 12, 10
	reach := max(0, it.width/2-corner)
	distance := min(apart, 2*reach/float64(len(it.in)))
	wishes := make([]wish, len(it.in))
	for i, hop := range it.in {
		lo, hi := -reach+float64(i)*distance, reach-float64(len(it.in)-1-i)*distance
		wishes[i] = wish{x: min(max(hop.from.at()-it.x, lo), hi), weight: 1, distance: distance}
	}
	for i, dx := range reconcile(wishes) {
		it.in[i].to.dx = dx
	}
}

// A wish is for a place, at least some distance past the one before.
type wish struct{ x, weight, distance float64 }

// reconcile returns the places nearest to the wishes by least squares. Neighbours that would collide move as one block.
func reconcile(wishes []wish) []float64 {
	type block struct {
		x, weight float64
		count     int
	}
	var blocks []block
	places, offset := make([]float64, len(wishes)), 0.0
	for i, w := range wishes {
		offset += w.distance
		places[i] = offset
		b := block{w.x - offset, w.weight, 1}
		for len(blocks) > 0 && blocks[len(blocks)-1].x > b.x {
			a := blocks[len(blocks)-1]
			b = block{(a.x*a.weight + b.x*b.weight) / (a.weight + b.weight), a.weight + b.weight, a.count + b.count}
			blocks = blocks[:len(blocks)-1]
		}
		blocks = append(blocks, b)
	}
	rest := places
	for _, b := range blocks {
		for i := range b.count {
			rest[i] += b.x
		}
		rest = rest[b.count:]
	}
	return places
}
