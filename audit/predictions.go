package audit

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/internal/predictions"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// preparePredictions takes the place of all stages before assembleScores. It loads no model, and opens no image.
func preparePredictions(ctx context.Context, r analysis) (*preparedAnalysis, *predictions.Scored, error) {
	destination, err := r.Destination()
	if err != nil {
		return nil, nil, err
	}
	sets, err := readSets(ctx, r.Options, dataset.Rows)
	if err != nil {
		return nil, nil, err
	}
	info := r.Describe(sets)
	scored, err := predictions.Read(r.Predictions, sets.Data)
	if err != nil {
		return nil, nil, err
	}
	err = sets.Data.Drop(func(s *dataset.Sample) (reason, detail string) {
		if _, ok := scored.ByID[s.ID]; !ok {
			return "no predictions", fmt.Sprint(r.Predictions, " has no row for it")
		}
		return "", ""
	})
	if err != nil {
		return nil, nil, err
	}

	info.Settings.Predictions = disk.Absolute(r.Predictions)
	if scored.Chance != analyzers.Even {
		info.Settings.Chance = scored.Chance
	}
	info.Model.Name = "predictions"
	if info.Model.Hash, err = disk.SHA256(r.Predictions); err != nil {
		return nil, nil, err
	}
	earlier := destination.holdsEarlierMethod(&info, Encoding{})
	if err := destination.Allows(&info); err != nil && !earlier {
		return nil, nil, err
	}
	return &preparedAnalysis{Plan: plan.Given(sets.Data, r.Sample, r.Seed), Info: info, Destination: destination, Earlier: earlier}, scored, nil
}
