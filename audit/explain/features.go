package explain

import (
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/run"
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
	store, err := run.OpenStore(r, dir)
	if err != nil {
		return err
	}
	defer store.Close()
	candidates, embeddings, err := store.Draw(ctx, searched)
	if err != nil {
		return err
	}
	var (
		centrings  [2]detect.Centring
		directions [2]linalg.Matrix
	)
	for m := range centrings {
		centrings[m] = detect.ByDirection(embeddings[m])
		directions[m] = centrings[m].Directions(embeddings[m])
	}

	return parallel.For(ctx, len(subjects), func(k int) error {
		s := subjects[k]
		pair, err := store.Pair(s.Sample)
		if err != nil {
			return err
		}
		if r.Networks != nil {
			flows := store.Flow(s.Sample, &pair)
			shown := s.Strongest[features.Image]
			from, to := pair[features.Image].Bounds(shown)
			s.flow = &flow{flows[features.Image][from:to], picture.NewOverlay(&pair, flows, shown)}
		}
		for m := range pair {
			cosines := linalg.Products(centrings[m].Directions([][]float32{pair[m].Whole}), directions[m]).Data
			s.alike = append(s.alike, nearest(r.Info.Classes, s.Group, features.Modality(m), candidates, cosines)...)
		}
		return nil
	})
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

// part is a rectangle of a picture, in sixths of its sides.
type part struct {
	name                     string
	left, top, right, bottom int
}

// parts are where a logo, a banner or a subject may lie.
var parts = []part{
	{"top left corner", 0, 0, 2, 2}, {"top right corner", 4, 0, 6, 2}, {"bottom left corner", 0, 4, 2, 6}, {"bottom right corner", 4, 4, 6, 6},
	{"top left quarter", 0, 0, 3, 3}, {"top right quarter", 3, 0, 6, 3}, {"bottom left quarter", 0, 3, 3, 6}, {"bottom right quarter", 3, 3, 6, 6},
	{"top edge", 0, 0, 6, 1}, {"bottom edge", 0, 5, 6, 6}, {"top third", 0, 0, 6, 2}, {"middle third", 0, 2, 6, 4}, {"bottom third", 0, 4, 6, 6},
	{"left third", 0, 0, 2, 6}, {"right third", 4, 0, 6, 6}, {"centre", 2, 2, 4, 4},
}

// strongestPart finds the part whose share of the flow toward the class most exceeds its share of the patches.
func (f *flow) strongestPart() (name string, share, area float64) {
	sixth := func(at int) int { return (2*at + 1) * 3 / f.Side } // by the patch's middle
	total := 1e-12
	for _, value := range f.patches {
		total += max(0, value)
	}
	for _, p := range parts {
		var itsShare, itsArea float64
		for i, value := range f.patches {
			x, y := sixth(i%f.Side), sixth(i/f.Side)
			if x >= p.left && x < p.right && y >= p.top && y < p.bottom {
				itsShare += max(0, value) / total
				itsArea += 1 / float64(len(f.patches))
			}
		}
		if itsShare-itsArea > share-area {
			name, share, area = p.name, itsShare, itsArea
		}
	}
	return name, share, area
}
