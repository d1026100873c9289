package views

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/internal/detect"
	"github.com/modality-bias-eval/modbias/internal/flownet"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Flow asks where a detector's attention takes its evidence from: how much of the logit flows in from patch tokens,
// and how much from word tokens.
var Flow = View{
	Name:  "flow",
	Needs: Needs{Tokens: true},
	Columns: []Column{
		{"gap_flow", func(s *Scores) *float64 { return &s.GapFlow }},
		{"flow_image", func(s *Scores) *float64 { return &s.FlowImage }},
		{"flow_text", func(s *Scores) *float64 { return &s.FlowText }},
		{"flow_match", func(s *Scores) *float64 { return &s.FlowMatch }},
		{"s_it", func(s *Scores) *float64 { return &s.SumImage }},
		{"s_tt", func(s *Scores) *float64 { return &s.SumText }},
		{"s_it_mean", func(s *Scores) *float64 { return &s.MeanImage }},
		{"s_tt_mean", func(s *Scores) *float64 { return &s.MeanText }},
		{"s_it_max", func(s *Scores) *float64 { return &s.MaxImage }},
		{"s_tt_max", func(s *Scores) *float64 { return &s.MaxText }},
	},
	Fit:      fitFlow,
	Scorer:   FlowScorer{},
	Gap:      func(s *Scores) float64 { return s.GapFlow },
	PaperGap: paperFlow,
	Shared:   func(s *Scores, _ float64) float64 { return dampedShared(s.FlowImage, s.FlowText, s.FlowMatch) },
}

// FlowScorer holds the networks of one problem.
type FlowScorer struct {
	Networks    [detect.Folds]*flownet.Network // each trained without its fold
	Calibration *detect.Calibration            // over the net flow from the image, that from the text, and match
}

// fitFlow trains a network for each fold, and calibrates their out-of-fold net flows beside the match.
func fitFlow(ctx context.Context, t Training) (Scorer, error) {
	matches := make([]float64, len(t.Pairs))
	for i, s := range t.Signals {
		matches[i] = s.Match
	}
	spread := stat.PopStdDev(matches, nil) + 1e-9
	examples := make([]flownet.Example, len(t.Pairs))
	for i := range t.Pairs {
		examples[i] = flownet.NewExample(&t.Pairs[i], matches[i]/spread, t.Problem.Sign[i])
	}
	widths := [2]int{t.Pairs[0][features.Image].Width(), t.Pairs[0][features.Text].Width()}

	var f FlowScorer
	net := make([][]float64, len(t.Pairs))
	err := parallel.For(ctx, detect.Folds, func(fold int) (err error) {
		var others []*flownet.Example
		for i, own := range t.Problem.Fold {
			if own != fold {
				others = append(others, &examples[i])
			}
		}
		f.Networks[fold], err = flownet.Train(ctx, others, widths, seeded.Rand(t.Seed, fmt.Sprint("flow ", fold)))
		if err != nil {
			return err
		}
		for i, own := range t.Problem.Fold {
			if own == fold {
				flows := f.Networks[fold].Flow(&t.Pairs[i])
				net[i] = []float64{floats.Sum(flows[features.Image]), floats.Sum(flows[features.Text]), matches[i]}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	f.Calibration = detect.Calibrate(t.Problem, func(i int) []float64 { return net[i] })
	return f, nil
}

// Score fills in the view's columns.
func (f FlowScorer) Score(s Sample, out *Scores) {
	flows := f.Networks[s.Fold].Flow(s.Pair)
	image, text := flows[features.Image], flows[features.Text]
	out.FlowImage = s.Sign * f.Calibration.Term(0, floats.Sum(image))
	out.FlowText = s.Sign * f.Calibration.Term(1, floats.Sum(text))
	out.FlowMatch = s.Sign * f.Calibration.Term(2, s.Signals.Match)
	out.GapFlow = DampedGap(out.FlowImage, out.FlowText, out.FlowMatch)

	out.SumImage, out.SumText = floats.Norm(image, 1), floats.Norm(text, 1)
	out.MeanImage, out.MeanText = out.SumImage/float64(len(image)), out.SumText/float64(len(text))
	out.MaxImage, out.MaxText = floats.Norm(image, math.Inf(1)), floats.Norm(text, math.Inf(1))
}

// paperFlow compares how much flows from each modality, whichever class it speaks for.
func paperFlow(s *Scores, aggregation string) float64 {
	image, text := s.SumImage, s.SumText
	switch aggregation {
	case "mean":
		image, text = s.MeanImage, s.MeanText
	case "max":
		image, text = s.MaxImage, s.MaxText
	}
	if image+text == 0 {
		return 0
	}
	return (image - text) / (image + text)
}
