package filter

import (
	"context"
	"errors"
	"strconv"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/internal/runstore"
	"github.com/modality-bias-eval/modbias/audit/internal/scoring"
	"github.com/modality-bias-eval/modbias/audit/internal/summary"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// refit fits new detectors on some samples alone, as analyze would on their file. It returns nil if they are too few.
// The user's own detector cannot be fitted again, so it is only measured on them.
func refit(ctx context.Context, r *run.Run, samples []*run.Sample, o Options) (*run.Detectors, error) {
	if r.Info.Settings.Predictions != "" {
		return new(summary.Detectors(samples)), nil
	}
	set := &dataset.Set{Sources: r.Info.Sources}
	for i, s := range samples {
		set.Samples = append(set.Samples, dataset.Sample{
			ID: s.ID, Class: s.Class, Text: s.Text, Image: dataset.Image{Path: s.ImageHash}, Group: strconv.Itoa(s.Group), Row: i,
		})
	}
	p, err := plan.New(set, nil, 0, r.Info.Settings.Seed)
	if errors.Is(err, plan.ErrTooFewGroups) || errors.Is(err, dataset.ErrUnusable) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	store, err := runstore.Open(r, o.Store)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	data := p.With(func(row int) (features.Pair, error) { return store.Pair(samples[p.Samples[row].Row]) })
	detectors, err := scoring.Fit(ctx, data, p.Fit, nil, 0, o.Log)
	if err != nil {
		return nil, err
	}
	scores, err := scoring.Score(ctx, detectors, data, p.Label, o.Log)
	if err != nil {
		return nil, err
	}
	var scored []*run.Sample
	for i, row := range p.Label {
		if _, repeat := p.Forced[row]; !repeat {
			scored = append(scored, &run.Sample{Class: p.Samples[row].Class, Group: p.Rows[row].Group, Scores: analyzers.Scores(scores[i])})
		}
	}
	return new(summary.Detectors(scored)), nil
}
