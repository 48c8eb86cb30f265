package core

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A tensor with more numbers than this prints only the ends of each axis.
const mostPrinted = 1000

// Text returns v's elements in nested brackets, a row to a line.
func (v Value) Text() string {
	v = v.Detach()
	Realize(v)
	return v.text(func(raw []byte, at int) { v.ReadAt(raw, v.Kind(), at) })
}

// text is Text, with the bytes of each element that is shown coming from fetch.
func (v Value) text(fetch func(raw []byte, at int)) string {
	v = v.Detach().WithLanes(0)
	p := printer{Value: v, fetch: fetch, strides: v.Strides(), edge: max(1, v.Size())}
	if v.Size() > mostPrinted {
		for p.edge = 3; p.edge > 1 && p.shown() > mostPrinted; {
			p.edge--
		}
	}
	p.walk(0, 0)
	var text strings.Builder
	for _, piece := range p.pieces {
		if piece.inColumn {
			text.WriteString(strings.Repeat(" ", p.width-len(piece.text)))
		}
		text.WriteString(piece.text)
	}
	return text.String()
}

type printer struct {
	Value
	fetch          func(raw []byte, at int)
	strides        []int
	edge           int // how many are shown at each end of an axis
	pieces         []piece
	width, numbers int
}

type piece struct {
	text     string
	inColumn bool // a number that is padded to line up with those of other rows
}

func (p *printer) shown() int {
	n := 1
	for _, length := range p.shape {
		n *= min(length, 2*p.edge)
	}
	return n
}

func (p *printer) walk(axis, first int) {
	if axis == p.Rank() {
		text := p.element(first)
		p.pieces, p.numbers = append(p.pieces, piece{text, p.Rank() > 1}), p.numbers+1
		p.width = max(p.width, len(text))
		return
	}
	say := func(text string) { p.pieces = append(p.pieces, piece{text: text}) }
	gap := " "
	if inner := p.Rank() - axis - 1; inner > 0 {
		gap = strings.Repeat("\n", min(2, inner)) + strings.Repeat(" ", axis+1)
	}
	say("[")
	for i, length := 0, p.shape[axis]; i < length && !slices.Contains(p.shape, 0); i++ {
		if i > 0 {
			say(gap)
		}
		if p.numbers >= mostPrinted {
			say("...")
			break
		}
		if i == p.edge && length > 2*p.edge {
			say("..." + gap)
			i = length - p.edge
		}
		p.walk(axis+1, first+i*p.strides[axis])
	}
	say("]")
}

func (p *printer) element(at int) string {
	k := p.Kind()
	var raw [8]byte
	p.fetch(raw[:k.Size()], at)
	word := wordAt(raw[:], k, 0)
	switch {
	case k == ir.Bool:
		return strconv.FormatBool(word != 0)
	case k.IsSigned():
		return strconv.FormatInt(int64(word), 10)
	case k.IsUnsigned():
		return strconv.FormatUint(word, 10)
	case k.IsNarrow():
		return strconv.FormatFloat(k.ToFloat(word), 'g', 5, 32)
	}
	return strconv.FormatFloat(k.ToFloat(word), 'g', -1, k.Bits())
}
