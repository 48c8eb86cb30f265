package goeval

import (
	"cmp"

	"golang.org/x/sys/cpu"

	"github.com/kiln-nb/kiln/internal/ir"
)

// A loop does one operation with AVX2. bytes is the size of its widest operand.
type loop = func(d, x, y, z *view, bytes int)

// Only the commonest operations have loops. They go by the kind of the last operand.
var loops = map[ir.Op]map[ir.Kind]loop{
	ir.Add:    byWidth(add32, add64, addF32, addF64),
	ir.Sub:    byWidth(sub32, sub64, subF32, subF64),
	ir.Mul:    byWidth(mul32, nil, mulF32, mulF64),
	ir.Div:    {ir.Float32: divF32, ir.Float64: divF64},
	ir.Min:    {ir.Float32: minF32, ir.Float64: minF64, ir.Int32: minI32, ir.Uint32: minU32},
	ir.Max:    {ir.Float32: maxF32, ir.Float64: maxF64, ir.Int32: maxI32, ir.Uint32: maxU32},
	ir.Shl:    byWidth(shl32, shl64, nil, nil),
	ir.Shr:    {ir.Int32: shrI32, ir.Uint32: shrU32, ir.Uint64: shrU64},
	ir.Neg:    {ir.Float32: negF32},
	ir.Abs:    {ir.Float32: absF32},
	ir.Sqrt:   {ir.Float32: sqrtF32, ir.Float64: sqrtF64},
	ir.Round:  {ir.Float32: roundF32, ir.Float64: roundF64},
	ir.Floor:  {ir.Float32: floorF32, ir.Float64: floorF64},
	ir.FMA:    {ir.Float32: fmaF32, ir.Float64: fmaF64},
	ir.MulAdd: {ir.Float32: fmaF32, ir.Float64: fmaF64},
	ir.Eq:     byWidth(eq32, nil, eqF32, nil),
	ir.Ne:     {ir.Float32: neF32},
	ir.Lt:     {ir.Float32: ltF32, ir.Int32: ltI32},
	ir.Le:     {ir.Float32: leF32},
	ir.Select: byWidth(select32, nil, select32, nil),
}

func byWidth(i32, i64, f32, f64 loop) map[ir.Kind]loop {
	return map[ir.Kind]loop{ir.Int32: i32, ir.Uint32: i32, ir.Int64: i64, ir.Uint64: i64, ir.Index: i64, ir.Float32: f32, ir.Float64: f64}
}

var (
	bitwise     = map[ir.Op]loop{ir.And: andBits, ir.Or: orBits, ir.Xor: xorBits}
	conversions = map[[2]ir.Kind]loop{{ir.Int32, ir.Float32}: toF32, {ir.Float32, ir.Int32}: toI32}
)

// accelerated returns a quicker step for a lanewise instruction, or nil.
func accelerated(v *ir.Value, d, x, y, z *register) step {
	t := v.Args[len(v.Args)-1].Type
	f, bytes := loops[v.Op][t.Kind], t.Size()*t.Lanes
	if v.Op == ir.Convert {
		f = conversions[[2]ir.Kind{t.Kind, v.Type.Kind}]
	} else if f == nil {
		f = bitwise[v.Op]
	}
	if f == nil || bytes < line || !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	y, z = cmp.Or(y, x), cmp.Or(z, x)
	return func() { f(&d.view, &x.view, &y.view, &z.view, bytes) }
}

func addF32(d, x, y, z *view, bytes int)
func subF32(d, x, y, z *view, bytes int)
func mulF32(d, x, y, z *view, bytes int)
func divF32(d, x, y, z *view, bytes int)
func minF32(d, x, y, z *view, bytes int)
func maxF32(d, x, y, z *view, bytes int)
func fmaF32(d, x, y, z *view, bytes int)
func sqrtF32(d, x, y, z *view, bytes int)
func roundF32(d, x, y, z *view, bytes int)
func floorF32(d, x, y, z *view, bytes int)
func addF64(d, x, y, z *view, bytes int)
func subF64(d, x, y, z *view, bytes int)
func mulF64(d, x, y, z *view, bytes int)
func divF64(d, x, y, z *view, bytes int)
func minF64(d, x, y, z *view, bytes int)
func maxF64(d, x, y, z *view, bytes int)
func fmaF64(d, x, y, z *view, bytes int)
func sqrtF64(d, x, y, z *view, bytes int)
func roundF64(d, x, y, z *view, bytes int)
func floorF64(d, x, y, z *view, bytes int)
func add32(d, x, y, z *view, bytes int)
func sub32(d, x, y, z *view, bytes int)
func shl32(d, x, y, z *view, bytes int)
func shrU32(d, x, y, z *view, bytes int)
func add64(d, x, y, z *view, bytes int)
func sub64(d, x, y, z *view, bytes int)
func shl64(d, x, y, z *view, bytes int)
func shrU64(d, x, y, z *view, bytes int)
func mul32(d, x, y, z *view, bytes int)
func shrI32(d, x, y, z *view, bytes int)
func minI32(d, x, y, z *view, bytes int)
func maxI32(d, x, y, z *view, bytes int)
func minU32(d, x, y, z *view, bytes int)
func maxU32(d, x, y, z *view, bytes int)
func andBits(d, x, y, z *view, bytes int)
func orBits(d, x, y, z *view, bytes int)
func xorBits(d, x, y, z *view, bytes int)
func toF32(d, x, y, z *view, bytes int)
func toI32(d, x, y, z *view, bytes int)
func absF32(d, x, y, z *view, bytes int)
func negF32(d, x, y, z *view, bytes int)
func eqF32(d, x, y, z *view, bytes int)
func ltF32(d, x, y, z *view, bytes int)
func leF32(d, x, y, z *view, bytes int)
func neF32(d, x, y, z *view, bytes int)
func eq32(d, x, y, z *view, bytes int)
func ltI32(d, x, y, z *view, bytes int)
func select32(d, x, y, z *view, bytes int)
