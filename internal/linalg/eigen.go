// Package linalg holds the linear algebra that several packages share.
package linalg

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"
)

var errDiverged = errors.New("the principal components of the features do not converge; check the model's weights")

// TopEigen returns the k largest eigenvalues of the positive semi-definite a, largest first, and their
// eigenvectors as rows. Each vector's largest element is positive, so that rounding cannot flip it.
//
// mat.EigenSym finds all the vectors, and takes several times as long. This reduces a to tridiagonal form with
// the same LAPACK routines, and finds only the wanted ones there, by inverse iteration.
func TopEigen(a *mat.SymDense, k int) ([]float64, *mat.Dense, error) {
	var lapack gonum.Implementation
	n := a.SymmetricDim()
	reflectors := mat.DenseCopyOf(a).RawMatrix().Data
	work := make([]float64, 128*(n+64))
	diagonal := make([]float64, n)
	beside := make([]float64, n-1)
	tau := make([]float64, n-1)
	lapack.Dsytrd(blas.Lower, n, reflectors, n, diagonal, beside, tau, work, len(work))

	values := slices.Clone(diagonal)
	if !lapack.Dsterf(n, values, slices.Clone(beside)) {
		return nil, nil, errDiverged
	}
	slices.Reverse(values)
	vectors := mat.NewDense(k, n, nil)
	rng := rand.New(rand.NewPCG(1, 1))
	scale := values[0]
	if scale <= 0 {
		scale = 1
	}
	for i, value := range values[:k] {
		v := vectors.RawRowView(i)
		for j := range v {
			v[j] = rng.NormFloat64()
		}
		for range 3 {
			// The shift keeps the system from being exactly singular, and the scale keeps v from overflowing.
			shifted := slices.Clone(diagonal)
			floats.AddConst(-value-1e-13*scale, shifted)
			floats.Scale(scale, v)
			if !lapack.Dgtsv(n, 1, slices.Clone(beside), shifted, slices.Clone(beside), v, 1) {
				return nil, nil, errDiverged
			}
			for j := range i { // equal eigenvalues would otherwise give one vector twice
				floats.AddScaled(v, -floats.Dot(v, vectors.RawRowView(j)), vectors.RawRowView(j))
			}
			floats.Scale(1/floats.Norm(v, 2), v)
		}
		values[i] = math.Max(0, value)
	}

	if n > 1 {
		lapack.Dormqr(blas.Right, blas.Trans, k, n-1, n-1, reflectors[n:], n, tau, vectors.RawMatrix().Data[1:], n, work, len(work))
	}
	for i := range k {
		if v := vectors.RawRowView(i); floats.Max(v) < -floats.Min(v) {
			floats.Scale(-1, v)
		}
	}
	return values[:k], vectors, nil
}
