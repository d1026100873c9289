package detect

import (
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers/phrases"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// Reading is what a model sees in a sample, whatever the problem.
type Reading struct {
	Coordinates      [Parts][]float32 // on the principal components, the largest first
	Points           [Parts][]float32 // whitened, for the parts that have looks
	Match, CoreMatch float64          // the dot products of the centred embeddings
	Caption          phrases.Caption
	Motifs           [Families][]int32
}

// Read reads samples, which must have every part that the model has. It is quickest on some dozens at a time.
// Several goroutines may call it at once.
func (m *Model) Read(samples []Sample) ([]Reading, error) {
	for part := range Parts {
		if err := checkWidth(samples, part, m.Spaces[part].Width()); err != nil {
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
		s := &m.Spaces[part]
		if s.Width() == 0 {
			continue
		}
		centred[part] = s.Centring.Apply(vectors(samples, part))
		coordinates := s.Components.Project(centred[part])
		for i := range readings {
			readings[i].Coordinates[part] = coordinates.Row(i)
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
			looks := &m.Spaces[part].Looks
			points := looks.Whiten(m.coordinates(readings, part))
			for i, found := range looks.Of(points, first) {
				readings[i].Points[part] = points.Row(i)
				readings[i].Motifs[family] = append(readings[i].Motifs[family], found...)
			}
			first += looks.Count()
		}
	}
	for i := range readings {
		readings[i].Motifs[Phrases] = m.Vocabulary.Of(&readings[i].Caption)
	}
}

func vectors(samples []Sample, part Part) [][]float32 {
	all := make([][]float32, len(samples))
	for i := range samples {
		all[i] = samples[i].Vectors[part]
	}
	return all
}

func (m *Model) coordinates(readings []Reading, part Part) linalg.Matrix {
	all := linalg.NewMatrix(len(readings), m.Spaces[part].Components.Axes.Rows)
	for i := range readings {
		copy(all.Row(i), readings[i].Coordinates[part])
	}
	return all
}
