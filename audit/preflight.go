package audit

import (
	"context"

	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Preflight runs the checks with which Analyze begins, for a job that will wait in a queue. It writes no run. To stay
// quick it opens only some hundreds of images, and it returns sentences that say what it therefore could not check.
func Preflight(ctx context.Context, o Options) (unchecked []string, err error) {
	request, err := o.request(ctx)
	if err != nil {
		return nil, err
	}
	if o.Predictions != "" {
		_, err := predict(ctx, request, newStopwatch())
		return nil, err
	}
	prepared, err := prepare(ctx, request, dataset.Glance, newStopwatch())
	if err != nil {
		return nil, err
	}
	return prepared.Unchecked(), prepared.Job.Close()
}
