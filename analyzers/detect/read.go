package detect

import (
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/phrases"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// Reading is what a model sees in a sample, whatever the problem.
type Reading struct {
	Coordinates      [Parts][]float32     // of the mean of its pieces, on the principal components, the largest first
	Pieces           [Parts]linalg.Matrix // likewise of each, if there are several and the part has looks
	HasExtreme       [Parts]bool
	Points           [Parts]linalg.Matrix // each piece, whitened, for the parts that have looks
	Match, CoreMatch float64              // the dot products of the centred embeddings
	Caption          phrases.Caption
	Motifs           [Families][]int32
}

// Read reads samples, which must have every part that the model has. It is quickest on some dozens at a time.
// Several goroutines may call it at once.
func (m *Model) Read(samples []Sample) ([]Reading, error) {
	samples = slices.Clone(samples)
	m.Speller.spell(samples)
	for part := range Parts {
		if err := checkWidth(samples, part, m.PartSpaces[part].Width()); err != nil {
			return nil, err
		}
	}
	readings := make([]Reading, len(samples))
	m.locate(samples, readings)
	m.recognise(readings)
	return readings, nil
}

func checkWidth(samples []Sample, part Part, width int) error {
	for i := range samples {
		if got := len(samples[i].Vectors[part]); width > 0 && got != width {
			return fmt.Errorf("a sample's %s features have %d values where the detectors expect %d; "+
				"encode all samples with the same model and views", part, got, width)
		}
	}
	return nil
}

// locate fills in the part of each reading that needs no motifs.
func (m *Model) locate(samples []Sample, readings []Reading) {
	var centred [Parts]linalg.Matrix
	for part := range Parts {
		s := &m.PartSpaces[part]
		if s.Width() == 0 {
			continue
		}
		vectors, starts := pieces(samples, part)
		each := s.Centring.Apply(vectors)
		centred[part] = pooled(each, starts)
		coordinates := s.Components.Project(centred[part])
		for i := range readings {
			r := &readings[i]
			r.Coordinates[part] = coordinates.Row(i)
			r.HasExtreme[part] = s.Several && hasLooks(part)
			if own := each.Slice(starts[i], starts[i+1]); own.Rows > 1 && hasLooks(part) {
				r.Pieces[part] = s.Components.Project(own)
			}
		}
	}
	for i := range readings {
		readings[i].Match = match(centred[Image].Row(i), centred[Text].Row(i))
		readings[i].CoreMatch = match(centred[ImageCore].Row(i), centred[TextCore].Row(i))
		readings[i].Caption = phrases.Read(samples[i].Caption)
	}
}

func match(image, text []float32) float64 {
	if len(image) != len(text) { // one is missing
		return 0
	}
	return float64(linalg.Dot(image, text))
}

// recognise finds the motifs of samples that have been located.
func (m *Model) recognise(readings []Reading) {
	for family, parts := range lookParts {
		first := 0
		for _, part := range parts {
			looks := &m.PartSpaces[part].Looks
			coordinates, starts := stacked(readings, part)
			points := looks.Whiten(coordinates)
			for i, found := range looks.Of(points, starts, first) {
				readings[i].Points[part] = points.Slice(starts[i], starts[i+1])
				readings[i].Motifs[family] = append(readings[i].Motifs[family], found...)
			}
			first += looks.Count()
		}
	}
	for i := range readings {
		readings[i].Motifs[Phrases] = m.Vocabulary.Of(&readings[i].Caption)
	}
}

func (m *Model) coordinates(readings []Reading, part Part) linalg.Matrix {
	all := linalg.NewMatrix(len(readings), m.PartSpaces[part].Components.Axes.Rows)
	for i := range readings {
		copy(all.Row(i), readings[i].Coordinates[part])
	}
	return all
}
