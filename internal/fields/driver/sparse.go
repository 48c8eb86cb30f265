package driver

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/fields/routine"
	"github.com/kiln-nb/kiln/internal/ir"
)

// A survey is where a launch finds the active blocks of a sparse Range.
type survey struct {
	list   memory
	blocks slot
}

// survey adds the steps that survey each sparse Range in a loop, and the loop itself if it is one.
func (s *schedule) survey(loop *ir.Value) {
	for _, v := range s.whole(loop) {
		if s.isSparseRange(v) {
			s.surveyOne(v)
		}
	}
}

func (s *schedule) surveyOne(loop *ir.Value) {
	if _, ok := s.surveys[loop]; !ok {
		s.surveys[loop] = survey{s.newMemory(), s.newSlot()}
	}
	to, root := s.surveys[loop], s.Action(loop).Root
	s.add(func(f *frame) error {
		list, blocks := f.Fields[root.Number].Survey()
		f.memories[to.list] = list
		f.set(to.blocks, blocks)
		return nil
	})
}

// visit writes the turns of a sparse Range for some of its blocks.
func (w *writer) visit(loop *ir.Value, blocks span, lanes bool, body func(block *ir.Value, index []*ir.Value)) {
	w.loops([]span{blocks}, noLanes, true, func(block []*ir.Value) {
		w.cells.Visit(w.Action(loop).Root.Layout, w.buffer(w.surveys[loop].list), block[0], lanes, func(index []*ir.Value) {
			body(block[0], index)
		})
	})
}

// visitAll writes all the turns of a sparse Range, in order.
func (w *writer) visitAll(loop *ir.Value, body func(index []*ir.Value)) {
	w.visit(loop, span{lo: w.Index(0), hi: w.index(w.surveys[loop].blocks)}, false, func(_ *ir.Value, index []*ir.Value) { body(index) })
}

// outdatesSurvey reports whether the loop may change which cells a sparse Range inside it has to visit.
func (f *facts) outdatesSurvey(loop *ir.Value) bool {
	surveyed, changed := map[memory]bool{}, map[memory]bool{}
	for _, v := range f.inside(loop) {
		if f.isSparseRange(v) {
			surveyed[memoryOf(f.Action(v).Root)] = true
		} else if f.is(v, routine.Write, routine.Update, routine.Activate, routine.Deactivate, routine.Append) && f.Action(v).Root.IsSparse() {
			changed[memoryOf(f.Action(v).Root)] = true
		}
	}
	for m := range surveyed {
		if changed[m] {
			return true
		}
	}
	return false
}

// needsGoForEachCell reports whether a sparse Range that runs in order cannot be one launch.
func (f *facts) needsGoForEachCell(loop *ir.Value) bool {
	return f.outdatesSurvey(loop) || slices.ContainsFunc(f.inside(loop), func(v *ir.Value) bool {
		return f.is(v, routine.Declare) && !f.fitsScratch(v)
	})
}

// walkCells has a launch list the active cells' indices, and Go run the loop over them.
func (s *schedule) walkCells(loop *ir.Value) {
	s.surveyOne(loop)
	list, room, needed := s.newMemory(), s.newSlot(), s.newSlot()
	write := func(w *writer) {
		next := w.Var(w.Index(0))
		w.visitAll(loop, func(index []*ir.Value) {
			for _, i := range index {
				at := w.Get(next)
				w.If(w.Op(ir.Lt, at, w.index(room)), func() { w.storeWord(list, at, i) }, nil)
				w.Set(next, w.With(ir.Add, at, 1))
			}
		})
		w.save(needed, w.Get(next))
	}
	var l *launch
	s.onHost(func() { l = s.newLaunch("cells", s.Action(loop).Pos, nil, write) })
	body, index := s.block(loop.Body), s.axisSlots(loop)
	s.add(func(f *frame) error {
		var indices []uint64
		for size := 0; ; size = int(f.words[needed]) { // the first launch only counts
			indices = make([]uint64, size)
			f.memories[list] = wrapWords(indices)
			f.set(room, size)
			if err := l.run(f, 1, tally{}); err != nil {
				return err
			}
			if size == int(f.words[needed]) {
				break
			}
		}
		for cell := range slices.Chunk(indices, len(index)) {
			for axis, i := range cell {
				f.words[index[axis]] = i
			}
			if err := body.turn(f); err != nil {
				return err
			}
		}
		return nil
	})
}
