package pixels

func set(row []uint8, x int, r, g, b uint8) {
	*(*[4]uint8)(row[4*x:]) = [4]uint8{r, g, b, 255}
}

func clamp(v int32) uint8 { return uint8(min(max(v, 0), 255)) }

func fromGrey(dst []uint8, planes [][]uint8) {
	for x, v := range planes[0] {
		set(dst, x, v, v, v)
	}
}

func fromRGB(dst []uint8, planes [][]uint8) {
	for x, r := range planes[0] {
		set(dst, x, r, planes[1][x], planes[2][x])
	}
}

// fromYCbCr is JFIF's conversion, with libjpeg's 16 fractional bits.
func fromYCbCr(dst []uint8, planes [][]uint8) {
	luma, cb, cr := planes[0], planes[1], planes[2]
	for x := fromYCbCrAVX2(dst, planes); x < len(luma); x++ {
		l, u, v := int32(luma[x])<<16+1<<15, int32(cb[x])-128, int32(cr[x])-128
		red := (l + 91881*v) >> 16
		green := (l - 22554*u - 46802*v) >> 16
		blue := (l + 116130*u) >> 16
		set(dst, x, clamp(red), clamp(green), clamp(blue))
	}
}

// fromVideoRange is BT.601's conversion, in which black is 16 and white 235, with libwebp's 6 fractional bits.
func fromVideoRange(dst []uint8, planes [][]uint8) {
	for x, luma := range planes[0] {
		l, u, v := int32(luma)*19077>>8, int32(planes[1][x]), int32(planes[2][x])
		red := (l + v*26149>>8 - 14234) >> 6
		green := (l - u*6419>>8 - v*13320>>8 + 8708) >> 6
		blue := (l + u*33050>>8 - 17685) >> 6
		set(dst, x, clamp(red), clamp(green), clamp(blue))
	}
}

// printed gives one colour of a CMYK pixel. light is what the black ink lets through, and ink takes its share of that.
func printed(ink, light uint8) uint8 { return light - uint8((int(ink)*int(light)+127)/255) }

func fromCMYK(dst []uint8, planes [][]uint8) {
	for x, light := range planes[3] {
		set(dst, x, printed(^planes[0][x], light), printed(^planes[1][x], light), printed(^planes[2][x], light))
	}
}

func fromYCCK(dst []uint8, planes [][]uint8) {
	fromYCbCr(dst, planes)
	for x, light := range planes[3] {
		set(dst, x, printed(dst[4*x], light), printed(dst[4*x+1], light), printed(dst[4*x+2], light))
	}
}
