package cprint

import (
	"fmt"

	"github.com/kiln-nb/kiln/internal/ir"
)

// An ISA is a family of vector instructions.
type ISA struct {
	Name        string
	VectorBytes int
	Registers   int
	Streams     bool // it has stores that go past the caches
	Repacks     bool // see ir.Repack
	// floats has, as inline assembly on r, a, b and c, the operations that C has no
	// vector operator for. Assembly is the one spelling that gcc and clang share.
	// The verb is filled with suffix[lane size]. What is missing is done lane by lane.
	floats map[ir.Op]string
	suffix map[int]string
	// gccFMA has gcc's own spelling of FMA by vector type. Around assembly that
	// overwrites an operand it would spill a matrix product's sums from their registers.
	gccFMA map[ir.Type]string
	// inserts has, by the bytes of its result, the instruction that puts b after a. gcc would load b first, and then shuffle.
	inserts map[int]string
	// maskBits gathers one bit for each lane of a mask, by the size of its lanes.
	maskBits map[int]string
	// hasMaskRegisters is set where comparisons give bits, by which other instructions skip lanes.
	hasMaskRegisters bool
}

// The instruction sets. Plain needs nothing of the processor.
var (
	AVX512 = ISA{
		Name: "AVX-512", VectorBytes: 64, Registers: 32, Streams: true, Repacks: true, hasMaskRegisters: true,
		floats: x86Floats("vrndscale"), gccFMA: x86FMA, suffix: map[int]string{4: "ps", 8: "pd"},
		inserts: map[int]string{32: "vinsertf32x4 $1, %2, %t1, %0", 64: "vinsertf64x4 $1, %2, %g1, %0"},
	}
	AVX2 = ISA{
		Name: "AVX2", VectorBytes: 32, Registers: 16, Streams: true, Repacks: true,
		floats: x86Floats("vround"), gccFMA: x86FMA, suffix: map[int]string{4: "ps", 8: "pd"},
		inserts:  map[int]string{32: "vinsertf128 $1, %2, %t1, %0"},
		maskBits: map[int]string{4: `"vmovmskps %1, %k0" : "=r"(r) : "x"(m)`, 8: `"vmovmskpd %1, %k0" : "=r"(r) : "x"(m)`},
	}
	NEON = ISA{
		Name: "NEON", VectorBytes: 16, Registers: 32,
		floats: neonFloats(), gccFMA: neonFMA, suffix: map[int]string{4: "4s", 8: "2d"},
	}
	Plain = ISA{Name: "16-byte vectors", VectorBytes: 16, Registers: 16}
)

var (
	x86FMA = map[ir.Type]string{
		{Kind: ir.Float32, Lanes: 16}: "__builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4)",
		{Kind: ir.Float64, Lanes: 8}:  "__builtin_ia32_vfmaddpd512_mask(a, b, c, -1, 4)",
		{Kind: ir.Float32, Lanes: 8}:  "__builtin_ia32_vfmaddps256(a, b, c)",
		{Kind: ir.Float64, Lanes: 4}:  "__builtin_ia32_vfmaddpd256(a, b, c)",
		{Kind: ir.Float32, Lanes: 4}:  "__builtin_ia32_vfmaddps(a, b, c)",
		{Kind: ir.Float64, Lanes: 2}:  "__builtin_ia32_vfmaddpd(a, b, c)",
	}
	neonFMA = map[ir.Type]string{
		{Kind: ir.Float32, Lanes: 4}: "__builtin_aarch64_fmav4sf(a, b, c)",
		{Kind: ir.Float64, Lanes: 2}: "__builtin_aarch64_fmav2df(a, b, c)",
	}
)

func x86Floats(round string) map[ir.Op]string {
	unary := func(instruction string) string { return `__asm__("` + instruction + ` %%1, %%0" : "=v"(r) : "v"(a));` }
	// These give b if either side is NaN; a NaN in a is then put back as all ones.
	extreme := func(name string) string {
		return `__asm__("` + name + `%[1]s %%2, %%1, %%0" : "=v"(r) : "v"(a), "v"(b)); r = (T)((__typeof__(a != a))r | (a != a));`
	}
	return map[ir.Op]string{
		ir.FMA:   `r = c; __asm__("vfmadd231%[1]s %%2, %%1, %%0" : "+v"(r) : "v"(a), "v"(b));`,
		ir.Sqrt:  unary("vsqrt%[1]s"),
		ir.Round: unary(round + "%[1]s $8,"), ir.Floor: unary(round + "%[1]s $9,"),
		ir.Ceil: unary(round + "%[1]s $10,"), ir.Trunc: unary(round + "%[1]s $11,"),
		ir.Min: extreme("vmin"), ir.Max: extreme("vmax"),
	}
}

func neonFloats() map[ir.Op]string {
	unary := func(name string) string { return `__asm__("` + name + ` %%0.%[1]s, %%1.%[1]s" : "=w"(r) : "w"(a));` }
	binary := func(name, result string) string {
		return `__asm__("` + name + ` %%0.%[1]s, %%1.%[1]s, %%2.%[1]s" : "` + result + `"(r) : "w"(a), "w"(b));`
	}
	return map[ir.Op]string{
		ir.FMA: "r = c; " + binary("fmla", "+w"), ir.Min: binary("fmin", "=w"), ir.Max: binary("fmax", "=w"),
		ir.Sqrt: unary("fsqrt"), ir.Round: unary("frintn"), ir.Floor: unary("frintm"),
		ir.Ceil: unary("frintp"), ir.Trunc: unary("frintz"),
	}
}

// fills reports whether a vector of that many bytes is exactly one register.
func (isa ISA) fills(bytes int) bool { return bytes >= 16 && bytes <= isa.VectorBytes }

// assembly returns statements that compute op on vectors of type t into r, if there is an instruction for it.
func (isa ISA) assembly(op ir.Op, t ir.Type) (string, bool) {
	template, ok := isa.floats[op]
	if !ok || !t.IsFloat() || !isa.fills(t.Size()*t.Lanes) {
		return "", false
	}
	statements := fmt.Sprintf(template, isa.suffix[t.Size()])
	if builtin, ok := isa.gccFMA[t]; ok && op == ir.FMA {
		statements = "\n#ifdef __clang__\n  " + statements + "\n#else\n  r = " + builtin + ";\n#endif\n "
	}
	return statements, true
}
