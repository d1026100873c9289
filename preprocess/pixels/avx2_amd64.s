#include "textflag.h"

// SPREAD puts a number in every 32 bits of a register.
#define SPREAD(n, x, y) MOVL n, AX; VMOVD AX, x; VPBROADCASTD x, y
#define CLAMP(v) VPSRAD $16, v, v; VPMAXSD Y7, v, v; VPMINSD Y8, v, v

// func convertEights(dst, luma, cb, cr *uint8, pixels int)
TEXT ·convertEights(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ luma+8(FP), SI
	MOVQ cb+16(FP), BX
	MOVQ cr+24(FP), DX
	VPXOR Y7, Y7, Y7
	SPREAD($255, X8, Y8)
	SPREAD($128, X9, Y9)
	SPREAD($32768, X10, Y10)
	SPREAD($91881, X11, Y11)
	SPREAD($22554, X12, Y12)
	SPREAD($46802, X13, Y13)
	SPREAD($116130, X14, Y14)
	VPSLLD $24, Y8, Y6 // alpha
	XORQ CX, CX

eight:
	VPMOVZXBD (SI)(CX*1), Y0
	VPMOVZXBD (BX)(CX*1), Y1
	VPMOVZXBD (DX)(CX*1), Y2
	VPSLLD $16, Y0, Y0
	VPADDD Y10, Y0, Y0
	VPSUBD Y9, Y1, Y1
	VPSUBD Y9, Y2, Y2
	VPMULLD Y11, Y2, Y3
	VPADDD Y0, Y3, Y3 // red
	VPMULLD Y14, Y1, Y4
	VPADDD Y0, Y4, Y4 // blue
	VPMULLD Y12, Y1, Y1
	VPMULLD Y13, Y2, Y2
	VPSUBD Y1, Y0, Y0
	VPSUBD Y2, Y0, Y0 // green
	CLAMP(Y3)
	CLAMP(Y0)
	CLAMP(Y4)
	VPSLLD $8, Y0, Y0
	VPSLLD $16, Y4, Y4
	VPOR Y3, Y0, Y0
	VPOR Y6, Y4, Y4
	VPOR Y4, Y0, Y0
	VMOVDQU Y0, (DI)(CX*4)
	ADDQ $8, CX
	CMPQ CX, pixels+32(FP)
	JLT  eight
	VZEROUPPER
	RET

// COLUMN is 3 × near + far, for 16 samples.
#define COLUMN(at, v) VPMOVZXBW at(SI)(CX*1), Y3; VPMOVZXBW at(BX)(CX*1), v; VPADDW Y3, v, v; VPADDW Y3, Y3, Y3; VPADDW Y3, v, v
#define BLEND(v, rounding) VPADDW Y1, v, v; VPADDW rounding, v, v; VPSRLW $4, v, v

// func interpolateSixteens(dst, near, far *uint8, samples, even, odd int)
TEXT ·interpolateSixteens(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ near+8(FP), SI
	MOVQ far+16(FP), BX
	VMOVQ even+32(FP), X4
	VMOVQ odd+40(FP), X5
	VPBROADCASTW X4, Y4
	VPBROADCASTW X5, Y5
	XORQ CX, CX

sixteen:
	COLUMN(0, Y0)
	COLUMN(1, Y1)
	COLUMN(2, Y2)
	VPADDW Y1, Y1, Y3
	VPADDW Y3, Y1, Y1
	BLEND(Y0, Y4)
	BLEND(Y2, Y5)
	VPSLLW $8, Y2, Y2
	VPOR Y2, Y0, Y0
	VMOVDQU Y0, (DI)(CX*2)
	ADDQ $16, CX
	CMPQ CX, samples+24(FP)
	JLT  sixteen
	VZEROUPPER
	RET

// TAP adds 8 bytes, times the weights in Y4, to a sum.
#define TAP(from, sum) VPMOVZXBD from, Y5; VPMULLD Y4, Y5, Y5; VPADDD Y5, sum, sum

// FOLD adds the halves of two sums: a's into the low half of a, and b's into its high half. It drops the fraction.
#define FOLD(a, b) VPERM2I128 $0x20, b, a, Y5; VPERM2I128 $0x31, b, a, a; VPADDD Y5, a, a; VPSRAD $22, a, a

// func filterFourRows(dst, src *uint8, program *int32, width, stride int)
TEXT ·filterFourRows(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ program+16(FP), BX
	MOVQ width+24(FP), DX
	MOVQ stride+32(FP), R8
	LEAQ (R8)(R8*2), R9
	LEAQ (DX*4), R10
	LEAQ (R10)(R10*2), R11
	SPREAD($(1<<20), X7, Y7) // each half starts with half of the rounding
	SPREAD($1, X6, Y6)
	VPERM2I128 $0x08, Y6, Y6, Y6 // picks the first weight four times, and then the second

pixel:
	MOVL (BX), SI
	ADDQ src+8(FP), SI
	MOVL 4(BX), CX
	ADDQ $8, BX
	VMOVDQA Y7, Y0
	VMOVDQA Y7, Y1
	VMOVDQA Y7, Y2
	VMOVDQA Y7, Y3

pair:
	VPBROADCASTQ (BX), Y4
	VPERMILPS Y6, Y4, Y4
	TAP((SI), Y0)
	TAP((SI)(R8*1), Y1)
	TAP((SI)(R8*2), Y2)
	TAP((SI)(R9*1), Y3)
	ADDQ $8, SI
	ADDQ $8, BX
	DECQ CX
	JNZ  pair

	FOLD(Y0, Y1)
	FOLD(Y2, Y3)
	VPACKSSDW Y2, Y0, Y0
	VPACKUSWB Y0, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VMOVD X0, (DI)
	VMOVD X1, (DI)(R10*1)
	VPEXTRD $1, X0, (DI)(R10*2)
	VPEXTRD $1, X1, (DI)(R11*1)
	ADDQ $4, DI
	DECQ DX
	JNZ  pixel
	VZEROUPPER
	RET

// func filterColumns(dst, src *uint8, weights *int32, taps, stride, bytes int)
TEXT ·filterColumns(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ weights+16(FP), BX
	MOVQ stride+32(FP), R8
	SPREAD($(1<<21), X7, Y7)
	MOVQ $0x0703060205010400, AX
	VMOVQ AX, X6
	VPMOVZXBD X6, Y6 // undoes the order that packing leaves
	XORQ DX, DX

columns:
	MOVQ src+8(FP), SI
	ADDQ DX, SI
	XORQ CX, CX
	VMOVDQA Y7, Y0
	VMOVDQA Y7, Y1
	VMOVDQA Y7, Y2
	VMOVDQA Y7, Y3

row:
	VPBROADCASTD (BX)(CX*4), Y4
	TAP((SI), Y0)
	TAP(8(SI), Y1)
	TAP(16(SI), Y2)
	TAP(24(SI), Y3)
	ADDQ R8, SI
	INCQ CX
	CMPQ CX, taps+24(FP)
	JLT  row

	VPSRAD $22, Y0, Y0
	VPSRAD $22, Y1, Y1
	VPSRAD $22, Y2, Y2
	VPSRAD $22, Y3, Y3
	VPACKSSDW Y1, Y0, Y0
	VPACKSSDW Y3, Y2, Y2
	VPACKUSWB Y2, Y0, Y0
	VPERMD Y0, Y6, Y0
	VMOVDQU Y0, (DI)(DX*1)
	ADDQ $32, DX
	CMPQ DX, bytes+40(FP)
	JLT  columns
	VZEROUPPER
	RET
