package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// mostHeld is how many loads and stores of one buffer a thread keeps for later loops.
const mostHeld = 2 * mostUnrolled

// keepsStill reports whether an element that a thread has loaded or stored in a shared loop keeps that value.
// It does if the buffer is never written, or only by one Store, in a loop that runs once and does not read it.
func (c *crew) keepsStill(buf *ir.Buffer) bool {
	if !c.written[buf] {
		return buf.Space == ir.Argument
	}
	first, rest := c.accesses[buf][0], c.accesses[buf][1:]
	loop := c.nesting[first]
	return c.common[buf] && first.Op == ir.Store && c.dealt[loop] != nil && c.nesting[loop] == nil &&
		!slices.ContainsFunc(rest, func(v *ir.Value) bool { return v.Op != ir.Load || c.within(v, loop) })
}

// move writes a Load, or a Store of x, unless the thread still holds what it would load. Where a
// row's loops are written out, this keeps the row in registers from one to the next.
func (g *grouper) move(v *ir.Value, t ir.Type, index, x *ir.Value) *ir.Value {
	buf, e := g.buffers[v.Buffer], element{addressOf(index).plus(address{}, 0), x}
	if x != nil {
		g.Store(buf, index, x)
	} else {
		for _, held := range g.held[buf] {
			if held.value.Type == t && held.equals(e.address) && g.Reaches(held.value) {
				return held.value
			}
		}
		e.value = g.Effect(ir.Load, t, 0, buf, index, g.Index(1), g.True())
	}
	// The stored value may reach further than the store does, so only what every thread has done is noted.
	if g.Here() == g.Kernel().Body && len(g.held[buf]) < mostHeld && g.dealer(v) != nil && g.keepsStill(v.Buffer) {
		g.held[buf] = append(g.held[buf], e)
	}
	return e.value
}

// withoutUnread drops the Shared buffers that are only stored to.
func withoutUnread(k *ir.Kernel) *ir.Kernel {
	read := map[*ir.Buffer]bool{}
	k.Body.Walk(func(v *ir.Value) { read[v.Buffer] = read[v.Buffer] || v.Op != ir.Store })
	isUnread := func(buf *ir.Buffer) bool { return buf != nil && buf.Space == ir.Shared && !read[buf] }
	if !slices.ContainsFunc(k.Buffers, isUnread) {
		return k
	}
	k = ir.Rewrite(k, func(_ *ir.Copier, v *ir.Value) (*ir.Value, bool) { return nil, isUnread(v.Buffer) })
	k.Buffers = slices.DeleteFunc(k.Buffers, isUnread)
	count := 0
	for _, buf := range k.Buffers {
		if buf.Space == ir.Shared {
			buf.Number = count
			count++
		}
	}
	return k
}
