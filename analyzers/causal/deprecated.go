// Package causal computes the causal view by itself.
//
// Deprecated: audit.Analyze computes every view.
package causal

import (
	"context"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/analyzers/internal/forward"
	"github.com/modality-bias-eval/modbias/internal/detect"
	"github.com/modality-bias-eval/modbias/internal/views"
)

// Model holds the calibrated paths of one task.
type Model struct{ scorer views.Scorer }

// Fit calibrates the paths on out-of-fold signals.
func Fit(task detector.Task, signals []detector.Signals) *Model {
	scorer, _ := views.Causal.Fit(context.Background(), forward.Training(task, signals)) // this fit cannot fail
	return &Model{scorer}
}

// Score fills in the view's scores for a sample of the class in question (sign +1) or of the others (-1).
func (m *Model) Score(s detector.Signals, sign float64, out *analyzers.Scores) {
	m.scorer.Score(views.Sample{Signals: detect.Signals(s), Sign: sign}, (*views.Scores)(out))
}
