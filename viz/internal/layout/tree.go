package layout

import (
	"fmt"
	"html"
	"strings"
	"text/tabwriter"

	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

var (
	kindColours = map[storage.NodeKind]style.Colour{
		storage.Dense: style.Grey, storage.Packed: style.Teal, storage.Pointer: style.Blue, storage.Bitmasked: style.Purple, storage.Dynamic: style.Green,
	}
	fieldColours = []style.Colour{style.Blue, style.Orange, style.Green, style.Purple, style.Teal, style.Pink, style.Olive}
)

// A tree is the nodes under one root, with what its fields are called.
type tree struct {
	nodes    []node // parents first
	subjects []subject
	numbers  map[storage.Placed]int // from 0, in the order in which they are met
}

type node struct {
	*storage.Outline
	branch string // the lines that lead to it; empty for the root
}

func (t *tree) add(o *storage.Outline, branch, indent string) {
	t.nodes = append(t.nodes, node{o, branch})
	for i, c := range o.Children {
		if i == len(o.Children)-1 {
			t.add(c, indent+"└─ ", indent+"   ")
		} else {
			t.add(c, indent+"├─ ", indent+"│  ")
		}
	}
}

// identify returns what a field is called, and its colour.
func (t *tree) identify(f storage.Placed) (string, style.Colour) {
	number, ok := t.numbers[f]
	if !ok {
		number = len(t.numbers)
		t.numbers[f] = number
	}
	name := fmt.Sprint("#", number+1)
	for _, s := range t.subjects {
		switch {
		case s.name == "" || s.field == nil || !f.Is(s.field):
		case s.field.Element != nil:
			return s.name, fieldColours[number%len(fieldColours)]
		default: // its pack's name will do, unless it has its own
			name = fmt.Sprint(s.name, " #", number+1)
		}
	}
	return name, fieldColours[number%len(fieldColours)]
}

func typeOf(f storage.Placed) string {
	if f.Format != nil {
		return f.Format.String()
	}
	return typeName(f.Type)
}

// String is the call that made the node.
func (n node) String() string {
	switch {
	case n.branch == "":
		return "Root"
	case n.Kind == storage.Packed && len(n.Slots) > 0:
		return fmt.Sprintf("Packed(%d, %s)", 8*n.Slots[0].Size, join(n.Shape, ", "))
	}
	return fmt.Sprintf("%v(%s)", n.Kind, join(n.Shape, ", "))
}

func (p *page) tree(root *storage.Node, subjects []subject) {
	top, inUse := root.Outline()
	t := &tree{subjects: subjects, numbers: map[storage.Placed]int{}}
	t.add(top, "", "")
	var bytes, ifDense float64
	fields, isSparse := 0, false
	for _, n := range t.nodes {
		bytes, isSparse = bytes+n.Bytes, isSparse || n.IsSparse()
		for _, s := range n.Slots {
			fields, ifDense = fields+len(s.Fields), ifDense+product(n.Extent)*float64(s.Size)/float64(max(1, n.PerWord))
		}
	}
	facts := []string{style.Plural(fields, "field", "fields"), size(bytes)}
	if isSparse && fields > 0 {
		facts = append(facts, size(ifDense)+" if dense")
	}
	if !inUse {
		facts = append(facts, "not used yet, so more can be placed")
	}
	p.heading("Layout", facts...)
	shown := t.nodes[:min(len(t.nodes), mostNodes)]
	p.nodes(t, shown)
	p.omitted(len(t.nodes)-len(shown), "node", "nodes")

	diagrams, maps := 0, 0
	for _, n := range shown {
		if needsDiagram(n.Slots) {
			if diagrams++; diagrams <= mostDiagrams {
				p.cell(t, " of "+n.String(), n.Slots, n.ownBytes(), n.PerWord)
			}
		}
	}
	p.omitted(diagrams-mostDiagrams, "kind of cell", "kinds of cell")
	p.html.WriteString("<div style='display:flex;flex-wrap:wrap'>")
	for _, n := range shown {
		if n.IsSparse() && n.Active > 0 && len(n.Extent) > 0 {
			if maps++; maps <= mostMaps {
				p.html.WriteString("<div style='margin-right:24px'>")
				p.activity(n)
				p.html.WriteString("</div>")
			}
		}
	}
	p.html.WriteString("</div>")
	p.omitted(maps-mostMaps, "map", "maps")
}

// ownBytes returns how much of a cell is its fields and their padding.
func (n node) ownBytes() int {
	if last := n.Slots[len(n.Slots)-1]; len(n.Children) > 0 {
		return last.Offset + last.Size
	}
	return n.CellBytes
}

// nodes writes a row for each node.
func (p *page) nodes(t *tree, shown []node) {
	const cell = "<td style='padding:2px 18px 2px 0;vertical-align:top;white-space:nowrap;text-align:%s'>%s</td>"
	row := func(rule style.Colour, cells ...string) {
		fmt.Fprintf(&p.html, "<tr style='background-color:transparent;border-bottom:1px solid %s'>", rule.Tint(0.2))
		for i, align := range []string{"left", "left", "right", "left", "right", "left"} {
			fmt.Fprintf(&p.html, cell, align, cells[i])
		}
		p.html.WriteString("</tr>")
	}
	columns := tabwriter.NewWriter(&p.text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, "node\tshape\tactive cells\tmemory\tholds")
	p.html.WriteString("<table style='margin:2px 0;font-size:12px;border-collapse:collapse;table-layout:auto'>")
	row(style.Grey, style.Muted("node"), style.Muted("shape"), style.Muted("active cells"), "", style.Muted("memory"), style.Muted("holds"))
	for _, n := range shown {
		all, colour := product(n.Extent), kindColours[n.Kind]
		shape, active, share, memory := fmt.Sprint(n.Extent), count(n.Active), "", size(n.Bytes)
		if n.Active < all {
			active += " of " + count(all)
			share = style.Bar(48, n.Active/all, colour) + " " + style.Muted(percent(n.Active/all))
		}
		if n.branch == "" && len(n.Slots) == 0 {
			shape, active = "", ""
		}
		if n.Bytes == 0 && len(n.Slots) == 0 {
			memory = ""
		}
		text, markup := t.holdings(n)
		_, _ = fmt.Fprintf(columns, "%s%v\t%s\t%s\t%s\t%s\n", n.branch, n, shape, active, memory, text)
		row(style.Grey, fmt.Sprintf("<span style='%s;white-space:pre;color:%s'>%s</span><b style='padding:1px 6px;border-radius:4px;background-color:%s'>%v</b>",
			style.Mono, style.Grey, strings.ReplaceAll(n.branch, " ", "&nbsp;"), colour.Tint(0.22), n), shape, active, share, memory, markup)
	}
	_ = columns.Flush() // a Builder cannot fail
	p.html.WriteString("</table>")
}

// holdings lists the fields that are placed together in a node.
func (t *tree) holdings(n node) (text, markup string) {
	const most = 8
	var texts, chips []string
	fields := 0
	for _, s := range n.Slots {
		for _, f := range s.Fields {
			if fields++; fields <= most {
				name, colour := t.identify(f)
				texts = append(texts, name+" "+typeOf(f))
				chips = append(chips, fmt.Sprintf("<b style='color:%s'>%s</b> %s", colour, html.EscapeString(name), html.EscapeString(typeOf(f))))
			}
		}
	}
	if fields > most {
		more := fmt.Sprintf("and %s more", style.Count(fields-most))
		texts, chips = append(texts, more), append(chips, style.Muted(more))
	}
	return strings.Join(texts, ", "), strings.Join(chips, "<br>")
}
