//go:build !amd64

package linalg

// Dot is the dot product of two vectors of one length.
func Dot(a, b []float32) float32 { return dotPlain(a, b) }

func multiply(out Matrix, column int, a, b Matrix) { multiplyPlain(out, column, a, b) }
