package audit

import (
	"context"

	"github.com/modality-bias-eval/modbias/audit/internal/learn"

	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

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

// screen takes the place of Analyze's stages from Group on.
func screen(ctx context.Context, request analysis, prepared *preparedAnalysis, encoded *encodedPlan, watch *stopwatch) (*run.Run, error) {
	lender := request.Saved
	results, err := scoring.Score(ctx, lender.Detectors, &lender.Memory, encoded.Data, encoded.Plan.Label, request.Log)
	if err != nil {
		return nil, err
	}
	if err := prepared.Job.Close(); err != nil {
		return nil, err
	}

	r, err := assembleRun(ctx, encoded, lender.Memory.Groups, lender.Detectors, results)
	if err != nil {
		return nil, err
	}
	r.Dir = request.Out
	r.Summary.Warnings = append(r.Summary.Warnings, lender.Warnings(&r.Info)...)
	if err := learn.Carry(ctx, r, lender.Run); err != nil {
		return nil, err
	}
	watch.Lap("score")
	r.Info.Seconds = watch.Seconds
	return prepared.Destination.Save(ctx, r)
}
