package jpeg

// The inverse DCT is that of Loeffler, Ligtenberg and Moschytz, in 12 multiplications. To agree with libjpeg its
// constants have 13 fractional bits, columns go first, and they hand 2 fractional bits on to the rows.
const (
	fraction = 13
	carried  = 2
	shift    = fraction + carried + 3 // the two passes leave a factor of 8

	columnBias = 1 << (fraction - carried - 1)
	rowBias    = 128<<shift + 1<<(shift-1)
)

func inverseDCTPlain(dst []uint8, stride int, b *block, quant *[64]int32) {
	var columns [8][8]int32 // by row
	for x := range 8 {
		at := func(y int) int32 { return int32(b[8*y+x]) * quant[8*y+x] }
		if b[8+x]|b[16+x]|b[24+x]|b[32+x]|b[40+x]|b[48+x]|b[56+x] == 0 {
			flat := at(0) << carried
			for y := range 8 {
				columns[y][x] = flat
			}
			continue
		}
		v := [8]int32{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)}
		transform(&v, columnBias)
		for y := range 8 {
			columns[y][x] = v[y] >> (fraction - carried)
		}
	}
	for y := range columns {
		transform(&columns[y], rowBias)
		row := dst[y*stride:][:8]
		for x, v := range &columns[y] {
			row[x] = sample(v >> shift)
		}
	}
}

// transform is the one-dimensional inverse DCT, times √8 × 2^fraction, plus bias.
func transform(v *[8]int32, bias int32) {
	e0, e1, e2, e3 := transform4(v[0], v[2], v[4], v[6], bias)

	shared := (v[1] + v[3] + v[5] + v[7]) * 9633
	p15, p37 := shared-(v[1]+v[5])*3196, shared-(v[3]+v[7])*16069
	p17, p35 := (v[1]+v[7])*7373, (v[3]+v[5])*20995
	o0, o1, o2, o3 := v[1]*12299-p17+p15, v[3]*25172-p35+p37, v[5]*16819-p35+p15, v[7]*2446-p17+p37

	*v = [8]int32{e0 + o0, e1 + o1, e2 + o2, e3 + o3, e3 - o3, e2 - o2, e1 - o1, e0 - o0}
}

// transform4 is the same of four coefficients, which is also the even half of that of eight.
func transform4(v0, v1, v2, v3, bias int32) (e0, e1, e2, e3 int32) {
	sum, difference := (v0+v2)<<fraction+bias, (v0-v2)<<fraction+bias
	shared := (v1 + v3) * 4433
	outer, inner := shared+v1*6270, shared-v3*15137
	return sum + outer, difference + inner, difference - inner, sum - outer
}

func sample(v int32) uint8 { return uint8(min(max(v, 0), 255)) }
