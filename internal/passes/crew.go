package passes

import (
	"math/bits"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	// A group has at least a warp of threads, and no more than usualGroup unless that leaves each more than mostUnrolled turns.
	warp, usualGroup = 32, 256
	// A Lanes loop with no more turns than this leaves the threads to a long one inside it.
	fewTurns = 8
	// mostPrivateBytes bounds the Scratch of all a group's threads, which some devices keep on one stack.
	mostPrivateBytes = 256 << 10
)

// A crew says how the work of a task is dealt to the threads of a group.
type crew struct {
	nesting
	source   *ir.Kernel
	threads  int
	dealt    map[*ir.Value]*dealing     // the Lanes loops that the threads share
	joint    map[*ir.Value]bool         // those, and the loops and branches around them
	accesses map[*ir.Buffer][]*ir.Value // in order
	written  map[*ir.Buffer]bool
	private  map[*ir.Buffer]bool // Scratch that each turn has to itself
	common   map[*ir.Buffer]bool // Scratch that becomes Shared; what is neither is the first thread's
	users    map[*ir.Value][]*ir.Value
	used     map[*ir.Value]bool
}

func newCrew(k *ir.Kernel, target Target) *crew {
	c := &crew{
		nesting: nestingOf(k), source: k, threads: 1, used: usedResults(k),
		dealt: map[*ir.Value]*dealing{}, joint: map[*ir.Value]bool{}, users: map[*ir.Value][]*ir.Value{},
		accesses: map[*ir.Buffer][]*ir.Value{}, written: map[*ir.Buffer]bool{},
		private: map[*ir.Buffer]bool{}, common: map[*ir.Buffer]bool{},
	}
	k.Body.Walk(func(v *ir.Value) {
		for _, a := range v.Args {
			c.users[a] = append(c.users[a], v)
		}
		if v.Buffer != nil {
			c.accesses[v.Buffer] = append(c.accesses[v.Buffer], v)
			c.written[v.Buffer] = c.written[v.Buffer] || v.Op.Writes()
		}
	})
	most, privateBytes := 1<<(bits.Len(uint(target.Group))-1), 0
	if most == 1 {
		return c
	}
	c.choose(k.Body)
	for again := !k.Tuned; again; {
		again = c.findPrivate()
	}
	for buf, accesses := range c.accesses {
		if buf.Space != ir.Scratch {
			continue
		}
		if c.common[buf] = !c.private[buf] && slices.ContainsFunc(accesses, func(v *ir.Value) bool { return c.dealer(v) != nil }); !c.common[buf] {
			privateBytes += buf.Len * buf.Elem.Size()
		}
	}
	for most > 2 && most*privateBytes > mostPrivateBytes {
		most /= 2
	}
	for loop := range c.dealt {
		d := c.deal(loop, target)
		c.dealt[loop], c.threads = d, max(c.threads, min(most, d.threadsWanted()))
		for v := loop; v != nil; v = c.nesting[v] {
			c.joint[v] = true
		}
	}
	return c
}

// choose picks the loops to share: the outermost Lanes, unless a loop inside suits the threads better.
func (c *crew) choose(blk *ir.Block) {
	if blk == nil {
		return
	}
	for _, v := range blk.Values {
		if v.Op == ir.Lanes && !yields(v) {
			c.dealt[v] = nil
			continue
		}
		c.choose(v.Body)
		c.choose(v.Else)
	}
}

// yields reports whether a Lanes loop leaves the threads to one inside it.
func yields(loop *ir.Value) bool {
	if turns, _ := extent(loop); turns > fewTurns && onlyLoop(loop) == nil {
		return false
	}
	return has(loop, func(v *ir.Value) bool {
		if v == loop || v.Op != ir.Lanes {
			return false
		}
		turns, _ := extent(v)
		return turns >= 2*warp
	})
}

// dealer returns the shared loop that v is in, or nil.
func (c *crew) dealer(v *ir.Value) *ir.Value {
	for ; v != nil; v = c.nesting[v] {
		if _, ok := c.dealt[v]; ok {
			return v
		}
	}
	return nil
}

// findPrivate finds the Scratch that turns have to themselves. A loop whose turns may be
// using the same Scratch in some other way is not shared after all, which it reports.
func (c *crew) findPrivate() (changed bool) {
	surveys := map[*ir.Value]*survey{}
	for _, buf := range c.source.Buffers {
		if buf.Space != ir.Scratch {
			continue
		}
		private, opening := true, map[*ir.Value]*ir.Value{}
		var clobbering []*ir.Value
		for _, v := range c.accesses[buf] {
			loop := c.dealer(v)
			if loop == nil {
				private = false
				continue
			}
			if surveys[loop] == nil {
				surveys[loop] = surveyLoop(loop)
			}
			variance := surveys[loop].variances[v.Args[0]]
			if v.Op == ir.Store && variance != linear {
				clobbering = append(clobbering, loop)
			}
			// An array is a turn's own if the turn starts by storing where any other would.
			if opening[loop] == nil {
				private = private && v.Op == ir.Store && variance == uniform
				for opening[loop] = c.nesting[v]; opening[loop] != loop && opening[loop].Op != ir.If; {
					opening[loop] = c.nesting[opening[loop]]
				}
			}
			private = private && c.within(v, opening[loop])
		}
		if c.private[buf] = private; !private {
			for _, loop := range clobbering {
				delete(c.dealt, loop)
				changed = true
			}
		}
	}
	return changed
}

// isVisible reports whether one thread may see what another does to a buffer.
func (c *crew) isVisible(buf *ir.Buffer) bool {
	return c.written[buf] && (buf.Space == ir.Argument || c.common[buf])
}

// needsOneThread reports whether v, outside the shared loops, would go wrong if every thread ran it.
// That includes a load of what other tasks may be changing, on which the threads might disagree.
func (c *crew) needsOneThread(v *ir.Value) bool {
	switch buf := v.Buffer; {
	case buf == nil || !c.written[buf]:
		return false
	case v.Op.Writes() || !c.isVisible(buf):
		return true
	case buf.Space != ir.Argument:
		return false
	}
	return !c.source.Tuned || slices.ContainsFunc(c.accesses[v.Buffer], func(u *ir.Value) bool { return u.Op == ir.Atomic || u.Op == ir.Swap })
}

// reductions returns an Accumulate for each variable that the shared loops in v add to, and that nothing in v reads or sets.
func (c *crew) reductions(v *ir.Value) (found []*ir.Value) {
	seen := map[*ir.Value]bool{}
	walk(v, func(a *ir.Value) {
		if a.Op != ir.Accumulate || seen[a.Args[0]] || c.dealer(a) == nil || c.within(a.Args[0], v) {
			return
		}
		seen[a.Args[0]] = true
		if !slices.ContainsFunc(c.users[a.Args[0]], func(u *ir.Value) bool { return c.within(u, v) && (u.Op != a.Op || u.Imm != a.Imm) }) {
			found = append(found, a)
		}
	})
	return found
}
