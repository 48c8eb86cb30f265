// Package passes turns the IR that front ends write into the smaller IR that devices run.
//
// What comes out has no Cast, Lanes or Accumulate; no Float16 or BFloat16; no
// transcendental that is not Native; and Bool only in Const, Splat, Half, Join,
// And, Or, Xor, Not, Any, variables, conditions, masks and the results of comparisons.
package passes

import (
	"fmt"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A Target is what passes may know about a device.
type Target struct {
	VectorBytes int // the width of its vectors; zero keeps everything scalar
	// PaysPerLane is set where vectors are emulated: a short loop is then better off with
	// few lanes, of any number, a mask costs less than a second copy of a loop, and there is ir.Fold.
	PaysPerLane bool
	Repacks     bool // it has ir.Repack

	// Group is the most threads in a work group, or zero if a task is one thread. Where it is set, a Lanes
	// loop is shared among the group, and VectorBytes is only the widest load or store of one thread.
	Group       int
	SharedBytes int // for each work group
	// PlainBarriers is set if its compiler gets a Barrier inside a branch wrong. A task that needs one is run by one thread.
	PlainBarriers bool
	// Only32Bits is set if it has no kinds but Bool, Int32, Uint32 and Float32, and atomics only on those
	// integers. Other integers, and atomics on floats, are then emulated.
	Only32Bits bool
}

func isGrouped(t Target) bool { return t.Group > 0 }
func isSolo(t Target) bool    { return t.Group == 0 }

func hasOnlyWords(t Target) bool { return t.Only32Bits }

var pipeline = []struct {
	name  string
	run   func(*ir.Kernel, Target) *ir.Kernel
	after string
	naive bool              // it is skipped for a kernel that is Tuned
	only  func(Target) bool // if not nil, the devices that it is for
	// refuse, if set, says why the device cannot run a kernel that has come this far.
	refuse func(*ir.Kernel, Target) error
}{
	{name: "forward", run: forward, naive: true},
	{name: "prune variables", run: prune, after: "forward", naive: true},
	{name: "load early", run: loadEarly, after: "prune variables", naive: true}, // stops at a Set
	{name: "apply ranges", run: applyRanges, after: "load early", naive: true},  // which repeats Bounds
	{name: "forward again", run: forward, after: "apply ranges", naive: true},   // branches are cheaper without their Bounds
	{name: "prune again", run: prune, after: "forward again", naive: true},      // dead code would sway the vectoriser
	{name: "lockstep", run: lockstep, after: "prune again", naive: true, only: isSolo},
	{name: "carry", run: carry, after: "prune again", naive: true},
	{name: "hoist bounds", run: hoistBounds, after: "prune again", naive: true, only: isSolo},
	{name: "legalise", run: legalise},
	{name: "expand maths", run: expandMaths, after: "legalise"},              // has no 16-bit versions
	{name: "vectorise", run: vectorise, after: "expand maths", only: isSolo}, // picks lanes by the widest type in a loop
	{name: "split", run: split, after: "vectorise", naive: true, only: isSolo},
	{name: "scalarise", run: scalarise, after: "legalise", only: isGrouped},
	{name: "collapse", run: collapse, after: "scalarise", only: isGrouped},
	{name: "group", run: group, after: "collapse", only: isGrouped},
	{name: "report stops", run: reportStops, after: "group", only: isGrouped},              // must know the Barriers
	{name: "prune", run: prune, after: "vectorise"},                                        // which leaves unused scalars behind
	{name: "narrow", run: narrow, after: "prune", only: hasOnlyWords, refuse: beyondWords}, // dead code must not be refused
}

// Run applies every pass, and verifies what each was given and gave.
func Run(k *ir.Kernel, target Target) (*ir.Kernel, error) {
	return Watch(k, target, func(string, *ir.Kernel) {})
}

// Watch is Run that shows observe the kernel after each pass that applies, whether or not that changed it.
func Watch(k *ir.Kernel, target Target, observe func(pass string, after *ir.Kernel)) (*ir.Kernel, error) {
	if err := ir.Verify(k); err != nil {
		return nil, fmt.Errorf("a bug in Kiln: kernel %s was built wrongly: %w", k.Name, err)
	}
	for _, p := range pipeline {
		if p.naive && k.Tuned || p.only != nil && !p.only(target) {
			continue
		}
		if p.refuse != nil {
			if err := p.refuse(k, target); err != nil {
				return nil, err
			}
		}
		before := k
		if k = p.run(k, target); k != before {
			if err := ir.Verify(k); err != nil {
				return nil, fmt.Errorf("a bug in Kiln: pass %q broke kernel %s: %w", p.name, k.Name, err)
			}
		}
		observe(p.name, k)
	}
	k.Tuned = true // k is the passes' own copy by now
	return k, nil
}
