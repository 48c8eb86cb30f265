package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	// A thread looks at the Status once in this many Polls.
	pollsPerLook = 256
	// A Poll that a thread cannot pass more often than this is dropped.
	fewPolls = 1 << 12
)

// reportStops replaces the Checks, Bounds and Polls of a grouped kernel by uses of its Status.
//
// Where there is no Barrier, a thread that must stop halts. Otherwise it clears its variable alive, skips all
// accesses and loops, and raises a flag in shared memory. At the next Barrier the whole group reads
// the flag and stops too, so no thread uses what another failed to store, and all reach the same Barriers.
func reportStops(k *ir.Kernel, _ Target) *ir.Kernel {
	s := &stopper{stops: map[*ir.Value]bool{}, syncs: map[*ir.Value]bool{}}
	nesting := nestingOf(k)
	k.Body.Walk(func(v *ir.Value) {
		stops := isCheck(v) || v.Op == ir.Poll && nesting.repeats(v) > fewPolls
		for outer := v; outer != nil && (stops || v.Op == ir.Barrier); outer = nesting[outer] {
			if stops {
				s.stops[outer] = true
			} else {
				s.syncs[outer] = true
			}
		}
	})
	b := ir.NewBuilder(k.Name)
	out := b.Kernel()
	out.Buffers, out.Params, out.Tuned, out.Group, out.Status = slices.Clone(k.Buffers), k.Params, k.Tuned, k.Group, k.Status
	s.Copier = &ir.Copier{Builder: b, Rule: s.rule}
	if len(s.stops) > 0 {
		out.Status, s.polls = b.Argument(ir.Uint32), b.Var(s.word(0))
	}
	if len(s.stops) == 0 || len(s.syncs) == 0 {
		s.CopyBlock(k.Body)
		return out
	}
	s.alive, s.flag = b.Var(b.True()), b.Shared(ir.Uint32, 1)
	b.If(b.With(ir.Eq, b.Thread(), 0), func() { b.Store(s.flag, b.Index(0), s.word(0)) }, nil)
	b.Barrier()
	s.block(k.Body)
	return out
}

type stopper struct {
	*ir.Copier
	stops, syncs map[*ir.Value]bool // what may stop a thread, and Barriers, each with the statements around them
	polls        *ir.Value
	alive        *ir.Value // nil if threads halt
	flag         *ir.Buffer
}

func (s *stopper) word(n uint64) *ir.Value { return s.Word(ir.Scalar(ir.Uint32), n) }

func (s *stopper) rule(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
	switch {
	case v.Op == ir.Check:
		s.fail(v, c.Of(v.Args[0]), c.Of(v.Args[1]))
	case v.Op == ir.Bound:
		s.fail(v, isBelow(c.Builder, c.Of(v.Args[0]), c.Of(v.Args[1])), c.Args(v)...)
	case v.Op == ir.Poll && s.stops[v]:
		count := c.With(ir.Add, c.Get(s.polls), 1)
		c.Set(s.polls, count)
		c.Rarely(c.With(ir.Eq, c.With(ir.And, count, pollsPerLook-1), 0), func() {
			c.Rarely(c.With(ir.Ne, c.Effect(ir.Watch, count.Type, 0, c.Kernel().Status, c.Index(ir.StatusStop)), 0), s.stop)
		})
	case v.Op != ir.Poll:
		return nil, false
	}
	return nil, true
}

// fail records a fault and its details, unless ok holds or another thread has been sooner.
func (s *stopper) fail(check, ok *ir.Value, details ...*ir.Value) {
	status := s.Kernel().Status
	s.Rarely(s.Op(ir.Not, ok), func() {
		s.If(s.With(ir.Eq, s.Swap(status, s.Index(ir.StatusFault), s.word(0), s.word(check.Imm+1)), 0), func() {
			for n, x := range details {
				at := []int{ir.StatusDetail, ir.StatusLimit}[n]
				s.Store(status, s.Index(at), s.Convert(x, ir.Uint32))
				s.Store(status, s.Index(at+1), s.Convert(s.With(ir.Shr, x, 32), ir.Uint32))
			}
			s.Atomic(ir.Or, status, s.Index(ir.StatusStop), s.word(1))
		}, nil)
		s.stop()
	})
}

func (s *stopper) stop() {
	if s.alive == nil {
		s.Effect(ir.Halt, ir.Type{}, 0, nil)
		return
	}
	s.Set(s.alive, s.Op(ir.Not, s.True()))
	s.Atomic(ir.Or, s.flag, s.Index(0), s.word(1))
}

// agree stops every thread if any has stopped. The second Barrier keeps a later stop from being seen by only some.
func (s *stopper) agree() {
	s.Barrier()
	s.Set(s.alive, s.With(ir.Eq, s.Load(s.flag, s.Index(0)), 0))
	s.Barrier()
}

// block writes a block that only live threads enter, and reports whether they may differ on being alive at its end.
func (s *stopper) block(blk *ir.Block) (differ bool) {
	mayBeDead := false
	for _, v := range blk.Values {
		switch {
		case v.Op == ir.Barrier && differ:
			s.agree()
			differ = false
		case v.Op == ir.Barrier || v.Buffer == nil && v.Body == nil && !s.stops[v]:
			s.Copy(v)
		default:
			if s.syncs[v] && differ {
				s.agree()
				differ = false
			}
			s.ifAlive(v, mayBeDead)
			mayBeDead, differ = mayBeDead || s.stops[v], differ || s.stops[v] && !s.syncs[v]
		}
	}
	return differ
}

func (s *stopper) ifAlive(v *ir.Value, mayBeDead bool) {
	switch {
	case !mayBeDead:
		s.statement(v)
	case v.Buffer == nil || v.Op == ir.Store:
		s.If(s.Get(s.alive), func() { s.statement(v) }, nil)
	default:
		lanes := make([]*ir.Value, v.Type.Lanes)
		for n := range lanes {
			lanes[n] = s.Var(s.Word(ir.Scalar(v.Type.Kind), 1)) // which is safe to divide by
		}
		s.If(s.Get(s.alive), func() {
			s.Copy(v)
			for n, x := range s.Apart(s.Of(v)) {
				s.Set(lanes[n], x)
			}
		}, nil)
		for n := range lanes {
			lanes[n] = s.Get(lanes[n])
		}
		s.Define(v, s.Together(lanes))
	}
}

func (s *stopper) statement(v *ir.Value) {
	if v.Body == nil || !s.stops[v] {
		s.Copy(v)
		return
	}
	body := func(blk *ir.Block) {
		if s.block(blk) && s.syncs[v] {
			s.agree()
		}
	}
	args := s.Args(v)
	if v.Op == ir.If {
		s.Like(v, v.Type, args, nil, body)
		return
	}
	goesOn, next := func() *ir.Value { return s.Get(args[0]) }, args[0]
	if v.Op == ir.For {
		next = s.Var(args[0])
		goesOn = func() *ir.Value { return s.Op(ir.Lt, s.Get(next), args[1]) }
	}
	more := s.Var(goesOn())
	s.While(more, func() {
		if v.Op == ir.For {
			s.Define(v, s.Get(next))
			s.Set(next, s.With(ir.Add, s.Of(v), int64(v.Imm)))
		}
		body(v.Body)
		s.Set(more, s.Op(ir.And, goesOn(), s.Get(s.alive)))
	})
}
