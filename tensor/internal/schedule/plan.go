package schedule

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/host"
	"github.com/kiln-nb/kiln/internal/interrupt"
	"github.com/kiln-nb/kiln/internal/origin"
	"github.com/kiln-nb/kiln/tensor/internal/graph"
)

// A plan computes any request with a certain key. It names nodes by Number and holds none.
type plan struct {
	steps    []step
	kept     []int
	compiled bool
	replay   *replay // nil unless its device can launch the steps as one
}

// A step is one launch, or one Host node. A savedStep must have all that placeMemory does not set.
type step struct {
	program      *device.Program // nil for a Host node
	node         int             // whose origin and device it has
	tasks, work  int
	bytes, flops int64
	buffers      []int
	scalars      []scalar
	faults       []int // the node behind each of the kernel's checks
	fills        []int // nodes that need a block first
	frees        []int // nodes whose block nothing later reads
}

// A scalar is a node's Arg, or a fixed word if node is negative.
type scalar struct {
	node int
	word uint64
}

// planCacheBytes bounds the keys of cached plans. A program whose shapes never repeat would otherwise grow for ever.
const planCacheBytes = 32 << 20

var (
	plans     = map[string]*plan{}
	planBytes int
)

func planFor(r *request) (*plan, error) {
	if p := plans[string(r.key)]; p != nil {
		return p, nil
	}
	p := &plan{steps: savedSteps(r)}
	if p.steps == nil {
		var err error
		if p.steps, err = writeSteps(r); err != nil {
			return nil, err
		}
		saveSteps(r, p.steps)
	}
	p.placeMemory(r)
	p.replay = p.newReplay(r)
	const overhead = 512
	if planBytes += len(r.key) + overhead; planBytes > planCacheBytes {
		plans, planBytes = map[string]*plan{}, 0
	}
	plans[string(r.key)] = p
	return p, nil
}

func writeSteps(r *request) (steps []step, err error) {
	for _, g := range group(fuse(r)) {
		write := g.step
		if g.stages[0].library != nil {
			write = g.stages[0].libraryStep
		}
		s, err := write()
		if err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	for _, s := range steps {
		if s.program == nil {
			continue
		}
		if err := s.program.Ready(); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// placeMemory gives each result a block just before it is written, and takes it back after its last reader.
func (p *plan) placeMemory(r *request) {
	lastUse := make([]*step, len(r.nodes))
	for i := range p.steps {
		s := &p.steps[i]
		for _, n := range s.buffers {
			if lastUse[n] == nil && isPending(r.nodes[n]) {
				s.fills = append(s.fills, n)
			}
			lastUse[n] = s
		}
	}
	for n, s := range lastUse {
		switch {
		case s == nil || !isPending(r.nodes[n]):
		case r.wishes[n]&keptIfAny != 0:
			p.kept = append(p.kept, n)
		default:
			s.frees = append(s.frees, n)
		}
	}
}

func (p *plan) compile(r *request, stop interrupt.Watch) error {
	for _, d := range devices {
		var programs []*device.Program
		var origins []origin.Pos
		for _, s := range p.steps {
			if n := r.nodes[s.node]; s.program != nil && n.Device == d {
				programs, origins = append(programs, s.program), append(origins, n.Origin)
			}
		}
		if err := d.Compile(programs, origins, stop); err != nil {
			return err
		}
	}
	p.compiled = true
	return nil
}

func (p *plan) run(r *request, stop interrupt.Watch) error {
	r.blocks = slices.Grow(r.blocks[:0], len(r.nodes))
	blocks := r.blocks[:len(r.nodes)]
	defer releaseAll(blocks)
	launch := p.launchEach
	if p.compiled && p.replay.reserve(r, blocks) {
		launch = p.replay.launch
	}
	if err := launch(r, blocks, stop); err != nil {
		return err
	}

	for _, n := range r.nodes {
		n.Runs = min(n.Runs+1, 2)
	}
	for _, number := range p.kept {
		n := r.nodes[number]
		n.Block, blocks[number] = blocks[number], nil
		clear(n.Src) // which may be part of the node
		n.Src, n.Func = nil, nil
		if n.Op == graph.View {
			n.Turn.Store(nil)
		}
		n.Block.Keep()
	}
	return nil
}

func (p *plan) launchEach(r *request, blocks []*device.Block, stop interrupt.Watch) error {
	launch := &r.launch
	launch.Stop = stop
	for i := range p.steps {
		s := &p.steps[i]
		for _, n := range s.fills {
			var err error
			if blocks[n], err = allocate(r.nodes[n], r.wishes[n]); err != nil {
				return blame(r.nodes[n], err)
			}
		}
		if !p.compiled {
			if err := p.compile(r, stop); err != nil {
				return err
			}
		}
		if err := s.run(r, blocks, launch); err != nil {
			return err
		}
		for _, n := range s.frees {
			blocks[n].Release()
			blocks[n] = nil
		}
	}
	return nil
}

func (s *step) run(r *request, blocks []*device.Block, l *device.Launch) error {
	bill := s.bind(r, blocks, l)
	if node := r.nodes[s.node]; s.program == nil {
		return blame(node, runOnHost(node, l.Buffers))
	}
	return s.explain(r, s.program.Launch(l, bill))
}

// bind gives l the step's arguments.
func (s *step) bind(r *request, blocks []*device.Block, l *device.Launch) device.Bill {
	clear(l.Buffers)
	l.Tasks, l.Work, l.Buffers, l.Scalars = s.tasks, s.work, l.Buffers[:0], l.Scalars[:0]
	for _, n := range s.buffers {
		block := blocks[n]
		if block == nil {
			block = r.nodes[n].Block
		}
		l.Buffers = append(l.Buffers, block.Buffer)
	}
	for _, a := range s.scalars {
		if a.node >= 0 {
			a.word = r.nodes[a.node].Arg
		}
		l.Scalars = append(l.Scalars, a.word)
	}
	return device.Bill{Origin: r.nodes[s.node].Origin.Plain(), Bytes: s.bytes, Flops: s.flops}
}

// explain puts a fault of the step's launch in the user's terms.
func (s *step) explain(r *request, err error) error {
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*device.Fault](err); ok {
		culprit := r.nodes[s.faults[fault.Number]]
		if culprit.Op == graph.Map {
			return blame(culprit, errors.New("integer division by zero"))
		}
		return blame(culprit, fmt.Errorf("index %d is out of range for an axis of length %d", fault.Detail, culprit.Axis().Len))
	}
	return err
}

// runOnHost takes the buffers of n's sources, and then n's own.
func runOnHost(n *graph.Node, buffers []device.Buffer) error {
	if n.Size == 0 {
		return nil
	}
	if n.Imm == graph.Moved {
		transfer := device.BeginCopy(n.Src[0].Device, n.Device, n.Bytes(), n.Origin)
		if done, err := move(buffers[1], buffers[0], n.Bytes()); done {
			transfer.End()
			return err
		}
	}
	sources := make([][]byte, len(n.Src))
	for i, src := range n.Src {
		sources[i] = make([]byte, src.Bytes())
		if err := src.Device.Download(buffers[i], sources[i], 0); err != nil {
			return err
		}
	}
	out := make([]byte, n.Bytes())
	if err := n.Func(out, sources...); err != nil {
		return err
	}
	return n.Device.Upload(buffers[len(n.Src)], out, 0)
}

// move copies between devices if that needs no memory in between.
func move(dst, src device.Buffer, bytes int) (done bool, err error) {
	if there, ok := dst.(*host.Buffer); ok {
		return true, src.Read(there.Bytes[:bytes], 0)
	}
	if here, ok := src.(*host.Buffer); ok {
		return true, dst.Write(here.Bytes[:bytes], 0)
	}
	if copier, ok := dst.(device.Copier); ok {
		return copier.CopyFrom(src, bytes)
	}
	return false, nil
}

// blame names the line that asked for n, since lazy work fails long after it.
func blame(n *graph.Node, err error) error {
	if err == nil || n.Origin == 0 {
		return err
	}
	return fmt.Errorf("%v: %w", n.Origin, err)
}
