package main

import (
	"slices"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A row is one operation on kinds of one size. Its code takes operands in Y0, Y1 and Y2, and leaves
// the result in Y0. It may change Y4 and Y5, and finds all ones in Y7. Operands are in Go's order, the result last.
// A # stands for the letter of a float's precision, S or D, and a @ for that of an integer's size, D or Q.
type row struct {
	op    ir.Op
	kinds []ir.Kind
	code  string
}

var (
	floats     = []ir.Kind{ir.Float32, ir.Float64}
	int32s     = []ir.Kind{ir.Int32}
	uint32s    = []ir.Kind{ir.Uint32}
	int64s     = []ir.Kind{ir.Int64, ir.Index}
	uint64s    = []ir.Kind{ir.Uint64}
	words      = slices.Concat(int32s, uint32s)
	longs      = slices.Concat(int64s, uint64s)
	signed     = slices.Concat(int32s, int64s)
	integers   = slices.Concat(words, longs)
	bitStrings = slices.Concat(integers, []ir.Kind{ir.Bool})
)

// The processor's min and max give their second operand for NaNs and for zeros.
// Merging both orders settles the sign of a zero, and unordered lanes become all ones: a NaN.
func extreme(op, merge string) string {
	return op + " Y0, Y1, Y4; " + op + " Y1, Y0, Y5; VCMPP# $3, Y0, Y1, Y0; " + merge + " Y4, Y5, Y4; VPOR Y4, Y0, Y0"
}

// A comparison leaves all ones in the lanes where it holds, and that is also how Select is given its Bools.
var rows = []row{
	{ir.Add, floats, "VADDP# Y1, Y0, Y0"},
	{ir.Sub, floats, "VSUBP# Y1, Y0, Y0"},
	{ir.Mul, floats, "VMULP# Y1, Y0, Y0"},
	{ir.Div, floats, "VDIVP# Y1, Y0, Y0"},
	{ir.Min, floats, extreme("VMINP#", "VPOR")},
	{ir.Max, floats, extreme("VMAXP#", "VPAND")},
	{ir.Neg, floats, "VPSLL@ $(BITS-1), Y7, Y4; VPXOR Y4, Y0, Y0"},
	{ir.Abs, floats, "VPSRL@ $1, Y7, Y4; VPAND Y4, Y0, Y0"},
	{ir.Sqrt, floats, "VSQRTP# Y0, Y0"},
	{ir.Round, floats, "VROUNDP# $8, Y0, Y0"},
	{ir.Floor, floats, "VROUNDP# $9, Y0, Y0"},
	{ir.Ceil, floats, "VROUNDP# $10, Y0, Y0"},
	{ir.Trunc, floats, "VROUNDP# $11, Y0, Y0"},
	{ir.FMA, floats, "VFMADD213P# Y2, Y1, Y0"},
	{ir.MulAdd, floats, "VFMADD213P# Y2, Y1, Y0"},
	{ir.Eq, floats, "VCMPP# $0, Y1, Y0, Y0"},
	{ir.Lt, floats, "VCMPP# $1, Y1, Y0, Y0"},
	{ir.Le, floats, "VCMPP# $2, Y1, Y0, Y0"},
	{ir.Ne, floats, "VCMPP# $4, Y1, Y0, Y0"},

	{ir.Add, integers, "VPADD@ Y1, Y0, Y0"},
	{ir.Sub, integers, "VPSUB@ Y1, Y0, Y0"},
	{ir.Mul, words, "VPMULLD Y1, Y0, Y0"},
	{ir.Mul, longs, "VPSRLQ $32, Y0, Y4; VPMULUDQ Y1, Y4, Y4; VPSRLQ $32, Y1, Y5; VPMULUDQ Y0, Y5, Y5; " +
		"VPADDQ Y5, Y4, Y4; VPSLLQ $32, Y4, Y4; VPMULUDQ Y1, Y0, Y0; VPADDQ Y4, Y0, Y0"},
	{ir.Min, int32s, "VPMINSD Y1, Y0, Y0"},
	{ir.Max, int32s, "VPMAXSD Y1, Y0, Y0"},
	{ir.Min, uint32s, "VPMINUD Y1, Y0, Y0"},
	{ir.Max, uint32s, "VPMAXUD Y1, Y0, Y0"},
	{ir.Min, int64s, "VPCMPGTQ Y1, Y0, Y4; VBLENDVPD Y4, Y1, Y0, Y0"},
	{ir.Max, int64s, "VPCMPGTQ Y0, Y1, Y4; VBLENDVPD Y4, Y1, Y0, Y0"},
	{ir.Shl, integers, "VPSLLV@ Y1, Y0, Y0"},
	{ir.Shr, slices.Concat(uint32s, uint64s), "VPSRLV@ Y1, Y0, Y0"},
	{ir.Shr, int32s, "VPSRAVD Y1, Y0, Y0"},
	{ir.And, bitStrings, "VPAND Y1, Y0, Y0"},
	{ir.Or, bitStrings, "VPOR Y1, Y0, Y0"},
	{ir.Xor, bitStrings, "VPXOR Y1, Y0, Y0"},
	{ir.Eq, integers, "VPCMPEQ@ Y1, Y0, Y0"},
	{ir.Ne, integers, "VPCMPEQ@ Y1, Y0, Y0; VPXOR Y7, Y0, Y0"},
	{ir.Lt, signed, "VPCMPGT@ Y0, Y1, Y0"},
	{ir.Le, signed, "VPCMPGT@ Y1, Y0, Y0; VPXOR Y7, Y0, Y0"},
	{ir.Lt, uint32s, "VPMAXUD Y1, Y0, Y4; VPCMPEQD Y4, Y0, Y0; VPXOR Y7, Y0, Y0"},
	{ir.Le, uint32s, "VPMINUD Y1, Y0, Y4; VPCMPEQD Y4, Y0, Y0"},

	{ir.Select, slices.Concat(floats, integers), "VBLENDVP# Y0, Y1, Y2, Y0"},
}

// The narrower side of a conversion is in the low bytes of its register.
var conversions = []struct {
	from, to []ir.Kind
	code     string
}{
	{int32s, floats[:1], "VCVTDQ2PS Y0, Y0"},
	{int32s, floats[1:], "VCVTDQ2PD X0, Y0"},
	{floats[:1], int32s, "VCVTTPS2DQ Y0, Y0"},
	{floats[1:], int32s, "VCVTTPD2DQY Y0, X0"},
	{floats[:1], floats[1:], "VCVTPS2PD X0, Y0"},
	{floats[1:], floats[:1], "VCVTPD2PSY Y0, X0"},
	{[]ir.Kind{ir.Uint8}, words, "VPMOVZXBD X0, Y0"},
	{[]ir.Kind{ir.Uint16}, words, "VPMOVZXWD X0, Y0"},
	{int32s, longs, "VPMOVSXDQ X0, Y0"},
	{uint32s, longs, "VPMOVZXDQ X0, Y0"},
	{words, []ir.Kind{ir.Uint16}, "VPSRLD $16, Y7, Y4; VPAND Y4, Y0, Y0; VPACKUSDW Y0, Y0, Y0; VPERMQ $8, Y0, Y0"},
	{longs, words, "VPSHUFD $8, Y0, Y0; VPERMQ $8, Y0, Y0"},
}
