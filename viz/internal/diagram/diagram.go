// Package diagram draws boxes and arrows in layers, as SVG. It is meant for up to a hundred or so boxes.
//
// Each frame is laid out by itself, with a port for each arrow that crosses its edge. It is then one item in the layout of the whole.
package diagram

import (
	"math"
	"slices"
)

// A Look is how a box is drawn.
type Look uint8

// The looks.
const (
	Operation Look = iota // on one line
	Constant
	Data
	Result
	Frame // an outline, with its text beside the boxes in it
	Pile  // a Frame that stands for several
)

// A Box is some text. Boxes and frames may form no cycle.
type Box struct {
	Look  Look
	Title string
	Notes []string
	In    *Box   // the Frame around it, if any
	From  []*Box // where its arrows come from; none of them has boxes inside
}

const (
	margin    = 8
	padding   = 10
	longest   = 900
	portWidth = 2
)

// A drawing is boxes that have their places.
type drawing struct {
	outer  *sheet
	items  map[*Box]*item
	frames map[*Box]*frame
}

// A frame is the layout inside a box.
type frame struct {
	sheet
	caption        point // the size of its text
	entries, exits map[*Box]*item
	corner         point // of the sheet, from the middle of the frame's top side
}

// layOut takes each box after its frame and after those that its arrows come from. The boxes of a frame come together.
func layOut(boxes []*Box) *drawing {
	d := &drawing{outer: &sheet{gap: point{18, 24}, longest: longest}, items: map[*Box]*item{}, frames: map[*Box]*frame{}}
	for _, b := range boxes {
		size := b.size()
		d.items[b] = &item{width: size.x, height: size.y}
		if b.In == nil {
			d.outer.items = append(d.outer.items, d.items[b])
			continue
		}
		if d.frames[b.In] == nil {
			d.frames[b.In] = &frame{sheet: sheet{gap: point{12, 14}, longest: math.Inf(1)}, caption: b.In.size(), entries: map[*Box]*item{}, exits: map[*Box]*item{}}
		}
		d.frames[b.In].items = append(d.frames[b.In].items, d.items[b])
	}
	// Once it is known where the arrows come from, the frames take them in that order.
	var crossers []crosser
	for _, b := range boxes {
		crossers = append(crossers, d.connect(b)...)
	}
	for range 2 {
		for b, f := range d.frames {
			f.fit(d.items[b])
		}
		d.outer.links = nil
		for _, c := range crossers {
			d.outer.links = append(d.outer.links, &link{from: d.endAt(c.from, c.exit), to: d.endAt(c.to, c.entry), anywhere: c.entry == nil})
		}
		d.outer.arrange()
		for i, c := range crossers {
			if hops := d.outer.links[i].hops; c.entry != nil {
				c.entry.rank, d.frames[c.to].ranked = hops[len(hops)-1].from.at(), true
			}
		}
	}
	return d
}

// A crosser is an arrow between outermost boxes, with its ports if they are frames.
type crosser struct {
	from, to    *Box
	exit, entry *item
}

// connect adds the links of b's arrows inside frames, and returns those that are needed outside.
func (d *drawing) connect(b *Box) (crossers []crosser) {
	inside := d.frames[b.In]
	for i, from := range b.From {
		if slices.Contains(b.From[:i], from) {
			continue
		}
		if inside != nil && from.In == b.In {
			inside.join(d.items[from], d.items[b])
			continue
		}
		c := crosser{from: from, to: b}
		if f := d.frames[from.In]; f != nil {
			if f.exits[from] == nil {
				f.exits[from] = &item{width: portWidth, pin: bottom}
				f.items = append(f.items, f.exits[from])
				f.join(d.items[from], f.exits[from])
			}
			c.from, c.exit = from.In, f.exits[from]
		}
		if inside != nil {
			known := inside.entries[from] != nil
			if !known {
				inside.entries[from] = &item{width: portWidth, pin: top}
				inside.items = slices.Insert(inside.items, len(inside.entries)-1, inside.entries[from])
			}
			if inside.join(inside.entries[from], d.items[b]); known {
				continue
			}
			c.to, c.entry = b.In, inside.entries[from]
		}
		crossers = append(crossers, c)
	}
	return crossers
}

func (f *frame) join(from, to *item) {
	f.links = append(f.links, &link{from: end{item: from}, to: end{item: to}, anywhere: to.pin == free})
}

// fit lays the frame out, and sets the size of the item that it is outside.
func (f *frame) fit(outside *item) {
	f.arrange()
	above, below := float64(padding), float64(padding)
	if f.bottoms[0] == 0 { // there are only ports, and the gap after them will do
		above = 0
	}
	if len(f.exits) > 0 {
		below = 0
	}
	outside.width, outside.height = f.caption.x+f.size.x+padding, max(f.caption.y, above+f.size.y+below)
	f.corner = point{f.caption.x - outside.width/2, above}
}

func (d *drawing) endAt(b *Box, port *item) end {
	if port == nil {
		return end{item: d.items[b]}
	}
	return end{d.items[b], d.frames[b].corner.x + port.x}
}

// origin returns where the layout inside a frame starts, or that of the whole for nil.
func (d *drawing) origin(b *Box) point {
	if b == nil {
		return point{margin, margin}
	}
	it, f := d.items[b], d.frames[b]
	return point{margin + it.x + f.corner.x, margin + it.y + f.corner.y}
}

// corner returns the top left of a box.
func (d *drawing) corner(b *Box) point {
	o, it := d.origin(b.In), d.items[b]
	return point{o.x + it.x - it.width/2, o.y + it.y}
}
