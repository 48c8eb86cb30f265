package passes

import (
	"math/bits"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	// A thread that takes a quad of consecutive turns moves their elements at once.
	quad, quadBytes = 4, 16
	// longestQuad is the longest body that is worth four copies.
	longestQuad = 600
	// A thread's turns are written out if they are no more than mostUnrolled, and make no more than longestUnrolled instructions.
	mostUnrolled, longestUnrolled = 8, 2000
)

// A dealing says how the turns of one Lanes loop go to the threads. Neighbouring turns, or quads, go to neighbouring threads.
type dealing struct {
	loop  *ir.Value
	width int64 // 1 or quad
	size  int64 // of the body

	// Quads start where the turn plus phase is a multiple of four.
	phase   address
	shifted bool               // that may not be the first turn
	same    map[*ir.Value]bool // what the turns of a quad agree on; they run such loops and branches together
	ramps   map[*ir.Value]bool // remainders that count from a multiple of four through a quad
	wide    map[*ir.Value]bool // the loads and stores of four neighbours
}

func (c *crew) deal(loop *ir.Value, target Target) *dealing {
	single := &dealing{loop: loop, width: 1}
	loop.Body.Walk(func(*ir.Value) { single.size++ })
	// A turn that waits for another must not be in step with it.
	hinders := func(v *ir.Value) bool { return v.Op == ir.While || v.Op == ir.Swap || c.private[v.Buffer] }
	if turns, _ := extent(loop); target.VectorBytes < quadBytes || turns < quad*warp || single.size > longestQuad || has(loop, hinders) {
		return single
	}
	d := *single
	d.width, d.phase = quad, address{}.plus(addressOf(loop.Args[0]), -1)
	if d.pays(c) {
		return &d
	}
	// A stencil's rows start anywhere, so the quads are fitted to its first store.
	at := slices.IndexFunc(loop.Body.Values, func(v *ir.Value) bool { return v.Op == ir.Store })
	if at < 0 {
		return single
	}
	d.phase, d.shifted = addressOf(loop.Body.Values[at].Args[0]).without(loop), true
	if slices.ContainsFunc(d.phase.ordered(), func(term *ir.Value) bool { return c.within(term, loop) }) || !d.pays(c) {
		return single
	}
	return &d
}

// pays works out what a quad's turns have in common, and reports whether enough of their accesses are wide.
// The others are worse off than before, since neighbouring threads are then four elements apart.
func (d *dealing) pays(c *crew) bool {
	d.same, d.ramps, d.wide = map[*ir.Value]bool{}, map[*ir.Value]bool{}, map[*ir.Value]bool{}
	isSame := func(v *ir.Value) bool { return d.same[v] || !c.within(v, d.loop) }
	gain := 0
	var scan func(blk *ir.Block)
	scan = func(blk *ir.Block) {
		if blk == nil {
			return
		}
		for _, v := range blk.Values {
			agreed := !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !isSame(a) })
			switch {
			case agreed && (v.Op.IsPure() || v.Op == ir.Load || v.Op == ir.Poll || isCheck(v) || v.Body != nil):
				d.same[v] = true
				scan(v.Body)
				scan(v.Else)
			case (v.Op == ir.Div || v.Op == ir.Rem) && v.Args[1].Op == ir.Const && v.Args[1].Imm%quad == 0 && isNatural(v) && d.isRamp(v.Args[0], isSame):
				d.same[v], d.ramps[v] = v.Op == ir.Div, v.Op == ir.Rem
			case (v.Op == ir.Load || v.Op == ir.Store) && (v.Buffer.Space == ir.Argument || c.common[v.Buffer]) && d.isRamp(v.Args[0], isSame):
				d.wide[v] = true
				gain += 2
			default:
				walk(v, func(inner *ir.Value) {
					if inner.Op.Writes() {
						gain -= 2 * quad
					} else if inner.Op == ir.Load && inner.Buffer.Space != ir.Table {
						gain--
					}
				})
			}
		}
	}
	scan(d.loop.Body)
	return gain > 0
}

// isRamp reports whether, through a quad, index counts up from a multiple of four.
func (d *dealing) isRamp(index *ir.Value, isSame func(*ir.Value) bool) bool {
	a := addressOf(index).plus(address{}, 0)
	moving := slices.DeleteFunc(a.ordered(), isSame)
	if len(moving) != 1 || a.terms[moving[0]] != 1 {
		return false
	}
	rest := a.without(moving[0])
	if moving[0] == d.loop {
		return rest.plus(d.phase, -1).isMultiple(quad, reach)
	}
	return d.ramps[moving[0]] && rest.isMultiple(quad, reach)
}

// isEven reports whether no turn is left over from the quads.
func (d *dealing) isEven() bool { return !d.shifted && spanOf(d.loop).isMultiple(d.width, reach) }

func (d *dealing) threadsWanted() int {
	turns, exact := extent(d.loop)
	parts := int(max(1, (turns+d.width-1)/d.width))
	if exact && parts > usualGroup*mostUnrolled && parts <= 4*usualGroup*mostUnrolled {
		return 1 << bits.Len(uint((parts-1)/mostUnrolled))
	}
	return min(max(warp, 1<<bits.Len(uint(parts-1))), usualGroup)
}

// share writes the running thread's turns of a loop.
func (g *grouper) share(d *dealing) {
	loop, stride := d.loop, int64(g.threads)*d.width
	lo, hi := g.Of(loop.Args[0]), g.Of(loop.Args[1])
	single := func(i *ir.Value) {
		g.Define(loop, i)
		g.CopyBlock(loop.Body)
	}
	turn, own := single, g.With(ir.Mul, g.Thread(), d.width)
	if d.width == quad {
		turn = func(i *ir.Value) { g.writeQuad(d, i) }
	}
	if !d.isEven() {
		count, head := g.With(ir.Max, g.Sub(hi, lo), 0), g.Index(0)
		if d.shifted {
			head = g.Op(ir.Min, count, g.With(ir.And, g.Op(ir.Neg, g.Add(lo, g.valueOf(d.phase))), quad-1))
		}
		tail := g.With(ir.And, g.Sub(count, head), quad-1)
		first, last := g.Add(lo, head), g.Sub(hi, tail)
		g.For(g.Thread(), g.Add(head, tail), g.threads, func(n *ir.Value) {
			single(g.Add(n, g.Select(g.Op(ir.Lt, n, head), lo, g.Sub(last, head))))
		})
		lo, hi = first, last
	}
	turns, exact := extent(loop)
	rounds := (turns + stride - 1) / stride
	if rounds > 1 && (!exact || !d.isEven() || rounds > mostUnrolled || rounds*d.width*d.size > longestUnrolled) {
		if exact && d.isEven() && turns%stride == 0 { // a compiler can unroll this
			g.For(g.Index(0), g.Index(int(turns)), int(stride), func(from *ir.Value) { turn(g.Add(g.Add(lo, own), from)) })
		} else {
			g.For(g.Add(lo, own), hi, int(stride), turn)
		}
		return
	}
	for round := range rounds {
		i, inside := g.With(ir.Add, g.Add(lo, own), round*stride), g.True()
		if !exact || !d.isEven() || (round+1)*stride > turns {
			inside = g.Op(ir.Lt, i, hi)
		}
		g.If(inside, func() { turn(i) }, nil)
	}
}

func (g *grouper) valueOf(a address) *ir.Value {
	sum := g.Index(int(a.offset))
	for _, term := range a.ordered() {
		sum = g.Add(sum, g.With(ir.Mul, g.Convert(g.Of(term), ir.Index), a.terms[term]))
	}
	return sum
}

// writeQuad writes four turns from first on, in step with each other.
func (g *grouper) writeQuad(d *dealing, first *ir.Value) {
	var turns [quad]*ir.Copier
	for n := range turns {
		turns[n] = &ir.Copier{Builder: g.Builder, Rule: g.Rule, Outside: g.Of}
		turns[n].Define(d.loop, g.With(ir.Add, first, int64(n)))
	}
	define := func(v, copied *ir.Value) {
		for _, turn := range turns {
			turn.Define(v, copied)
		}
	}
	var write func(blk *ir.Block)
	write = func(blk *ir.Block) {
		for _, v := range g.loadsFirst(blk) {
			switch {
			case d.same[v] && v.Body != nil:
				g.Like(inOrder(v), v.Type, turns[0].Args(v), func(_, i *ir.Value) { define(v, i) }, write)
			case d.same[v]:
				turns[0].Copy(v)
				define(v, turns[0].Of(v))
			case d.wide[v]:
				g.moveQuad(v, turns[:])
			default:
				for _, turn := range turns {
					turn.Copy(v)
				}
			}
		}
	}
	write(d.loop.Body)
}

// loadsFirst returns a block's instructions, with the loads that need not wait moved to the front. A
// compiler would leave them behind any branch, and a thread would then wait for memory once for each.
func (c *crew) loadsFirst(blk *ir.Block) []*ir.Value {
	var first, rest []*ir.Value
	late := map[*ir.Value]bool{}
	for n, v := range blk.Values {
		if has(v, isCheck) {
			return slices.Concat(first, rest, blk.Values[n:])
		}
		movable := v.Op == ir.Load && !c.written[v.Buffer] || v.Op.IsPure() && v.Type.IsInt()
		if late[v] = !movable || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return late[a] }); late[v] {
			rest = append(rest, v)
		} else {
			first = append(first, v)
		}
	}
	return append(first, rest...)
}

func (g *grouper) moveQuad(v *ir.Value, turns []*ir.Copier) {
	lanes := min(quad, quadBytes/dataKind(v).Size())
	for part := range slices.Chunk(turns, lanes) {
		index := part[0].Of(v.Args[0])
		if v.Op == ir.Store {
			var values []*ir.Value
			for _, turn := range part {
				values = append(values, turn.Of(v.Args[3]))
			}
			g.move(v, v.Type, index, g.Together(values))
			continue
		}
		for n, x := range g.Apart(g.move(v, ir.Type{Kind: v.Type.Kind, Lanes: lanes}, index, nil)) {
			part[n].Define(v, x)
		}
	}
}
