#include "textflag.h"

// func mulAddFour(dst, a *float32, rowBytes, depthBytes int, b *float32, depth int)
TEXT ·mulAddFour(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ rowBytes+16(FP), R8
	MOVQ depthBytes+24(FP), R9
	MOVQ b+32(FP), DX
	MOVQ depth+40(FP), CX
	LEAQ (R8)(R8*2), R10

	VMOVUPS (DI), Y0
	VMOVUPS 32(DI), Y1
	VMOVUPS 64(DI), Y2
	VMOVUPS 96(DI), Y3

next:
	VMOVUPS      (DX), Y4
	VBROADCASTSS (SI), Y5
	VBROADCASTSS (SI)(R8*1), Y6
	VBROADCASTSS (SI)(R8*2), Y7
	VBROADCASTSS (SI)(R10*1), Y8
	VFMADD231PS  Y4, Y5, Y0
	VFMADD231PS  Y4, Y6, Y1
	VFMADD231PS  Y4, Y7, Y2
	VFMADD231PS  Y4, Y8, Y3
	ADDQ         R9, SI
	ADDQ         $32, DX
	DECQ         CX
	JNZ          next

	VMOVUPS Y0, (DI)
	VMOVUPS Y1, 32(DI)
	VMOVUPS Y2, 64(DI)
	VMOVUPS Y3, 96(DI)
	VZEROUPPER
	RET
