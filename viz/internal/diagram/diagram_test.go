package diagram

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func randomBoxes(r *rand.Rand) (boxes []*Box) {
	var plain []*Box
	for range 1 + r.IntN(10) {
		var in *Box
		if r.IntN(2) == 0 {
			in = &Box{Look: Frame, Title: "frame"}
			boxes = append(boxes, in)
		}
		for range 1 + r.IntN(4) {
			b := &Box{Title: strings.Repeat("x", r.IntN(30)), In: in}
			for range min(len(plain), r.IntN(3)) {
				b.From = append(b.From, plain[r.IntN(len(plain))])
			}
			boxes, plain = append(boxes, b), append(plain, b)
		}
	}
	return boxes
}

func TestBoxesStayApartAndArrowsGoDown(t *testing.T) {
	const slack = 1e-6
	for seed := range uint64(100) {
		boxes := randomBoxes(rand.New(rand.NewPCG(seed, 0)))
		d := layOut(boxes)
		bounds := func(b *Box) (lo, hi point) {
			lo = d.corner(b)
			return lo, point{lo.x + d.items[b].width, lo.y + d.items[b].height}
		}
		for i, b := range boxes {
			lo, hi := bounds(b)
			for _, other := range boxes[:i] {
				from, to := bounds(other)
				if other == b.In {
					if lo.x < from.x || lo.y < from.y || hi.x > to.x+slack || hi.y > to.y+slack {
						t.Fatalf("seed %d: box %d leaves its frame", seed, i)
					}
				} else if lo.x < to.x && from.x < hi.x && lo.y < to.y && from.y < hi.y {
					t.Fatalf("seed %d: box %d lies on another", seed, i)
				}
			}
			for _, source := range b.From {
				if _, end := bounds(source); end.y >= lo.y {
					t.Fatalf("seed %d: an arrow to box %d goes up", seed, i)
				}
			}
		}
	}
}

func TestATreeHasNoCrossings(t *testing.T) {
	var boxes []*Box
	for range 8 {
		boxes = append(boxes, &Box{Title: "leaf"})
	}
	for _, pair := range [][2]int{{0, 5}, {1, 7}, {2, 4}, {3, 6}, {8, 10}, {9, 11}, {12, 13}} {
		boxes = append(boxes, &Box{Title: "join", From: []*Box{boxes[pair[0]], boxes[pair[1]]}})
	}
	if n := layOut(boxes).outer.crossings(); n != 0 {
		t.Errorf("%d crossings", n)
	}
}
