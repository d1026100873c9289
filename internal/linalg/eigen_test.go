package linalg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func gram(rows, n int) *mat.SymDense {
	rng := rand.New(rand.NewPCG(2, 3))
	x := mat.NewDense(rows, n, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
	var a mat.SymDense
	a.SymOuterK(1, x.T())
	return &a
}

func TestTopEigenAgreesWithGonum(t *testing.T) {
	for name, c := range map[string]struct {
		a *mat.SymDense
		k int
	}{
		"full rank":    {gram(300, 150), 60},
		"all of them":  {gram(30, 20), 20},
		"low rank":     {gram(5, 70), 64},
		"equal values": {mat.NewSymDense(3, []float64{2, 0, 0, 0, 2, 0, 0, 0, 2}), 3},
		"zero":         {mat.NewSymDense(4, nil), 4},
		"one by one":   {mat.NewSymDense(1, []float64{3}), 1},
	} {
		values, vectors, err := TopEigen(c.a, c.k)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var reference mat.EigenSym
		reference.Factorize(c.a, false)
		want := reference.Values(nil)
		slices.Reverse(want)
		if !floats.EqualApprox(values, want[:c.k], 1e-9) {
			t.Errorf("%s: eigenvalues %v, want %v", name, values, want[:c.k])
		}
		var stretched, scaled, products mat.Dense
		stretched.Mul(vectors, c.a)
		scaled.Mul(mat.NewDiagDense(c.k, values), vectors)
		products.Mul(vectors, vectors.T())
		if !mat.EqualApprox(&stretched, &scaled, 1e-8) {
			t.Errorf("%s: the rows are not eigenvectors", name)
		}
		if !mat.EqualApprox(&products, mat.NewDiagDense(c.k, slices.Repeat([]float64{1}, c.k)), 1e-8) {
			t.Errorf("%s: the rows are not orthonormal", name)
		}
	}
}

func BenchmarkTopEigen(b *testing.B) {
	a := gram(1000, 768)
	b.Run("top 256", func(b *testing.B) {
		for b.Loop() {
			_, _, _ = TopEigen(a, 256)
		}
	})
	b.Run("gonum", func(b *testing.B) {
		for b.Loop() {
			new(mat.EigenSym).Factorize(a, true)
		}
	})
}
