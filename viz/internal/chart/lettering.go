package chart

import (
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	smallText   = 12
	labelText   = 13
	titleText   = 15
	titleHeight = 28
	lineHeight  = 15
)

func textStyle(size vg.Length, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{
		Color:   style.Grey.Alpha(1),
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		XAlign:  x,
		YAlign:  y,
		Handler: plot.DefaultTextHandler,
	}
}

func titleStyle() text.Style {
	s := textStyle(titleText, text.XLeft, text.YTop)
	s.Font.Weight = xfont.WeightBold
	return s
}

// oneLine returns the start of s, without the characters that a line of text or XML cannot hold.
func oneLine(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, style.Clip(s, 400))
}

// fitText returns s on one line no wider than width.
func fitText(sty text.Style, s string, width vg.Length) string {
	runes := []rune(oneLine(s))
	s = string(runes)
	for len(runes) > 0 && sty.Width(s) > width {
		runes = runes[:len(runes)-1-len(runes)/50]
		s = string(runes) + "…"
	}
	return s
}

// fitTitle returns the title, cut to a width, and how wide it then is.
func (f Figure) fitTitle(width vg.Length) (string, vg.Length) {
	title := fitText(titleStyle(), f.Title, width)
	return title, titleStyle().Width(title)
}

func drawTitle(c draw.Canvas, topLeft vg.Point, title string) {
	c.FillText(titleStyle(), topLeft.Sub(vg.Point{Y: 4}), title)
}

func (f Figure) titleSpace() vg.Length {
	if f.Title == "" {
		return 4
	}
	return titleHeight
}
