//go:build (linux || darwin) && !race

#include "go_asm.h"
#include "textflag.h"

GLOBL ·enter(SB), NOPTR|RODATA, $8
DATA ·enter(SB)/8, $enter<>(SB)
GLOBL ·Bridge(SB), NOPTR|RODATA, $8
DATA ·Bridge(SB)/8, $bridge<>(SB)

// Both are C functions of a *Lane, which is in DI.

TEXT enter<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BX
	MOVQ  DI, BX
	MOVQ  SP, Lane_home(BX)
	MOVQ  Lane_top(BX), SP
	MOVQ  Lane_code(BX), AX
	CALL  AX
	MOVQ  Lane_home(BX), SP
	POPQ  BX
	RET

// A Go function preserves no register, may spill its arguments above its return address,
// and checks the stack against the bounds of the goroutine in R14, which here is the thread's own.
TEXT bridge<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ  SP, AX
	MOVQ  Lane_home(DI), DX
	LEAQ  -128(DX), SP
	MOVQ  AX, 64(SP)
	MOVQ  DI, 72(SP)
	MOVQ  BP, 80(SP)
	MOVQ  BX, 88(SP)
	MOVQ  R12, 96(SP)
	MOVQ  R13, 104(SP)
	MOVQ  R14, 112(SP)
	MOVQ  R15, 120(SP)
	MOVQ  (TLS), R14
	XORPS X15, X15
	MOVQ  Lane_Integers+0(DI), AX
	MOVQ  Lane_Integers+8(DI), BX
	MOVQ  Lane_Integers+16(DI), CX
	MOVSD Lane_Floats+0(DI), X0
	MOVSD Lane_Floats+8(DI), X1
	MOVSD Lane_Floats+16(DI), X2
	MOVSD Lane_Floats+24(DI), X3
	MOVQ  Lane_Function(DI), R12
	CALL  R12
	MOVQ  72(SP), DI
	MOVQ  AX, Lane_Integers+0(DI)
	MOVQ  BX, Lane_Integers+8(DI)
	MOVSD X0, Lane_Floats+0(DI)
	MOVSD X1, Lane_Floats+8(DI)
	MOVQ  80(SP), BP
	MOVQ  88(SP), BX
	MOVQ  96(SP), R12
	MOVQ  104(SP), R13
	MOVQ  112(SP), R14
	MOVQ  120(SP), R15
	MOVQ  64(SP), SP
	RET
