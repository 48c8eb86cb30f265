package passes

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A variance says how a value differs between the turns of a Lanes loop.
type variance uint8

const (
	uniform variance = iota // not at all
	linear                  // an Index or Int64 that grows by a uniform stride, and may wrap
	varying
)

// A survey is what the vectoriser must know about a loop before it writes anything.
type survey struct {
	variances    map[*ir.Value]variance  // values from outside the loop are absent, hence uniform
	declaredIn   map[*ir.Value]*ir.Value // for each variable of a turn, the innermost statement around it in which lanes part ways
	confinedTo   map[*ir.Value]*ir.Value // the While that alone uses a variable, if there is one
	used         map[*ir.Value]bool      // the Atomics and Updates whose results are
	rare         map[*ir.Value]bool      // the statements of rare branches
	accumulators []*ir.Value             // for each outer variable, an Accumulate into it
	explicit     bool                    // the loop already works on vectors
	private      bool                    // its turns may each be using the same scratch memory
	unsettled    bool
}

func surveyLoop(loop *ir.Value) *survey {
	s := &survey{
		variances: map[*ir.Value]variance{loop: linear}, declaredIn: map[*ir.Value]*ir.Value{},
		used: map[*ir.Value]bool{}, rare: map[*ir.Value]bool{}, confinedTo: map[*ir.Value]*ir.Value{},
	}
	s.confine(loop)
	// Variables are taken to be uniform until they are shown not to be.
	for s.unsettled = true; s.unsettled; {
		s.unsettled = false
		s.block(loop.Body, loop)
	}
	loop.Body.Walk(func(v *ir.Value) {
		s.explicit = s.explicit || v.Type.IsVector()
		s.private = s.private || v.Op == ir.Store && v.Buffer.Space == ir.Scratch && s.variances[v.Args[0]] != linear
		for _, a := range v.Args {
			if a.Op.Writes() {
				s.used[a] = true
			}
		}
		if v.Op == ir.If && laneByLane(v) {
			for _, inner := range v.Body.Values {
				s.rare[inner] = true
			}
		}
		if v.Op == ir.Accumulate && s.declaredIn[v.Args[0]] == nil &&
			!slices.ContainsFunc(s.accumulators, func(a *ir.Value) bool { return a.Args[0] == v.Args[0] }) {
			s.accumulators = append(s.accumulators, v)
		}
	})
	return s
}

// block classifies the values of blk, which is inside control: the innermost statement that not all lanes run alike.
func (s *survey) block(blk *ir.Block, control *ir.Value) {
	if blk == nil {
		return
	}
	for _, v := range blk.Values {
		switch v.Op {
		case ir.Var:
			s.declaredIn[v] = control
			if s.variances[v.Args[0]] != uniform {
				s.variances[v] = varying
			}
		case ir.Set, ir.Accumulate:
			variable := v.Args[0]
			in := s.declaredIn[variable]
			inAllLanes := in == control || s.confinedTo[variable] == control
			if in != nil && s.variances[variable] == uniform && (!inAllLanes || s.variances[v.Args[1]] != uniform) {
				s.variances[variable], s.unsettled = varying, true
			}
		case ir.For, ir.Lanes:
			s.variances[v] = s.variances[v.Args[0]]
		default:
			s.variances[v] = classify(v, s.variances)
		}
		inner := control
		if v.Body != nil && (s.diverges(v) || laneByLane(v)) {
			inner = v
		}
		s.block(v.Body, inner)
		s.block(v.Else, inner)
	}
}

// diverges reports whether any operand of v differs between lanes.
func (s *survey) diverges(v *ir.Value) bool {
	return slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return s.variances[a] != uniform })
}

func classify(v *ir.Value, variances map[*ir.Value]variance) variance {
	most := uniform
	for _, a := range v.Args {
		most = max(most, variances[a])
	}
	if v.Op.Writes() && v.Op != ir.Store || most == linear && !distributes(v, variances) {
		return varying
	}
	return most
}

// distributes reports whether v, applied to a sum, is the sum of v applied to its terms.
func distributes(v *ir.Value, variances map[*ir.Value]variance) bool {
	switch {
	case !isLong(v.Type):
		return false
	case v.Op == ir.Mul:
		return variances[v.Args[0]] == uniform || variances[v.Args[1]] == uniform
	case v.Op == ir.Shl:
		return variances[v.Args[1]] == uniform
	}
	return v.Op == ir.Add || v.Op == ir.Sub || v.Op == ir.Neg || isRenaming(v)
}

// laneByLane reports whether v stays scalar, and runs once for each lane in turn.
func laneByLane(v *ir.Value) (alone bool) {
	switch v.Op {
	case ir.Atomic, ir.Swap, ir.Update:
		return true
	case ir.If:
		return v.Imm == ir.Rare && v.Else == nil
	case ir.While: // it may be waiting for what another lane would do after leaving it
		return waits(v.Body)
	}
	return false
}

func waits(blk *ir.Block) bool {
	return blk != nil && slices.ContainsFunc(blk.Values, func(v *ir.Value) bool {
		return v.Op == ir.Swap || v.Op == ir.Atomic && v.Args[1].Is(ir.Op(v.Imm).Identity(v.Type.Kind)) || waits(v.Body) || waits(v.Else)
	})
}

// confine records the variables that only one While of their own block uses. Lanes
// that have left it never read them again, so they are as good as declared inside it.
func (s *survey) confine(lanes *ir.Value) {
	uses := func(in *ir.Value) map[*ir.Value]int {
		counts := map[*ir.Value]int{}
		in.Body.Walk(func(v *ir.Value) {
			if len(v.Args) > 0 && v.Args[0].Op == ir.Var {
				counts[v.Args[0]]++
			}
		})
		return counts
	}
	var all map[*ir.Value]int
	eachWhile(lanes.Body, func(loop *ir.Value, before []*ir.Value) {
		if all == nil {
			all = uses(lanes)
		}
		own := uses(loop)
		for _, v := range before {
			if v.Op == ir.Var && own[v] == all[v] && !laneByLane(loop) {
				s.confinedTo[v] = loop
			}
		}
	})
}
