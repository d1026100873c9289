package models

import (
	"testing"

	"github.com/modality-bias-eval/modbias/internal/linalg"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
)

// CosinesOnOneCore compares an encoder's masked image passes with those of fp32, which is given the encoder's core.
func CosinesOnOneCore(t *testing.T, e *Encoder, images [][]uint8) (core, rest []float64) {
	reference := &Encoder{model: e.model, runtime: e.runtime.Reference(), variant: variant{givenRanks: true}}
	defer reference.Close()
	basis := features.FixedBasis(e.model.Shape(features.Image))
	for i := range images {
		inputs := e.model.feedImages(images[i : i+1])
		feedBasis(inputs, basis)
		got := kit.Must(e.run(t.Context(), features.Image, inputs))(t)
		inputs[inRanks] = feedRanks(got[outRanked])
		want := kit.Must(reference.run(t.Context(), features.Image, inputs))(t)
		core = append(core, linalg.Cosine(got[outCore], want[outCore]))
		rest = append(rest, linalg.Cosine(got[outRest], want[outRest]))
	}
	return core, rest
}
