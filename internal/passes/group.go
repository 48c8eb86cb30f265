package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// group makes a task the work of a group of threads:
//
//	sum = var 0                        part = var 0
//	lanes i in [0, n) {                for i in [thread, n) step 256 { part += x[i] }
//	  accumulate add sum, x[i]         shared[thread] = part
//	}                                  barrier, and every thread adds up shared
//	y[task] = sum                      if thread == 0 { y[task] = sum }
//
// A crew says which loops the threads share. Outside those, every thread holds the same values, so all of
// them reach each Barrier. What changes memory there is left to the first thread, which hands on its results.
//
// A task whose Scratch does not fit in shared memory is run by one thread. A kernel
// that has a Group already was written for one, and only has its loops made plain.
func group(k *ir.Kernel, target Target) *ir.Kernel {
	if k.Group > 0 {
		return ir.Rewrite(k, shorten)
	}
	grouped := withoutUnread(newCrew(k, target).write())
	fits := grouped.SharedBytes() <= target.SharedBytes-ir.SharedAlignment // reportStops may need a flag
	if !fits || target.PlainBarriers && hasBarrierInBranch(reportStops(grouped, target)) {
		return newCrew(k, Target{Group: 1}).write()
	}
	return grouped
}

// hasBarrierInBranch counts a loop that may have no turns, since compilers put a branch around one.
func hasBarrierInBranch(k *ir.Kernel) (found bool) {
	k.Body.Walk(func(v *ir.Value) {
		branches := v.Op == ir.If || v.Op == ir.While || v.Op == ir.For && (v.Args[0].Op != ir.Const || v.Args[1].Op != ir.Const)
		found = found || branches && has(v, func(inner *ir.Value) bool { return inner.Op == ir.Barrier })
	})
	return found
}

type grouper struct {
	*ir.Copier
	*crew
	buffers map[*ir.Buffer]*ir.Buffer
	parts   map[*ir.Value]*ir.Value // by variable, the running thread's share of a reduction
	staging map[staging]*ir.Buffer
	held    map[*ir.Buffer][]element
	backlog backlog
}

// A staging names the Shared buffer through which threads pass values of one kind, for one purpose.
type staging struct {
	kind    ir.Kind
	reduces bool
}

func (c *crew) write() *ir.Kernel {
	b := ir.NewBuilder(c.source.Name)
	g := &grouper{
		crew: c, buffers: map[*ir.Buffer]*ir.Buffer{}, parts: map[*ir.Value]*ir.Value{},
		staging: map[staging]*ir.Buffer{}, held: map[*ir.Buffer][]element{},
	}
	g.Copier = &ir.Copier{Builder: b, Rule: g.inOneThread}
	k := b.Kernel()
	k.Params, k.Tuned, k.Group = c.source.Params, c.source.Tuned, c.threads
	for _, buf := range c.source.Buffers {
		switch {
		case buf.Space != ir.Scratch:
			g.buffers[buf], k.Buffers = buf, append(k.Buffers, buf)
		case c.common[buf]:
			g.buffers[buf] = b.Shared(buf.Elem, buf.Len)
		case c.accesses[buf] != nil:
			g.buffers[buf] = b.Scratch(buf.Elem, buf.Len)
		}
	}
	if c.threads == 1 {
		g.CopyBlock(c.source.Body)
	} else {
		g.together(c.source.Body)
	}
	return k
}

// inOneThread is the rule for code in which threads have nothing to do with each other.
func (g *grouper) inOneThread(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
	if v.Op == ir.Accumulate && g.parts[v.Args[0]] != nil && g.dealer(v) != nil {
		part := g.parts[v.Args[0]]
		c.Set(part, c.Op(ir.Op(v.Imm), c.Get(part), c.Of(v.Args[1])))
		return nil, true
	}
	if v.Buffer == nil {
		return shorten(c, v)
	}
	buf, args := g.buffers[v.Buffer], c.Args(v)
	switch {
	case v.Op == ir.Load:
		return g.move(v, v.Type, args[0], nil), true
	case v.Op == ir.Store:
		g.move(v, v.Type, args[0], args[3])
		return nil, true
	case buf.Space != ir.Scratch && v.Op != ir.Update:
		return c.Effect(v.Op, v.Type, v.Imm, buf, args...), true
	case buf.Space != ir.Scratch && g.dealer(v) != nil:
		return c.Atomic(ir.Op(v.Imm), buf, args[0], args[1]), true
	}
	old := c.LoadAs(v.Type.Kind, buf, args[0])
	switch v.Op {
	case ir.Swap:
		c.Store(buf, args[0], c.Select(c.Op(ir.Eq, old, args[1]), args[2], old))
	case ir.Atomic, ir.Update:
		c.Store(buf, args[0], c.Op(ir.Op(v.Imm), old, args[1]))
	}
	return old, true
}

// together writes a block that all the threads enter.
func (g *grouper) together(blk *ir.Block) {
	isForOneThread := func(v *ir.Value) bool { return has(v, g.needsOneThread) }
	for rest := blk.Values; len(rest) > 0; {
		n := 1
		switch v := rest[0]; {
		case g.joint[v]:
			g.jointly(v)
		case isForOneThread(v):
			for i := 1; i < len(rest) && !g.joint[rest[i]]; i++ {
				if isForOneThread(rest[i]) {
					n = i + 1
				}
			}
			isLast := blk == g.source.Body && !slices.ContainsFunc(rest[n:], func(v *ir.Value) bool { return !v.Op.IsPure() })
			g.solo(rest[:n], isLast)
		default:
			g.note(g.touchesOf(rest[:1], false))
			g.Copy(v)
		}
		rest = rest[n:]
	}
}

// jointly writes a shared loop, or a loop or branch around one.
func (g *grouper) jointly(v *ir.Value) {
	reductions := slices.DeleteFunc(g.reductions(v), func(a *ir.Value) bool { return g.parts[a.Args[0]] != nil })
	for _, a := range reductions {
		t := a.Args[0].Type
		g.parts[a.Args[0]] = g.Var(g.Word(t, ir.Op(a.Imm).Identity(t.Kind)))
	}
	switch touches := g.touchesOf([]*ir.Value{v}, false); {
	case g.dealt[v] != nil:
		g.note(touches)
		g.share(g.dealt[v])
	case v.Op == ir.If:
		before, after := g.backlog, g.backlog
		g.Like(v, v.Type, g.Args(v), nil, func(blk *ir.Block) {
			g.backlog = before
			g.together(blk)
			after = after.union(g.backlog)
		})
		g.backlog = after
	default:
		g.await(touches, nil) // once, rather than in every turn
		g.repeat(v)
	}
	for _, a := range reductions {
		op, variable := ir.Op(a.Imm), g.Of(a.Args[0])
		g.Set(variable, g.Op(op, g.Get(variable), g.reduce(op, g.Get(g.parts[a.Args[0]]))))
		delete(g.parts, a.Args[0])
	}
}

// repeat writes a loop whose turns the threads take together. A turn ends with a Barrier if the next could overtake it.
func (g *grouper) repeat(loop *ir.Value) {
	before, head := g.backlog, new([]*touch)
	g.Like(inOrder(loop), loop.Type, g.Args(loop), func(_, i *ir.Value) { g.Define(loop, i) }, func(blk *ir.Block) {
		g.backlog.heads = append(slices.Clip(before.heads), head)
		g.together(blk)
		own := slices.DeleteFunc(slices.Clone(g.backlog.touches), func(t *touch) bool { return slices.Contains(before.touches, t) })
		if turns, _ := extent(loop); turns > 1 {
			g.backlog.touches = own
			g.await(*head, loop)
		}
	})
	// Outside the loop, an address that moves with it says nothing of which thread had an element.
	for _, t := range g.backlog.touches {
		if t.byTurn != nil && g.dependsOn(*t.byTurn, loop) {
			t.byTurn = nil
		}
	}
	g.backlog = before.union(g.backlog)
}

// solo has the first thread run some statements, and tell the others what they need of the results.
func (g *grouper) solo(statements []*ir.Value, isLast bool) {
	inside := map[*ir.Value]bool{}
	var own, results []*ir.Value
	for _, v := range statements {
		if (v.Op.IsPure() || v.Op == ir.Var) && !slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return inside[a] }) {
			g.Copy(v)
			continue
		}
		own = append(own, v)
		walk(v, func(inner *ir.Value) { inside[inner] = true })
	}
	for _, v := range own {
		for _, result := range append(changedAround(v), v) {
			if !slices.Contains(results, result) && slices.ContainsFunc(g.users[result], func(u *ir.Value) bool { return !inside[u] }) {
				results = append(results, result)
			}
		}
	}
	touches, slots := g.touchesOf(own, true), map[*ir.Buffer]int{}
	places := make([]*ir.Value, len(results))
	var reads []*touch
	for n, result := range results {
		buf := g.stage(result.Type.Kind, false)
		places[n] = g.Index(slots[buf])
		slots[buf]++
		buf.Len = max(buf.Len, slots[buf])
		touches = append(touches, &touch{Value: &ir.Value{Op: ir.Store, Buffer: buf}, alone: true})
		reads = append(reads, &touch{Value: &ir.Value{Op: ir.Load, Buffer: buf}})
	}
	g.note(touches)
	g.If(g.With(ir.Eq, g.Thread(), 0), func() {
		for _, v := range own {
			g.Copy(v)
		}
		for n, result := range results {
			x := g.Of(result)
			if result.Op == ir.Var {
				x = g.Get(x)
			}
			g.put(g.stage(result.Type.Kind, false), places[n], x)
		}
	}, nil)
	// What follows a check may rely on it, so the others wait to hear.
	if len(results) > 0 || !isLast && slices.ContainsFunc(own, func(v *ir.Value) bool { return has(v, isCheck) }) {
		g.barrier()
	}
	g.note(reads)
	for n, result := range results {
		switch x := g.take(g.stage(result.Type.Kind, false), places[n], result.Type.Kind); {
		case result.Op != ir.Var:
			g.Define(result, x)
		case inside[result]:
			g.Define(result, g.Var(x))
		default:
			g.Set(g.Of(result), x)
		}
	}
}

// stage returns the buffer for passing on values of a kind. Short ones take a word each, which any device can store.
func (g *grouper) stage(k ir.Kind, reduces bool) *ir.Buffer {
	if k.Size() < 4 {
		k = ir.Int32
	}
	key := staging{k, reduces}
	if g.staging[key] == nil {
		g.staging[key] = g.Shared(k, 0)
	}
	return g.staging[key]
}

func (g *grouper) put(buf *ir.Buffer, at, x *ir.Value) {
	g.Store(buf, at, Target{}.cast(g.Builder, x, x.Type.Kind, buf.Elem))
}

func (g *grouper) take(buf *ir.Buffer, at *ir.Value, k ir.Kind) *ir.Value {
	return Target{}.cast(g.Builder, g.Load(buf, at), buf.Elem, k)
}

// reduce combines an x from each thread, in the same order for all of them. A few threads
// first combine a column each. Two Barriers are enough even for reductions that follow each other.
func (g *grouper) reduce(op ir.Op, x *ir.Value) *ir.Value {
	buf, columns := g.stage(x.Type.Kind, true), 1
	for 4*columns*columns <= g.threads {
		columns *= 2
	}
	buf.Len = g.threads + columns
	var fold func(first *ir.Value, count, step int) *ir.Value
	fold = func(first *ir.Value, count, step int) *ir.Value {
		if count == 1 {
			return g.take(buf, first, x.Type.Kind)
		}
		return g.Op(op, fold(first, count/2, step), fold(g.With(ir.Add, first, int64(count/2*step)), count/2, step))
	}
	g.put(buf, g.Thread(), x)
	g.barrier()
	g.If(g.With(ir.Lt, g.Thread(), int64(columns)), func() {
		g.put(buf, g.With(ir.Add, g.Thread(), int64(g.threads)), fold(g.Thread(), g.threads/columns, columns))
	}, nil)
	g.barrier()
	return fold(g.Index(g.threads), columns, 1)
}
