#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ at+0(FP), AX
	MOVQ bytes+8(FP), CX
line:
	PREFETCHT1 (AX)
	ADDQ $64, AX
	SUBQ $64, CX
	JG line
	RET
