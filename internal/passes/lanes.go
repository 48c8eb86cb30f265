package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// alone writes a statement that runs lane by lane, or puts it off if nothing waits for its result.
func (w *widener) alone(v *ir.Value) {
	switch v.Op {
	case ir.If:
		w.under(w.running(w.vector(v.Args[0])), func() {
			w.Rarely(w.any(w.mask), func() { w.eachLane(singly(v.Body.Values)...) })
		})
	case ir.While:
		w.eachLane(bundle{v})
	default:
		w.waiting = append(w.waiting, v)
		if w.used[v] || v.Op == ir.Swap || len(w.waiting) == farthestMate {
			w.flush()
		}
	}
}

func singly(statements []*ir.Value) (all []bundle) {
	for _, v := range statements {
		all = append(all, bundle{v})
	}
	return all
}

// mustFollowWaiting reports whether v might see, or be seen by, a write that has been put off.
func (w *widener) mustFollowWaiting(v *ir.Value) bool {
	return v.Body != nil || v.Buffer != nil && slices.ContainsFunc(w.waiting, func(u *ir.Value) bool {
		switch {
		case u.Buffer != v.Buffer:
			return false
		case u.Op == ir.Store:
			return !w.areMates(u, v) || w.address(u).offset == w.address(v).offset || len(w.waiting) >= farthestMate
		}
		return v.Op == ir.Load || v.Op == ir.Store
	})
}

// flush writes all that has been put off.
func (w *widener) flush() {
	w.flushChecks()
	waiting := w.waiting
	w.waiting = nil
	w.eachLane(w.arrange(waiting)...)
}

// A spill is the scratch memory through which vectors enter and leave one loop over the lanes.
type spill struct {
	*widener
	places map[*ir.Value]*ir.Buffer // by vector, or by vector variable
	taken  map[ir.Type]int
	bases  []element
}

func (w *widener) newSpill() *spill {
	return &spill{widener: w, places: map[*ir.Value]*ir.Buffer{}, taken: map[ir.Type]int{}}
}

// place returns room for n vectors that nothing else in this spill has. A Bool is kept as a counter.
func (s *spill) place(k ir.Kind, n int) *ir.Buffer {
	if k == ir.Bool {
		k = s.counter
	}
	t := ir.Type{Kind: k, Lanes: n * s.lanes}
	if s.taken[t]++; s.taken[t] > len(s.spare[t]) {
		s.spare[t] = append(s.spare[t], s.Scratch(k, t.Lanes))
	}
	return s.spare[t][s.taken[t]-1]
}

func (s *spill) keep(vector *ir.Value) {
	if vector == nil || s.places[vector] != nil {
		return
	}
	buf := s.place(vector.Type.Kind, 1)
	if s.places[vector] = buf; vector.Op == ir.Var {
		vector = s.Get(vector)
	}
	s.put(buf, s.Index(0), vector)
}

func (s *spill) put(buf *ir.Buffer, at, x *ir.Value) {
	if t := x.Type.With(buf.Elem); x.Type.Kind == ir.Bool {
		x = s.Select(x, s.Word(t, 1), s.Word(t, 0))
	}
	s.Store(buf, at, x)
}

func (s *spill) fetch(vector, at *ir.Value, lanes int) *ir.Value {
	x := s.LoadLanes(s.places[vector], at, lanes)
	if vector.Type.Kind == ir.Bool {
		return s.With(ir.Ne, x, 0)
	}
	return x
}

// eachLane writes bundles as code for one lane, in a loop over the running lanes from the lowest.
func (w *widener) eachLane(all ...bundle) {
	if len(all) == 0 {
		return
	}
	s := w.newSpill()
	inputs, written := w.crossings(all)
	for _, v := range inputs {
		s.keep(w.of(v).vector)
	}
	data := make([]*ir.Buffer, len(all)) // what each bundle moves, or its result
	for n, b := range all {
		if len(b) > 1 || w.hasResult(b[0]) {
			data[n] = s.place(dataKind(b[0]), len(b))
		}
		if len(b) > 1 && b[0].Op != ir.Load {
			for i, x := range w.zipOperands(b) {
				w.Store(data[n], w.Index(i*w.lanes), x)
			}
		}
	}
	count, mask := w.Index(w.lanes), w.mask
	if mask != nil && mask == w.tail {
		count, mask = w.count, nil
	}
	s.keep(mask)

	turn := func(lane *ir.Value) {
		c := s.copier(inputs, lane)
		for n, b := range all {
			if len(b) > 1 {
				w.moveLane(b, c.Of(b[0].Args[0]), data[n], lane)
			} else if c.Copy(b[0]); data[n] != nil {
				w.Store(data[n], lane, c.Of(b[0]))
			}
		}
		for _, variable := range written {
			s.put(s.places[w.of(variable).vector], lane, w.Get(c.Of(variable)))
		}
	}
	switch {
	case mask != nil:
		w.For(w.Index(0), count, 1, func(lane *ir.Value) { w.If(s.fetch(mask, lane, 1), func() { turn(lane) }, nil) })
	case len(all) == 1 && all[0][0].Op == ir.Update && count.Op == ir.Const:
		inFours(w.Builder, w.Index(0), count, turn)
	default:
		w.For(w.Index(0), count, 1, turn)
	}

	for _, variable := range written {
		vector := w.of(variable).vector
		w.Set(vector, s.fetch(vector, w.Index(0), w.lanes))
	}
	for n, b := range all {
		if w.hasResult(b[0]) {
			w.unzipResults(b, func(i int) *ir.Value { return w.LoadLanes(data[n], w.Index(i*w.lanes), w.lanes) })
		}
	}
}

// hasResult reports whether vector code wants what v gives.
func (w *widener) hasResult(v *ir.Value) bool { return !w.rare[v] && (v.Op == ir.Load || w.used[v]) }

// moveLane does one lane's part of a bundle, as a short vector.
func (w *widener) moveLane(b bundle, index *ir.Value, data *ir.Buffer, lane *ir.Value) {
	v, at := b[0], w.With(ir.Mul, lane, int64(len(b)))
	load := func() *ir.Value {
		return w.Effect(ir.Load, ir.Type{Kind: data.Elem, Lanes: len(b)}, 0, v.Buffer, index, w.Index(1), w.True())
	}
	switch v.Op {
	case ir.Load:
		w.Store(data, at, load())
	case ir.Store:
		w.Store(v.Buffer, index, w.LoadLanes(data, at, len(b)))
	default:
		w.Store(v.Buffer, index, w.Op(ir.Op(v.Imm), load(), w.LoadLanes(data, at, len(b))))
	}
}

// crossings returns the values that differ by lane and that the bundles take from the
// loop around them, and those of them that are variables which they change.
func (w *widener) crossings(all []bundle) (inputs, written []*ir.Value) {
	seen := map[*ir.Value]bool{}
	take := func(a *ir.Value) {
		if !seen[a] && w.variances[a] != uniform {
			seen[a], inputs = true, append(inputs, a)
		}
	}
	for _, b := range all {
		if len(b) > 1 {
			take(b[0].Args[0])
			continue
		}
		walk(b[0], func(v *ir.Value) {
			seen[v] = true
			for _, a := range v.Args {
				take(a)
			}
			for _, variable := range changed(v) {
				if slices.Contains(inputs, variable) && !slices.Contains(written, variable) {
					written = append(written, variable)
				}
			}
		})
	}
	return inputs, written
}

// copier returns a Copier of scalar code that has one lane of each input.
func (s *spill) copier(inputs []*ir.Value, lane *ir.Value) *ir.Copier {
	c := &ir.Copier{Builder: s.Builder, Rule: serialise}
	fetched := map[*ir.Value]*ir.Value{}
	// Each lane is fetched where it is first used, or a long run would have more live values than registers.
	c.Outside = func(v *ir.Value) *ir.Value {
		f := s.of(v)
		var x *ir.Value
		if f.vector != nil {
			if x = fetched[f.vector]; x == nil || !s.Reaches(x) {
				x = s.fetch(f.vector, lane, 1)
				fetched[f.vector] = x
			}
		}
		if f.stride != nil {
			x = s.plus(x, s.Mul(f.stride, s.Convert(lane, v.Type.Kind)))
		}
		// With its constant added last, an address shares all the rest with its neighbours'.
		if x != nil && f.scalar != nil {
			offset := addressOf(f.scalar).offset
			return s.With(ir.Add, s.Add(x, s.shared(f.scalar)), offset)
		}
		return s.plus(x, f.scalar)
	}
	for _, v := range inputs {
		if v.Op == ir.Var {
			c.Define(v, s.Var(c.Outside(v)))
		}
	}
	return c
}

// shared returns x without its constant: the same value for all those that differ only in theirs.
func (s *spill) shared(x *ir.Value) *ir.Value {
	a := addressOf(x)
	for _, base := range s.bases {
		if base.value.Type == x.Type && base.isNear(a) && s.Reaches(base.value) {
			return base.value
		}
	}
	s.bases = append(s.bases, element{a, s.With(ir.Sub, x, a.offset)})
	return s.bases[len(s.bases)-1].value
}
