package flow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/lazy"
	"github.com/kiln-nb/kiln/viz/internal/diagram"
	"github.com/kiln-nb/kiln/viz/internal/style"
)

// What fits in a picture that can be read without zooming.
const (
	mostInKernel = 20 // nodes in a kernel that is drawn open
	mostOpen     = 48 // nodes in all of those
	mostKernels  = 16 // beyond which they are folded into runs,
	mostRuns     = 14 // and how many of those
	mostLeaves   = 12 // boxes of data, and of results, beyond which those of one kernel or run are one box
	noteWidth    = 34
)

// A painter makes the boxes of a graph.
type painter struct {
	*graph
	made  []*diagram.Box
	boxOf []*diagram.Box // for each node
	runOf []int          // for each kernel
}

func (g *graph) boxes() []*diagram.Box {
	runs := g.singles()
	if len(runs) > mostKernels {
		runs = shorten(g.repeats(), mostRuns)
	}
	p := painter{graph: g, boxOf: make([]*diagram.Box, len(g.Nodes))}
	open := 0
	for i, r := range runs {
		p.runOf = append(p.runOf, slices.Repeat([]int{i}, r.length())...)
		if n := len(g.members[r.from]); n <= mostInKernel {
			open += n
		}
	}
	p.addData()
	for _, r := range runs {
		if len(g.Kernels) <= mostKernels && open <= mostOpen && len(g.members[r.from]) <= mostInKernel {
			p.addOpen(r)
		} else {
			p.addFolded(r)
		}
	}
	p.addResults()
	return p.made
}

func (p *painter) add(look diagram.Look, title string, notes ...[]string) *diagram.Box {
	b := &diagram.Box{Look: look, Title: style.Clip(title, noteWidth+8), Notes: slices.Concat(notes...)}
	p.made = append(p.made, b)
	return b
}

// feed gives b an arrow from the box of each of the nodes.
func (p *painter) feed(b *diagram.Box, nodes ...int) {
	for _, i := range nodes {
		if from := p.boxOf[i]; from != b && !slices.Contains(b.From, from) {
			b.From = append(b.From, from)
		}
	}
}

// bundle returns each of a few things by itself, or many things by their keys.
func bundle(things []int, key func(thing int) int) (bundles [][]int) {
	if len(things) <= mostLeaves {
		return slices.Collect(slices.Chunk(things, 1))
	}
	places := map[int]int{}
	for _, thing := range things {
		place, ok := places[key(thing)]
		if !ok {
			place, bundles = len(bundles), append(bundles, nil)
			places[key(thing)] = place
		}
		bundles[place] = append(bundles[place], thing)
	}
	return bundles
}

func (p *painter) addData() {
	var held []int
	firstReader := make([]int, len(p.Nodes)) // its run, counted from 1
	isStep := make([]bool, len(p.Nodes))     // perhaps not what its call gave, so not what a variable names
	for i, n := range p.Nodes {
		if n.Role == lazy.Held {
			held = append(held, i)
		}
		for _, src := range n.Src {
			firstReader[src] = cmp.Or(firstReader[src], p.runOf[n.Kernel]+1)
			isStep[src] = isStep[src] || p.Nodes[src].Origin == n.Origin.Plain()
		}
	}
	names := map[int]string{}
	for i, node := range p.Results {
		names[node] = cmp.Or(names[node], p.results[i].Name)
	}
	for _, nodes := range bundle(held, func(i int) int { return firstReader[i] }) {
		var types []string
		for _, i := range nodes {
			types = append(types, typeOf(p.Nodes[i]))
		}
		title := style.Count(len(nodes)) + " tensors"
		if i := nodes[0]; len(nodes) == 1 {
			if names[i] == "" && !isStep[i] {
				names[i] = variable(p.Nodes[i].Origin)
			}
			title = cmp.Or(names[i], p.Nodes[i].Name)
		}
		b := p.add(diagram.Data, title, wrap(tally(types), noteWidth, 2), wrap(p.lines(nodes), noteWidth/2, 1))
		for _, i := range nodes {
			p.boxOf[i] = b
		}
	}
}

func (p *painter) title(r run) string { return r.numbers() + " " + p.Kernels[r.from].Name }

func (p *painter) addOpen(r run) {
	frame := p.add(diagram.Frame, p.title(r), wrap(p.lines(p.members[r.from]), noteWidth/2, 4))
	for _, i := range p.members[r.from] {
		n, look := p.Nodes[i], diagram.Operation
		if n.Role == lazy.Constant && !p.isRead[i] {
			look = diagram.Constant
		}
		p.boxOf[i] = p.add(look, n.Name, []string{typeOf(n)})
		p.boxOf[i].In = frame
		p.feed(p.boxOf[i], n.Src...)
	}
}

func (p *painter) addFolded(r run) {
	nodes := slices.Concat(p.members[r.from:r.to]...)
	lines := wrap(p.lines(nodes), noteWidth, 1)
	var b *diagram.Box
	if r.length() == 1 {
		b = p.add(diagram.Frame, p.title(r), lines, wrap(p.operations(r.from), noteWidth, 2), wrap(p.outputs(r.from), noteWidth, 1))
	} else {
		count := style.Count(r.length()) + " kernels"
		if r.period > 1 {
			count = fmt.Sprintf("%s × %d kernels", style.Count(r.length()/r.period), r.period)
		}
		var names []string
		for _, k := range p.Kernels[r.from:r.to] {
			names = append(names, k.Name)
		}
		b = p.add(diagram.Pile, r.numbers()+": "+count, lines, wrap(tally(names), noteWidth, 3))
	}
	for _, i := range nodes {
		p.boxOf[i] = b
		p.feed(b, p.Nodes[i].Src...)
	}
}

// addResults marks the results that kernels make. The others are data already.
func (p *painter) addResults() {
	var pending []int
	for i, node := range p.Results {
		if p.Nodes[node].Role != lazy.Held {
			pending = append(pending, i)
		}
	}
	for _, results := range bundle(pending, func(i int) int { return p.runOf[p.Nodes[p.Results[i]].Kernel] }) {
		var types []string
		var nodes []int
		for _, i := range results {
			types, nodes = append(types, p.results[i].Type), append(nodes, p.Results[i])
		}
		title := style.Count(len(results)) + " results"
		if len(results) == 1 {
			title = cmp.Or(p.results[results[0]].Name, "result")
		}
		p.feed(p.add(diagram.Result, title, wrap(tally(types), noteWidth, 2)), nodes...)
	}
}
