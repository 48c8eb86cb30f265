package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/lazy"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

const (
	mostUnfolded = 40  // kernels that are listed even if they repeat
	mostRows     = 200 // of kernels; those in the middle are left out
	mostResults  = 20
	columnWidth  = 72
)

// listing has a row for each kernel, and then one for each result.
func (g *graph) listing() string {
	runs := g.singles()
	if len(runs) > mostUnfolded {
		runs = g.repeats()
	}
	var shown []run // each a kernel, or the later turns of a repeat
	for _, r := range runs {
		once := cmp.Or(r.period, 1)
		for i := range once {
			shown = append(shown, run{from: r.from + i, to: r.from + i + 1})
		}
		if r.period > 0 {
			shown = append(shown, run{r.from + once, r.to, once})
		}
	}
	if len(shown) > mostRows {
		first, last := mostRows/2, len(shown)-mostRows/2
		shown = slices.Replace(shown, first, last+1, run{from: shown[first].from, to: shown[last].to})
	}
	digits := len(fmt.Sprint(len(g.Kernels)))
	var rows []string
	for _, r := range shown {
		switch {
		case r.period == 1:
			rows = append(rows, fmt.Sprintf("%*s  %s: %s more like it", digits, "…", r.numbers(), style.Count(r.length())))
		case r.period > 1:
			rows = append(rows, fmt.Sprintf("%*s  %s: %s of the last %d kernels", digits, "…", r.numbers(),
				style.Plural(r.length()/r.period, "more turn", "more turns"), r.period))
		case r.length() > 1:
			rows = append(rows, fmt.Sprintf("%*s  %s are left out", digits, "…", r.numbers()))
		default:
			rows = append(rows, strings.TrimRight(fmt.Sprintf("%*d  %s  %s", digits, r.to, g.Kernels[r.from].Name, brief(g.lines(g.members[r.from]))), " "),
				fmt.Sprintf("%*s    %s%s → %s", digits, "", g.inputs(r.from), brief(g.operations(r.from)), brief(g.outputs(r.from))))
		}
	}
	for i, result := range g.results[:min(len(g.results), mostResults)] {
		n := g.Nodes[g.Results[i]]
		state := fmt.Sprintf("from #%d", n.Kernel+1)
		if n.Role == lazy.Held {
			state = strings.Replace(n.Name, "data", "computed", 1)
		}
		rows = append(rows, fmt.Sprintf("%s: %s, %s", style.Clip(cmp.Or(result.Name, "result"), columnWidth), result.Type, state))
	}
	if rest := len(g.results) - mostResults; rest > 0 {
		rows = append(rows, "and "+style.Plural(rest, "more result", "more results"))
	}
	return strings.Join(rows, "\n")
}

func brief(list []string) string { return strings.Join(wrap(list, columnWidth, 1), "") }

// numbers returns "#3" or "#3–7", counting from 1.
func (r run) numbers() string {
	if r.length() == 1 {
		return fmt.Sprintf("#%d", r.to)
	}
	return fmt.Sprintf("#%d–%d", r.from+1, r.to)
}

// inputs says what a kernel reads, if anything, and ends with an arrow.
func (g *graph) inputs(kernel int) string {
	var kernels []int
	held := map[int]bool{}
	for _, i := range g.members[kernel] {
		for _, src := range g.Nodes[i].Src {
			if n := g.Nodes[src]; n.Role == lazy.Held {
				held[src] = true
			} else if n.Kernel != kernel {
				kernels = append(kernels, n.Kernel+1)
			}
		}
	}
	slices.Sort(kernels)
	list := spans(slices.Compact(kernels))
	for i := range list {
		list[i] = "#" + list[i]
	}
	if len(held) > 0 {
		list = append(list, style.Plural(len(held), "tensor", "tensors"))
	}
	if len(list) == 0 {
		return ""
	}
	return brief(list) + " → "
}
