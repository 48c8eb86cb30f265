package hot

import (
	"fmt"
	"slices"

	"github.com/kiln-nb/kiln/interp/internal/rt"
)

// mostCallees bounds the functions that one call may bring with it.
const mostCallees = 200

// A linker decides what can be compiled, given the bodies that functions have now.
type linker struct {
	uses     []use
	bodies   map[*rt.Func]*Function // nil for a kernel, a short wrapper, or while the debugger is on
	verdicts map[*rt.Func]string
}

// A use is a body that a decision rests on.
type use struct {
	slot *rt.Func
	body *rt.Body
}

func (k *linker) function(slot *rt.Func) *Function {
	f, ok := k.bodies[slot]
	if !ok {
		body := slot.Body()
		f, _ = body.Hot.(*Function)
		k.bodies[slot], k.uses = f, append(k.uses, use{slot, body})
	}
	return f
}

func (f *Function) calls() (all []call) {
	for _, b := range f.blocks {
		if b != nil {
			all = append(all, b.calls...)
		}
	}
	return all
}

// reached returns a call of each function that these calls lead to. It stops soon after there are too many.
func (k *linker) reached(calls []call) (all []call) {
	for pending := slices.Clone(calls); len(pending) > 0 && len(all) <= mostCallees; pending = pending[1:] {
		next := pending[0]
		if slices.ContainsFunc(all, func(c call) bool { return c.slot == next.slot }) {
			continue
		}
		all = append(all, next)
		if f := k.function(next.slot); f != nil && f.whole == nil {
			pending = append(pending, f.calls()...)
		}
	}
	return all
}

func (k *linker) isRecursive(f *Function) bool {
	return slices.ContainsFunc(k.reached(f.calls()), func(c call) bool { return k.function(c.slot) == f })
}

// objection returns why compiled code cannot make a call, or "" if it can.
func (k *linker) objection(c call) string {
	verdict, ok := k.verdicts[c.slot]
	if ok {
		return verdict
	}
	reached := k.reached([]call{c})
	if len(reached) > mostCallees {
		verdict = fmt.Sprintf("calls %s, which leads to more than %d functions", c.name, mostCallees)
	}
	for _, inner := range slices.Backward(reached) { // so that the nearest has the last word
		through := "calls " + c.name
		if inner.slot != c.slot {
			through += " and so " + inner.name
		}
		switch f := k.function(inner.slot); {
		case inner.slot.Body().Kernel:
			verdict = through + ", which is a kernel"
		case f == nil || f.whole != nil && f.whole.pos == 0:
			verdict = through
		case f.whole != nil:
			verdict = fmt.Sprintf("%s, which at %v %s", through, f.whole.pos, f.whole.reason)
		}
	}
	k.verdicts[c.slot] = verdict
	return verdict
}

// A region is the blocks that run compiled from a Site.
type region struct {
	site      *Site
	blocks    map[int]bool // nil if the site stays interpreted
	obstacles []obstacle
	size      int  // in instructions
	heavy     bool // it calls something that may take long
}

func (k *linker) region(s *Site) *region {
	r, f, open := &region{site: s}, s.f, map[int]bool{}
	for _, b := range s.blocks {
		if o := k.obstacleIn(f.blocks[b]); o != nil {
			r.obstacles = append(r.obstacles, *o)
		} else {
			open[b] = true
		}
	}
	if f.whole != nil && r.obstacles == nil && (!s.isLoop || !s.possible) {
		r.obstacles = []obstacle{*f.whole}
	}
	if !s.possible || !s.isLoop && r.obstacles != nil {
		return r
	}
	blocks := f.reach(s.start, func(b int) bool { return open[b] })
	for closed := f.entangled(blocks); s.isLoop && closed >= 0; closed = f.entangled(blocks) {
		open[closed] = false
		blocks = f.reach(s.start, func(b int) bool { return open[b] })
	}
	if s.isLoop && !f.turns(s.start, blocks) {
		if r.obstacles == nil {
			r.obstacles = []obstacle{{s.pos, "shares a struct or array that holds pointers, or is declared in the loop, with the code around it"}}
		}
		return r
	}
	k.weigh(r, blocks)
	if !s.isLoop && !r.heavy && r.size < leastWork && !Forced.Load() {
		r.obstacles = []obstacle{{s.pos, "is too short to gain, when interpreted code calls it"}}
		return r
	}
	r.blocks = blocks
	return r
}

func (k *linker) obstacleIn(b *block) *obstacle {
	for _, c := range b.calls {
		if reason := k.objection(c); reason != "" && b.obstacle == nil {
			return &obstacle{c.pos, reason}
		}
	}
	return b.obstacle
}

// entangled returns one of the blocks that must be left to the interpreter for the sake of a local, or -1.
func (f *Function) entangled(blocks map[int]bool) int {
	for _, b := range sorted(blocks) {
		if slices.ContainsFunc(f.blocks[b].needs, func(needed int) bool { return !blocks[needed] }) {
			return b
		}
		exits := slices.DeleteFunc(slices.Clone(f.blocks[b].successors), func(next int) bool { return blocks[next] })
		if f.blocks[b].guarded != nil {
			exits = append(exits, b)
		}
		for _, next := range exits {
			if i := slices.IndexFunc(f.blocks[next].holds, func(held int) bool { return blocks[held] }); i >= 0 {
				return f.blocks[next].holds[i]
			}
		}
	}
	return -1
}

func (k *linker) weigh(r *region, blocks map[int]bool) {
	var calls []call
	for _, b := range sorted(blocks) {
		r.size, calls = r.size+r.site.f.blocks[b].size, append(calls, r.site.f.blocks[b].calls...)
	}
	for _, c := range k.reached(calls) {
		f := k.function(c.slot)
		r.size += f.size
		r.heavy = r.heavy || k.isRecursive(f) || slices.ContainsFunc(f.sites, func(s *Site) bool { return s.isLoop })
	}
}
