package audit

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/internal/predictions"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// predictedAnalysis is an analysis whose scores come from the user's own detector.
type predictedAnalysis struct {
	Plan        *plan.Plan
	Scores      func(i int) analyzers.Scores // of the plan's i-th row to label
	Rivals      map[string][]string          // by id
	Info        run.Info
	Destination runFolder
	UpToDate    bool // as in Prepared
}

// predict takes the place of all stages before Assemble. It loads no model, and opens no image.
func predict(ctx context.Context, r analysis, watch *stopwatch) (*predictedAnalysis, error) {
	destination, err := r.Destination()
	if err != nil {
		return nil, err
	}
	sets, err := readSets(ctx, r.inputFiles, dataset.Rows, r.Log)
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
	if scored.Chance != analyzers.Even {
		info.Settings.Chance = scored.Chance
	}
	info.Model.Name = "predictions"
	if info.Model.Hash, err = disk.SHA256(r.Predictions); err != nil {
		return nil, err
	}
	kept := destination.holdsEarlierMethod(&info)
	if err := destination.Allows(&info); err != nil && !kept {
		return nil, err
	}
	watch.Lap("read")

	p := plan.Given(sets.Data, r.Sample, r.Seed)
	scores := func(i int) analyzers.Scores { return scored.ByID[p.Samples[p.Label[i]].ID] }
	return &predictedAnalysis{p, scores, scored.Rivals, info, destination, kept}, nil
}
