package pipeline

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/internal/predictions"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/digest"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/views"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Predicted is an analysis whose scores come from the user's own detector.
type Predicted struct {
	Plan        *plan.Plan
	Scores      func(i int) views.Scores // of the plan's i-th row to label
	Rivals      map[string][]string      // by id
	Info        run.Info
	Destination Destination
	Kept        bool // as in Prepared
}

// Predict takes the place of all stages before Assemble. It loads no model, and opens no image.
func Predict(ctx context.Context, r Request, watch *Stopwatch) (*Predicted, error) {
	destination, err := r.Destination()
	if err != nil {
		return nil, err
	}
	sets, err := Read(ctx, r.Input, dataset.Rows, r.Log)
	if err != nil {
		return nil, err
	}
	info := r.Describe(sets)
	scored, err := predictions.Read(r.Predictions, sets.Data)
	if err != nil {
		return nil, err
	}
	err = sets.Data.Drop(func(s *dataset.Sample) (reason, detail string) {
		if _, ok := scored.ByID[s.ID]; !ok {
			return "no predictions", fmt.Sprint(r.Predictions, " has no row for it")
		}
		return "", ""
	})
	if err != nil {
		return nil, err
	}

	info.Settings.Predictions = disk.Absolute(r.Predictions)
	if scored.Chance != views.Even {
		info.Settings.Chance = scored.Chance
	}
	info.Model.Name = "predictions"
	if info.Model.Hash, err = digest.File(r.Predictions); err != nil {
		return nil, err
	}
	kept := destination.keeps(&info)
	if err := destination.Allows(&info); err != nil && !kept {
		return nil, err
	}
	watch.Lap("read")

	p := plan.Given(sets.Data, r.Sample, r.Seed)
	scores := func(i int) views.Scores { return scored.ByID[p.Samples[p.Label[i]].ID] }
	return &Predicted{p, scores, scored.Rivals, info, destination, kept}, nil
}
