// Package linalg holds the linear algebra that several packages share.
package linalg

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// TopEigen returns the k largest eigenvalues of the positive semi-definite a, largest first, and their
// eigenvectors as rows. Each vector's largest element is positive, so that rounding cannot flip it.
func TopEigen(a *mat.SymDense, k int) ([]float64, *mat.Dense, error) {
	var e mat.EigenSym
	if !e.Factorize(a, true) {
		return nil, nil, errors.New("the principal components of the features do not converge; check the model's weights")
	}
	n := a.SymmetricDim()
	values, vectors := make([]float64, k), mat.NewDense(k, n, nil)
	for i := range k {
		values[i] = math.Max(0, e.RawValues()[n-1-i])
		v := mat.Col(vectors.RawRowView(i), n-1-i, e.RawQ())
		if floats.Max(v) < -floats.Min(v) {
			floats.Scale(-1, v)
		}
	}
	return values, vectors, nil
}
