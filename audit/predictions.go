package audit

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/internal/predictions"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/digest"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// withPredictions takes the user's probabilities in place of the model and the detectors. No image is opened.
func (a *analysis) withPredictions(ctx context.Context, previous *run.Info) error {
	if err := a.read(ctx, dataset.Rows); err != nil {
		return err
	}
	if len(a.data.Samples) == 0 {
		return a.data.Unusable()
	}
	byID, err := predictions.Read(a.Predictions, a.data)
	if err != nil {
		return err
	}
	err = a.data.Drop(func(s *dataset.Sample) (reason, detail string) {
		if _, ok := byID[s.ID]; !ok {
			return "no predictions", fmt.Sprint(a.Predictions, " has no row for it")
		}
		return "", ""
	})
	if err != nil {
		return err
	}
	info := &a.run.Info
	info.Settings.Predictions, info.Model.Name = absolute(a.Predictions), "predictions"
	if info.Model.Hash, err = digest.File(a.Predictions); err != nil {
		return err
	}
	if err := checkSame(a.Out, previous, info); err != nil {
		return err
	}
	a.timed("read")

	a.plan = plan.Given(a.data, a.Sample, a.Seed)
	scores := make([]analyzers.Scores, len(a.plan.Label))
	for i, row := range a.plan.Label {
		scores[i] = byID[a.plan.Samples[row].ID]
	}
	a.record(scores)
	return nil
}
