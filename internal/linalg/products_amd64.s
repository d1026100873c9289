#include "textflag.h"

// STEP multiplies eight elements of one row of b by those of the three rows of a.
#define STEP(from, sum0, sum1, sum2) \
	VMOVUPS     from, Y15      \
	VFMADD231PS Y15, Y12, sum0 \
	VFMADD231PS Y15, Y13, sum1 \
	VFMADD231PS Y15, Y14, sum2

// STORE adds up the lanes of each of four sums, all in the same order, and writes the four totals.
#define STORE(sum0, sum1, sum2, sum3, to) \
	VHADDPS      sum1, sum0, Y12 \
	VHADDPS      sum3, sum2, Y13 \
	VHADDPS      Y13, Y12, Y12   \
	VEXTRACTF128 $1, Y12, X13    \
	VADDPS       X13, X12, X12   \
	VMOVUPS      X12, (to)       \
	ADDQ         $16, to

// func threeByFours(out0, out1, out2, a0, a1, a2, b *float32, stepBytes, rowBytes, fours int)
TEXT ·threeByFours(SB), NOSPLIT, $0-80
	MOVQ out0+0(FP), R8
	MOVQ out1+8(FP), R9
	MOVQ out2+16(FP), R10
	MOVQ a0+24(FP), R11
	MOVQ a1+32(FP), R12
	MOVQ a2+40(FP), R13
	MOVQ b+48(FP), SI
	MOVQ stepBytes+56(FP), BX
	MOVQ fours+72(FP), CX
	LEAQ (BX)(BX*2), DI

four:
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3
	VXORPS Y4, Y4, Y4
	VXORPS Y5, Y5, Y5
	VXORPS Y6, Y6, Y6
	VXORPS Y7, Y7, Y7
	VXORPS Y8, Y8, Y8
	VXORPS Y9, Y9, Y9
	VXORPS Y10, Y10, Y10
	VXORPS Y11, Y11, Y11
	XORQ   AX, AX
	MOVQ   SI, DX

eight:
	VMOVUPS (R11)(AX*1), Y12
	VMOVUPS (R12)(AX*1), Y13
	VMOVUPS (R13)(AX*1), Y14
	STEP((DX), Y0, Y4, Y8)
	STEP((DX)(BX*1), Y1, Y5, Y9)
	STEP((DX)(BX*2), Y2, Y6, Y10)
	STEP((DX)(DI*1), Y3, Y7, Y11)
	ADDQ    $32, AX
	ADDQ    $32, DX
	CMPQ    AX, rowBytes+64(FP)
	JLT     eight

	STORE(Y0, Y1, Y2, Y3, R8)
	STORE(Y4, Y5, Y6, Y7, R9)
	STORE(Y8, Y9, Y10, Y11, R10)
	LEAQ (SI)(BX*4), SI
	DECQ CX
	JNZ  four

	VZEROUPPER
	RET
