package audit

import (
	"cmp"
	"context"

	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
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
	watch := newStopwatch()
	if o.Predictions != "" {
		return analyzePredictions(ctx, request, watch)
	}
	prepared, err := prepare(ctx, request, dataset.Pairs, watch)
	if err != nil {
		return nil, err
	}
	defer prepared.Job.Close()
	if prepared.Earlier {
		return prepared.Destination.openEarlier()
	}

	encoded, err := encodePlan(ctx, prepared, request.Views.Needs())
	if err != nil {
		return nil, err
	}
	watch.Lap("encode")

	detectors, state, err := request.fitOrLoad(ctx, encoded, watch)
	if err != nil {
		return nil, err
	}
	results, err := scoring.Score(ctx, detectors, state, encoded.Data, encoded.Plan.Label, o.Log)
	if err := cmp.Or(err, prepared.Job.Close()); err != nil {
		return nil, err
	}

	r, err := assembleRun(ctx, encoded, state.Groups, detectors, results)
	if err != nil {
		return nil, err
	}
	if request.Saved == nil {
		attachDetectors(r, encoded.Plan, detectors, state, results)
	} else if err := request.Saved.carryRule(ctx, r, o.Out); err != nil {
		return nil, err
	}
	watch.Lap("score")
	r.Info.Seconds = watch.Seconds
	return prepared.Destination.Save(ctx, r)
}

func (r analysis) fitOrLoad(ctx context.Context, encoded *encodedPlan, watch *stopwatch) (*scoring.Detectors, *scoring.FitState, error) {
	if r.Saved != nil {
		return r.Saved.Detectors, &r.Saved.State, nil
	}
	defer watch.Lap("fit")
	return scoring.Fit(ctx, encoded.Data, encoded.Plan.Fit, r.Views, r.Seed, r.Log)
}

// Screen labels new rows, even a single one, with the detectors and the rule of the finished run in the folder
// detectors, and writes a run of them. It fits nothing, so a row gets the same label in any company. Copies of that
// run's rows get the flag near-copy. The model and the rule are that run's, unless the options name others.
//
// It is Analyze with Options.Detectors set.
func Screen(ctx context.Context, detectors string, o Options) (*run.Run, error) {
	if detectors == "" {
		return nil, fault.Usagef("no run was named to take the detectors from")
	}
	o.Detectors = detectors
	return Analyze(ctx, o)
}
