package filter

import (
	"context"
	"errors"
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// encoder gives the samples' features by one model.
type encoder struct {
	positions [2]int
	pair      func(*run.Sample) (features.Pair, error)
	close     func()
}

// ownEncoder reads the run's own store.
func (j *job) ownEncoder() (*encoder, error) {
	store, err := run.OpenStore(j.run, j.Store)
	if err != nil {
		return nil, err
	}
	textured := !j.run.Info.Features.Untextured && store.Textured()
	if !textured && !j.run.Info.Features.Untextured && j.run.Info.Method >= run.QuietCues {
		store.Close()
		return nil, fmt.Errorf("the feature store of %s has lost the texture of some images; run its analyze command again, which adds it", j.run.Dir)
	}
	return &encoder{positions: store.Positions, close: store.Close, pair: func(s *run.Sample) (pair features.Pair, err error) {
		for m := 0; m < len(pair) && err == nil; m++ {
			pair[m], err = store.Stored(s, features.Modality(m))
		}
		if !textured {
			pair[features.Image].Texture = nil
		}
		return pair, err
	}}, nil
}

// readTags gives each row's value in the run's group column, by Sample.Row. It is nil if there is no such column.
// The run's own group numbers would not do: they follow the order of the rows, and the fit must not.
func readTags(ctx context.Context, r *run.Run) (tags []string, err error) {
	reading := r.Info.Settings.Reading
	if reading.GroupColumn == "" {
		return nil, nil
	}
	values, err := dataset.Values(ctx, r.Info.Sources, reading, []string{reading.GroupColumn})
	for _, cells := range values {
		if table.Missing(cells[0]) {
			cells[0] = ""
		}
		tags = append(tags, cells[0])
	}
	return tags, err
}

// fitted is detectors that were fitted on some samples alone. The plan's Sample.Row is a place among those samples.
type fitted struct {
	plan      *plan.Plan
	data      scoring.Data
	detectors *scoring.Detectors
	memory    *scoring.FitState
	close     func()
}

// errTooFew says that some samples cannot be fitted on.
var errTooFew = errors.New("too few groups")

// fit does what analyze would on a file of the samples. It opens the encoder only if they are enough.
func (j *job) fit(ctx context.Context, samples []*run.Sample, open func() (*encoder, error)) (f fitted, err error) {
	set := &dataset.Set{Sources: j.run.Info.Sources}
	for i, s := range samples {
		row := s.AsRead()
		row.Row = i
		if j.tags != nil {
			row.Group = j.tags[s.Row]
		}
		set.Samples = append(set.Samples, row)
	}
	seed := j.run.Info.Settings.Seed
	f.plan, err = plan.New(set, nil, 0, seed)
	if errors.Is(err, plan.ErrTooFewGroups) || errors.Is(err, dataset.ErrUnusable) {
		return f, errTooFew
	}
	if err != nil {
		return f, err
	}

	e, err := open()
	if err != nil {
		return f, err
	}
	f.close = e.close
	f.data = f.plan.With(e.positions, func(row int) (features.Pair, error) { return e.pair(samples[f.plan.Samples[row].Row]) })
	f.detectors, f.memory, err = scoring.Fit(ctx, f.data, f.plan.Fit, analyzers.ViewSet{}, seed, j.Log)
	if err != nil {
		f.close()
	}
	return f, err
}

// refit fits new detectors on some rows alone, and measures them there. It returns nil if the rows are too few.
func (j *job) refit(ctx context.Context, rows selection, open func() (*encoder, error)) (*run.Detectors, error) {
	f, err := j.fit(ctx, rows.samples, open)
	if errors.Is(err, errTooFew) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.close()
	results, err := scoring.Score(ctx, f.detectors, f.memory, f.data, f.plan.Label, j.Log)
	if err != nil {
		return nil, err
	}

	p := f.plan.WithPlaces(f.memory.Groups, results)
	var scored selection
	for i, row := range p.Label {
		if _, repeat := p.Forced[row]; repeat {
			continue
		}
		read := p.Samples[row]
		scored.samples = append(scored.samples, &run.Sample{Class: read.Class, Group: p.ShownGroup[row], Scores: results[i].Scores})
		if rows.weights != nil {
			scored.weights = append(scored.weights, rows.weights[read.Row])
		}
	}
	return new(scored.detectors()), nil
}
