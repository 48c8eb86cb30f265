package passes

import (
	"cmp"
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// The fields of a struct and the cells of a stencil lie side by side within a turn, however far
// apart the turns are. So each lane moves several of them at once, and shuffles turn them about:
//
//	x = a[k[i]]          for each lane l { scratch[2l : 2l+2] = a[k[l] : k[l]+2] }
//	y = a[k[i]+1]        x, y = the even and the odd elements of scratch

const (
	longestBundle = 4
	// Up to this stride a device does better by picking lanes out of whole vectors.
	shortStride = 4
	// farthestMate is how many accesses are searched for neighbours.
	farthestMate = 128
)

// A bundle is one, two or four like statements whose elements follow each other.
type bundle []*ir.Value

func (w *widener) address(v *ir.Value) address {
	if _, known := w.addresses[v]; !known {
		w.addresses[v] = addressOf(v.Args[0])
	}
	return w.addresses[v]
}

// areMates reports whether two statements do the same to elements that are a constant apart.
func (w *widener) areMates(v, u *ir.Value) bool {
	return v.Op == u.Op && v.Buffer == u.Buffer && v.Imm == u.Imm && dataKind(v) == dataKind(u) && w.address(v).isNear(w.address(u))
}

func (w *widener) longestBundle(k ir.Kind) int {
	return min(longestBundle, w.lanes, w.target.VectorBytes/max(4, k.Size()))
}

// bundles sorts mates into bundles.
func (w *widener) bundles(mates []*ir.Value) (all []bundle) {
	offset := func(v *ir.Value) int64 { return w.address(v).offset }
	slices.SortStableFunc(mates, func(v, u *ir.Value) int { return cmp.Compare(offset(v), offset(u)) })
	for len(mates) > 0 {
		n := 1
		for n < min(len(mates), w.longestBundle(dataKind(mates[0]))) && offset(mates[n]) == offset(mates[0])+int64(n) {
			n++
		}
		if n == 3 {
			n = 2
		}
		all, mates = append(all, bundle(mates[:n])), mates[n:]
	}
	return all
}

// isScattered reports whether v is a Load or a Store that might gain from a bundle.
func (w *widener) isScattered(v *ir.Value) bool {
	index := w.of(v.Args[0])
	return w.chooses && (index.vector != nil || index.stride != nil && !index.stride.Is(1))
}

// isWhole reports whether the bundles of successive lanes follow each other without a gap.
func (w *widener) isWhole(b bundle) bool {
	index := w.of(b[0].Args[0])
	return index.vector == nil && index.stride.Is(uint64(len(b)))
}

// goByLane reports whether mates in these bundles are best moved by a loop over the lanes.
func (w *widener) goByLane(all []bundle, v *ir.Value) bool {
	index := w.of(v.Args[0])
	short := index.vector == nil && index.stride.Op == ir.Const && index.stride.Imm <= shortStride
	return !short && slices.ContainsFunc(all, func(b bundle) bool { return len(b) > 1 })
}

// loadMates writes the scattered Load that starts values, together with its mates among the rest.
func (w *widener) loadMates(values []*ir.Value) {
	v := values[0]
	var mates []*ir.Value
	for i, loads := 0, 0; i < len(values) && isReading(values[i]) && loads < farthestMate; i++ {
		if u := values[i]; u.Op == ir.Load {
			if loads++; w.areMates(v, u) && w.forms[u].vector == nil {
				mates = append(mates, u)
			}
		}
	}
	all := w.bundles(mates)
	// The later mates' indices may not have been written yet.
	for _, b := range all {
		index := w.of(v.Args[0])
		index.scalar = w.plus(index.scalar, w.Index(int(w.address(b[0]).offset-w.address(v).offset)))
		if _, written := w.forms[b[0].Args[0]]; !written {
			w.forms[b[0].Args[0]] = index
			defer delete(w.forms, b[0].Args[0])
		}
	}
	switch {
	case len(all) == 1 && w.isWhole(all[0]):
		w.moveWhole(all[0])
	case w.goByLane(all, v) && v.Type.Size() >= 4: // shorter elements are dear to join
		w.fetchWindows(mates)
	case w.goByLane(all, v):
		w.eachLane(all...)
	default:
		w.access(v)
	}
}

// arrange returns waiting statements as bundles for a loop over the lanes, and writes the Stores that need none.
func (w *widener) arrange(waiting []*ir.Value) (byLane []bundle) {
	// Updates of one sort may be made in any order, but all else keeps its own.
	ordered := !w.chooses || slices.ContainsFunc(waiting, func(v *ir.Value) bool {
		return v.Op == ir.Atomic || v.Op == ir.Swap || w.used[v] || slices.ContainsFunc(waiting, func(u *ir.Value) bool {
			return u.Buffer == v.Buffer && (u.Imm != v.Imm || dataKind(u) != dataKind(v))
		})
	})
	for len(waiting) > 0 {
		v := waiting[0]
		var mates, rest []*ir.Value
		for _, u := range waiting {
			if u == v || (!ordered || v.Op == ir.Store) && w.areMates(v, u) {
				mates = append(mates, u)
			} else {
				rest = append(rest, u)
			}
		}
		switch all := w.bundles(mates); {
		case v.Op != ir.Store || w.goByLane(all, v):
			byLane = append(byLane, all...)
		case len(all) == 1 && w.isWhole(all[0]):
			w.moveWhole(all[0])
		default:
			for _, u := range mates {
				w.access(u)
			}
		}
		waiting = rest
	}
	return byLane
}

// moveWhole loads or stores a bundle that isWhole.
func (w *widener) moveWhole(b bundle) {
	v, masks := b[0], slices.Repeat([]*ir.Value{w.True()}, len(b))
	if t := w.wide(w.counter); w.mask != nil {
		for i, on := range w.zip(slices.Repeat([]*ir.Value{w.Select(w.mask, w.Word(t, 1), w.Word(t, 0))}, len(b))) {
			masks[i] = w.With(ir.Ne, on, 0)
		}
	}
	place := func(i int) []*ir.Value {
		return []*ir.Value{w.With(ir.Add, w.of(v.Args[0]).scalar, int64(i*w.lanes)), w.Index(1), masks[i]}
	}
	if v.Op == ir.Store {
		for i, x := range w.zipOperands(b) {
			w.Like(v, v.Type, append(place(i), x), nil, nil)
		}
		return
	}
	w.unzipResults(b, func(i int) *ir.Value { return w.Like(v, w.wide(v.Type.Kind), place(i), nil, nil) })
}

// zip returns lane 0 of each vector, then lane 1 of each, and so on, as the same number of vectors.
func (w *widener) zip(vectors []*ir.Value) []*ir.Value {
	for n := len(vectors); n > 1; n /= 2 {
		next := make([]*ir.Value, len(vectors))
		for i := range next {
			next[i] = w.Pure(ir.Zip, vectors[0].Type, uint64(i%2), vectors[i/2], vectors[i/2+len(vectors)/2])
		}
		vectors = next
	}
	return vectors
}

func (w *widener) zipOperands(b bundle) []*ir.Value {
	vectors := make([]*ir.Value, len(b))
	for i, v := range b {
		vectors[i] = w.vector(v.Args[len(v.Args)-1])
	}
	return w.zip(vectors)
}

// unzipResults gives a bundle's statements their results, from vectors that are as zip returns them.
func (w *widener) unzipResults(b bundle, load func(i int) *ir.Value) {
	for i, x := range w.unzip(len(b), load) {
		w.forms[b[i]] = form{vector: x}
	}
}

// unzip undoes zip for so many vectors.
func (w *widener) unzip(count int, load func(i int) *ir.Value) []*ir.Value {
	vectors, half := make([]*ir.Value, count), count/2
	for i := range vectors {
		vectors[i] = load(i)
	}
	for n := count; n > 1; n /= 2 {
		next := make([]*ir.Value, count)
		for i := range next {
			next[i] = w.Pure(ir.Unzip, vectors[0].Type, uint64(i/half), vectors[i%half*2], vectors[i%half*2+1])
		}
		vectors = next
	}
	return vectors
}
