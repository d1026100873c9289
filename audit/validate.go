package audit

import (
	"context"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// validatedRows is how many rows' images Validate opens.
const validatedRows = 200

// Validate finds in seconds what would stop Analyze at its start: a wrong option, manifest, column, model or run
// folder. It writes no run. It is for a job that will wait in a queue.
func Validate(ctx context.Context, o Options) error {
	a, err := prepare(o)
	if err != nil {
		return err
	}
	if _, err := run.Existing(o.Out, o.Overwrite); err != nil {
		return err
	}
	a.Reading.Limit = validatedRows
	if o.Predictions != "" {
		return a.read(ctx, dataset.Rows)
	}
	target, err := a.target()
	if err != nil {
		return err
	}
	if err := a.read(ctx, dataset.Pairs); err != nil {
		return err
	}
	job, err := a.open(ctx, target)
	if err != nil {
		return err
	}
	return job.Close()
}
