package learn

import (
	"context"
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/parallel"
)

const (
	// components is how many of each embedding's principal components the rule sees.
	components = 16
	// meanLength is what a sample's coordinates on them are scaled to. It sets their weight against the scores.
	meanLength = 2
	// lensRows is the most samples that the components are fitted on.
	lensRows = 20000
)

// Projection reduces a pair's embeddings to a few numbers that say what it is about. People judge a sample by what they
// know of the world, and that is in the embeddings, not in the detectors' scores.
type Projection struct {
	Centring [2]detect.Centring // by modality
	Axes     [2]linalg.Matrix
}

func fitLens(ctx context.Context, store *run.Store) (*Projection, error) {
	_, embeddings, err := store.Draw(ctx, lensRows)
	if err != nil {
		return nil, err
	}

	lens := &Projection{}
	return lens, parallel.For(ctx, len(embeddings), func(m int) error {
		lens.Centring[m] = detect.ByDirection(embeddings[m])
		centred := lens.Centring[m].Apply(embeddings[m])
		principal, err := detect.FitComponents(centred)
		if err != nil {
			return err
		}
		axes := principal.Axes.Slice(0, components)
		coordinates, total := linalg.Products(centred, axes), 0.0
		for i := range coordinates.Rows {
			total += math.Sqrt(float64(linalg.Dot(coordinates.Row(i), coordinates.Row(i))))
		}
		lens.Axes[m] = linalg.NewMatrix(axes.Rows, axes.Cols)
		linalg.AddScaled(lens.Axes[m].Data, float32(meanLength*float64(coordinates.Rows)/total), axes.Data)
		return nil
	})
}

// see gives a row for each of a run's samples: how well its image and caption match, and then their coordinates.
func (l *Projection) see(ctx context.Context, r *run.Run, store *run.Store) (linalg.Matrix, error) {
	seen := linalg.NewMatrix(len(r.Samples), 1+l.Axes[0].Rows+l.Axes[1].Rows)
	return seen, parallel.For(ctx, seen.Rows, func(i int) error {
		pair, err := store.Embeddings(&r.Samples[i])
		if err != nil {
			return err
		}
		image, text := l.Centring[0].Apply(pair[0:1]), l.Centring[1].Apply(pair[1:2])
		match := []float32{linalg.Dot(image.Data, text.Data)}
		copy(seen.Row(i), slices.Concat(match, linalg.Products(image, l.Axes[0]).Data, linalg.Products(text, l.Axes[1]).Data))
		return nil
	})
}
