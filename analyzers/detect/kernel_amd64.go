package detect

import "golang.org/x/sys/cpu"

// mulAddWide does as many of mulAdd's rows as it can, four at a time, and says how many.
func mulAddWide(dst, a []float32, rowStep, depthStep int, b []float32) (rows int) {
	rows, depth := len(dst)/lanes&^3, len(b)/lanes
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA || rows == 0 || depth == 0 {
		return 0
	}
	_ = a[(rows-1)*rowStep+(depth-1)*depthStep] // the assembly checks no bounds
	for r := 0; r < rows; r += 4 {
		mulAddFour(&dst[r*lanes], &a[r*rowStep], 4*rowStep, 4*depthStep, &b[0], depth)
	}
	return rows
}

//go:noescape
func mulAddFour(dst, a *float32, rowBytes, depthBytes int, b *float32, depth int)
