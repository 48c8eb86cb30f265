package driver

import (
	"cmp"
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/fields/storage"
	"github.com/kiln-nb/kiln/internal/ir"
)

const (
	// mostPrivate is how many bytes of local arrays one thread of a work group may have.
	mostPrivate = 8 << 10
	// More shared memory than this for a group's bins would leave room for too few groups.
	mostBinBytes = 16 << 10
	// A loop that gives each thread more turns than this goes to the host, if the device could not be interrupted.
	mostUnstoppable = 1 << 14
)

// A groupedLoop is a parallelLoop whose tasks are work groups. Its own turns are always the Lanes loop.
type groupedLoop struct {
	*parallelLoop
	totals []*groupTotals
	bins   []*groupBins
	// The second has the bins, and is nil if there are none.
	plain, binned *groupedLaunch
}

type groupedLaunch struct {
	*launch
	tiling *tiling
}

// groupTotals is each group's part of what a loop combines into a variable. Go folds them in order,
// so floats give the same result every time, and integers need no atomics of their width.
type groupTotals struct {
	action *ir.Value
	fold   instruction
	memory memory
}

// groupBins is a small target of scattered updates, of which each group has a copy in its shared memory.
type groupBins struct {
	*privateCopies
	capacity int // in elements
}

// suitsGroups reports whether a thread of a work group has room for the local arrays in some instructions.
func (f *facts) suitsGroups(values ...*ir.Value) bool {
	total := 0
	for _, v := range f.whole(values...) {
		if f.is(v, routine.Declare) {
			if !f.fitsScratch(v) {
				return false
			}
			size, _ := f.declaredSize(v, int(v.Args[0].Imm), mostScratch)
			total += size
		}
	}
	return total <= mostPrivate
}

// spreadOverGroups returns a step that does the loop, unless it finds that the device cannot.
func (s *schedule) spreadOverGroups(loop *ir.Value) attempt {
	g := &groupedLoop{parallelLoop: &parallelLoop{schedule: s, device: s.device, loop: loop}}
	axes := loop.Args
	if s.isSparseRange(loop) {
		cells := derive(func(c *ir.Copier) *ir.Value { return c.Index(s.Action(loop).Root.Layout.BlockCells()) })
		axes, g.lengths = []*ir.Value{nil, cells}, []*formula{{result: scalar{s.surveys[loop].blocks, ir.Int64}}, s.formula(cells)}
	} else {
		g.lengths = s.formulas(axes...)
	}
	s.flush()
	s.importsOf(loop)
	g.cost = s.costOf(loop)
	gathered := s.gatherable(loop)
	for _, v := range gathered {
		if s.is(v, routine.Combine) {
			variable := s.scalarOf(v.Args[0])
			fold := instruction{op: s.Action(v).GatherOp(), args: []scalar{variable}, result: variable}
			g.totals = append(g.totals, &groupTotals{v, fold, s.newMemory()})
		}
	}
	g.planBins()

	add := func(bins []*groupBins) *groupedLaunch {
		l := &groupedLaunch{tiling: s.newTiling(axes, slices.ContainsFunc(s.inside(loop), isLoop), len(gathered)+len(bins) > 0)}
		l.launch = s.newLaunch("loop", s.Action(loop).Pos, []*ir.Value{loop}, func(w *writer) { g.write(w, l.tiling, bins) })
		return l
	}
	if len(g.bins) == 0 {
		g.plain = add(nil)
	} else {
		g.binned = add(g.bins)
		s.later(func() { g.plain = add(nil) })
	}
	return g.run
}

func (g *groupedLoop) planBins() {
	g.findCopies()
	caps := g.device.Caps
	room := min(caps.SharedBytes/2, mostBinBytes) // sums need some too
	var unknown []*groupBins
	for _, c := range g.copies {
		size, layout := c.kind.Size(), g.Action(c.actions[0]).Root.Layout
		switch {
		case size < 4 || size > 4 && caps.LacksWideAtomics:
		case layout == nil:
			unknown = append(unknown, &groupBins{privateCopies: c})
		case layout.TreeBytes <= room && layout.TreeBytes >= size:
			room -= layout.TreeBytes
			g.bins = append(g.bins, &groupBins{c, layout.TreeBytes / size})
		}
	}
	for _, b := range unknown {
		if b.capacity = room / len(unknown) / b.kind.Size(); b.capacity > 0 {
			g.bins = append(g.bins, b)
		}
	}
	for _, b := range g.bins {
		b.elements = g.newSlot()
	}
}

// binsPay reports whether every target fits its bins, and has enough updates to pay for merging them.
func (g *groupedLoop) binsPay(f *frame, work tally, groups int) bool {
	all := 0
	for _, b := range g.bins {
		elements := f.memories[b.target].Reserved() / b.kind.Size()
		if elements > b.capacity {
			return false
		}
		f.set(b.elements, elements)
		all += elements
	}
	return float64(groups*all) <= work.updates*elementsPerUpdate+fewElements
}

func (g *groupedLoop) run(f *frame) (done bool, err error) {
	var room [mostAxes]int
	lengths := room[:len(g.lengths)]
	if !g.measure(f, lengths) {
		return true, nil
	}
	work, l := g.cost.total(f), g.binned
	if l == nil || !g.binsPay(f, work, l.tiling.cut(f, lengths)) {
		l = g.plain
	}
	groups := l.tiling.cut(f, lengths)
	if g.device.Caps.Unstoppable && l.tiling.turnsOfThread(lengths, groups) > mostUnstoppable {
		return false, nil
	}
	parts := make([]uint64, groups*len(g.totals))
	for i, t := range g.totals {
		f.memories[t.memory] = storage.Blank(bytesOf(parts[i*groups:][:groups]), 0)
		defer f.memories[t.memory].Forget()
	}
	if done, err = l.try(f, groups, work); !done {
		return false, err
	}
	f.effort.parallel += work.ops
	for i, t := range g.totals {
		if err = cmp.Or(err, f.memories[t.memory].Fetch(groups*wordSize)); err != nil {
			break
		}
		t.foldInto(f, parts[i*groups:][:groups])
	}
	return true, err
}

func (t *groupTotals) foldInto(f *frame, parts []uint64) {
	variable := t.fold.result
	if variable.kind.IsFloat() {
		(&partialSums{variable: variable, op: t.fold.op}).fold(f, parts)
		return
	}
	for _, part := range parts {
		f.words[variable.slot] = t.fold.apply(f.read(variable.slot, variable.kind), variable.kind.Wrap(part), 0)
	}
}

// write writes one group's task.
func (g *groupedLoop) write(w *writer, t *tiling, bins []*groupBins) {
	w.task, w.alone = g.parallelLoop, false
	for _, total := range g.totals {
		w.totals[total.action] = total.memory
	}
	shared := make([]*ir.Buffer, len(bins))
	eachBin := func(do func(b *groupBins, bins *ir.Buffer, i, identity *ir.Value)) {
		for n, b := range bins {
			identity := w.Word(ir.Scalar(b.kind), b.op.Identity(b.kind))
			w.Lanes(w.Index(0), w.index(b.elements), func(i *ir.Value) { do(b, shared[n], i, identity) })
		}
	}
	for n, b := range bins {
		shared[n] = w.Scratch(b.kind, b.capacity)
		for _, v := range b.actions {
			w.binned[v] = shared[n]
		}
	}
	eachBin(func(_ *groupBins, bins *ir.Buffer, i, identity *ir.Value) { w.Store(bins, i, identity) })

	w.shareVariables(g.loop)
	w.supply(g.loop)
	w.sideBySide(g.loop, func() {
		if !w.isSparseRange(g.loop) {
			t.loops(w, w.indexLengths(g.loop), func(index []*ir.Value) { w.keyedTurn(g.loop, index, index) })
			return
		}
		survey, layout := w.surveys[g.loop], w.Action(g.loop).Root.Layout
		t.loops(w, []*ir.Value{w.index(survey.blocks), w.Index(layout.BlockCells())}, func(key []*ir.Value) {
			w.cells.VisitOne(layout, w.buffer(survey.list), key[0], key[1], func(index []*ir.Value) { w.keyedTurn(g.loop, key, index) })
		})
	})

	eachBin(func(b *groupBins, bins *ir.Buffer, i, identity *ir.Value) {
		// What was never updated may be of another kind, and must not be touched.
		x := w.Load(bins, i)
		w.If(w.Op(ir.Ne, x, identity), func() { w.Atomic(b.op, w.buffer(b.target), i, x) }, nil)
	})
}
