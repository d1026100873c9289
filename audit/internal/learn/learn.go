// Package learn fits a rule to gold labels: it tunes thresholds and weights, or learns a regression in their place.
package learn

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

const (
	// rounds is how often the cross-validation deals the gold into folds. One dealing can be off by two points.
	rounds = 5
	// refitCount is as many as the detectors have.
	refitCount = 10
)

// From learns a rule from gold, and makes it the run's in place of its thresholds.
func From(ctx context.Context, r *run.Run, gold *Gold) error {
	rule := &Rule{Classes: r.Info.Classes, Views: r.Info.Settings.Views}
	if err := rule.survey(ctx, r); err != nil {
		return err
	}
	var err error
	if rule.Softmax, err = rule.fit(ctx, gold.Examples); err != nil {
		return err
	}
	seed := r.Info.Settings.Rule.Seed
	if err := rule.refit(ctx, gold.Examples, seed); err != nil {
		return err
	}
	crossed, err := rule.crossValidate(ctx, gold.Examples, seed)
	if err != nil {
		return err
	}
	for _, e := range gold.Examples {
		rule.Taught = append(rule.Taught, key(e.Sample))
	}
	slices.Sort(rule.Taught)

	validation, warnings := Validate(crossed, r.Info.Settings.Rule, gold.Examples)
	r.Info.Learned = &run.Learned{
		Gold: gold.Files, Samples: len(gold.Examples), Validation: validation, Warnings: slices.Concat(gold.Warnings, warnings),
		Hash: fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%.4f %v", rule.Softmax, rule.Taught))),
	}
	r.Info.Settings.Vote = run.LearnedVote
	r.Info.GoldModels = gold.Models
	r.Info.Tuning, r.Info.TunedOn = nil, nil
	return rule.attachTo(r)
}

// survey fits the parts that need no gold, on all of the run's samples.
func (rule *Rule) survey(ctx context.Context, r *run.Run) error {
	if r.Info.Settings.Predictions == "" {
		store, err := run.OpenStore(r, "")
		if err != nil {
			return err
		}
		defer store.Close()
		if rule.Lens, err = fitLens(ctx, store); err != nil {
			return err
		}
		if rule.Seen, err = rule.Lens.see(ctx, r, store); err != nil {
			return err
		}
	}

	columns := make([][]float64, len(rule.measures(0, &r.Samples[0].Scores)))
	for i := range r.Samples {
		for k, value := range rule.measures(i, &r.Samples[i].Scores) {
			columns[k] = append(columns[k], value)
		}
	}
	for _, column := range columns {
		slices.Sort(column) // so that the sums round alike in any order of the rows
		mean, spread := stat.PopMeanStdDev(column, nil)
		if !(spread > 1e-6) { // a detector that knows nothing says the same of all, but may not in other data
			spread = 1
		}
		rule.Mean = append(rule.Mean, mean)
		rule.Spread = append(rule.Spread, spread)
	}
	return nil
}

func (rule *Rule) fit(ctx context.Context, examples []Example) (Softmax, error) {
	inputs, labels := make([][]float64, len(examples)), make([]int, len(examples))
	for k, e := range examples {
		inputs[k] = rule.inputs(e.Index, e.Class, &e.Scores)
		labels[k] = e.Gold.Index()
	}
	return fitSoftmax(ctx, inputs, labels)
}

// refit shows how far the rule depends on which samples happened to be labelled.
func (rule *Rule) refit(ctx context.Context, examples []Example, seed int64) error {
	members, rng := detect.NewPartition(Groups(examples)).Members, seeded.Rand(seed, "rule refits")
	for range refitCount {
		var drawn []Example
		for range members {
			for _, k := range members[rng.IntN(len(members))] {
				drawn = append(drawn, examples[k])
			}
		}
		softmax, err := rule.fit(ctx, drawn)
		if err != nil {
			return err
		}
		rule.Refits = append(rule.Refits, softmax)
	}
	return nil
}

// crossValidate counts every example once in each round.
func (rule *Rule) crossValidate(ctx context.Context, examples []Example, seed int64) (all metrics.Confusion, err error) {
	rng := seeded.Rand(seed, "learning")
	for range rounds {
		for seen, unseen := range Folds(examples, rng) {
			softmax, err := rule.fit(ctx, seen)
			if err != nil {
				return all, err
			}
			Count(&all, unseen, func(e Example) analyzers.Label {
				return likeliest(softmax.Probabilities(rule.inputs(e.Index, e.Class, &e.Scores)))
			})
		}
	}
	return all, nil
}
