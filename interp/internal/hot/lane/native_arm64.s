//go:build (linux || darwin) && !race

#include "go_asm.h"
#include "textflag.h"

GLOBL ·enter(SB), NOPTR|RODATA, $8
DATA ·enter(SB)/8, $enter<>(SB)
GLOBL ·Bridge(SB), NOPTR|RODATA, $8
DATA ·Bridge(SB)/8, $bridge<>(SB)

// Both are C functions of a *Lane, which is in R0.

TEXT enter<>(SB), NOSPLIT|NOFRAME, $0
	SUB  $32, RSP
	STP  (R19, R30), 0(RSP)
	MOVD g, 16(RSP) // for bridge
	MOVD R0, R19
	MOVD RSP, R1
	MOVD R1, Lane_home(R19)
	MOVD Lane_top(R19), R1
	MOVD R1, RSP
	MOVD Lane_code(R19), R1
	CALL (R1)
	MOVD Lane_home(R19), R1
	MOVD R1, RSP
	LDP  0(RSP), (R19, R30)
	ADD  $32, RSP
	RET

// A Go function preserves no register, may spill its arguments above the stack pointer,
// and checks the stack against the bounds of the goroutine in g, which here is the thread's own.
TEXT bridge<>(SB), NOSPLIT|NOFRAME, $0
	MOVD  RSP, R1
	MOVD  Lane_home(R0), R2
	SUB   $256, R2, R3
	MOVD  R3, RSP
	STP   (R0, R1), 80(RSP)
	STP   (R19, R20), 96(RSP)
	STP   (R21, R22), 112(RSP)
	STP   (R23, R24), 128(RSP)
	STP   (R25, R26), 144(RSP)
	STP   (R27, g), 160(RSP)
	STP   (R29, R30), 176(RSP)
	FSTPD (F8, F9), 192(RSP)
	FSTPD (F10, F11), 208(RSP)
	FSTPD (F12, F13), 224(RSP)
	FSTPD (F14, F15), 240(RSP)
	MOVD  16(R2), g
	MOVD  R0, R4
	MOVD  Lane_Integers+0(R4), R0
	MOVD  Lane_Integers+8(R4), R1
	MOVD  Lane_Integers+16(R4), R2
	FMOVD Lane_Floats+0(R4), F0
	FMOVD Lane_Floats+8(R4), F1
	FMOVD Lane_Floats+16(R4), F2
	FMOVD Lane_Floats+24(R4), F3
	MOVD  Lane_Function(R4), R5
	CALL  (R5)
	LDP   80(RSP), (R4, R5)
	MOVD  R0, Lane_Integers+0(R4)
	MOVD  R1, Lane_Integers+8(R4)
	FMOVD F0, Lane_Floats+0(R4)
	FMOVD F1, Lane_Floats+8(R4)
	LDP   96(RSP), (R19, R20)
	LDP   112(RSP), (R21, R22)
	LDP   128(RSP), (R23, R24)
	LDP   144(RSP), (R25, R26)
	LDP   160(RSP), (R27, g)
	LDP   176(RSP), (R29, R30)
	FLDPD 192(RSP), (F8, F9)
	FLDPD 208(RSP), (F10, F11)
	FLDPD 224(RSP), (F12, F13)
	FLDPD 240(RSP), (F14, F15)
	MOVD  R5, RSP
	RET
