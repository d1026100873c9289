package models

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// leastHalfCosine is far below what rounding to fp16 costs, and far above what an overflow leaves.
const leastHalfCosine = 0.995

// runProbes feeds a tower the built-in inputs, one at a time, and hands on the outputs.
func (m *Model) runProbes(ctx context.Context, of features.Modality, session *engine.Session, visit func(outputs)) error {
	for i := range ProbeCount {
		inputs, err := m.feedProbe(of, i)
		if err != nil {
			return err
		}
		out, err := session.Run(ctx, inputs)
		if err != nil {
			return err
		}
		visit(out)
	}
	return nil
}

// feedProbe gives all of a tower's inputs for one of the built-in images or captions.
func (m *Model) feedProbe(of features.Modality, i int) (inputs map[string]engine.Input, err error) {
	if of == features.Image {
		inputs = m.feedImages([][]uint8{ProbeImage(i, m.Pixels().Size)})
	} else {
		caption, err := m.Tokenizer().Split(ProbeCaption(i))
		if err != nil {
			return nil, err
		}
		inputs = m.feedCaptions([][]tokens.Word{caption.Words}, []int{caption.Len()}).Inputs
	}
	positions, hidden := m.Shape(of)
	// The graph needs a basis, though nothing looks at the tokens.
	feedBasis(inputs, &features.Basis{
		Positions: positions, Hidden: hidden, Width: 1,
		Mean: make([]float32, positions*hidden), Axes: make([]float32, hidden),
	})
	return inputs, nil
}

// measureRanges finds how large each channel gets, for int8. It uses the built-in inputs, so that features do not
// depend on which data came first, and always the whole pass, so that every kind of encoder finds the same ranges.
func (e *Encoder) measureRanges(ctx context.Context, of features.Modality, ranges *transformer.Ranges) error {
	ranges.Observing = true
	defer func() { ranges.Observing = false }()
	session, err := e.model.WholeEncoder(e.runtime.Reference()).session(ctx, of, ranges)
	if err != nil {
		return err
	}
	defer session.Close()
	return e.model.runProbes(ctx, of, session, ranges.Observe)
}

// checkHalf refuses a tower in fp16 that gives other results than in fp32, as one does that overflows.
func (e *Encoder) checkHalf(ctx context.Context, of features.Modality, session *engine.Session) error {
	reference := &Encoder{model: e.model, runtime: e.runtime.Reference(), variant: e.variant}
	// Rounding may move a patch across the core's edge. That is no fault, so fp32 is given the core of fp16.
	reference.givenRanks = true
	exact, err := reference.session(ctx, of, nil)
	if err != nil {
		return err
	}
	defer exact.Close()
	for i := range ProbeCount {
		inputs, err := e.model.feedProbe(of, i)
		if err != nil {
			return err
		}
		half, err := session.Run(ctx, inputs)
		if err != nil {
			return err
		}
		inputs[inRanks] = feedRanks(half[outRanked])
		full, err := exact.Run(ctx, inputs)
		if err != nil {
			return err
		}
		if name, cosine := firstApart(full, half); name != "" {
			return fmt.Errorf("the %s tower in fp16 on %s does not agree with fp32 (its %s has cosine %.3f); use --precision fp32",
				of, e.runtime.Target.Device(), name, cosine)
		}
	}
	return nil
}

// feedRanks makes one image's outRanked an input.
func feedRanks(ranked []float32) engine.Input {
	ranks := make([]int64, len(ranked))
	for i, position := range ranked {
		ranks[i] = int64(position)
	}
	return engine.Feed(ranks, 1, len(ranks))
}

// firstApart names an output on which two runs of a tower disagree, or is empty.
func firstApart(full, half outputs) (name string, cosine float64) {
	for _, name := range []string{outEmbedding, outAttention, outTexture, outCore, outRest} {
		if len(full[name]) == 0 { // this graph has no such output
			continue
		}
		if cosine := linalg.Cosine(full[name], half[name]); !(cosine >= leastHalfCosine) {
			return name, cosine
		}
	}
	return "", 1
}
