package linalg

import "gonum.org/v1/gonum/mat"

// cached is how many rows are worked on at a time, so that they stay in a core's own cache.
const cached = 64

// Products returns a × bᵀ: the dot product of each row of a with each row of b.
//
// Every element equals Dot of its two rows bit for bit, wherever they lie in the matrices. gonum's products are
// many times slower, and their rounding depends on the matrices' sizes and addresses, so that a sample's scores
// would depend on its neighbours.
func Products(a, b Matrix) Matrix { return ProductsInto(make([]float32, a.Rows*b.Rows), a, b) }

// ProductsInto is Products, in room that the caller uses again.
func ProductsInto(room []float32, a, b Matrix) Matrix {
	if a.Cols != b.Cols {
		panic("linalg: the rows of two matrices differ in length")
	}
	out := Matrix{Rows: a.Rows, Cols: b.Rows, Data: room[:a.Rows*b.Rows]}
	for first := 0; first < b.Rows; first += cached {
		multiply(out, first, a, b.Slice(first, first+cached))
	}
	return out
}

// multiplyPlain writes a × bᵀ into out, from the given column on. It runs on any CPU.
func multiplyPlain(out Matrix, column int, a, b Matrix) {
	for i := range a.Rows {
		for j := range b.Rows {
			out.Row(i)[column+j] = dotPlain(a.Row(i), b.Row(j))
		}
	}
}

// dotPlain keeps four sums, so that each addition need not wait for the one before.
func dotPlain(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	b = b[:len(a)]
	for len(a) >= 4 && len(b) >= 4 {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
		a, b = a[4:], b[4:]
	}
	for j := range a {
		s0 += a[j] * b[j]
	}
	return (s0 + s1) + (s2 + s3)
}

// Gram returns xᵀ × x. It adds up blocks of rows in float64, so that rounding does not grow with their number.
func Gram(x Matrix) *mat.SymDense {
	const block = 512
	sums := make([]float64, x.Cols*x.Cols)
	for first := 0; first < x.Rows; first += block {
		columns := x.Slice(first, first+block).Transposed()
		// A symmetric matrix is read from its upper triangle alone, so little of the lower one is computed.
		for top := 0; top < x.Cols; top += cached {
			strip := Products(columns.Slice(top, top+cached), columns.Slice(top, x.Cols))
			for i := range strip.Rows {
				row := sums[(top+i)*x.Cols+top:]
				for j, v := range strip.Row(i) {
					row[j] += float64(v)
				}
			}
		}
	}
	return mat.NewSymDense(x.Cols, sums)
}
