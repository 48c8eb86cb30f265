package flow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kiln-nb/kiln/internal/lazy"
	"github.com/kiln-nb/kiln/internal/origin"
)

// A call is the nodes that become one box: the last, and the steps that led to it.
type call struct {
	written  string // its name in the user's cell, if it ends here
	isWhole  bool   // it takes in any step from the same place
	hasSteps bool   // other than views
	reduces  bool
}

const unread, shared = -1, -2

// merge gives each call one node with the name that the user wrote, as far as its steps
// are in one kernel and nothing else reads them. Outside a notebook there are no origins to tell calls by.
func merge(g lazy.Graph) lazy.Graph {
	calls := findCalls(g)
	owner := slices.Repeat([]int{unread}, len(g.Nodes)) // first of its readers, and then its own
	for _, i := range g.Results {
		owner[i] = shared
	}
	for i, n := range slices.Backward(g.Nodes) {
		if o := owner[i]; o < 0 || !calls[o].take(g.Nodes, n, g.Nodes[o]) {
			owner[i] = i
		}
		for _, src := range n.Src {
			if owner[src] == unread {
				owner[src] = owner[i]
			} else if owner[src] != owner[i] {
				owner[src] = shared
			}
		}
	}
	for i, n := range g.Nodes {
		if n.Role == lazy.Constant && !calls[owner[i]].hasSteps {
			owner[i] = i // it is the call's argument
		}
	}

	merged := lazy.Graph{Kernels: g.Kernels}
	places, sources := make([]int, len(g.Nodes)), make([][]int, len(g.Nodes))
	for i, n := range g.Nodes {
		for _, src := range n.Src {
			if owner[src] != owner[i] {
				sources[owner[i]] = append(sources[owner[i]], places[src])
			}
		}
		if owner[i] != i {
			continue
		}
		if n.Src = sources[i]; calls[i].written != "" {
			n.Name = calls[i].written
		}
		places[i], merged.Nodes = len(merged.Nodes), append(merged.Nodes, n)
	}
	for _, i := range g.Results {
		merged.Results = append(merged.Results, places[i])
	}
	return merged
}

// findCalls returns, for each node, the call that would end with it.
func findCalls(g lazy.Graph) []call {
	goesOn := make([]bool, len(g.Nodes))
	for _, n := range g.Nodes {
		for _, src := range n.Src {
			goesOn[src] = goesOn[src] || g.Nodes[src].Origin == n.Origin
		}
	}
	calls, names := make([]call, len(g.Nodes)), map[origin.Pos]string{}
	for i, n := range g.Nodes {
		c := &calls[i]
		if n.Role != lazy.Held && n.Role != lazy.Constant && !goesOn[i] {
			if _, ok := names[n.Origin]; !ok {
				names[n.Origin] = calledAt(n.Origin)
			}
			c.written = names[n.Origin]
		}
		c.hasSteps = n.Role == lazy.Compound
		c.isWhole = c.hasSteps || c.written != "" && c.written != n.Name
	}
	return calls
}

var lastName = regexp.MustCompile(`\.\s*([A-Z]\w*)$`)

// calledAt returns the function whose arguments open at a place, unless its name says less than those of its steps.
func calledAt(at origin.Pos) string {
	const longestName = 40
	line, end := at.Text(), at.Column()-1
	if end < 0 || end >= len(line) || line[end] != '(' {
		return ""
	}
	match := lastName.FindStringSubmatch(line[max(0, end-longestName):end])
	switch {
	case match == nil || match[1] != "New" && strings.HasPrefix(match[1], "New") || slices.Contains([]string{"Forward", "Backward", "Grad", "Step"}, match[1]):
		return ""
	case at.IsGradient():
		return "∇" + match[1]
	}
	return match[1]
}

// take makes n a step of the call that ends with last, if it is one.
func (c *call) take(nodes []lazy.Node, n, last lazy.Node) bool {
	switch isView := n.Role == lazy.View; {
	case n.Kernel != last.Kernel || n.Origin != last.Origin:
		return false
	case n.Role == lazy.Broadcast:
		return true
	case n.Origin == 0:
		return false
	case n.Role == lazy.Constant, isView && last.Role != lazy.View:
		return true
	case n.Role == lazy.Reduction && n.Name == last.Name: // a long one goes in rounds
		return true
	case !c.isWhole || endsEarlierTurn(nodes, n, last) && (n.Role == lazy.Compound || !c.reduces):
		return false
	default:
		c.hasSteps, c.reduces = c.hasSteps || !isView, c.reduces || n.Role == lazy.Reduction
		return true
	}
}

// endsEarlierTurn reports whether n looks like the end of the same call as last, in an earlier turn of a loop.
func endsEarlierTurn(nodes []lazy.Node, n, last lazy.Node) bool {
	return n.Name == last.Name && slices.EqualFunc(n.Src, last.Src, func(its, lasts int) bool {
		step := nodes[lasts]
		return step.Origin != last.Origin || step.Name == last.Name || step.Name == nodes[its].Name
	})
}
