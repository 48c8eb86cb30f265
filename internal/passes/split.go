package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// split cuts the vectors that are wider than a register into pieces, and repeats each
// instruction for each piece. That is what interleaves several vectors in one loop.
func split(k *ir.Kernel, target Target) *ir.Kernel {
	s := &splitter{bytes: target.VectorBytes, pieces: map[*ir.Value][]*ir.Value{}, grains: map[*ir.Value]int{}}
	tooWide := false
	k.Body.Walk(func(v *ir.Value) { tooWide = tooWide || v.Type.IsVector() && v.Type.Lanes > s.fit(v.Type) })
	if !tooWide || target.PaysPerLane || target.VectorBytes == 0 {
		return k
	}
	for range 2 { // a variable may be read before the Set that gives it a grain
		k.Body.Walk(s.findGrain)
	}
	return ir.Rewrite(k, s.rule)
}

type splitter struct {
	*ir.Copier
	bytes  int
	pieces map[*ir.Value][]*ir.Value
	// grains has the lanes in a piece of each mask: as many as in the comparisons that it comes from.
	grains map[*ir.Value]int
}

// fit returns how many of t's lanes go in one piece.
func (s *splitter) fit(t ir.Type) int { return min(t.Lanes, s.bytes/max(4, t.Size())) }

func (s *splitter) findGrain(v *ir.Value) {
	switch {
	case v.Op == ir.Set:
		s.grains[v.Args[0]] = max(s.grains[v.Args[0]], s.grains[v.Args[1]])
	case v.Op.IsComparison():
		s.grains[v] = s.fit(v.Args[0].Type)
	case v.Type.Kind == ir.Bool:
		for _, a := range v.Args {
			s.grains[v] = max(s.grains[v], s.grains[a])
		}
	}
}

// grain returns how many lanes v works on at once, or zero if it has no vectors.
func (s *splitter) grain(v *ir.Value) (lanes int) {
	for _, x := range append([]*ir.Value{v}, v.Args...) {
		if x.Type.IsVector() && (lanes == 0 || s.fit(x.Type) < lanes) {
			lanes = s.fit(x.Type)
		}
	}
	mask := v
	if v.Op == ir.Any {
		mask = v.Args[0]
	}
	if mask.Type.Kind == ir.Bool && s.grains[mask] > 0 {
		return min(lanes, s.grains[mask])
	}
	return lanes
}

// cut returns the copy of v in pieces of n lanes.
func (s *splitter) cut(v *ir.Value, n int) []*ir.Value {
	if v.Op == ir.Splat {
		return slices.Repeat([]*ir.Value{s.Splat(s.Of(v.Args[0]), n)}, v.Type.Lanes/n)
	}
	pieces := s.pieces[v]
	for t := pieces[0].Type; t.Lanes != n; t = pieces[0].Type {
		var next []*ir.Value
		for i, piece := range pieces {
			if half := (ir.Type{Kind: t.Kind, Lanes: t.Lanes / 2}); t.Lanes > n {
				next = append(next, s.Pure(ir.Half, half, 0, piece), s.Pure(ir.Half, half, 1, piece))
			} else if i%2 == 1 {
				next = append(next, s.Pure(ir.Join, ir.Type{Kind: t.Kind, Lanes: 2 * t.Lanes}, 0, pieces[i-1], piece))
			}
		}
		pieces = next
	}
	return pieces
}

func (s *splitter) rule(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
	s.Copier = c
	n := s.grain(v)
	if n == 0 {
		return nil, false
	}
	switch v.Op {
	case ir.Splat: // cut makes it at whatever width is wanted
	case ir.Get:
		for _, variable := range s.pieces[v.Args[0]] {
			s.pieces[v] = append(s.pieces[v], s.Get(variable))
		}
	case ir.Set:
		variables := s.pieces[v.Args[0]]
		for i, x := range s.cut(v.Args[1], variables[0].Type.Lanes) {
			s.Set(variables[i], x)
		}
	case ir.Half:
		all := s.cut(v.Args[0], n)
		if !v.Type.IsVector() {
			return s.Like(v, v.Type, all, nil, nil), true
		}
		s.pieces[v] = all[int(v.Imm)*len(all)/2:][:len(all)/2]
	case ir.Join:
		s.pieces[v] = slices.Concat(s.cut(v.Args[0], n), s.cut(v.Args[1], n))
		s.pieces[v] = s.cut(v, s.fit(v.Type))
	case ir.Zip, ir.Unzip:
		x, y := s.cut(v.Args[0], n), s.cut(v.Args[1], n)
		both := slices.Concat(x, y)
		for i := range x {
			args, which := both[2*i:2*i+2], v.Imm
			if at := int(v.Imm)*len(x) + i; v.Op == ir.Zip {
				args, which = []*ir.Value{x[at/2], y[at/2]}, uint64(at%2)
			}
			s.pieces[v] = append(s.pieces[v], s.Pure(v.Op, x[0].Type, which, args...))
		}
	case ir.Any:
		all := s.cut(v.Args[0], n)
		for len(all) > 1 {
			all = append(slices.Clip(all[2:]), s.Op(ir.Or, all[0], all[1]))
		}
		return s.Pure(ir.Any, v.Type, 0, all[0]), true
	default:
		s.pieceByPiece(v, n)
	}
	return nil, true
}

func (s *splitter) pieceByPiece(v *ir.Value, n int) {
	t, lanes := v.Type, v.Type.Lanes
	if v.Op == ir.Store {
		lanes = v.Args[3].Type.Lanes
	} else {
		t.Lanes = n
	}
	for i := range lanes / n {
		args := make([]*ir.Value, len(v.Args))
		for at, a := range v.Args {
			if a.Type.IsVector() {
				args[at] = s.cut(a, n)[i]
			} else {
				args[at] = s.Of(a)
			}
		}
		if v.Buffer != nil && !args[0].Type.IsVector() {
			args[0] = s.Add(args[0], s.With(ir.Mul, args[1], int64(i*n)))
		}
		piece := s.Like(v, t, args, nil, nil)
		if v.Op == ir.Ramp {
			piece = s.With(ir.Add, piece, int64(i*n))
		}
		s.pieces[v] = append(s.pieces[v], piece)
	}
}
