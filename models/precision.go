package models

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/floats"
	"github.com/modality-bias-eval/modbias/internal/probe"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// leastHalfCosine is far below what rounding to fp16 costs, and far above what an overflow leaves.
const leastHalfCosine = 0.995

// runProbes feeds a tower the built-in inputs, one at a time, and hands on the outputs.
func (m *Model) runProbes(ctx context.Context, of features.Modality, session *engine.Session, visit func(outputs)) error {
	positions, hidden := m.Shape(of)
	// The graph needs a basis, though nothing looks at the tokens.
	blank := &features.Basis{
		Positions: positions, Hidden: hidden, Width: 1,
		Mean: make([]float32, positions*hidden), Axes: make([]float32, hidden),
	}
	for i := range probe.Count {
		inputs, err := m.feedProbe(of, i)
		if err != nil {
			return err
		}
		feedBasis(inputs, blank)
		out, err := session.RunNamed(ctx, inputs)
		if err != nil {
			return err
		}
		visit(out)
	}
	return nil
}

func (m *Model) feedProbe(of features.Modality, i int) (map[string]engine.Input, error) {
	if of == features.Image {
		image := probe.Image(i, m.Pixels().Size)
		return m.feedImages([][]uint8{image}), nil
	}
	caption, err := m.Tokenizer().Split(probe.Caption(i))
	if err != nil {
		return nil, err
	}
	return m.feedCaptions([][]tokens.Word{caption.Words}, []int{caption.Len()}).Inputs, nil
}

// runProbesInFP32 is runProbes on a tower that is loaded in fp32 for the purpose. That is always the whole pass, so
// that every kind of encoder finds the very same ranges for int8.
func (e *Encoder) runProbesInFP32(ctx context.Context, of features.Modality, ranges *transformer.Calibration, visit func(outputs)) error {
	reference := e.model.WholeEncoder(e.runtime.Reference())
	session, err := reference.session(ctx, of, ranges)
	if err != nil {
		return err
	}
	defer session.Close()
	return e.model.runProbes(ctx, of, session, visit)
}

// measureRanges finds how large each channel gets, for int8. It uses the built-in inputs, so that features do not
// depend on which data came first.
func (e *Encoder) measureRanges(ctx context.Context, of features.Modality, ranges *transformer.Calibration) error {
	ranges.Observing = true
	defer func() { ranges.Observing = false }()
	return e.runProbesInFP32(ctx, of, ranges, ranges.ObserveNamed)
}

// checkHalf refuses a tower in fp16 that gives other results than in fp32, as one does that overflows.
func (e *Encoder) checkHalf(ctx context.Context, of features.Modality, session *engine.Session) error {
	compared := outEmbedding
	if e.textureOnly(of) {
		compared = outTexture
	}
	var full, half [][]float32
	keepFull := func(out outputs) { full = append(full, out[compared]) }
	keepHalf := func(out outputs) { half = append(half, out[compared]) }
	if err := e.runProbesInFP32(ctx, of, nil, keepFull); err != nil {
		return err
	}
	if err := e.model.runProbes(ctx, of, session, keepHalf); err != nil {
		return err
	}
	for i := range full {
		if cosine := floats.Cosine(full[i], half[i]); !(cosine >= leastHalfCosine) {
			return fmt.Errorf("the %s tower in fp16 on %s does not agree with fp32 (cosine %.3f); use --precision fp32",
				of, e.runtime.Target.Device(), cosine)
		}
	}
	return nil
}
