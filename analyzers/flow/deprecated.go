// Package flow computes the flow view by itself, as method 1 does.
//
// Deprecated: audit.Analyze computes every view, and package audit/export gives each token's flow.
package flow

import (
	"context"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/internal/flownet"
	"github.com/modality-bias-eval/modbias/internal/views"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Network is a detector whose decision token attends to all patch and word tokens.
type Network struct {
	// Weights holds, by modality, a row of 4 score weights and 4 value weights for each element of a token.
	Weights [2][]float32
}

// Flow gives, by modality, each token's Σ over heads of A ⊙ ∂logit/∂A.
func (n *Network) Flow(pair *features.Pair) [2][]float64 { return (*flownet.Network)(n).Flow(pair) }

// Model holds the networks of one task.
type Model struct {
	Networks    [detector.Folds]*Network // each trained without its fold
	calibration *detector.Calibration
}

// Fit trains a network for each fold, and calibrates their out-of-fold net flows beside the match.
func Fit(ctx context.Context, task detector.Task, signals []detector.Signals, pairs []features.Pair, seed int64) (*Model, error) {
	rows := flownet.Rows{Pairs: pairs, Sign: task.Sign}
	for _, s := range signals {
		rows.Match = append(rows.Match, s.Match)
	}
	networks, net, err := rows.CrossFit(ctx, task.Fold, seed)
	if err != nil {
		return nil, err
	}
	m := &Model{calibration: detector.Calibrate(task, func(i int) []float64 { return append(net[i][:], rows.Match[i]) })}
	for fold, network := range networks {
		m.Networks[fold] = (*Network)(network)
	}
	return m, nil
}

// Score fills in the view's scores for a sample of the class in question (sign +1) or of the others (-1).
func (m *Model) Score(pair *features.Pair, s detector.Signals, fold int, sign float64, out *analyzers.Scores) {
	net := views.ScoreTokens([]*flownet.Network{(*flownet.Network)(m.Networks[fold])}, pair, (*views.Scores)(out))
	out.FlowImage = sign * m.calibration.Term(0, net[features.Image])
	out.FlowText = sign * m.calibration.Term(1, net[features.Text])
	out.FlowMatch = sign * m.calibration.Term(2, s.Match)
	out.GapFlow = views.DampedGap(out.FlowImage, out.FlowText, out.FlowMatch)
}
