package flow

import (
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/lazy"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// typeOf returns "float32 [2 3]", or "6 float32s" if the shape is not known.
func typeOf(n lazy.Node) string {
	switch {
	case len(n.Shape) > 0:
		return fmt.Sprintf("%s %v", n.DType, n.Shape)
	case n.Size == 1:
		return n.DType
	}
	return style.Count(n.Size) + " " + n.DType + "s"
}

// tally returns the distinct words in the order of their first use, as in "Add ×3".
func tally(words []string) []string {
	var distinct []string
	counts := map[string]int{}
	for _, word := range words {
		if counts[word]++; counts[word] == 1 {
			distinct = append(distinct, word)
		}
	}
	for i, word := range distinct {
		if counts[word] > 1 {
			distinct[i] += " ×" + style.Count(counts[word])
		}
	}
	return distinct
}

// wrap sets a list on at most so many lines, and says how much of it did not fit.
func wrap(list []string, width, mostLines int) (lines []string) {
	for i, entry := range list {
		entry = style.Clip(entry, width)
		switch last := len(lines) - 1; {
		case last >= 0 && len(lines[last])+2+len(entry) <= width:
			lines[last] += ", " + entry
		case len(lines) < mostLines:
			lines = append(lines, entry)
		default:
			lines[last] += ", +" + style.Count(len(list)-i)
			return lines
		}
	}
	return lines
}

// spans writes ascending numbers as 1, 3–6.
func spans(numbers []int) (list []string) {
	for from := 0; from < len(numbers); {
		to := from
		for to+1 < len(numbers) && numbers[to+1] == numbers[to]+1 {
			to++
		}
		if list = append(list, fmt.Sprint(numbers[from])); to > from {
			list[len(list)-1] += fmt.Sprint("–", numbers[to])
		}
		from = to + 1
	}
	return list
}

// lines returns the user's lines that made the nodes, as In[3]:2, In[3]:4–6.
func (g *graph) lines(nodes []int) (list []string) {
	var places []origin.Pos
	for _, i := range nodes {
		if at := g.Nodes[i].Origin; at != 0 {
			places = append(places, origin.At(at.Cell(), at.Line(), 0))
		}
	}
	slices.Sort(places)
	for places = slices.Compact(places); len(places) > 0; {
		var numbers []int
		cell := places[0].Cell()
		for ; len(places) > 0 && places[0].Cell() == cell; places = places[1:] {
			numbers = append(numbers, places[0].Line())
		}
		for _, span := range spans(numbers) {
			list = append(list, fmt.Sprintf("In[%d]:%s", cell, span))
		}
	}
	return list
}

// operations tallies what a kernel does. Its constants count only if it has nothing else.
func (g *graph) operations(kernel int) []string {
	var names, constants []string
	for _, i := range g.members[kernel] {
		if n := g.Nodes[i]; n.Role == lazy.Constant {
			constants = append(constants, "constant "+n.Name)
		} else {
			names = append(names, n.Name)
		}
	}
	if len(names) == 0 {
		return tally(constants)
	}
	return tally(names)
}

// outputs tallies the types of what a kernel leaves for others.
func (g *graph) outputs(kernel int) []string {
	var types []string
	for _, i := range g.members[kernel] {
		if g.isRead[i] {
			types = append(types, typeOf(g.Nodes[i]))
		}
	}
	return tally(types)
}
