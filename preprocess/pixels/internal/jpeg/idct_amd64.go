package jpeg

import "golang.org/x/sys/cpu"

// factors holds the constants of transform in the order of their use, and then the bias of each pass, for all lanes.
var factors = func() (table [14][8]int32) {
	for i, v := range []int32{4433, 6270, 15137, 9633, 3196, 16069, 7373, 20995, 12299, 25172, 16819, 2446, columnBias, rowBias} {
		table[i] = [8]int32{v, v, v, v, v, v, v, v}
	}
	return table
}()

func inverseDCT(dst []uint8, stride int, b *block, quant *[64]int32) {
	if !cpu.X86.HasAVX2 {
		inverseDCTPlain(dst, stride, b, quant)
		return
	}
	_ = dst[7*stride+7] // the assembly checks no bounds
	inverseDCTAVX2(&dst[0], stride, b, quant, &factors)
}

//go:noescape
func inverseDCTAVX2(dst *uint8, stride int, b *block, quant *[64]int32, factors *[14][8]int32)
