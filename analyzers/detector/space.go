package detector

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models/features"
)

// components is how many principal components of an embedding a probe sees.
const components = 256

// Part is one of a sample's six embeddings.
type Part int

// The parts.
const (
	Image Part = iota
	ImageCore
	ImageRest
	Text
	TextCore
	TextRest
	parts
)

func (p Part) of(pair *features.Pair) []float32 {
	item := &pair[p/Text]
	return [...][]float32{item.Whole, item.Core, item.Rest}[p%Text]
}

// Space holds each part's mean and principal components. It is fitted without the classes.
type Space struct {
	mean [parts][]float64
	axes [parts]*mat.Dense // a row for each component; nil for a part that is not in use
}

// Point is a sample's place in a Space.
type Point struct {
	coordinates      [parts][]float64
	match, coreMatch float64
}

// FitSpace fits a space on the rows that detectors learn from. It leaves the core and rest out unless masked.
func FitSpace(ctx context.Context, pairs []features.Pair, masked bool) (*Space, error) {
	s := &Space{}
	err := parallel.For(ctx, int(parts), func(i int) (err error) {
		part := Part(i)
		if !masked && part != Image && part != Text {
			return nil
		}
		x := normalised(pairs, part)
		s.mean[part] = make([]float64, x.RawMatrix().Cols)
		for row := range pairs {
			floats.AddScaled(s.mean[part], 1/float64(len(pairs)), x.RawRowView(row))
		}
		s.axes[part], err = principalAxes(s.centre(x, part))
		return err
	})
	return s, err
}

func normalised(pairs []features.Pair, part Part) *mat.Dense {
	x := mat.NewDense(len(pairs), len(part.of(&pairs[0])), nil)
	for i := range pairs {
		row := x.RawRowView(i)
		for j, v := range part.of(&pairs[i]) {
			row[j] = float64(v)
		}
		if length := floats.Norm(row, 2); length > 0 {
			floats.Scale(1/length, row)
		}
	}
	return x
}

func (s *Space) centre(x *mat.Dense, part Part) *mat.Dense {
	for i := range x.RawMatrix().Rows {
		floats.Sub(x.RawRowView(i), s.mean[part])
	}
	return x
}

// principalAxes decomposes whichever of XᵀX and XXᵀ is smaller.
func principalAxes(x *mat.Dense) (*mat.Dense, error) {
	n, d := x.Dims()
	var gram mat.SymDense
	if n >= d {
		gram.SymOuterK(1, x.T())
		_, axes, err := linalg.TopEigen(&gram, min(components, d))
		return axes, err
	}
	gram.SymOuterK(1, x)
	values, mixtures, err := linalg.TopEigen(&gram, min(components, n))
	if err != nil {
		return nil, err
	}
	var axes mat.Dense
	axes.Mul(mixtures, x)
	for k, value := range values {
		axis := axes.RawRowView(k)
		if value > 1e-12*max(1, values[0]) {
			floats.Scale(1/floats.Norm(axis, 2), axis)
		} else {
			clear(axis) // the rows span fewer directions than there are rows
		}
	}
	return &axes, nil
}

// Locate places samples in the space.
func (s *Space) Locate(pairs []features.Pair) []Point {
	points := make([]Point, len(pairs))
	var centred [parts]*mat.Dense
	for part, axes := range s.axes {
		if axes == nil {
			continue
		}
		centred[part] = s.centre(normalised(pairs, Part(part)), Part(part))
		var projected mat.Dense
		projected.Mul(centred[part], axes.T())
		for i := range points {
			points[i].coordinates[part] = projected.RawRowView(i)
		}
	}
	for i := range points {
		points[i].match = floats.Dot(centred[Image].RawRowView(i), centred[Text].RawRowView(i))
		if centred[ImageCore] != nil {
			points[i].coreMatch = floats.Dot(centred[ImageCore].RawRowView(i), centred[TextCore].RawRowView(i))
		}
	}
	return points
}
