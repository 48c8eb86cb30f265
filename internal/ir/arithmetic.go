package ir

// Word returns a constant with the given word in each lane.
func (b *Builder) Word(t Type, word uint64) *Value {
	return b.Splat(b.Pure(Const, Scalar(t.Kind), t.Wrap(word)), t.Lanes)
}

// Number returns the constant of type t that is nearest x.
func (b *Builder) Number(t Type, x float64) *Value { return b.Word(t, t.FromFloat(x)) }

// Index returns a constant of kind Index.
func (b *Builder) Index(n int) *Value { return b.Word(Scalar(Index), uint64(n)) }

// True returns the scalar constant true.
func (b *Builder) True() *Value { return b.Word(Scalar(Bool), 1) }

// Splat returns the scalar x in each of n lanes.
func (b *Builder) Splat(x *Value, n int) *Value {
	if n == 1 {
		return x
	}
	return b.Pure(Splat, Type{x.Type.Kind, n}, 0, x)
}

// Op adds an arithmetic operation, a comparison or a Select.
func (b *Builder) Op(op Op, args ...*Value) *Value {
	t := args[len(args)-1].Type
	if op.IsComparison() {
		t = t.With(Bool)
	}
	return b.Pure(op, t, 0, args...)
}

// Add returns x + y.
func (b *Builder) Add(x, y *Value) *Value { return b.Op(Add, x, y) }

// Sub returns x - y.
func (b *Builder) Sub(x, y *Value) *Value { return b.Op(Sub, x, y) }

// Mul returns x * y.
func (b *Builder) Mul(x, y *Value) *Value { return b.Op(Mul, x, y) }

// Select returns x where cond holds, and y elsewhere.
func (b *Builder) Select(cond, x, y *Value) *Value { return b.Op(Select, cond, x, y) }

// With returns op applied to the integer x and a constant.
func (b *Builder) With(op Op, x *Value, n int64) *Value {
	return b.Op(op, x, b.Word(x.Type, uint64(n)))
}

// Cast returns x as a k.
func (b *Builder) Cast(x *Value, k Kind) *Value { return b.Pure(Cast, x.Type.With(k), 0, x) }

// Convert is Cast for values known to be in range.
func (b *Builder) Convert(x *Value, k Kind) *Value { return b.Pure(Convert, x.Type.With(k), 0, x) }

// Bitcast returns x's bits as a k.
func (b *Builder) Bitcast(x *Value, k Kind) *Value { return b.Pure(Bitcast, x.Type.With(k), 0, x) }

// Quotient is Go's integer / (op Div) or % (op Rem), with the numbered fault for a zero divisor.
func (b *Builder) Quotient(op Op, x, y *Value, fault int) *Value {
	b.Check(b.With(Ne, y, 0), fault, x)
	// Lanes that are masked off divide too, so the divisor is made harmless in all of them.
	one := b.Word(y.Type, 1)
	divisor := b.Select(b.With(Eq, y, 0), one, y)
	if !y.Type.IsSigned() {
		return b.Op(op, x, divisor)
	}
	negates := b.With(Eq, y, -1)
	result := b.Op(op, x, b.Select(negates, one, divisor))
	return b.Select(negates, b.Op(Neg, result), result)
}

// Shift is Go's << (op Shl) or >> (op Shr). A negative count acts as one past the width.
func (b *Builder) Shift(op Op, x, count *Value) *Value {
	last := int64(x.Type.Bits() - 1)
	within := b.With(Le, b.Convert(count, count.Type.Unsigned()), last)
	shifted := b.Op(op, x, b.Select(within, count, b.Word(x.Type, uint64(last))))
	if op == Shr && x.Type.IsSigned() {
		return shifted
	}
	return b.Select(within, shifted, b.Word(x.Type, 0))
}
