package schedule

import (
	"errors"
	"slices"
	"time"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

const (
	shortestReplay = 3
	// A replay has all its results in memory at once. Kernels that write more than this hide the cost of their launches.
	mostReplayBytes = 256 << 20
	// This many replays hold on to their intermediate results' blocks, and for this long.
	mostHolders = 4
	holdFor     = 5 * time.Second
)

// A replay launches a plan's steps as one device.Sequence. The fewer addresses change
// between runs the less that costs, so it holds on to the blocks that only the plan uses.
type replay struct {
	plan     *plan
	device   *device.Device
	private  []int           // the nodes that are not kept
	held     []*device.Block // for each of those, or none
	sequence *device.Sequence
	launches []device.Launch
	bills    []device.Bill
}

var (
	holders   []*replay // the most recently run last
	releasing *time.Timer
)

// newReplay returns nil unless the plan is many small launches on one device that replays.
func (p *plan) newReplay(r *request) *replay {
	if len(p.steps) < shortestReplay || len(p.steps) > device.LongestSequence {
		return nil
	}
	y, bytes := &replay{plan: p, device: r.nodes[p.steps[0].node].Device}, 0
	for _, s := range p.steps {
		if s.program == nil || r.nodes[s.node].Device != y.device {
			return nil
		}
		for _, n := range s.fills {
			bytes += r.nodes[n].Bytes()
		}
		y.private = append(y.private, s.frees...)
	}
	if !y.device.Replays() || bytes > min(mostReplayBytes, y.device.Caps.Memory/(8*mostHolders)) {
		return nil
	}
	return y
}

// reserve finds a block for every result, and puts those that the plan keeps in blocks.
// It reports false, and has taken none, if y is nil or they do not all fit.
func (y *replay) reserve(r *request, blocks []*device.Block) bool {
	if y == nil {
		return false
	}
	holders = append(slices.DeleteFunc(holders, func(other *replay) bool { return other == y }), y)
	if len(holders) > mostHolders {
		holders[0].release()
		holders = slices.Delete(holders, 0, 1)
	}
	if releasing == nil {
		releasing = time.AfterFunc(holdFor, func() {
			lock.Lock()
			defer lock.Unlock()
			releaseHolders()
		})
	}
	releasing.Reset(holdFor)
	for _, n := range slices.Concat(y.private[len(y.held):], y.plan.kept) {
		block, err := y.device.Alloc(r.nodes[n].Bytes())
		if err != nil { // the launches one by one need less, or say why they cannot be made
			releaseHolders()
			releaseAll(blocks)
			return false
		}
		if len(y.held) < len(y.private) {
			y.held = append(y.held, block)
		} else {
			blocks[n] = block
		}
	}
	return true
}

func (y *replay) release() {
	releaseAll(y.held)
	y.held = nil
}

func releaseHolders() {
	for _, y := range holders {
		y.release()
	}
	holders = nil
}

// allocate takes back what replays hold if n does not fit otherwise.
func allocate(n *graph.Node, w wish) (*device.Block, error) {
	alloc := n.Device.Alloc
	if w&keptIfAny != 0 {
		alloc = n.Device.AllocToKeep
	}
	block, err := alloc(n.Bytes())
	if err == nil || len(holders) == 0 || errors.Is(err, interrupt.Err) {
		return block, err
	}
	releaseHolders()
	return alloc(n.Bytes())
}

func releaseAll(blocks []*device.Block) {
	for i, block := range blocks {
		if block != nil {
			block.Release()
			blocks[i] = nil
		}
	}
}

func (y *replay) launch(r *request, blocks []*device.Block, stop interrupt.Watch) error {
	steps := y.plan.steps
	if y.sequence == nil {
		programs := make([]*device.Program, len(steps))
		for i, s := range steps {
			programs[i] = s.program
		}
		y.sequence, y.launches, y.bills = y.device.Sequence(programs), make([]device.Launch, len(steps)), make([]device.Bill, len(steps))
	}
	for i, n := range y.private {
		blocks[n] = y.held[i]
	}
	for i := range steps {
		y.bills[i] = steps[i].bind(r, blocks, &y.launches[i])
		y.launches[i].Stop = stop
	}
	for _, n := range y.private {
		blocks[n] = nil
	}
	culprit, err := y.sequence.Launch(y.launches, y.bills)
	return steps[culprit].explain(r, err)
}
