#include "textflag.h"

#define LOAD(row, v) VPMOVSXWD (16*row)(SI), v; VPMULLD (32*row)(BX), v, v
#define ODD(v, factor, minus, plus, out) VPMULLD factor, v, out; VPSUBD minus, out, out; VPADDD plus, out, out
#define BUTTERFLY(even, odd, sum, difference) VPADDD odd, even, sum; VPSUBD odd, even, difference

// TRANSFORM is transform in idct.go, with v in Y0 to Y7 and the factors at DX.
#define TRANSFORM(bias) \
	VPADDD Y4, Y0, Y8; \
	VPSUBD Y4, Y0, Y9; \
	VPSLLD $13, Y8, Y8; \
	VPSLLD $13, Y9, Y9; \
	VPADDD bias, Y8, Y8; \
	VPADDD bias, Y9, Y9; \
	VPADDD Y6, Y2, Y10; \
	VPMULLD 0(DX), Y10, Y10; \
	VPMULLD 32(DX), Y2, Y2; \
	VPMULLD 64(DX), Y6, Y6; \
	VPADDD Y10, Y2, Y2; \
	VPSUBD Y6, Y10, Y6; \
	VPADDD Y2, Y8, Y10; \
	VPSUBD Y2, Y8, Y8; \
	VPADDD Y6, Y9, Y11; \
	VPSUBD Y6, Y9, Y9; \
	VPADDD Y5, Y1, Y0; \
	VPADDD Y7, Y3, Y2; \
	VPADDD Y2, Y0, Y4; \
	VPMULLD 96(DX), Y4, Y4; \
	VPMULLD 128(DX), Y0, Y0; \
	VPMULLD 160(DX), Y2, Y2; \
	VPSUBD Y0, Y4, Y0; \
	VPSUBD Y2, Y4, Y2; \
	VPADDD Y7, Y1, Y4; \
	VPADDD Y5, Y3, Y6; \
	VPMULLD 192(DX), Y4, Y4; \
	VPMULLD 224(DX), Y6, Y6; \
	ODD(Y1, 256(DX), Y4, Y0, Y12); \
	ODD(Y3, 288(DX), Y6, Y2, Y13); \
	ODD(Y5, 320(DX), Y6, Y0, Y14); \
	ODD(Y7, 352(DX), Y4, Y2, Y15); \
	BUTTERFLY(Y10, Y12, Y0, Y7); \
	BUTTERFLY(Y11, Y13, Y1, Y6); \
	BUTTERFLY(Y9, Y14, Y2, Y5); \
	BUTTERFLY(Y8, Y15, Y3, Y4)

#define PAIRS(a, b, low, high) VPUNPCKLDQ b, a, low; VPUNPCKHDQ b, a, high
#define FOURS(a, b, low, high) VPUNPCKLQDQ b, a, low; VPUNPCKHQDQ b, a, high
#define HALVES(a, b, low, high) VPERM2I128 $0x20, b, a, low; VPERM2I128 $0x31, b, a, high

// TURN transposes Y0 to Y7, and drops fractional bits.
#define TURN(shift) \
	PAIRS(Y0, Y1, Y8, Y9); \
	PAIRS(Y2, Y3, Y10, Y11); \
	PAIRS(Y4, Y5, Y12, Y13); \
	PAIRS(Y6, Y7, Y14, Y15); \
	FOURS(Y8, Y10, Y0, Y1); \
	FOURS(Y9, Y11, Y2, Y3); \
	FOURS(Y12, Y14, Y4, Y5); \
	FOURS(Y13, Y15, Y6, Y7); \
	HALVES(Y0, Y4, Y8, Y12); \
	HALVES(Y1, Y5, Y9, Y13); \
	HALVES(Y2, Y6, Y10, Y14); \
	HALVES(Y3, Y7, Y11, Y15); \
	VPSRAD shift, Y8, Y0; \
	VPSRAD shift, Y9, Y1; \
	VPSRAD shift, Y10, Y2; \
	VPSRAD shift, Y11, Y3; \
	VPSRAD shift, Y12, Y4; \
	VPSRAD shift, Y13, Y5; \
	VPSRAD shift, Y14, Y6; \
	VPSRAD shift, Y15, Y7

// STORE clamps four rows to bytes, and writes them at DI.
#define STORE(a, b, c, d) \
	VPACKSSDW b, a, Y8; \
	VPACKSSDW d, c, Y9; \
	VPACKUSWB Y9, Y8, Y8; \
	VEXTRACTI128 $1, Y8, X9; \
	PAIRS(X8, X9, X10, X11); \
	VMOVQ X10, (DI); \
	VPEXTRQ $1, X10, (DI)(CX*1); \
	LEAQ (DI)(CX*2), DI; \
	VMOVQ X11, (DI); \
	VPEXTRQ $1, X11, (DI)(CX*1); \
	LEAQ (DI)(CX*2), DI

// func inverseDCTAVX2(dst *uint8, stride int, b *block, quant *[64]int32, factors *[14][8]int32)
TEXT ·inverseDCTAVX2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ stride+8(FP), CX
	MOVQ b+16(FP), SI
	MOVQ quant+24(FP), BX
	MOVQ factors+32(FP), DX
	LOAD(0, Y0)
	LOAD(1, Y1)
	LOAD(2, Y2)
	LOAD(3, Y3)
	LOAD(4, Y4)
	LOAD(5, Y5)
	LOAD(6, Y6)
	LOAD(7, Y7)
	TRANSFORM(384(DX))
	TURN($11)
	TRANSFORM(416(DX))
	TURN($18)
	STORE(Y0, Y1, Y2, Y3)
	STORE(Y4, Y5, Y6, Y7)
	VZEROUPPER
	RET
