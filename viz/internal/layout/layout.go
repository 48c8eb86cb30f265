// Package layout shows how fields are stored: their tree, the bytes and bits of a cell, and which blocks are active.
package layout

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/tensor/field"
	"github.com/kiln-nb/kiln/viz/internal/array"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// Limits on what one view shows.
const (
	mostTrees    = 8
	mostNodes    = 40 // of a tree
	mostDiagrams = 8  // of a tree
	mostMaps     = 4  // of a tree
	mostNesting  = 4  // of lists among the arguments
	longestName  = 60
)

// A subject is a field, a pack or a node that was asked about.
type subject struct {
	name  string
	field *storage.Field // nil for a node
	root  *storage.Node  // nil if it has no place
}

// A page is a view as it is being written, in both of its forms.
type page struct{ text, html strings.Builder }

// Render describes the trees of some fields, packs and nodes, or of lists and maps of them. A string names what follows it.
func Render(of []any) (text, markup string, err error) {
	subjects, err := collect(reflect.ValueOf(of), "", 0)
	if err == nil && len(subjects) == 0 {
		err = errors.New("want at least one field, Bitpack or node")
	}
	if err != nil {
		return "", "", err
	}
	var p page
	seen, trees := map[storage.Node]bool{}, 0
	for _, s := range subjects {
		if s.root != nil {
			if seen[*s.root] {
				continue
			}
			seen[*s.root] = true
		}
		if trees++; trees > mostTrees {
			continue
		}
		if s.root == nil {
			p.loose(s)
		} else {
			p.tree(s.root, subjects)
		}
	}
	p.omitted(trees-mostTrees, "tree", "trees")
	return strings.TrimSpace(p.text.String()), style.Block(p.html.String()), nil
}

func collect(r reflect.Value, name string, depth int) (subjects []subject, err error) {
	if r.Kind() == reflect.Interface {
		r = r.Elem()
	}
	add := func(r reflect.Value, name string) {
		more, failure := collect(r, name, depth+1)
		subjects, err = append(subjects, more...), cmp.Or(err, failure)
	}
	switch kind := r.Kind(); {
	case !r.IsValid() || kind == reflect.Pointer && r.IsNil():
		return nil, errors.New("want a field, a Bitpack or a node, not nil")
	case depth < mostNesting && (kind == reflect.Slice || kind == reflect.Array):
		label := ""
		for i := 0; i < r.Len() && err == nil; i++ {
			if s, ok := r.Index(i).Interface().(string); ok && label == "" && i+1 < r.Len() {
				label = s
				continue
			}
			if label == "" && name != "" {
				label = fmt.Sprintf("%s[%d]", name, i)
			}
			add(r.Index(i), label)
			label = ""
		}
		return subjects, err
	case depth < mostNesting && kind == reflect.Map && r.Type().Key().Kind() == reflect.String:
		for _, key := range slices.SortedFunc(slices.Values(r.MapKeys()), func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) }) {
			add(r.MapIndex(key), key.String())
		}
		return subjects, err
	}
	name = style.Clip(strings.Join(strings.Fields(name), " "), longestName)
	if f := array.StorageOf(r.Interface()); f != nil {
		return []subject{{name, f, f.Root()}}, nil
	}
	if n, ok := r.Interface().(*field.Node); ok && (*storage.Node)(n).Root() != nil {
		return []subject{{root: (*storage.Node)(n).Root()}}, nil
	}
	return nil, fmt.Errorf("want fields, Bitpacks or nodes, each after its name if you like, not %s", r.Type())
}

// loose shows a field or a pack that has no place.
func (p *page) loose(s subject) {
	slot, t := s.field.Loose(), tree{subjects: []subject{s}, numbers: map[storage.Placed]int{}}
	p.heading(cmp.Or(s.name, "Layout"), "not placed yet")
	p.cell(&t, "", []storage.Slot{slot}, slot.Size, 0)
}

func (p *page) heading(title string, facts ...string) {
	rest := strings.Join(facts, " · ")
	fmt.Fprintf(&p.text, "\n%s · %s\n", title, rest)
	gap := 14
	if p.html.Len() == 0 {
		gap = 0
	}
	fmt.Fprintf(&p.html, "<div style='margin-top:%dpx'><b>%s</b> %s</div>", gap, html.EscapeString(title), style.Muted(rest))
}

func (p *page) omitted(n int, one, many string) {
	if n > 0 {
		note := "and " + style.Plural(n, "more "+one, "more "+many)
		p.text.WriteString(note + "\n")
		p.html.WriteString("<div>" + style.Muted(note) + "</div>")
	}
}

// count formats a number that may be beyond any int.
func count(n float64) string {
	if n >= 1e15 {
		return fmt.Sprintf("%.3g", n)
	}
	return style.Count(int64(n))
}

func size(bytes float64) string {
	if bytes < 1000 {
		return count(bytes) + " B"
	}
	for _, unit := range []string{"kB", "MB", "GB", "TB", "PB"} {
		if bytes /= 1000; bytes < 999.5 {
			return style.Number(bytes) + " " + unit
		}
	}
	return fmt.Sprintf("%.3g B", bytes*1e15)
}

func percent(fraction float64) string {
	if fraction < 0.1 {
		return fmt.Sprintf("%.2g%%", 100*fraction)
	}
	return style.Number(100*fraction) + "%"
}

func product(lengths []int) float64 {
	n := 1.0
	for _, length := range lengths {
		n *= float64(length)
	}
	return n
}

func join(lengths []int, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(lengths), "[]"), " ", separator)
}
