// Package flow shows a lazy graph, as a picture and as text. It folds whatever is too large to read.
package flow

import (
	"encoding/base64"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/lazy"
	"github.com/kiln-nb/kiln/viz/internal/diagram"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// A Result is a tensor that was asked about. Its name may be empty.
type Result struct{ Name, Type string }

// A graph is a lazy.Graph in which the steps of one call are one node.
type graph struct {
	lazy.Graph
	results []Result
	members [][]int // the nodes of each kernel
	isRead  []bool  // for each node, whether it is a result or another kernel reads it
}

// Show returns markup and plain text for a graph, with a Result for each of its Results.
func Show(source lazy.Graph, results []Result) (markup, text string) {
	g := newGraph(source, results)
	summary, listing := g.summary(), g.listing()
	svg, width := diagram.SVG(g.boxes())
	markup = fmt.Sprintf(`<div>%s</div><img alt='%s' width='%d' style='max-width:100%%;height:auto' src='data:image/svg+xml;base64,%s'>`,
		style.Muted(summary), html.EscapeString(summary), width, base64.StdEncoding.EncodeToString([]byte(svg)))
	if len(g.Kernels) > 0 {
		markup += style.Folded("As a list", fmt.Sprintf("<pre style='%s;font-size:12px'>%s</pre>", style.Mono, html.EscapeString(listing)))
	}
	return style.Block(markup), summary + "\n" + listing
}

func newGraph(source lazy.Graph, results []Result) *graph {
	g := &graph{Graph: merge(source), results: results}
	g.members, g.isRead = make([][]int, len(g.Kernels)), make([]bool, len(g.Nodes))
	for i, n := range g.Nodes {
		if n.Role != lazy.Held {
			g.members[n.Kernel] = append(g.members[n.Kernel], i)
		}
		for _, src := range n.Src {
			g.isRead[src] = g.isRead[src] || g.Nodes[src].Kernel != n.Kernel
		}
	}
	for _, i := range g.Results {
		g.isRead[i] = true
	}
	return g
}

func (g *graph) summary() string {
	if len(g.Kernels) == 0 {
		return "Already computed: there is nothing to launch."
	}
	var devices []string
	launches := 0
	for _, k := range g.Kernels {
		if k.Launched {
			launches++
		}
		if !slices.Contains(devices, k.Device) {
			devices = append(devices, k.Device)
		}
	}
	work := style.Plural(launches, "kernel", "kernels")
	if others := len(g.Kernels) - launches; others > 0 {
		work += " and " + style.Plural(others, "other step", "other steps")
	}
	operations := 0
	for _, n := range g.Nodes {
		if n.Role != lazy.Held && n.Role != lazy.Constant {
			operations++
		}
	}
	return fmt.Sprintf("Not computed yet: %s in %s on %s.", style.Plural(operations, "operation", "operations"), work, strings.Join(devices, " and "))
}
