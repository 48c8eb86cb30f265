#include "go_asm.h"
#include "textflag.h"

// Every function is a loop over lines, each held as two AVX2 vectors.

// AX is the offset of the line. R8, R10 and R12 are the lanes of x, y and z, each followed by its spread.
#define VIEW(argument, at, spread) MOVQ argument, BX; MOVQ view_at(BX), at; MOVQ view_spread(BX), spread
#define START \
	VIEW(d+0(FP), DI, DX); VIEW(x+8(FP), R8, R9); VIEW(y+16(FP), R10, R11); VIEW(z+24(FP), R12, R13); MOVQ bytes+32(FP), CX; \
	XORL AX, AX; PCALIGN $32; line:
#define NEXT ADDQ $64, AX; CMPQ AX, CX; JB line; VZEROUPPER; RET

#define LOAD(at, spread, low, high) MOVQ AX, BX; ANDQ spread, BX; VMOVUPS (at)(BX*1), low; VMOVUPS 32(at)(BX*1), high
#define X LOAD(R8, R9, Y0, Y1)
#define Y LOAD(R10, R11, Y2, Y3)
#define Z LOAD(R12, R13, Y4, Y5)
#define STORE VMOVUPS Y0, (DI)(AX*1); VMOVUPS Y1, 32(DI)(AX*1); NEXT

#define UNARY(op) START X; op Y0, Y0; op Y1, Y1; STORE
#define ROUND(op, mode) START X; op $mode, Y0, Y0; op $mode, Y1, Y1; STORE
#define BINARY(op) START X; Y; op Y2, Y0, Y0; op Y3, Y1, Y1; STORE
#define FUSED(op) START X; Y; Z; op Y4, Y2, Y0; op Y5, Y3, Y1; STORE
#define WITH(op, bits) MOVL $bits, DX; VMOVD DX, X2; VPBROADCASTD X2, Y2; START X; op Y2, Y0, Y0; op Y2, Y1, Y1; STORE

// The processor's min and max give their second operand for NaNs and for zeros.
// Merging both orders settles the sign of a zero, and unordered lanes become all ones: a NaN.
#define EITHER(op, merge, cmp, a, b) op a, b, Y4; op b, a, Y5; cmp $3, a, b, a; merge Y4, Y5, Y4; VPOR Y4, a, a
#define EXTREME(op, merge, cmp) START X; Y; EITHER(op, merge, cmp, Y0, Y2); EITHER(op, merge, cmp, Y1, Y3); STORE

// A line of 32-bit lanes has 16 Bools, at a quarter of its offset.
#define QUARTER MOVQ AX, BX; SHRQ $2, BX
#define STORE_BOOLS \
	VPACKSSDW Y1, Y0, Y0; VEXTRACTI128 $1, Y0, X1; VPACKSSWB X1, X0, X0; VPSHUFD $0xd8, X0, X0; \
	VPABSB X0, X0; QUARTER; VMOVDQU X0, (DI)(BX*1); NEXT
#define COMPARE(how) START X; Y; VCMPPS $how, Y2, Y0, Y0; VCMPPS $how, Y3, Y1, Y1; STORE_BOOLS
#define COMPARE_INTEGERS(op) START X; Y; op Y0, Y2, Y0; op Y1, Y3, Y1; STORE_BOOLS
#define BLEND(offset, r, then, otherwise) VPMOVZXBD offset(R8)(BX*1), r; VPSLLD $31, r, r; VBLENDVPS r, then, otherwise, r
#define SELECT START Y; Z; QUARTER; BLEND(0, Y0, Y2, Y4); BLEND(8, Y1, Y3, Y5); STORE

#define LOOP(name) TEXT name(SB), NOSPLIT, $0-40

LOOP(·addF32); BINARY(VADDPS)
LOOP(·subF32); BINARY(VSUBPS)
LOOP(·mulF32); BINARY(VMULPS)
LOOP(·divF32); BINARY(VDIVPS)
LOOP(·minF32); EXTREME(VMINPS, VPOR, VCMPPS)
LOOP(·maxF32); EXTREME(VMAXPS, VPAND, VCMPPS)
LOOP(·fmaF32); FUSED(VFMADD213PS)
LOOP(·sqrtF32); UNARY(VSQRTPS)
LOOP(·roundF32); ROUND(VROUNDPS, 8)
LOOP(·floorF32); ROUND(VROUNDPS, 9)
LOOP(·addF64); BINARY(VADDPD)
LOOP(·subF64); BINARY(VSUBPD)
LOOP(·mulF64); BINARY(VMULPD)
LOOP(·divF64); BINARY(VDIVPD)
LOOP(·minF64); EXTREME(VMINPD, VPOR, VCMPPD)
LOOP(·maxF64); EXTREME(VMAXPD, VPAND, VCMPPD)
LOOP(·fmaF64); FUSED(VFMADD213PD)
LOOP(·sqrtF64); UNARY(VSQRTPD)
LOOP(·roundF64); ROUND(VROUNDPD, 8)
LOOP(·floorF64); ROUND(VROUNDPD, 9)
LOOP(·add32); BINARY(VPADDD)
LOOP(·sub32); BINARY(VPSUBD)
LOOP(·shl32); BINARY(VPSLLVD)
LOOP(·shrU32); BINARY(VPSRLVD)
LOOP(·add64); BINARY(VPADDQ)
LOOP(·sub64); BINARY(VPSUBQ)
LOOP(·shl64); BINARY(VPSLLVQ)
LOOP(·shrU64); BINARY(VPSRLVQ)
LOOP(·mul32); BINARY(VPMULLD)
LOOP(·shrI32); BINARY(VPSRAVD)
LOOP(·minI32); BINARY(VPMINSD)
LOOP(·maxI32); BINARY(VPMAXSD)
LOOP(·minU32); BINARY(VPMINUD)
LOOP(·maxU32); BINARY(VPMAXUD)
LOOP(·andBits); BINARY(VPAND)
LOOP(·orBits); BINARY(VPOR)
LOOP(·xorBits); BINARY(VPXOR)
LOOP(·toF32); UNARY(VCVTDQ2PS)
LOOP(·toI32); UNARY(VCVTTPS2DQ)
LOOP(·absF32); WITH(VPAND, 0x7fffffff)
LOOP(·negF32); WITH(VPXOR, 0x80000000)
LOOP(·eqF32); COMPARE(0)
LOOP(·ltF32); COMPARE(1)
LOOP(·leF32); COMPARE(2)
LOOP(·neF32); COMPARE(4)
LOOP(·eq32); COMPARE_INTEGERS(VPCMPEQD)
LOOP(·ltI32); COMPARE_INTEGERS(VPCMPGTD)
LOOP(·select32); SELECT
