package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// lanesAtOnce is how many lanes' windows are joined in registers before they are stored. A load
// of a whole vector then takes its data from one or two stores, and need not wait for the cache.
const lanesAtOnce = 4

// A window is two or four neighbouring elements that each lane loads as one short vector.
type window struct {
	offset int64 // from the lowest element that any mate reads
	size   int
	data   *ir.Buffer
}

// windows covers some offsets, which ascend from zero. It reaches past none of them, so it stays inside their buffer.
func windows(offsets []int64, longest int) (all []window) {
	end, covered := offsets[len(offsets)-1]+1, int64(0)
	for _, offset := range offsets {
		if offset < covered {
			continue
		}
		size := int64(2)
		if longest >= 4 && end >= 4 && slices.ContainsFunc(offsets, func(o int64) bool { return o == offset+2 || o == offset+3 }) {
			size = 4
		}
		all, covered = append(all, window{offset: min(offset, end-size), size: int(size)}), offset+size
	}
	return all
}

// fetchWindows writes scattered Loads that are mates, in the order of their addresses. At least two are neighbours.
func (w *widener) fetchWindows(mates []*ir.Value) {
	lowest, kind := mates[0], mates[0].Type.Kind
	offsets := make([]int64, len(mates))
	for i, v := range mates {
		offsets[i] = w.address(v).offset - w.address(lowest).offset
	}
	s, all := w.newSpill(), windows(offsets, w.longestBundle(kind))
	for i := range all {
		all[i].data = s.place(kind, all[i].size)
	}
	indexOf, group := s.indices(lowest.Args[0]), min(lanesAtOnce, w.lanes)
	// perPiece is how many lanes' windows make one stored vector.
	perPiece := func(n window) int { return min(group, w.lanes/n.size, w.target.VectorBytes/kind.Size()/n.size) }

	w.For(w.Index(0), w.Index(w.lanes), group, func(first *ir.Value) {
		starts := make([]*ir.Value, group)
		for i := range starts {
			starts[i] = indexOf(w.With(ir.Add, first, int64(i)))
		}
		for _, n := range all {
			for from := 0; from < group; from += perPiece(n) {
				piece := w.joined(from, perPiece(n), func(lane int) *ir.Value {
					at := w.With(ir.Add, starts[lane], n.offset)
					return w.Effect(ir.Load, ir.Type{Kind: kind, Lanes: n.size}, 0, lowest.Buffer, at, w.Index(1), w.True())
				})
				w.Store(n.data, w.With(ir.Add, w.With(ir.Mul, first, int64(n.size)), int64(from*n.size)), piece)
			}
		}
	})

	for _, n := range all {
		length := perPiece(n) * n.size
		elements := w.unzip(n.size, func(i int) *ir.Value {
			return w.joined(i*w.lanes/length, w.lanes/length, func(piece int) *ir.Value { return w.LoadLanes(n.data, w.Index(piece*length), length) })
		})
		for i, v := range mates {
			if at := offsets[i] - n.offset; at >= 0 && at < int64(n.size) && w.forms[v].vector == nil {
				w.forms[v] = form{vector: elements[at]}
			}
		}
	}
}

// indices returns a function that writes an index as it is in one lane. A lane that is not running has zero, and
// so may load like the others: the buffer is long enough, since one that is running loads as far from its own index.
func (s *spill) indices(index *ir.Value) func(lane *ir.Value) *ir.Value {
	f := s.of(index)
	if f.vector == nil && s.mask == nil {
		return func(lane *ir.Value) *ir.Value { return s.Add(f.scalar, s.Mul(f.stride, lane)) }
	}
	all := s.vector(index)
	if s.mask != nil {
		all = s.Select(s.mask, all, s.Word(all.Type, 0))
	}
	s.keep(all)
	return func(lane *ir.Value) *ir.Value { return s.fetch(all, lane, 1) }
}

// joined returns n pieces, numbered from first, end to end as one vector.
func (w *widener) joined(first, n int, piece func(i int) *ir.Value) *ir.Value {
	if n == 1 {
		return piece(first)
	}
	low, high := w.joined(first, n/2, piece), w.joined(first+n/2, n/2, piece)
	return w.Pure(ir.Join, ir.Type{Kind: low.Type.Kind, Lanes: 2 * low.Type.Lanes}, 0, low, high)
}
