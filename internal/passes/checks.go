package passes

import "github.com/kiln-nb/kiln/internal/ir"

// checksFirst moves each Check and Bound, with what it needs, ahead of the reading
// before it. Then the checks share one test, and no check parts a load from its mates.
func (w *widener) checksFirst(values []*ir.Value) (ordered []*ir.Value) {
	var reading, mates []*ir.Value
	behind := map[*ir.Value]bool{}
	var advance func(v *ir.Value)
	advance = func(v *ir.Value) {
		if behind[v] {
			delete(behind, v)
			for _, a := range v.Args {
				advance(a)
			}
			ordered = append(ordered, v)
			for i := 0; v.Op == ir.Load && i < min(len(reading), farthestMate); i++ {
				if u := reading[i]; behind[u] && w.areMates(v, u) {
					mates = append(mates, u)
				}
			}
		}
	}
	catchUp := func() {
		for _, v := range reading {
			advance(v)
		}
		reading, mates = nil, nil
	}
	for _, v := range values {
		if behind[v] = true; isCheck(v) {
			for _, a := range v.Args {
				advance(a)
			}
			for _, u := range mates {
				advance(u)
			}
			mates = nil
			advance(v)
		} else if reading = append(reading, v); !isReading(v) {
			catchUp()
		}
	}
	catchUp()
	return ordered
}

// flushChecks writes the Checks and Bounds that are waiting as one test for all lanes. Only if that fails are they tried in order.
func (w *widener) flushChecks() {
	if len(w.checks) == 0 {
		return
	}
	suspect, failing := w.Word(ir.Scalar(ir.Bool), 0), w.Word(w.wide(ir.Bool), 0)
	var runs []*boundRun
	for _, v := range w.checks {
		switch x, y := v.Args[0], v.Args[1]; {
		case v.Op == ir.Check && w.variances[x] == uniform:
			suspect = w.Op(ir.Or, suspect, w.Op(ir.Not, w.of(x).scalar))
		case v.Op == ir.Check:
			failing = w.Op(ir.Or, failing, w.Op(ir.Not, w.vector(x)))
		case w.variances[x] != varying && w.variances[y] == uniform:
			suspect = w.Op(ir.Or, suspect, w.Op(ir.Not, w.endsAreBelow(w.of(x).scalar, w.strideOf(x), w.of(y).scalar)))
		default:
			runs = w.extend(runs, x, y)
		}
	}
	for _, r := range runs {
		room := w.vector(r.limit)
		if r.reach > 0 {
			room = w.Splat(w.With(ir.Max, w.With(ir.Sub, w.of(r.limit).scalar, r.reach), 0), w.lanes)
		}
		failing = w.Op(ir.Or, failing, w.Op(ir.Le, w.Convert(room, ir.Uint64), w.Convert(w.vector(r.lowest), ir.Uint64)))
	}
	w.Rarely(w.Op(ir.Or, suspect, w.any(w.running(failing))), func() { w.eachLane(singly(w.checks)...) })
	w.checks = nil
}

// A boundRun is the indices of some Bounds with one limit, which lie from lowest up to reach above it. One comparison tests them all.
type boundRun struct {
	address       // of lowest
	lowest, limit *ir.Value
	reach         int64
}

func (w *widener) extend(runs []*boundRun, index, limit *ir.Value) []*boundRun {
	const farthest = 1 << 32 // so that no sum wraps
	a := addressOf(index)
	for _, r := range runs[max(0, len(runs)-farthestMate):] {
		gap := a.offset - r.offset
		if r.limit != limit || w.variances[limit] != uniform || !r.isNear(a) || gap <= -farthest || gap >= farthest {
			continue
		}
		if r.reach = max(r.reach, gap); gap < 0 {
			r.address, r.lowest, r.reach = a, index, r.reach-gap
		}
		return runs
	}
	return append(runs, &boundRun{address: a, lowest: index, limit: limit})
}

// endsAreBelow returns a scalar that holds only if every lane of a linear index is within its limit.
func (w *widener) endsAreBelow(first, stride, limit *ir.Value) *ir.Value {
	reach := w.With(ir.Mul, stride, int64(w.lanes-1))
	small := isSmall(w.Builder, stride)
	lowest := w.Add(first, w.With(ir.Min, reach, 0))
	room := w.With(ir.Max, w.Sub(limit, w.Op(ir.Max, reach, w.Op(ir.Neg, reach))), 0)
	return isBelow(w.Builder, lowest, w.Select(small, room, w.Word(room.Type, 0)))
}
