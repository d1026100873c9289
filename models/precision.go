package models

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/floats"
	"github.com/modality-bias-eval/modbias/internal/probe"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// leastHalfCosine is far below what rounding to fp16 costs, and far above what an overflow leaves.
const leastHalfCosine = 0.995

// probes feeds a tower the built-in inputs, one at a time, and hands on the outputs.
func (m *Model) probes(ctx context.Context, of features.Modality, session *engine.Session, visit func(outputs [][]float32)) error {
	positions, hidden := m.Shape(of)
	basis := &features.Basis{Positions: positions, Hidden: hidden, Width: 1, Mean: make([]float32, positions*hidden), Axes: make([]float32, hidden)}
	for i := range probe.Count {
		var inputs []engine.Input
		if of == features.Image {
			inputs = m.feedImages([][]uint8{probe.Image(i, m.Pixels().Size)})
		} else {
			caption, err := m.Tokenizer().Split(probe.Caption(i))
			if err != nil {
				return err
			}
			inputs = m.layout.feed([][]int64{m.Tokenizer().Frame(caption.Words)}, []int{caption.Len()}).inputs
		}
		outputs, err := session.Run(ctx, append(inputs, feedBasis(basis)...)...)
		if err != nil {
			return err
		}
		visit(outputs)
	}
	return nil
}

// probesInFull is probes on a tower of their own, in fp32.
func (e *Encoder) probesInFull(ctx context.Context, of features.Modality, c *transformer.Calibration, visit func([][]float32)) error {
	session, err := e.model.WholeEncoder(e.runtime.Reference()).session(ctx, of, c)
	if err != nil {
		return err
	}
	defer session.Close()
	return e.model.probes(ctx, of, session, visit)
}

// calibrate uses the built-in inputs, so that features do not depend on which data came first.
func (e *Encoder) calibrate(ctx context.Context, of features.Modality, c *transformer.Calibration) error {
	c.Observing = true
	defer func() { c.Observing = false }()
	return e.probesInFull(ctx, of, c, c.Observe)
}

func (e *Encoder) checkHalf(ctx context.Context, of features.Modality, session *engine.Session) error {
	var full, half [][]float32
	if err := e.probesInFull(ctx, of, nil, func(out [][]float32) { full = append(full, out[0]) }); err != nil {
		return err
	}
	if err := e.model.probes(ctx, of, session, func(out [][]float32) { half = append(half, out[0]) }); err != nil {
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
