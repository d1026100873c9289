package jpeg

// This file decodes at a half, a quarter or an eighth of the size, from each block's lowest frequencies alone.

// shrink makes the frame as small as it can be with no side under least. Chroma that was stored at a lower resolution
// shrinks less, and so needs no upsampling.
func (f *frame) shrink(least int) {
	by := 1
	for least > 0 && by < 8 && min(f.width, f.height) >= 2*by*least {
		by *= 2
	}
	f.width, f.height = ceilDiv(f.width, by), ceilDiv(f.height, by)
	for _, c := range f.components {
		c.side = 8 / by
		for c.side < 8 && c.Across%2 == 0 && c.Down%2 == 0 {
			c.side, c.Across, c.Down = 2*c.side, c.Across/2, c.Down/2
		}
	}
}

// smallInverseDCT gives side × side samples, for a side of 1, 2 or 4.
func smallInverseDCT(dst []uint8, stride int, b *block, quant *[64]int32, side int) {
	at := func(i int) int32 { return int32(b[i]) * quant[i] }
	const bias = 128<<3 + 4 // a block's first coefficient is 8 times its mean
	switch side {
	case 1:
		dst[0] = sample((at(0) + bias) >> 3)
	case 2:
		top, bottom := at(0)+at(8)+bias, at(0)-at(8)+bias
		topSlope, bottomSlope := at(1)+at(9), at(1)-at(9)
		dst[0], dst[1] = sample((top+topSlope)>>3), sample((top-topSlope)>>3)
		dst[stride], dst[stride+1] = sample((bottom+bottomSlope)>>3), sample((bottom-bottomSlope)>>3)
	default:
		var rows [4][4]int32
		for x := range 4 {
			rows[0][x], rows[1][x], rows[2][x], rows[3][x] = transform4(at(x), at(8+x), at(16+x), at(24+x), columnBias)
		}
		for y := range rows {
			const down = fraction - carried
			v, out := &rows[y], (*[4]uint8)(dst[y*stride:])
			e0, e1, e2, e3 := transform4(v[0]>>down, v[1]>>down, v[2]>>down, v[3]>>down, rowBias)
			out[0], out[1], out[2], out[3] = sample(e0>>shift), sample(e1>>shift), sample(e2>>shift), sample(e3>>shift)
		}
	}
}
