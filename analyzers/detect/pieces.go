package detect

import (
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// A sample may have several pictures, and a long text has several windows. Here either is a piece.
//
// A probe is fitted on the mean of a sample's pieces, in which a cue in one of them fades. So the probe also scores each
// piece alone, which gives the sample's extreme score, and a sample has every look that any of its pieces has.

// pieces lists the vectors of one part of some samples, and says where each sample's begin. A last start follows them.
func pieces(samples []Sample, part Part) (vectors [][]float32, starts []int) {
	for i := range samples {
		starts = append(starts, len(vectors))
		vectors = append(append(vectors, samples[i].Vectors[part]), samples[i].Further[part]...)
	}
	return vectors, append(starts, len(vectors))
}

// pooled gives the mean of each sample's rows.
func pooled(x linalg.Matrix, starts []int) linalg.Matrix {
	samples := len(starts) - 1
	if x.Rows == samples {
		return x
	}
	means := linalg.NewMatrix(samples, x.Cols)
	for i := range samples {
		for row := starts[i]; row < starts[i+1]; row++ {
			linalg.AddScaled(means.Row(i), 1/float32(starts[i+1]-starts[i]), x.Row(row))
		}
	}
	return means
}

// stacked gathers the coordinates of all pieces of some readings, with starts as pieces gives them.
func stacked(readings []Reading, part Part) (x linalg.Matrix, starts []int) {
	for i := range readings {
		own := readings[i].pieces(part)
		starts = append(starts, x.Rows)
		x = linalg.Matrix{Rows: x.Rows + own.Rows, Cols: own.Cols, Data: append(x.Data, own.Data...)}
	}
	return x, append(starts, x.Rows)
}

// pieces has a row for the coordinates of each piece.
func (r *Reading) pieces(part Part) linalg.Matrix {
	if r.Pieces[part].Rows > 0 {
		return r.Pieces[part]
	}
	return linalg.Matrix{Rows: 1, Cols: len(r.Coordinates[part]), Data: r.Coordinates[part]}
}

// extreme lies midway between the highest and the lowest score of a reading's pieces. Both are squared, since a cue
// moves only one of them, and the other is noise. probe is called only if there are several; score is that of their mean.
func (r *Reading) extreme(part Part, score float64, probe func() Probe) float64 {
	switch x := r.Pieces[part]; {
	case !r.HasExtreme[part]:
		return 0
	case x.Rows > 1:
		p, scores := probe(), make([]float64, x.Rows)
		for k := range scores {
			scores[k] = p.Score(x.Row(k))
		}
		return (signedSquare(slices.Max(scores)) + signedSquare(slices.Min(scores))) / 2
	}
	return signedSquare(score)
}

func signedSquare(x float64) float64 { return x * math.Abs(x) }

// setProbes fills in the scores of a sample that some probes have not learned from.
func (s *Scores) setProbes(probes *[Parts]Probe, r *Reading) {
	for part := range Parts {
		s.Probe[part] = probes[part].Score(r.Coordinates[part])
		s.Extreme[part] = r.extreme(part, s.Probe[part], func() Probe { return probes[part] })
	}
}
