package linalg

import (
	"math"
	"math/rand/v2"
	"testing"
)

func noise(rng *rand.Rand, rows, cols int) Matrix {
	m := NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(rng.NormFloat64())
	}
	return m
}

func naiveDot(a, b []float32) (sum float64) {
	for j := range a {
		sum += float64(a[j]) * float64(b[j])
	}
	return sum
}

// The sizes leave every remainder of the kernel's tile, its lanes and its blocks.
func TestProductsEqualANaiveLoopAndDot(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, width := range []int{0, 1, 7, 8, 29, 128} {
		for aRows := range 8 {
			for _, bRows := range []int{0, 1, 4, 6, 67, 133} {
				a, b := noise(rng, aRows, width), noise(rng, bRows, width)
				checkProducts(t, a, b)
			}
		}
	}
}

func checkProducts(t *testing.T, a, b Matrix) {
	t.Helper()
	got := Products(a, b)
	plain := NewMatrix(a.Rows, b.Rows)
	multiplyPlain(plain, 0, a, b)
	for i := range a.Rows {
		for j := range b.Rows {
			want := naiveDot(a.Row(i), b.Row(j))
			if math.Abs(float64(got.Row(i)[j])-want) > 1e-4 || math.Abs(float64(plain.Row(i)[j])-want) > 1e-4 {
				t.Fatalf("%d × %d × %d: element %d, %d is %v, and %v in plain Go; want %v",
					a.Rows, b.Rows, a.Cols, i, j, got.Row(i)[j], plain.Row(i)[j], want)
			}
			if alone := Dot(a.Row(i), b.Row(j)); got.Row(i)[j] != alone {
				t.Fatalf("element %d, %d is %v in a matrix, and %v alone", i, j, got.Row(i)[j], alone)
			}
		}
	}
}

func TestGramEqualsANaiveLoop(t *testing.T) {
	x := noise(rand.New(rand.NewPCG(3, 4)), 1100, 70)
	got := Gram(x)
	for j := range x.Cols {
		for k := range x.Cols {
			want := 0.0
			for i := range x.Rows {
				want += float64(x.Row(i)[j]) * float64(x.Row(i)[k])
			}
			if math.Abs(got.At(j, k)-want) > 1e-3 {
				t.Fatalf("element %d, %d is %v; want %v", j, k, got.At(j, k), want)
			}
		}
	}
}

func BenchmarkProducts(b *testing.B) {
	rng := rand.New(rand.NewPCG(5, 6))
	rows, axes := noise(rng, 96, 768), noise(rng, 256, 768)
	for b.Loop() {
		Products(rows, axes)
	}
}
