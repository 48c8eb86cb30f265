//go:build linux

#include "textflag.h"

GLOBL ·spreadAddress(SB), NOPTR|RODATA, $8
DATA ·spreadAddress(SB)/8, $spread<>(SB)

// spread takes a *call in DI, and jumps to its function with its arguments in C's registers.
TEXT spread<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ 0(DI), AX
	MOVQ 16(DI), SI
	MOVQ 24(DI), DX
	MOVQ 32(DI), CX
	MOVQ 40(DI), R8
	MOVQ 8(DI), DI
	JMP  AX
