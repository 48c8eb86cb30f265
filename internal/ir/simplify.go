package ir

// simplify returns something cheaper that equals the instruction, or nil.
// Float arithmetic is left as written: x+0 is not x when x is -0, nor x*0 zero when x is NaN.
func (b *Builder) simplify(op Op, t Type, args []*Value) *Value {
	switch {
	case op == Cast || op == Convert || op == Bitcast:
		return b.simplifyCast(op, t, args[0])
	case op == Select && (args[0].Is(1) || args[1] == args[2]):
		return args[1]
	case op == Select && args[0].Is(0):
		return args[2]
	case op == Select:
		return b.simplifySelect(args[0], args[1], args[2])
	case (op == Not || op == Neg) && !t.IsFloat():
		return b.simplifyInverse(op, args[0])
	case op == Any && args[0].Op == Splat:
		return args[0].Args[0]
	case len(args) == 2 && op <= Le && !args[0].Type.IsFloat():
		return b.simplifyInteger(op, t, args[0], args[1])
	}
	return nil
}

func (b *Builder) simplifySelect(cond, x, y *Value) *Value {
	switch {
	case cond.Op == Not:
		return b.Select(cond.Args[0], y, x)
	case x.Type.Kind != Bool:
		return nil
	case x.Is(1) || x == cond:
		return b.Op(Or, cond, y)
	case y.Is(0) || y == cond:
		return b.Op(And, cond, x)
	case x.Is(0) || x.Op == Not && x.Args[0] == cond:
		return b.Op(And, b.Op(Not, cond), y)
	case y.Is(1) || y.Op == Not && y.Args[0] == cond:
		return b.Op(Or, b.Op(Not, cond), x)
	}
	return nil
}

func (b *Builder) simplifyInverse(op Op, x *Value) *Value {
	switch word, constant := x.Constant(); {
	case x.Op == op:
		return x.Args[0]
	case !constant:
		return nil
	case op == Neg:
		return b.Word(x.Type, -word)
	default:
		return b.Word(x.Type, word^And.Identity(x.Type.Kind))
	}
}

func (b *Builder) simplifyCast(op Op, t Type, x *Value) *Value {
	word, constant := x.Constant()
	switch {
	case x.Type == t:
		return x
	case op == Bitcast && x.Op == Bitcast:
		return b.Bitcast(x.Args[0], t.Kind)
	case (x.Op == Cast || x.Op == Convert) && t.IsInt() && x.Type.IsInt() && x.Args[0].Type == t && x.Type.Size() >= t.Size():
		return x.Args[0] // there and back, and nothing was lost
	case op == Bitcast && constant:
		return b.Word(t, word)
	case constant:
		return b.Word(t, CastWord(word, x.Type.Kind, t.Kind))
	}
	return nil
}

func (b *Builder) simplifyInteger(op Op, t Type, x, y *Value) *Value {
	if x.Op == Const && y.Op == Const {
		if word, ok := FoldInteger(op, x.Type.Kind, x.Imm, y.Imm); ok {
			return b.Word(t, word)
		}
	}
	switch op {
	case Add, Mul, And, Or, Xor:
		if identity := op.Identity(t.Kind); x.Is(identity) {
			return y
		} else if y.Is(identity) {
			return x
		}
		if (op == Mul || op == And) && (x.Is(0) || y.Is(0)) {
			return b.Word(t, 0)
		}
		if ones := And.Identity(t.Kind); op == Or && (x.Is(ones) || y.Is(ones)) {
			return b.Word(t, ones)
		}
		if (op == And || op == Or) && x == y {
			return x
		}
	case Sub, Shl, Shr:
		if y.Is(0) {
			return x
		}
	case Div:
		if y.Is(1) {
			return x
		}
	}
	return nil
}

// FoldInteger does an operation on two words of an integer kind, if it can. The result is not wrapped.
func FoldInteger(op Op, k Kind, x, y uint64) (word uint64, ok bool) {
	less := x < y
	if k.IsSigned() {
		less = int64(x) < int64(y)
	}
	switch op {
	case Add:
		return x + y, true
	case Sub:
		return x - y, true
	case Mul:
		return x * y, true
	case Div, Rem:
		return foldDivision(op, k, x, y)
	case Shl:
		return x << y, true
	case Shr:
		if k.IsSigned() {
			return uint64(int64(x) >> y), true
		}
		return x >> y, true
	case And:
		return x & y, true
	case Or:
		return x | y, true
	case Xor:
		return x ^ y, true
	case Min, Max:
		if less == (op == Min) {
			return x, true
		}
		return y, true
	case Eq:
		return truth(x == y), true
	case Ne:
		return truth(x != y), true
	case Lt:
		return truth(less), true
	case Le:
		return truth(less || x == y), true
	}
	return 0, false
}

func foldDivision(op Op, k Kind, x, y uint64) (word uint64, ok bool) {
	if y == 0 {
		return 0, false
	}
	quotient := x / y
	if k.IsSigned() {
		quotient = uint64(int64(x) / int64(y))
	}
	if op == Rem {
		return x - quotient*y, true
	}
	return quotient, true
}
