// Package style holds the colours, markup and number formats that Kiln's outputs share.
//
// An untrusted notebook loses style sheets and theme variables, so everything
// here is an inline style that reads well on white and on black alike.
package style

import (
	"fmt"
	"html"
	"image/color"
	"unicode/utf8"
)

// A Colour is 0xRRGGBB. It prints as CSS.
type Colour uint32

// Mid-tones, with enough contrast against light and dark themes.
const (
	Blue   Colour = 0x3b82e6
	Orange Colour = 0xe0701a
	Green  Colour = 0x1f9d63
	Red    Colour = 0xe5484d
	Purple Colour = 0x9d66e0
	Teal   Colour = 0x1299ab
	Pink   Colour = 0xd9569f
	Olive  Colour = 0x9a8c14
	Grey   Colour = 0x7b828c
)

func (c Colour) String() string { return fmt.Sprintf("#%06x", uint32(c)) }

// Alpha returns c with an opacity from 0 to 1.
func (c Colour) Alpha(opacity float64) color.NRGBA {
	return color.NRGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: uint8(opacity*255 + 0.5)}
}

// Tint returns the CSS for c with an opacity from 0 to 1.
func (c Colour) Tint(opacity float64) string {
	return fmt.Sprintf("rgba(%d,%d,%d,%.2f)", uint8(c>>16), uint8(c>>8), uint8(c), opacity)
}

// Mono is the declaration of the font for code and numbers.
const Mono = "font-family:Menlo,Consolas,monospace"

// Block wraps a whole output. Its classes stop MathJax from reading dollar signs as formulas.
func Block(markup string) string {
	return `<div class='tex2jax_ignore mathjax_ignore' style='font-size:12px;line-height:20px;overflow-x:auto'>` + markup + `</div>`
}

// Muted returns markup for text of lesser importance.
func Muted(text string) string {
	return `<span style='opacity:0.7'>` + html.EscapeString(text) + `</span>`
}

// Folded returns markup that shows one muted line until it is opened.
func Folded(summary, markup string) string {
	return "<details><summary style='cursor:pointer'>" + Muted(summary) + "</summary>" + markup + "</details>"
}

// Bar returns markup for a bar of width pixels, of which a fraction is filled.
func Bar(width int, fraction float64, c Colour) string {
	return fmt.Sprintf(`<span style='display:inline-block;width:%dpx;border-radius:3px;background-color:%s'>`+
		`<span style='display:block;width:%.1f%%;height:7px;border-radius:3px;background-color:%s'></span></span>`,
		width, Grey.Tint(0.22), 100*fraction, c)
}

// Clip shortens s to at most limit bytes and an ellipsis.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "…"
}
