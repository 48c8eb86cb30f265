package schedule

import "github.com/kiln-nb/kiln/tensor/internal/graph"

// IsPiecemeal reports whether some elements of a pending node can be computed without an operation,
// such as a product, that would store all of a result of more than most elements.
func IsPiecemeal(n *graph.Node, most int) bool {
	lock.Lock()
	defer lock.Unlock()
	seen, stack := map[*graph.Node]bool{}, []*graph.Node{n}
	for len(stack) > 0 {
		n, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if seen[n] || !isPending(n) || n.Size <= most {
			continue
		}
		if !isFree(n) && n.Op != graph.Map && n.Op != graph.Gather && n.Op != graph.Random {
			return false
		}
		seen[n], stack = true, append(stack, n.Src...)
	}
	return true
}
