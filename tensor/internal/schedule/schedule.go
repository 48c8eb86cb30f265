// Package schedule computes graph nodes: it fuses them into kernels, and launches those.
//
// A request is first walked into a key that describes its structure, but not its data or
// scalars. Only a key that is new is planned: nodes are fused into stages (fuse.go), each
// stage is given loops (loops.go), and stages are grouped into kernels (group.go).
package schedule

import (
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// A launch already uses every core, so little is lost by running one plan at a time.
var (
	lock     sync.Mutex
	deferred []*graph.Node
)

// mostDeferred bounds the graphs that are kept alive only because they wait to be computed.
const mostDeferred = 1024

// Realize computes the nodes and keeps their contents. If it fails, none of them has changed.
func Realize(nodes ...*graph.Node) error { return realizeLocked(nodes, false) }

// RealizeForGradient is Realize for a loss: what is stored on the way is kept, as its gradient will need it.
func RealizeForGradient(n *graph.Node) error { return realizeLocked([]*graph.Node{n}, true) }

func realizeLocked(nodes []*graph.Node, keepAll bool) error {
	stop := interrupt.Begin()
	lock.Lock()
	defer lock.Unlock()
	if !slices.ContainsFunc(nodes, isPending) {
		return nil
	}
	if len(deferred) > 0 {
		all := slices.Concat(nodes, deferred)
		deferred = nil
		// A fault in deferred work is for whoever reads that work, so the nodes get a second chance alone.
		if err := realize(all, keepAll, stop); err == nil || errors.Is(err, interrupt.Err) {
			return err
		}
	}
	return realize(nodes, keepAll, stop)
}

// Computed reports whether a node has its contents.
func Computed(n *graph.Node) bool {
	lock.Lock()
	defer lock.Unlock()
	return !isPending(n)
}

func isPending(n *graph.Node) bool { return n.Block == nil }

func realize(nodes []*graph.Node, keepAll bool, stop interrupt.Watch) error {
	w := walk(nodes, keepAll)
	defer w.finish()
	p, err := planFor(w)
	if err != nil {
		return err
	}
	return p.run(w, stop)
}

// Replace notes that next takes the place of old as some state, such as a gradient or a running mean.
// It is computed along with the next request, whose work it probably shares. If old is still
// pending then that happens now, so state that nobody reads does not grow a graph.
func Replace(old, next *graph.Node) error {
	lock.Lock()
	overdue := len(deferred) >= mostDeferred || old != nil && slices.Contains(deferred, old)
	first := deferred[:min(1, len(deferred))]
	lock.Unlock()
	if overdue {
		if err := Realize(first...); errors.Is(err, interrupt.Err) {
			return err
		}
	}
	lock.Lock()
	defer lock.Unlock()
	if isPending(next) {
		deferred = append(deferred, next)
	}
	return nil
}

// Read copies the contents of a node that has been computed, from a byte offset on.
func Read(n *graph.Node, dst []byte, offset int) error {
	lock.Lock()
	defer lock.Unlock()
	defer runtime.KeepAlive(n)
	return n.Device.Download(n.Block.Buffer, dst, offset)
}

// BlockOf returns the contents of a node that has been computed.
func BlockOf(n *graph.Node) *device.Block {
	lock.Lock()
	defer lock.Unlock()
	return n.Block
}

// Discard gives back at once the memory of computed nodes that nothing else will read.
func Discard(nodes ...*graph.Node) {
	lock.Lock()
	defer lock.Unlock()
	for _, n := range nodes {
		if n.Block != nil {
			n.Block.Release()
		}
	}
}

// Programs returns what Realize would launch for the nodes, in order. It compiles and launches nothing.
func Programs(nodes ...*graph.Node) ([]*device.Program, error) {
	lock.Lock()
	defer lock.Unlock()
	w := walk(nodes, false)
	defer w.finish()
	p, err := planFor(w)
	if err != nil {
		return nil, err
	}
	var programs []*device.Program
	for _, s := range p.steps {
		if s.program != nil {
			programs = append(programs, s.program)
		}
	}
	return programs, nil
}
