package detect

// mulAdd adds A × b to dst. dst and b have rows of 8 lanes, and A[r][k] is a[r*rowStep + k*depthStep].
//
// Both passes spend most of their time here. BLAS routines gain little on rows this short, while one row fills
// one AVX2 register exactly.
func mulAdd(dst, a []float32, rowStep, depthStep int, b []float32) {
	done := mulAddWide(dst, a, rowStep, depthStep, b)
	if done*lanes < len(dst) {
		mulAddPlain(dst[done*lanes:], a[done*rowStep:], rowStep, depthStep, b)
	}
}

func mulAddPlain(dst, a []float32, rowStep, depthStep int, b []float32) {
	for r := range len(dst) / lanes {
		out := (*[lanes]float32)(dst[r*lanes:])
		s0, s1, s2, s3, s4, s5, s6, s7 := out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7]
		for k := range len(b) / lanes {
			x, w := a[r*rowStep+k*depthStep], (*[lanes]float32)(b[k*lanes:])
			s0, s1, s2, s3 = s0+x*w[0], s1+x*w[1], s2+x*w[2], s3+x*w[3]
			s4, s5, s6, s7 = s4+x*w[4], s5+x*w[5], s6+x*w[6], s7+x*w[7]
		}
		*out = [lanes]float32{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}
