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
	"github.com/modality-bias-eval/modbias/internal/views"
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
		row := dataset.Sample{ID: s.ID, Class: s.Class, Text: s.Text, Row: i}
		row.Image = dataset.Image{Hash: runstore.Key(s, features.Image), Bytes: 1} // any size marks it as opened
		if r.Info.Settings.Reading.GroupColumn != "" {                             // the run keeps that column only in its groups
			row.Group = strconv.Itoa(s.Group)
		}
		set.Samples = append(set.Samples, row)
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
	textured := !r.Info.Features.Untextured && store.Textured()
	data := p.With(store.Positions, func(row int) (features.Pair, error) {
		pair, err := store.Pair(samples[p.Samples[row].Row])
		if !textured {
			pair[features.Image].Texture = nil
		}
		return pair, err
	})
	groups, err := scoring.Group(ctx, data, p.Fit, r.Info.Settings.Seed)
	if err != nil {
		return nil, err
	}
	detectors, memory, err := scoring.Fit(ctx, data, groups, views.Set{}, r.Info.Settings.Seed, o.Log)
	if err != nil {
		return nil, err
	}
	results, err := scoring.Score(ctx, detectors, memory, data, p.Label, o.Log)
	if err != nil {
		return nil, err
	}
	p = p.WithPlaces(groups, results)
	var scored []*run.Sample
	for i, row := range p.Label {
		if _, repeat := p.Forced[row]; !repeat {
			scored = append(scored, &run.Sample{Class: p.Samples[row].Class, Group: p.ShownGroup[row], Scores: analyzers.Scores(results[i].Scores)})
		}
	}
	return new(summary.Detectors(scored)), nil
}
