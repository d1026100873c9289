package audit

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

// profiledRows is how many rows are fitted, scored and written. They take the sample's features in turn, since
// these stages cost about the same whatever the values.
const profiledRows = 1000

// analyse measures the fit and the scoring for each set of views that a projection needs, and then the writing.
func (p *profiler) analyse(ctx context.Context, r analysis) error {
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
	var positions [2]int
	for m := range positions {
		positions[m], _ = p.setup.Model.Shape(features.Modality(m))
	}
	encoded := &encodedPlan{
		Plan: planned, Data: planned.With(positions, p.borrow), Info: r.Describe(dataSets{Data: &few}),
	}

	assemble, err := p.fit(ctx, encoded, r.Views)
	if err != nil {
		return err
	}
	p.costs.Stages = append(p.costs.Stages, p.fits[fitKey(r.Views)]...)
	for _, view := range r.Views {
		for _, set := range []analyzers.ViewSet{{view}, without(r.Views, view)} {
			if p.fits[fitKey(set)] != nil {
				continue
			}
			if _, err := p.fit(ctx, encoded, set); err != nil {
				return err
			}
		}
	}
	return p.write(ctx, len(planned.Label), assemble)
}

// fit measures the fit and the scoring. It returns the step that follows them.
func (p *profiler) fit(ctx context.Context, e *encodedPlan, set analyzers.ViewSet) (assemble func() (*run.Run, error), err error) {
	var (
		detectors *scoring.Detectors
		memory    *scoring.FitState
		results   []scoring.Result
	)
	fit, err := costOf(func() (err error) {
		detectors, memory, err = scoring.Fit(ctx, e.Data, e.Plan.Fit, set, p.seed, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	score, err := costOf(func() (err error) {
		results, err = scoring.Score(ctx, detectors, memory, e.Data, e.Plan.Label, nil)
		return err
	})
	p.fits[fitKey(set)] = []Stage{
		newStage("fit", len(e.Plan.Fit), min(p.costs.Rows, plan.MaxFit), fit),
		newStage("score", len(results), p.costs.Rows, score),
	}
	return func() (*run.Run, error) { return assembleRun(ctx, e, memory.Groups, detectors, results) }, err
}

func (p *profiler) write(ctx context.Context, rows int, assemble func() (*run.Run, error)) error {
	dir := filepath.Join(p.dir, "run")
	destination, err := reserveFolder(dir, false)
	if err != nil {
		return err
	}
	err = p.stage("write", rows, p.costs.Rows, func() error {
		r, err := assemble()
		if err == nil {
			_, err = destination.Save(ctx, r)
		}
		return err
	})
	report := disk.Size(filepath.Join(dir, run.ReportFile)) // it does not grow with the rows
	p.costs.RunBytes = report + (disk.Size(dir)-report)*int64(p.costs.Rows)/int64(rows)
	return err
}

// borrow gives a row features of the sample. It rolls each embedding by the row's number, or most rows would be
// near copies of each other, which real ones are not.
func (p *profiler) borrow(row int) (pair features.Pair, err error) {
	for m, items := range p.items {
		pair[m] = items[row%len(items)]
		whole := pair[m].Whole
		turn := row / len(items) % len(whole)
		pair[m].Whole = slices.Concat(whole[turn:], whole[:turn])
	}
	return pair, nil
}
