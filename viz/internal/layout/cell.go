package layout

import (
	"fmt"
	"html"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/fields/storage/quant"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	stripWidth = 704 // pixels: a whole number for each bit of any word
	mostPieces = 48  // of a cell
	mostWords  = 4   // of a cell
)

// A piece is some neighbouring bytes of a cell, or bits of a word.
type piece struct {
	from, length int
	name, kind   string
	colour       style.Colour
	strength     float64 // of its tint; zero if it holds nothing
}

func typeName(t reflect.Type) string {
	if t.Kind() == reflect.Struct && t.Name() == "" {
		return "struct"
	}
	return style.Clip(strings.TrimPrefix(t.String(), "main."), longestName)
}

// needsDiagram reports whether there is more to say of a cell than the type of its one field.
func needsDiagram(slots []storage.Slot) bool {
	return len(slots) > 1 || len(slots) == 1 && (slots[0].Fields[0].Format != nil || slots[0].Fields[0].Type.Kind() == reflect.Struct)
}

// cell draws the bytes of a cell, and then the bits of its quantised words.
func (p *page) cell(t *tree, where string, slots []storage.Slot, bytes, perWord int) {
	var pieces []piece
	var words []storage.Slot
	for _, s := range slots {
		name, colour := t.identify(s.Fields[0])
		if s.Fields[0].Format == nil {
			pieces = members(pieces, piece{s.Offset, s.Size, name, "", colour, 0.3}, s.Fields[0].Type)
			continue
		}
		for _, f := range s.Fields[1:] {
			other, _ := t.identify(f)
			name += ", " + other
		}
		pieces, words = append(pieces, piece{s.Offset, s.Size, style.Clip(name, longestName), "word", colour, 0.3}), append(words, s)
	}
	if len(slots) > 1 || len(words) == 0 {
		p.bytes(where, pieces, bytes)
	}
	for _, s := range words[:min(len(words), mostWords)] {
		p.word(t, where, s, perWord)
	}
	p.omitted(len(words)-mostWords, "word", "words")
}

// members appends a piece for a value of type t, or for each member if it is a struct.
func members(pieces []piece, whole piece, t reflect.Type) []piece {
	if whole.kind = typeName(t); whole.length == 0 {
		return pieces
	}
	if t.Kind() != reflect.Struct || len(pieces) > mostPieces {
		return append(pieces, whole)
	}
	for f := range t.Fields() {
		part := whole
		part.from, part.length, part.name = whole.from+int(f.Offset), int(f.Type.Size()), style.Clip(whole.name+"."+f.Name, 2*longestName)
		pieces = members(pieces, part, f.Type)
	}
	return pieces
}

func (p *page) bytes(where string, held []piece, total int) {
	var pieces []piece
	end, padding := 0, 0
	for _, next := range append(held, piece{from: total}) {
		if gap := next.from - end; gap > 0 {
			pieces, padding = append(pieces, piece{from: end, length: gap, name: "padding", colour: style.Grey}), padding+gap
		}
		if end = next.from + next.length; next.length > 0 {
			pieces = append(pieces, next)
		}
	}
	if len(pieces) > mostPieces {
		from := pieces[mostPieces].from
		pieces = append(pieces[:mostPieces], piece{from, total - from, "the rest", "", style.Grey, 0.3})
	}
	facts := style.Plural(total, "byte", "bytes")
	if padding > 0 {
		facts += ", with " + style.Count(padding) + " of padding"
	}
	p.heading("A cell"+where, facts)
	p.html.WriteString("<div style='display:flex;flex-wrap:wrap;max-width:760px'>")
	for _, c := range pieces {
		fmt.Fprintf(&p.text, "  %-13s %s\n", span("byte", c.from, c.from+c.length-1), strings.TrimSpace(c.name+" "+c.kind))
		// A piece is widened to fit its name, so the offsets above it are the measure.
		width := max(min(stripWidth*c.length/total, 48*c.length), 7*max(len(c.name), len(c.kind))+10)
		fmt.Fprintf(&p.html, "<div style='width:%dpx'><div style='font-size:10px;line-height:16px;color:%s'>%d</div>%s</div>", width, style.Grey, c.from,
			c.box(html.EscapeString(c.name)+"<br>"+style.Muted(c.kind)+"&nbsp;"))
	}
	p.html.WriteString("</div>")
}

func span(unit string, first, last int) string {
	if first == last {
		return fmt.Sprint(unit, " ", first)
	}
	return fmt.Sprint(unit, "s ", first, "–", last)
}

func (c piece) box(markup string) string {
	look := "border:1px dashed " + style.Grey.Tint(0.6) + ";color:" + style.Grey.String()
	if c.strength > 0 {
		look = "border:1px solid " + c.colour.Tint(0.8) + ";background-color:" + c.colour.Tint(c.strength)
	}
	return "<div style='margin-right:1px;padding:3px 0;line-height:16px;text-align:center;overflow:hidden;white-space:nowrap;border-radius:3px;" + look + "'>" + markup + "</div>"
}

var strengths = map[string]float64{"sign": 0.7, "exponent": 0.42, "fraction": 0.18, "integer": 0.18, "steps": 0.18}

// word draws the bits of a word, the highest on the left.
func (p *page) word(t *tree, where string, s storage.Slot, perWord int) {
	var pieces []piece
	var texts, notes []string
	bits, end := 8*s.Size, 0
	for _, f := range s.Fields {
		name, colour := t.identify(f)
		parts, holds := quant.Explain(f.Format)
		var listed []string
		for _, part := range slices.Backward(parts) {
			listed = append(listed, fmt.Sprint(part.Name, " ", part.Bits))
		}
		note := fmt.Sprintf("%v · %s · %s · holds %s", f.Format, span("bit", f.Shift+f.Format.Bits()-1, f.Shift), strings.Join(listed, ", "), holds)
		texts = append(texts, "  "+name+" "+note+"\n")
		notes = append(notes, fmt.Sprintf("<div><b style='color:%s'>%s</b> %s</div>", colour, html.EscapeString(name), style.Muted(note)))
		for range max(1, perWord) {
			for _, part := range parts {
				pieces, end = append(pieces, piece{end, part.Bits, name, part.Name, colour, strengths[part.Name]}), end+part.Bits
			}
		}
	}
	facts := []string{fmt.Sprint(bits, " bits"), fmt.Sprint(bits-end, " spare")}
	if perWord > 1 {
		facts = append(facts, fmt.Sprint(perWord, " cells, the first in the lowest bits"))
	}
	if end < bits {
		pieces = append(pieces, piece{from: end, length: bits - end, kind: "spare", colour: style.Grey})
	}
	p.heading("A word"+where, facts...)
	pitch := min(stripWidth/bits, 32)
	p.text.WriteString("  |")
	fmt.Fprintf(&p.html, "<div style='display:flex;width:%dpx;margin-bottom:4px'>", pitch*bits)
	for _, c := range slices.Backward(pieces) {
		letter := map[string]string{"sign": "s", "exponent": "e", "fraction": "f", "integer": "i", "steps": "i", "unused": ".", "spare": "."}[c.kind]
		p.text.WriteString(strings.Repeat(letter, c.length) + "|")
		width, label, ends := pitch*c.length, letter, fmt.Sprintf("<span>%d</span>", c.from+c.length-1)
		if width > 7*len(c.kind) {
			label = c.kind
		}
		if c.length > 1 && width > 32 {
			ends += fmt.Sprintf("<span>%d</span>", c.from)
		} else if width < 16 && (c.from+c.length)%4 != 0 {
			ends = "&nbsp;"
		}
		fmt.Fprintf(&p.html, "<div style='width:%dpx'><div style='display:flex;justify-content:space-between;padding:0 3px;font-size:10px;line-height:16px;color:%s'>%s</div>%s</div>",
			width, style.Grey, ends, c.box(label))
	}
	slices.Reverse(texts)
	slices.Reverse(notes)
	p.text.WriteString("\n" + strings.Join(texts, ""))
	p.html.WriteString("</div>" + strings.Join(notes, ""))
}
