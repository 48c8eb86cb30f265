package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A touch is an access to memory that the threads of a group have in common.
type touch struct {
	*ir.Value
	alone   bool     // the first thread makes it
	dealing *dealing // of the loop that it is in, if any
	// byTurn is its address in the loop's first turn plus the loop's own term, if that shows which thread has which element.
	byTurn *address
}

// A backlog is what threads may have done since the last Barrier.
type backlog struct {
	touches []*touch
	heads   []*[]*touch // for each loop whose turn began since then, what the turn has done
}

func (b backlog) union(other backlog) backlog {
	return backlog{merged(b.touches, other.touches), merged(b.heads, other.heads)}
}

func merged[T comparable](x, y []T) []T {
	return append(slices.Clip(x), slices.DeleteFunc(slices.Clone(y), func(e T) bool { return slices.Contains(x, e) })...)
}

func (c *crew) touchesOf(statements []*ir.Value, alone bool) (touches []*touch) {
	for _, statement := range statements {
		walk(statement, func(v *ir.Value) {
			if v.Buffer == nil || !c.isVisible(v.Buffer) {
				return
			}
			t := &touch{Value: v, dealing: c.dealt[c.dealer(v)]}
			if t.alone = alone || t.dealing == nil && c.needsOneThread(v); t.dealing != nil && t.dealing.isEven() {
				loop, a := t.dealing.loop, addressOf(v.Args[0])
				first := a.without(loop).plus(addressOf(loop.Args[0]), a.terms[loop])
				if a.terms[loop] != 0 && !c.dependsOn(first, loop) {
					first.terms[nil] = a.terms[loop]
					t.byTurn = &first
				}
			}
			touches = append(touches, t)
		})
	}
	return touches
}

// clash reports whether two threads may meet on an element, x coming before y. If across is not nil, they are in different turns of it.
func (c *crew) clash(x, y *touch, across *ir.Value) bool {
	switch {
	case x.Buffer != y.Buffer || !x.Op.Writes() && !y.Op.Writes() || x.alone && y.alone:
		return false
	case commute(x.Value, y.Value, c.used) && isAtomic(x) && isAtomic(y):
		return false
	case across != nil && x.Buffer.Space == ir.Argument && across.Op == ir.Lanes:
		return false
	case across != nil && x.Args != nil && y.Args != nil && sameElement(x.Value, y.Value) && c.movesOn(across, x.Args[0]):
		return false
	case x.byTurn == nil || y.byTurn == nil || across != nil && c.dependsOn(*x.byTurn, across):
		return true
	}
	return x.dealing.width != y.dealing.width || dataKind(x.Value).Size() != dataKind(y.Value).Size() || !x.byTurn.equals(*y.byTurn)
}

// isAtomic reports whether an update stays one: outside the shared loops, an Update is a load and a store.
func isAtomic(t *touch) bool { return t.Op == ir.Atomic || t.dealing != nil }

// await writes a Barrier if any of the touches must wait for the backlog.
func (g *grouper) await(touches []*touch, across *ir.Value) {
	for _, x := range g.backlog.touches {
		if slices.ContainsFunc(touches, func(y *touch) bool { return g.clash(x, y, across) }) {
			g.barrier()
			return
		}
	}
}

// note is await for touches that are about to be written.
func (g *grouper) note(touches []*touch) {
	g.await(touches, nil)
	g.backlog.touches = append(slices.Clip(g.backlog.touches), touches...)
	for _, head := range g.backlog.heads {
		*head = append(*head, touches...)
	}
}

func (g *grouper) barrier() {
	g.Barrier()
	g.backlog = backlog{}
}
