package explain

import (
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/internal/runstore"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/cues/space"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models/features"
)

// searched is the most samples among which alike ones are sought, so that a large run answers in seconds too.
const searched = 5000

// neighbour is the sample of one class that is most alike in one modality.
type neighbour struct {
	*run.Sample
	modality features.Modality
	cosine   float64
}

// flow is what the flow view took from a sample's patches.
type flow struct {
	patches []float64 // toward the sample's class, row by row
	picture.Overlay
}

// lookAtFeatures fills in what only the feature store can tell.
func lookAtFeatures(ctx context.Context, r *run.Run, dir string, subjects []*subject) error {
	store, err := runstore.Open(r, dir)
	if err != nil {
		return err
	}
	defer store.Close()
	candidates, embeddings, err := store.Draw(ctx, searched)
	if err != nil {
		return err
	}
	var (
		centrings  [2]space.Centring
		directions [2]linalg.Matrix
	)
	for m := range centrings {
		centrings[m] = space.ByDirection(embeddings[m])
		directions[m] = unit(centrings[m], embeddings[m])
	}

	return parallel.For(ctx, len(subjects), func(k int) error {
		s := subjects[k]
		pair, err := store.Pair(s.Sample)
		if err != nil {
			return err
		}
		if r.Networks != nil {
			flows := store.Flow(s.Sample, &pair)
			s.flow = &flow{flows[features.Image], picture.NewOverlay(&pair, flows)}
		}
		for m := range pair {
			cosines := linalg.Products(unit(centrings[m], [][]float32{pair[m].Whole}), directions[m]).Data
			s.alike = append(s.alike, nearest(r.Info.Classes, s.Group, features.Modality(m), candidates, cosines)...)
		}
		return nil
	})
}

// unit centres embeddings, since all of a model's have much in common, and gives them a length of 1.
func unit(centring space.Centring, embeddings [][]float32) linalg.Matrix {
	centred := centring.Apply(embeddings)
	for i := range centred.Rows {
		linalg.Normalise(centred.Row(i))
	}
	return centred
}

// nearest takes the best candidate of each class that has one outside the given group.
func nearest(classes []string, group int, m features.Modality, candidates []*run.Sample, cosines []float32) []neighbour {
	best := make([]neighbour, len(classes))
	for i, candidate := range candidates {
		n, cosine := &best[slices.Index(classes, candidate.Class)], float64(cosines[i])
		if candidate.Group != group && (n.Sample == nil || cosine > n.cosine) {
			*n = neighbour{candidate, m, cosine}
		}
	}
	return slices.DeleteFunc(best, func(n neighbour) bool { return n.Sample == nil })
}

// ninths names the parts of a picture, row by row.
var ninths = [9]string{"top left", "top middle", "top right", "middle left", "centre", "middle right", "bottom left", "bottom middle", "bottom right"}

// strongestPart finds the ninth of the picture with most flow toward the class for its size, and its share of all such flow.
func (f *flow) strongestPart() (name string, share float64) {
	var sums, sizes [len(ninths)]float64
	total := 1e-12
	third := func(at int) int { return (2*at + 1) * 3 / (2 * f.Side) } // by the patch's middle
	for i, value := range f.patches {
		part := 3*third(i/f.Side) + third(i%f.Side)
		sums[part] += max(0, value)
		sizes[part]++
		total += max(0, value)
	}
	best := 0
	for part := range sums {
		if sums[part]*sizes[best] > sums[best]*sizes[part] {
			best = part
		}
	}
	return ninths[best], sums[best] / total
}
