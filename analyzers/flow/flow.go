// Package flow is the view that asks where a detector's attention takes its evidence from: how much of the logit
// flows in from patch tokens, and how much from word tokens.
package flow

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Model holds the networks of one task.
type Model struct {
	Networks    [detector.Folds]*Network // each trained without its fold
	calibration *detector.Calibration
}

// Fit trains a network for each fold, and calibrates their out-of-fold net flows beside the match.
func Fit(ctx context.Context, task detector.Task, signals []detector.Signals, pairs []features.Pair, seed int64) (*Model, error) {
	matches := make([]float64, len(pairs))
	for i, s := range signals {
		matches[i] = s.Match
	}
	spread := stat.PopStdDev(matches, nil) + 1e-9
	examples := make([]example, len(pairs))
	for i := range pairs {
		examples[i] = example{newSample(&pairs[i]), float32(matches[i] / spread), float32(task.Sign[i])}
	}
	widths := [2]int{pairs[0][features.Image].Width(), pairs[0][features.Text].Width()}

	m := &Model{}
	net := make([][]float64, len(pairs))
	err := parallel.For(ctx, detector.Folds, func(fold int) (err error) {
		var others []*example
		for i, f := range task.Fold {
			if f != fold {
				others = append(others, &examples[i])
			}
		}
		if m.Networks[fold], err = train(ctx, others, widths, seeded.Rand(seed, fmt.Sprint("flow ", fold))); err != nil {
			return err
		}
		for i, f := range task.Fold {
			if f == fold {
				flows := m.Networks[fold].Flow(&pairs[i])
				net[i] = []float64{floats.Sum(flows[features.Image]), floats.Sum(flows[features.Text]), matches[i]}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	m.calibration = detector.Calibrate(task, func(i int) []float64 { return net[i] })
	return m, nil
}

// Score fills in the view's scores for a sample of the class in question (sign +1) or of the others (-1).
func (m *Model) Score(pair *features.Pair, s detector.Signals, fold int, sign float64, out *analyzers.Scores) {
	flows := m.Networks[fold].Flow(pair)
	image, text := flows[features.Image], flows[features.Text]
	out.FlowImage = sign * m.calibration.Term(0, floats.Sum(image))
	out.FlowText = sign * m.calibration.Term(1, floats.Sum(text))
	out.FlowMatch = sign * m.calibration.Term(2, s.Match)
	out.GapFlow = analyzers.DampedGap(out.FlowImage, out.FlowText, out.FlowMatch)

	out.SumImage, out.SumText = floats.Norm(image, 1), floats.Norm(text, 1)
	out.MeanImage, out.MeanText = out.SumImage/float64(len(image)), out.SumText/float64(len(text))
	out.MaxImage, out.MaxText = floats.Norm(image, math.Inf(1)), floats.Norm(text, math.Inf(1))
}
