package pixels

import "golang.org/x/sys/cpu"

// Each function here does as much of a loop as AVX2 can, with the same integers as the plain code, and says how
// much that was. The assembly checks no bounds, so the last element that it touches is indexed first.

func fromYCbCrAVX2(dst []uint8, planes [][]uint8) (pixels int) {
	pixels = len(planes[0]) &^ 7
	if !cpu.X86.HasAVX2 || pixels == 0 {
		return 0
	}
	_, _, _ = dst[4*pixels-1], planes[1][pixels-1], planes[2][pixels-1]
	convertEights(&dst[0], &planes[0][0], &planes[1][0], &planes[2][0], pixels)
	return pixels
}

// interpolateAVX2 begins at sample 1, and leaves at least the last.
func interpolateAVX2(dst, near, far []uint8, rounding [2]int) (samples int) {
	samples = (len(near) - 2) &^ 15
	if !cpu.X86.HasAVX2 || samples <= 0 {
		return 0
	}
	_, _ = dst[2*samples+1], far[samples+1]
	interpolateSixteens(&dst[2], &near[0], &far[0], samples, rounding[0], rounding[1])
	return samples
}

// withWidthAVX2 takes taps two at a time, and so may read one pixel past a row. It leaves at least the last row.
func (r raster) withWidthAVX2(out raster, across []taps) (rows int) {
	rows = (r.height - 1) &^ 3
	if !cpu.X86.HasAVX2 || rows == 0 {
		return 0
	}
	var program []int32
	for _, t := range across {
		pairs := int32(len(t.weights)+1) / 2
		program = append(program, int32(4*t.first), pairs)
		program = append(program, t.weights...)
		if len(t.weights)%2 == 1 {
			program = append(program, 0)
		}
	}
	_, _ = r.pix[4*r.width*rows+3], out.pix[4*out.width*rows-1]
	for y := 0; y < rows; y += 4 {
		filterFourRows(&out.pix[4*out.width*y], &r.pix[4*r.width*y], &program[0], out.width, 4*r.width)
	}
	return rows
}

func (r raster) rowAVX2(dst []uint8, t taps) (bytes int) {
	bytes = len(dst) &^ 31
	if !cpu.X86.HasAVX2 || bytes == 0 {
		return 0
	}
	src := r.pix[t.first*len(dst):][:len(t.weights)*len(dst)]
	filterColumns(&dst[0], &src[0], &t.weights[0], len(t.weights), len(dst), bytes)
	return bytes
}

//go:noescape
func convertEights(dst, luma, cb, cr *uint8, pixels int)

//go:noescape
func interpolateSixteens(dst, near, far *uint8, samples, even, odd int)

// filterFourRows reads, for each output pixel: its first input byte, its number of pairs of weights, and those.
//
//go:noescape
func filterFourRows(dst, src *uint8, program *int32, width, stride int)

//go:noescape
func filterColumns(dst, src *uint8, weights *int32, taps, stride, bytes int)
