// Package viztest stands in for a notebook in the tests of viz and its parts.
package viztest

import (
	"encoding/json"
	"slices"
	"sync"
	"testing"

	"github.com/kiln-nb/kiln/internal/display"
)

// A Notebook records what is displayed.
type Notebook struct {
	t       testing.TB
	mu      sync.Mutex
	ids     []string
	history [][]display.Bundle
}

// Attach returns a notebook that receives all displays until the test ends.
func Attach(t testing.TB) *Notebook {
	n := &Notebook{t: t}
	t.Cleanup(display.Attach(n))
	return n
}

// Show implements display.Sink.
func (n *Notebook) Show(id string, b display.Bundle) {
	n.mu.Lock()
	n.ids, n.history = append(n.ids, id), append(n.history, nil)
	n.mu.Unlock()
	n.Update(id, b)
}

// Update implements display.Sink.
func (n *Notebook) Update(id string, b display.Bundle) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, err := json.Marshal(b); err != nil || b.Data["text/plain"] == nil {
		n.t.Errorf("a bundle that cannot be sent (%v): %v", err, b)
	}
	i := slices.Index(n.ids, id)
	if i < 0 {
		n.t.Errorf("an update of %q, which was never shown", id)
		return
	}
	n.history[i] = append(n.history[i], b)
}

// Outputs returns how many outputs there are.
func (n *Notebook) Outputs() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.ids)
}

// History returns all that an output has shown, in order.
func (n *Notebook) History(output int) []display.Bundle {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.history[output])
}

// Latest returns what an output shows now.
func (n *Notebook) Latest(output int) display.Bundle {
	history := n.History(output)
	return history[len(history)-1]
}

// Text returns the plain text that an output shows now.
func (n *Notebook) Text(output int) string { return n.Latest(output).Data["text/plain"].(string) }
