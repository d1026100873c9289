package linalg

import "golang.org/x/sys/cpu"

// lanes is how many float32 an AVX2 register holds.
const lanes = 8

// wide says whether the assembly can do vectors of this length.
func wide(length int) bool {
	return cpu.X86.HasAVX2 && cpu.X86.HasFMA && length > 0 && length%lanes == 0
}

// Dot is the dot product of two vectors of one length.
func Dot(a, b []float32) float32 {
	if !wide(len(a)) {
		return dotPlain(a, b)
	}
	b = b[:len(a)] // the assembly checks no bounds
	var out [4]float32
	threeByFours(&out[0], &out[0], &out[0], &a[0], &a[0], &a[0], &b[0], 0, 4*len(a), 1)
	return out[0]
}

// multiply writes a × bᵀ into out, from the given column on.
func multiply(out Matrix, column int, a, b Matrix) {
	if !wide(a.Cols) {
		multiplyPlain(out, column, a, b)
		return
	}
	fours := b.Rows / 4
	rowBytes := 4 * a.Cols
	for i := 0; i < a.Rows && fours > 0; i += 3 {
		// Where fewer than three rows are left, the last is done again.
		j, k := min(i+1, a.Rows-1), min(i+2, a.Rows-1)
		threeByFours(&out.Row(i)[column], &out.Row(j)[column], &out.Row(k)[column],
			&a.Row(i)[0], &a.Row(j)[0], &a.Row(k)[0], &b.Data[0], rowBytes, rowBytes, fours)
	}
	for j := 4 * fours; j < b.Rows; j++ {
		for i := range a.Rows {
			out.Row(i)[column+j] = Dot(a.Row(i), b.Row(j))
		}
	}
}

// threeByFours multiplies three rows by 4 × fours rows of b, which begin stepBytes apart.
//
//go:noescape
func threeByFours(out0, out1, out2, a0, a1, a2, b *float32, stepBytes, rowBytes, fours int)
