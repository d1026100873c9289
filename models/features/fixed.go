package features

import (
	"math"

	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// FixedBasis is a basis that owes nothing to any data: a random orthonormal projection to Components dimensions,
// which is the same on every machine for a given width. It centres nothing.
//
// It never makes a token longer, so float16 holds a projected token whenever it holds the length of the original.
// A token that has fewer than Components channels keeps its length, and is spread over all the dimensions.
func FixedBasis(positions, hidden int) *Basis {
	b := newBasis(positions, hidden, Components)
	vectors := randomOrthonormal(min(hidden, Components), max(hidden, Components))
	for channel := range hidden {
		for component := range Components {
			at := channel*Components + component
			if hidden >= Components {
				b.Axes[at] = float32(vectors[component][channel])
			} else {
				b.Axes[at] = float32(vectors[channel][component])
			}
		}
	}
	return b
}

// randomOrthonormal makes n vectors of the given length, by Gram-Schmidt. gonum's QR and normal random numbers round
// differently from one processor to another. This uses only operations that IEEE 754 fixes, and the conversions around
// each product keep the compiler from fusing it with an addition.
func randomOrthonormal(n, length int) [][]float64 {
	rng := seeded.Rand(0, "token basis")
	vectors := make([][]float64, n)
	for k := range vectors {
		v := make([]float64, length)
		for i := range v {
			v[i] = float64(int32(rng.Uint64())) // uniform around 0
		}
		for _, earlier := range vectors[:k] {
			overlap := dot(v, earlier)
			for i := range v {
				v[i] -= float64(overlap * earlier[i])
			}
		}
		norm := math.Sqrt(dot(v, v))
		for i := range v {
			v[i] /= norm
		}
		vectors[k] = v
	}
	return vectors
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}
