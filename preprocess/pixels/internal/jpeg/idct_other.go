//go:build !amd64

package jpeg

func inverseDCT(dst []uint8, stride int, b *block, quant *[64]int32) {
	inverseDCTPlain(dst, stride, b, quant)
}
