package schedule

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// A wish is what a request wants done with a node.
type wish uint8

const (
	stored    wish = 1 << iota // give it a buffer
	keptIfAny                  // if it gets a buffer, leave it with the node
	apart                      // and share no kernel with what reads it
	reused                     // it is wanted again but free, so store its sources
)

// A request is the part of the graph that some nodes still depend on. Its slices are reused.
type request struct {
	nodes  []*graph.Node // by Number: each after its sources
	wishes []wish
	key    []byte
	stack  []visit
	blocks []*device.Block // of pending nodes, while a plan runs; all nil otherwise
	launch device.Launch
}

type visit struct {
	node *graph.Node
	next int
}

var (
	current request
	walks   uint64
	devices []*device.Device // their places stand for them in keys
)

// walk numbers what the roots depend on. It does not recurse, because graphs may be very deep.
func walk(roots []*graph.Node, keepAll bool) *request {
	r := &current
	walks++
	for _, root := range roots {
		r.enter(root)
		for len(r.stack) > 0 {
			top := &r.stack[len(r.stack)-1]
			if n := top.node; top.next < len(n.Src) {
				top.next++
				r.enter(n.Src[top.next-1])
			} else {
				*top, r.stack = visit{}, r.stack[:len(r.stack)-1]
				r.number(n)
			}
		}
	}
	for _, root := range roots {
		r.wishes[root.Number] = stored | keptIfAny
	}
	for _, n := range slices.Backward(r.nodes) {
		r.wish(n, keepAll || len(roots) == 1 && n.HoldsSeveral())
	}
	r.describe()
	return r
}

func (r *request) enter(n *graph.Node) {
	if n.Walk == walks {
		return
	}
	if n.Walk = walks; len(n.Src) == 0 {
		r.number(n)
	} else {
		r.stack = append(r.stack, visit{node: n})
	}
}

func (r *request) number(n *graph.Node) {
	n.Number = len(r.nodes)
	r.nodes, r.wishes = append(r.nodes, n), append(r.wishes, 0)
}

// wish decides what is kept. Nobody can tell which tensors the program still holds, so the
// evidence is repetition: what is being computed again is likely to be wanted yet again.
func (r *request) wish(n *graph.Node, keepAll bool) {
	w := &r.wishes[n.Number]
	if !isPending(n) {
		*w = 0
		return
	}
	if keepAll || n.Runs > 0 {
		*w |= keptIfAny
	}
	if n.Pinned.Load() {
		if n.Op == graph.View {
			n.Src[0].Pinned.Store(true)
		} else {
			*w = stored | keptIfAny | apart
		}
	}
	readsLittle := (n.Op == graph.Gather || n.Op == graph.View) && n.Size <= n.Src[0].Size/2
	for _, src := range n.Src {
		// n may have run once itself: in a loop that extends a chain, new work never reads what has run twice.
		isReused := src.Runs > 1 && (n.Runs < src.Runs || *w&reused != 0)
		switch {
		case !isReused || readsLittle:
		case isFree(src) && !endsManyViews(src):
			r.wishes[src.Number] |= reused
		default:
			r.wishes[src.Number] |= stored
		}
	}
	*w &^= reused // which is no part of the plan's key
}

// endsManyViews reports whether n is the last of a long run of free nodes, and no larger than what they read.
func endsManyViews(n *graph.Node) bool {
	const many = 8
	first, count := n, 0
	for ; len(first.Src) > 0 && isFree(first) && count < heaviestStage; count++ {
		first = first.Src[0]
	}
	return count >= many && n.Size <= first.Size
}

func (r *request) describe() {
	key, place := r.key[:0], 0
	for i, n := range r.nodes {
		if i == 0 || n.Device != devices[place] {
			if place = slices.Index(devices, n.Device); place < 0 {
				place, devices = len(devices), append(devices, n.Device)
			}
		}
		head := uint64(n.Kind) | uint64(place)<<48
		if !isPending(n) {
			key = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(key, head), uint64(n.Size))
			continue
		}
		// Most nodes have little to say, and whole words are quicker to write than short numbers.
		const pending, hasMore = 1 << 32, 1 << 33
		head |= uint64(n.Op)<<8 | uint64(n.Fn)<<16 | uint64(r.wishes[i])<<24 | pending
		if n.Imm != 0 || n.Label != "" || len(n.Dims) > 0 || len(n.Src) > math.MaxUint8 {
			head |= hasMore
		}
		key = binary.LittleEndian.AppendUint64(key, head|uint64(uint8(len(n.Src)))<<40)
		key = binary.LittleEndian.AppendUint64(key, uint64(n.Size))
		if head&hasMore != 0 {
			key = describeMore(key, n)
		}
		for _, src := range n.Src {
			key = binary.LittleEndian.AppendUint32(key, uint32(src.Number))
		}
	}
	r.key = key
}

func describeMore(key []byte, n *graph.Node) []byte {
	key = binary.LittleEndian.AppendUint64(key, n.Imm)
	key = binary.AppendUvarint(append(append(key, n.Label...), 0), uint64(len(n.Dims)))
	for _, d := range n.Dims {
		key = binary.AppendVarint(key, int64(d))
	}
	return binary.AppendUvarint(key, uint64(len(n.Src)))
}

// finish lets go of the nodes, so that their memory can be collected.
func (r *request) finish() {
	clear(r.nodes)
	clear(r.launch.Buffers)
	r.nodes, r.wishes = r.nodes[:0], r.wishes[:0]
}
