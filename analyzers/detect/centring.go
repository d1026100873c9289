package detect

import (
	"math"

	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// Centring takes from a vector what all rows have in common.
type Centring struct {
	Mean []float32
	// Spread holds each channel's standard deviation. Without it, vectors are scaled to a length of 1 instead.
	Spread []float32
}

// ByDirection fits the centring for embeddings, whose lengths mean nothing. There must be a vector.
func ByDirection(vectors [][]float32) Centring {
	sums := make([]float64, len(vectors[0]))
	unit := make([]float32, len(sums))
	for _, v := range vectors {
		copy(unit, v)
		linalg.Normalise(unit)
		for j, value := range unit {
			sums[j] += float64(value)
		}
	}
	return Centring{Mean: means(sums, len(vectors))}
}

// ByChannel fits the centring for a layer's raw outputs, where a few loud channels would drown the others.
func ByChannel(vectors [][]float32) Centring {
	sums := make([]float64, len(vectors[0]))
	for _, v := range vectors {
		for j, value := range v {
			sums[j] += float64(value)
		}
	}
	mean := means(sums, len(vectors))

	squares := make([]float64, len(mean))
	for _, v := range vectors {
		for j, value := range v {
			deviation := float64(value - mean[j])
			squares[j] += deviation * deviation
		}
	}
	spread := make([]float32, len(mean))
	for j, square := range squares {
		spread[j] = float32(math.Sqrt(square/float64(len(vectors))) + 1e-6) // a channel may be constant
	}
	return Centring{Mean: mean, Spread: spread}
}

func means(sums []float64, count int) []float32 {
	out := make([]float32, len(sums))
	for j, sum := range sums {
		out[j] = float32(sum / float64(count))
	}
	return out
}

// Apply returns the centred vectors as rows. They must be as long as those that the centring was fitted on.
func (c Centring) Apply(vectors [][]float32) linalg.Matrix {
	centred := linalg.NewMatrix(len(vectors), len(c.Mean))
	for i, v := range vectors {
		row := centred.Row(i)
		copy(row, v)
		if len(c.Spread) == 0 {
			linalg.Normalise(row)
		}
		linalg.AddScaled(row, -1, c.Mean)
		for j, spread := range c.Spread {
			row[j] /= spread
		}
	}
	return centred
}

// Directions returns rows whose dot products are the cosines between the centred vectors.
func (c Centring) Directions(vectors [][]float32) linalg.Matrix {
	units := c.Apply(vectors)
	for i := range units.Rows {
		linalg.Normalise(units.Row(i))
	}
	return units
}
