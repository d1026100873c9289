package audit

import (
	"context"

	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Analyze labels each sample of a data set UI, MB or UT, and writes the run folder.
// On first use it downloads ONNX Runtime and the model. If the folder holds the same analysis by an earlier
// run.Method, it returns that run with a warning, and writes nothing unless Overwrite is set.
func Analyze(ctx context.Context, o Options) (*run.Run, error) {
	request, err := o.request(ctx)
	if err != nil {
		return nil, err
	}
	if o.Predictions != "" {
		return analyzePredictions(ctx, request)
	}
	watch := newStopwatch()

	prepared, err := prepare(ctx, request, dataset.Pairs, watch)
	if err != nil {
		return nil, err
	}
	defer prepared.Job.Close()
	if prepared.UpToDate {
		return prepared.Destination.openEarlier()
	}

	encoded, err := encodePlan(ctx, prepared, request.Views.Needs())
	if err != nil {
		return nil, err
	}
	watch.Lap("encode")
	if request.Saved != nil {
		return screen(ctx, request, prepared, encoded, watch)
	}

	groups, err := scoring.Group(ctx, encoded.Data, encoded.Plan.Fit, o.Seed)
	if err != nil {
		return nil, err
	}

	detectors, memory, err := scoring.Fit(ctx, encoded.Data, groups, request.Views, o.Seed, o.Log)
	if err != nil {
		return nil, err
	}
	watch.Lap("fit")

	results, err := scoring.Score(ctx, detectors, memory, encoded.Data, encoded.Plan.Label, o.Log)
	if err != nil {
		return nil, err
	}
	if err := prepared.Job.Close(); err != nil {
		return nil, err
	}

	r, err := assembleRun(ctx, encoded, groups, detectors, results)
	if err != nil {
		return nil, err
	}
	if err := attachDetectors(r, encoded.Plan, detectors, memory, results); err != nil {
		return nil, err
	}
	watch.Lap("score")
	r.Info.Seconds = watch.Seconds
	return prepared.Destination.Save(ctx, r)
}

// analyzePredictions joins the same line at its last two stages.
func analyzePredictions(ctx context.Context, request analysis) (*run.Run, error) {
	watch := newStopwatch()
	predicted, err := predict(ctx, request, watch)
	if err != nil {
		return nil, err
	}
	if predicted.UpToDate {
		return predicted.Destination.openEarlier()
	}
	r := assembleScores(predicted.Info, predicted.Plan, request.Views.Names(), predicted.Scores)
	for i := range r.Samples {
		r.Samples[i].Rivals = predicted.Rivals[r.Samples[i].ID]
	}
	r.Info.Seconds = watch.Seconds
	return predicted.Destination.Save(ctx, r)
}
