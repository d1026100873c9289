package profile

import (
	"context"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/audit/internal/pipeline"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/internal/rundir"
	"github.com/modality-bias-eval/modbias/audit/internal/scoring"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/internal/views"
	"github.com/modality-bias-eval/modbias/models/features"
)

// profiledRows is how many rows are fitted, scored and written. They take the sample's features in turn, since
// these stages cost the same whatever the values.
const profiledRows = 1000

// analyse measures the fit and the scoring for each set of views that a projection needs, and then the writing.
func (p *profiler) analyse(ctx context.Context, r pipeline.Request) error {
	all := p.data.Samples
	few := *p.data
	few.Samples = nil
	for _, i := range seeded.Subset(p.seed, "profile", len(all), profiledRows, func(i int) string { return all[i].ID }) {
		few.Samples = append(few.Samples, all[i])
	}
	planned, err := plan.New(&few, nil, 0, p.seed)
	if err != nil {
		p.costs.Warnings = append(p.costs.Warnings, "there are too few unrelated rows in a class to fit detectors, so fitting, scoring and writing are left out")
		return nil //nolint:nilerr // the passes are still worth reporting
	}
	progress.Note(p.log, "Fitting and scoring %d rows with each set of views", len(planned.Rows))
	encoded := &pipeline.Encoded{Plan: planned, Data: planned.With(p.borrow), Info: r.Describe(pipeline.Sets{Data: &few})}

	detectors, scores, err := p.fit(ctx, encoded, r.Views)
	if err != nil {
		return err
	}
	p.costs.Stages = append(p.costs.Stages, p.fits[fitKey(r.Views)]...)
	for _, view := range r.Views {
		for _, set := range []views.Set{{view}, without(r.Views, view)} {
			if p.fits[fitKey(set)] != nil {
				continue
			}
			if _, _, err := p.fit(ctx, encoded, set); err != nil {
				return err
			}
		}
	}
	return p.write(ctx, encoded, detectors, scores)
}

func (p *profiler) fit(ctx context.Context, e *pipeline.Encoded, set views.Set) (detectors *scoring.Detectors, scores []views.Scores, err error) {
	fit, err := costOf(func() (err error) {
		detectors, err = scoring.Fit(ctx, e.Data, e.Plan.Fit, set, p.seed, nil)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	score, err := costOf(func() (err error) {
		scores, err = scoring.Score(ctx, detectors, e.Data, e.Plan.Label, nil)
		return err
	})
	p.fits[fitKey(set)] = []Stage{
		newStage("fit", len(e.Plan.Fit), min(p.costs.Rows, plan.MaxFit), fit),
		newStage("score", len(scores), p.costs.Rows, score),
	}
	return detectors, scores, err
}

func (p *profiler) write(ctx context.Context, e *pipeline.Encoded, detectors *scoring.Detectors, scores []views.Scores) error {
	dir := filepath.Join(p.dir, "run")
	destination, err := pipeline.Reserve(dir, false)
	if err != nil {
		return err
	}
	err = p.stage("write", len(scores), p.costs.Rows, func() error {
		r, err := pipeline.Assemble(ctx, e, detectors, scores)
		if err == nil {
			_, err = destination.Save(ctx, r)
		}
		return err
	})
	report := disk.Size(filepath.Join(dir, rundir.Report)) // it does not grow with the rows
	p.costs.RunBytes = report + (disk.Size(dir)-report)*int64(p.costs.Rows)/int64(len(scores))
	return err
}

func (p *profiler) borrow(row int) (features.Pair, error) {
	images, texts := p.items[features.Image], p.items[features.Text]
	return features.Pair{images[row%len(images)], texts[row%len(texts)]}, nil
}
