package passes

import "github.com/kiln-nb/kiln/internal/ir"

const (
	// A branch that costs no more than this to run always is cheaper than a wrong guess at it.
	cheapBranch = 10
	// A loop of so few turns is written out, unless that takes more instructions than unrolledSize.
	unrolledTurns, unrolledSize = 4, 1200
	// mathsSize is about how many instructions a transcendental function becomes.
	mathsSize = 100
)

// Forward returns a kernel that does what k does, in which a variable is read only where its value
// cannot be told, and nothing is left that has no effect. k may have Externs. They all stay, with
// their Imm, unless they cannot be reached.
func Forward(k *ir.Kernel) *ir.Kernel {
	// The second round finds the variables that were set only in branches which the first removed.
	for range 2 {
		k = prune(ir.Rewrite(k, new(forwarder).rule), Target{})
	}
	return k
}

// forward is Forward that also writes out short loops, and turns cheap branches into Selects.
func forward(k *ir.Kernel, _ Target) *ir.Kernel {
	return ir.Rewrite(k, (&forwarder{reshapes: true}).rule)
}

// A forwarder carries what is known from each instruction to the next.
type forwarder struct {
	*ir.Copier
	reshapes bool
	held     scoped[*ir.Value, *ir.Value] // by the old kernel's variable; nil if unknown
	truths   scoped[*ir.Value, *ir.Value] // the constants that the branches around have shown Bools to be
	memory   memory
	// speculating is set inside a branch that is becoming Selects, where a Set changes only held.
	speculating bool
}

func (f *forwarder) rule(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
	f.Copier = c
	switch v.Op {
	case ir.Var:
		first := f.settle(c.Of(v.Args[0]))
		f.held.set(v, first)
		return c.Var(first), true
	case ir.Get:
		return f.get(v.Args[0]), true
	case ir.Set:
		f.set(v.Args[0], f.settle(c.Of(v.Args[1])))
	case ir.Check:
		ok := f.settle(c.Of(v.Args[0]))
		c.Check(ok, int(v.Imm), c.Of(v.Args[1]))
		f.assume(ok, true)
	case ir.Load:
		return f.memory.load(c, v), true
	case ir.Store:
		f.memory.store(v, c.Args(v))
		return nil, false
	case ir.If:
		f.branch(v)
	default:
		if v.Body == nil {
			f.forget(v)
			return nil, false
		}
		f.loop(v)
	}
	return nil, true
}

func (f *forwarder) get(variable *ir.Value) *ir.Value {
	if f.held.get(variable) == nil {
		f.held.set(variable, f.Get(f.Of(variable)))
	}
	return f.held.get(variable)
}

func (f *forwarder) set(variable, x *ir.Value) {
	if f.held.get(variable) != x && !f.speculating {
		f.Set(f.Of(variable), x)
	}
	f.held.set(variable, x)
}

// forget drops what v itself may make untrue.
func (f *forwarder) forget(v *ir.Value) {
	for _, variable := range changed(v) {
		f.held.set(variable, nil)
	}
	f.memory.forget(f.Kernel(), v)
}

func (f *forwarder) truth(holds bool) *ir.Value {
	if holds {
		return f.True()
	}
	return f.Op(ir.Not, f.True())
}

func (f *forwarder) assume(cond *ir.Value, holds bool) {
	f.truths.set(cond, f.truth(holds))
	switch {
	case cond.Op == ir.Not:
		f.assume(cond.Args[0], !holds)
	case cond.Op == ir.And && holds, cond.Op == ir.Or && !holds:
		for _, a := range cond.Args {
			if f.truths.get(a) == nil {
				f.assume(a, holds)
			}
		}
	}
}

// settle simplifies a Bool by the branches around. It is not for the operands of pure
// instructions: those may move out of the branch, and must keep their guards.
func (f *forwarder) settle(x *ir.Value) *ir.Value { return f.settleTo(x, 3) }

func (f *forwarder) settleTo(x *ir.Value, depth int) *ir.Value {
	switch known := f.truths.get(x); {
	case known != nil:
		return known
	case depth == 0 || x.Type != ir.Scalar(ir.Bool):
		return x
	case x.Op == ir.Not:
		return f.Op(ir.Not, f.settleTo(x.Args[0], depth-1))
	case x.Op == ir.And || x.Op == ir.Or:
		return f.Op(x.Op, f.settleTo(x.Args[0], depth-1), f.settleTo(x.Args[1], depth-1))
	}
	return x
}

// inside runs write, and then takes back all that it learnt.
func (f *forwarder) inside(write func()) {
	defer f.held.enter()()
	defer f.truths.enter()()
	defer f.memory.enter()()
	write()
}

func (f *forwarder) branch(v *ir.Value) {
	cond := f.settle(f.Of(v.Args[0]))
	if cond.Op == ir.Const {
		if taken := []*ir.Block{v.Else, v.Body}[cond.Imm]; taken != nil {
			f.CopyBlock(taken)
		}
		return
	}
	variables := changedAround(v)
	// arm writes one side, and returns what it leaves in the variables.
	arm := func(blk *ir.Block, holds bool) (left []*ir.Value) {
		f.inside(func() {
			if blk != nil {
				f.assume(cond, holds)
				f.CopyBlock(blk)
			}
			for _, variable := range variables {
				left = append(left, f.held.get(variable))
			}
		})
		return left
	}

	if around := f.speculating; around || f.reshapes && speculationCost(v) <= cheapBranch {
		for _, variable := range variables {
			f.get(variable)
		}
		f.speculating = true
		then, otherwise := arm(v.Body, true), arm(v.Else, false)
		f.speculating = around
		for i, variable := range variables {
			f.set(variable, f.Select(cond, then[i], otherwise[i]))
		}
		return
	}

	var then, otherwise []*ir.Value
	f.Like(v, v.Type, []*ir.Value{cond}, nil, func(blk *ir.Block) {
		if blk == v.Body {
			then = arm(blk, true)
		} else {
			otherwise = arm(blk, false)
		}
	})
	if v.Else == nil {
		otherwise = arm(nil, false)
	}
	walk(v, f.forget)
	for i, variable := range variables {
		x, y := then[i], otherwise[i]
		if x != nil && y != nil && f.Reaches(x) && f.Reaches(y) && (x == y || x.Type == ir.Scalar(ir.Bool)) {
			f.held.set(variable, f.Select(cond, x, y))
		}
	}
}

// speculationCost is the work of running both sides of a branch, and very high if that would be wrong.
func speculationCost(branch *ir.Value) (cost int) {
	const never = 1 << 20
	walk(branch, func(v *ir.Value) {
		switch {
		case v.Type.IsVector() || v.Op == ir.Set && v.Args[0].Type.IsVector() || v.Op == ir.If && v.Imm == ir.Rare:
			cost += never
		case v.Op == ir.Get || v.Op == ir.Var || v.Op == ir.If:
		case v.Op == ir.Set || v.Op.IsPure() && !isSlow(v.Op):
			cost++
		default:
			cost += never
		}
	})
	return cost
}

func (f *forwarder) loop(v *ir.Value) {
	args := f.Args(v)
	turns, known := countTurns(v, args)
	isShort := known && f.reshapes && v.Op == ir.For && turns <= unrolledTurns && turns*unrolled(v.Body) <= unrolledSize
	if isShort || known && turns <= 1 {
		for turn := range turns {
			f.Define(v, f.With(ir.Add, args[0], int64(turn)*int64(v.Imm)))
			for _, inner := range v.Body.Values {
				if inner.Op != ir.Poll {
					f.Copy(inner)
				}
			}
		}
		return
	}
	if v.Op == ir.While {
		if first := f.held.get(v.Args[0]); first != nil && first.Is(0) {
			return
		}
	}
	walk(v, f.forget)
	f.Like(v, v.Type, args, f.Define, func(blk *ir.Block) {
		f.inside(func() {
			if v.Op == ir.While {
				f.held.set(v.Args[0], f.truth(true))
			}
			f.CopyBlock(blk)
		})
	})
	if v.Op == ir.While {
		f.held.set(v.Args[0], f.truth(false))
	}
}

// unrolled returns how many instructions blk has once its short loops are written out, or at least unrolledSize.
func unrolled(blk *ir.Block) (size int) {
	if blk == nil {
		return 0
	}
	for _, v := range blk.Values {
		inner := unrolled(v.Body) + unrolled(v.Else)
		if turns, known := countTurns(v, v.Args); known && turns <= unrolledTurns {
			inner *= turns
		} else if v.Body != nil && (v.Op != ir.If || v.Imm == ir.Rare) {
			inner = unrolledSize // around another loop there is little to gain, and much to compile
		} else if v.Op.IsMaths() {
			inner = mathsSize
		}
		size = min(size+1+inner, unrolledSize)
	}
	return size
}
