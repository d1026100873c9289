// Package rank scores users' models on all of a run's rows, and on those without shortcuts.
package rank

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/filter"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/parallel"
)

// The subsets, beside those of the three labels.
const (
	All      = "all"
	Matched  = "matched"
	Control  = "control"
	Weighted = "weighted"
)

// Options names the models' files, as NAME=FILE. The other fields are as in filter.Options.
type Options struct {
	Files       []string
	Data, Store string
	Seed        int64
	Log         io.Writer
}

// Result is a table of models against subsets. Its maps are by subset, and lack those that have no rows.
type Result struct {
	Models  []Model        `json:"models"`
	Subsets []string       `json:"subsets"`
	Rows    map[string]int `json:"rows"`
	// Tau is Kendall's τ-b against the ranking on all rows. It is nil where no two models differ.
	Tau      map[string]*float64 `json:"tau"`
	Change   *Change             `json:"change"` // nil without a τ for the matched rows and their control
	Warnings []string            `json:"warnings"`
}

// Model is one model's results. All figures are percentages, or points.
type Model struct {
	Name     string                      `json:"name"`
	Refused  int                         `json:"refused"`
	Unknown  int                         `json:"unknown_ids"` // that the run lacks
	Accuracy map[string]float64          `json:"accuracy"`    // balanced
	Interval map[string]metrics.Interval `json:"interval"`
	Rank     map[string]int              `json:"rank"`
	Behind   map[string]Gap              `json:"behind"`
	Reliance *Reliance                   `json:"reliance,omitempty"`
}

// Gap is how far a model is behind a subset's best, with a paired interval.
type Gap struct {
	Points   float64          `json:"points"`
	Interval metrics.Interval `json:"interval"`
}

// Models reads the files, and ranks their models on the rows that all of them have.
func Models(ctx context.Context, r *run.Run, o Options) (*Result, error) {
	models, err := readModels(ctx, r, o.Files)
	if err != nil {
		return nil, err
	}
	result := &Result{Rows: map[string]int{}, Tau: map[string]*float64{}, Warnings: append([]string{}, run.Caveats(&r.Info)...)}
	shared, err := result.sharedRows(r, models)
	if err != nil {
		return nil, err
	}
	splits, err := filter.Split(ctx, r, func(i int) bool { return shared[i] > 0 }, filter.Options{Data: o.Data, Store: o.Store, Seed: o.Seed, Log: o.Log})
	if err != nil {
		return nil, err
	}
	result.Warnings = append(result.Warnings, slices.Compact(splits.Warnings)...)

	subsets := []subset{newSubset(All, r, shared)}
	for _, label := range analyzers.Labels() {
		subsets = append(subsets, newSubset(string(label), r, withLabel(r, shared, label)))
	}
	subsets = append(subsets, newSubset(Matched, r, splits.Matched), newSubset(Control, r, splits.Control), newSubset(Weighted, r, splits.Weighted))
	for _, m := range models {
		result.Models = append(result.Models, m.describe(subsets[0].samples))
	}
	for _, s := range subsets {
		if err := result.score(ctx, s, models); err != nil {
			return nil, err
		}
	}
	result.Change, err = result.judgeChange(ctx, r, models, shared, splits.Matched, o.Seed)
	return result, err
}

// sharedRows gives 1 for each sample that all models have a row for, and else 0.
func (result *Result) sharedRows(r *run.Run, models []*model) ([]float64, error) {
	shared := slices.Repeat([]float64{1}, len(r.Samples))
	for _, m := range models {
		result.Warnings = append(result.Warnings, m.warnings...)
		for _, i := range m.lacking {
			shared[i] = 0
		}
		if !slices.Contains(shared, 1) {
			return nil, fmt.Errorf("%s has no row in common with the files before it; have all models answer the same rows", m.path)
		}
		if len(m.lacking) > 0 {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s lacks %d of the run's %d rows, so no model is scored on those; for a refusal, write a blank answer", m.path, len(m.lacking), len(shared)))
		}
	}
	return shared, nil
}

func withLabel(r *run.Run, shared []float64, label analyzers.Label) []float64 {
	weights := slices.Clone(shared)
	for i := range weights {
		if r.Samples[i].Bias != label {
			weights[i] = 0
		}
	}
	return weights
}

// score adds a subset's column.
func (result *Result) score(ctx context.Context, s subset, models []*model) error {
	if len(s.samples) == 0 {
		return nil
	}
	result.Subsets = append(result.Subsets, s.name)
	result.Rows[s.name] = len(s.samples)
	if s.classes == 1 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the rows of the column %s all have one class, so a model that always names it scores 100 there", s.name))
	}
	accuracies := s.accuracies(models)
	places := metrics.Places(accuracies)
	best := models[slices.Index(places, 1)]
	err := parallel.For(ctx, len(models), func(k int) error {
		m := &result.Models[k]
		m.Accuracy[s.name], m.Rank[s.name] = accuracies[k], places[k]
		m.Interval[s.name] = s.interval(models[k])
		m.Behind[s.name] = s.gap(best, models[k])
		return nil
	})
	result.Tau[s.name] = nil
	if tau, defined := metrics.Tau(result.onAll(), accuracies); defined {
		result.Tau[s.name] = &tau
	}
	return err
}

func (result *Result) onAll() (accuracies []float64) {
	for _, m := range result.Models {
		accuracies = append(accuracies, m.Accuracy[All])
	}
	return accuracies
}

// ByRank lists the models from the best on all rows.
func (result *Result) ByRank() []Model {
	return slices.SortedStableFunc(slices.Values(result.Models), func(a, b Model) int { return a.Rank[All] - b.Rank[All] })
}
