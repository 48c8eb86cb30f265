package passes

import (
	"math"

	"github.com/kiln-nb/kiln/internal/ir"
)

// legalise removes what few devices have. A 16-bit float becomes its bits, and
// each operation on one is done in Float32 and rounded back. A Bool in memory
// becomes a byte. Cast becomes Convert, with whatever guards it needs.
func legalise(k *ir.Kernel, target Target) *ir.Kernel {
	cast := target.cast
	return ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) (*ir.Value, bool) {
		b, t, args := c.Builder, v.Type, c.Args(v)
		operand := t.Kind
		if v.Op.IsComparison() {
			operand = v.Args[0].Type.Kind
		}
		switch {
		case v.Op == ir.Cast:
			return cast(b, args[0], v.Args[0].Type.Kind, t.Kind), true
		case operand.IsNarrow() && (v.Op.IsArithmetic() || v.Op.IsComparison()):
			for i, a := range args {
				args[i] = cast(b, a, operand, ir.Float32)
			}
			if v.Op.IsComparison() {
				return b.Op(v.Op, args...), true
			}
			return cast(b, b.Pure(v.Op, t.With(ir.Float32), v.Imm, args...), ir.Float32, operand), true
		case t.IsNarrow():
			return b.Like(v, t.With(ir.Uint16), args, nil, nil), true
		case operand == ir.Bool && v.Op.IsComparison():
			return b.Op(v.Op, cast(b, args[0], ir.Bool, ir.Int32), cast(b, args[1], ir.Bool, ir.Int32)), true
		case t.Kind == ir.Bool && v.Op == ir.Select:
			return b.Op(ir.Or, b.Op(ir.And, args[0], args[1]), b.Op(ir.And, b.Op(ir.Not, args[0]), args[2])), true
		case t.Kind == ir.Bool && (v.Op == ir.Load || v.Op == ir.Param):
			return cast(b, b.Like(v, t.With(ir.Uint8), args, nil, nil), ir.Uint8, ir.Bool), true
		case v.Op == ir.Store && args[3].Type.Kind == ir.Bool:
			args[3] = cast(b, args[3], ir.Bool, ir.Uint8)
			return b.Like(v, t, args, nil, nil), true
		}
		return nil, false
	})
}

// cast spells out a Cast. A 16-bit float comes and goes as its bits.
func (target Target) cast(b *ir.Builder, x *ir.Value, from, to ir.Kind) *ir.Value {
	switch {
	case from == to:
		return x
	case from == ir.Bool:
		t := x.Type.With(to.Stored())
		return b.Select(x, b.Word(t, to.FromFloat(1)), b.Word(t, 0))
	case from == ir.Float16 && target.Repacks:
		return target.cast(b, b.Pure(ir.Repack, x.Type.With(ir.Float32), 0, x), ir.Float32, to)
	case from == ir.Float16:
		return target.cast(b, fromHalf(b, x), ir.Float32, to)
	case from == ir.BFloat16:
		return target.cast(b, b.Bitcast(b.With(ir.Shl, b.Convert(x, ir.Uint32), 16), ir.Float32), ir.Float32, to)
	case to == ir.Bool:
		return b.With(ir.Ne, x, 0)
	case to == ir.Float16 && target.Repacks:
		return b.Pure(ir.Repack, x.Type.With(ir.Uint16), 0, roundToOdd(b, x))
	case to == ir.Float16:
		return toHalf(b, roundToOdd(b, x))
	case to == ir.BFloat16:
		return toBFloat(b, roundToOdd(b, x))
	case from.IsFloat() && to.IsInt():
		return saturate(b, x, to)
	}
	return b.Convert(x, to)
}

func saturate(b *ir.Builder, x *ir.Value, to ir.Kind) *ir.Value {
	t := x.Type.With(to)
	// Both bounds are zero or powers of two, so every float type holds them exactly.
	low := b.Op(ir.Le, x, b.Number(x.Type, to.ToFloat(to.Lowest())))
	high := b.Op(ir.Le, b.Number(x.Type, to.ToFloat(to.Highest())+1), x)
	outside := b.Op(ir.Or, b.Op(ir.Or, low, high), b.Op(ir.Ne, x, x))
	inside := b.Convert(b.Select(outside, b.Word(x.Type, 0), x), to)
	return b.Select(low, b.Word(t, to.Lowest()), b.Select(high, b.Word(t, to.Highest()), inside))
}

// roundToOdd returns x as a Float32 whose last bit is set if anything was lost.
// Rounding that to 16 bits gives what rounding x once would.
func roundToOdd(b *ir.Builder, x *ir.Value) *ir.Value {
	if x.Type.Kind == ir.Float32 || x.Type.Size() < 4 {
		return b.Convert(x, ir.Float32)
	}
	if x.Type.IsInt() && x.Type.Size() == 8 {
		long := b.Op(ir.Le, b.Number(x.Type.With(ir.Float64), 1<<53), b.Op(ir.Abs, b.Convert(x, ir.Float64)))
		sticky := b.With(ir.Add, b.With(ir.And, x, 0x7ff), 0x7ff)
		x = b.Select(long, b.With(ir.And, b.Op(ir.Or, x, sticky), ^0x7ff), x)
	}
	exact := b.Convert(x, ir.Float64)
	near := b.Convert(exact, ir.Float32)
	size, nearSize := b.Op(ir.Abs, exact), b.Op(ir.Abs, b.Convert(near, ir.Float64))
	over, under := b.Op(ir.Lt, size, nearSize), b.Op(ir.Lt, nearSize, size)
	bits := b.Bitcast(near, ir.Uint32)
	bits = b.Select(over, b.With(ir.Sub, bits, 1), bits)
	return b.Bitcast(b.Select(b.Op(ir.Or, over, under), b.With(ir.Or, bits, 1), bits), ir.Float32)
}

// dropBits shifts n bits out of x, rounding to nearest even.
func dropBits(b *ir.Builder, x *ir.Value, n int64) *ir.Value {
	odd := b.With(ir.And, b.With(ir.Shr, x, n), 1)
	return b.With(ir.Shr, b.Add(b.With(ir.Add, x, 1<<(n-1)-1), odd), n)
}

func toBFloat(b *ir.Builder, x *ir.Value) *ir.Value {
	bits := b.Bitcast(x, ir.Uint32)
	quiet := b.With(ir.Or, b.With(ir.Shr, bits, 16), 0x40)
	return b.Convert(b.Select(b.Op(ir.Ne, x, x), quiet, dropBits(b, bits, 16)), ir.Uint16)
}

// A Float16 has 13 fewer fraction bits than a Float32, and its exponent's bias is less by 112.
const (
	halfFractionGap = 13
	halfRebias      = 112 << 23
)

func toHalf(b *ir.Builder, x *ir.Value) *ir.Value {
	t := x.Type.With(ir.Uint32)
	size := b.Op(ir.Abs, x)
	normal := dropBits(b, b.With(ir.Sub, b.Bitcast(size, ir.Uint32), halfRebias), halfFractionGap)
	// Next to 0.5 a Float32 moves in steps of 2^-24, as a subnormal Float16 does, so an addition rounds for us.
	subnormal := b.With(ir.Sub, b.Bitcast(b.Add(size, b.Number(x.Type, 0.5)), ir.Uint32), int64(math.Float32bits(0.5)))
	bits := b.Select(b.Op(ir.Lt, size, b.Number(x.Type, 0x1p-14)), subnormal, b.With(ir.Min, normal, 0x7c00))
	bits = b.Select(b.Op(ir.Ne, x, x), b.Word(t, 0x7e00), bits)
	sign := b.With(ir.And, b.With(ir.Shr, b.Bitcast(x, ir.Uint32), 16), 0x8000)
	return b.Convert(b.Op(ir.Or, bits, sign), ir.Uint16)
}

func fromHalf(b *ir.Builder, x *ir.Value) *ir.Value {
	half := b.Convert(x, ir.Int32)
	size := b.With(ir.And, half, 0x7fff)
	normal := b.With(ir.Add, b.With(ir.Shl, size, halfFractionGap), halfRebias)
	subnormal := b.Mul(b.Convert(size, ir.Float32), b.Number(x.Type.With(ir.Float32), 0x1p-24))
	bits := b.Select(b.With(ir.Lt, size, 0x400), b.Bitcast(subnormal, ir.Int32), normal)
	bits = b.Select(b.With(ir.Lt, size, 0x7c00), bits, b.With(ir.Add, normal, halfRebias))
	return b.Bitcast(b.Op(ir.Or, bits, b.With(ir.Shl, b.With(ir.And, half, 0x8000), 16)), ir.Float32)
}
