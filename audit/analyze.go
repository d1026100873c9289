package audit

import (
	"context"

	"github.com/modality-bias-eval/modbias/audit/internal/pipeline"
	"github.com/modality-bias-eval/modbias/audit/internal/scoring"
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
	watch := pipeline.NewStopwatch()

	prepared, err := pipeline.Prepare(ctx, request, dataset.Pairs, watch)
	if err != nil {
		return nil, err
	}
	defer prepared.Job.Close()
	if prepared.Kept {
		return prepared.Destination.Kept()
	}

	encoded, err := pipeline.Encode(ctx, prepared, request.Views.Needs())
	if err != nil {
		return nil, err
	}
	watch.Lap("encode")
	if request.Lender != nil {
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

	r, err := pipeline.Assemble(ctx, encoded, groups, detectors, results)
	if err != nil {
		return nil, err
	}
	if err := pipeline.Keep(r, encoded.Plan, detectors, memory, results); err != nil {
		return nil, err
	}
	watch.Lap("score")
	r.Info.Seconds = watch.Seconds
	return prepared.Destination.Save(ctx, r)
}

// analyzePredictions joins the same line at its last two stages.
func analyzePredictions(ctx context.Context, request pipeline.Request) (*run.Run, error) {
	watch := pipeline.NewStopwatch()
	predicted, err := pipeline.Predict(ctx, request, watch)
	if err != nil {
		return nil, err
	}
	if predicted.Kept {
		return predicted.Destination.Kept()
	}
	r := pipeline.AssembleScores(predicted.Info, predicted.Plan, request.Views.Names(), predicted.Scores)
	for i := range r.Samples {
		r.Samples[i].Rivals = predicted.Rivals[r.Samples[i].ID]
	}
	r.Info.Seconds = watch.Seconds
	return predicted.Destination.Save(ctx, r)
}

// Version names this build of modbias: its module version, which for a clone holds the commit.
func Version() string { return pipeline.Version() }
