package audit

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/learn"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// withRule returns a run's Info with some choices laid over its rule. seed, unless nil, is the rule's new one.
func withRule(r *run.Run, choice Labelling, seed *int64) (run.Info, error) {
	info, old := r.Info, r.Info.Settings.Rule
	rule, err := choice.over(old, r.Views())
	if seed != nil {
		rule.Seed = *seed
	}
	info.Settings.Rule = rule
	if rule.Vote != run.LearnedVote {
		info.Learned = nil
	}

	// A tuning's accuracies are true only of the rule that it made. Its gold flatters any rule that keeps a part of it.
	if info.Tuning != nil && !labelsAlike(old, rule) {
		info.TunedOn = info.Tuning.IDs
		info.Tuning = nil
	}
	if rule.Name != old.Name || !keepsTunedValues(choice, old) {
		info.TunedOn = nil
	}
	return info, err
}

// keepsTunedValues tells whether anything that a tuning picked outlasts a choice.
func keepsTunedValues(choice Labelling, tuned analyzers.Rule) bool {
	switch {
	case tuned.Weights != nil && len(choice.Weights) == 0:
		return true
	case choice.Epsilon != nil: // it replaces the vote's threshold and each view's
		return false
	case len(choice.Thresholds) > 0: // these replace only the views', and the vote's was tuned if it is not the default
		return tuned.Epsilon != analyzers.DefaultEpsilon
	}
	return true
}

func labelsAlike(a, b analyzers.Rule) bool {
	if a.Vote != analyzers.Random {
		a.Seed = b.Seed
	}
	return reflect.DeepEqual(a, b)
}

// withRuleOf returns a run's Info with the rule of another run.
func withRuleOf(r, from *run.Run) (run.Info, error) {
	for _, view := range from.Info.Settings.Views {
		if !slices.Contains(r.Views(), view) {
			return r.Info, fmt.Errorf("the rule of %s needs the %s view, for which %s has no scores; run analyze with a model and that view", from.Dir, view, r.Dir)
		}
	}
	return learn.Adopt(r.Info, from), nil
}

// unlearned returns a run's Info with the thresholds that a learned rule has stood in for.
func unlearned(info run.Info) run.Info {
	if info.Learned != nil {
		info.Learned = nil
		info.Settings.Vote = defaultVote(info.Settings.Name)
	}
	return info
}

// tuned returns a run's Info with the thresholds and weights that agree best with gold, by one of learn's aims.
func tuned(info run.Info, gold *learn.Gold, aim string) run.Info {
	before := info.Settings.Rule
	after := learn.FitThresholds(before, gold.Examples, aim)
	crossed := learn.CrossValidateThresholds(before, gold.Examples, aim, seeded.Rand(before.Seed, "calibration"))
	validation, warnings := learn.Validate(crossed, before, gold.Examples)
	record := &run.Tuning{
		Gold: gold.Files, Aim: aim, Validation: &validation, Warnings: slices.Concat(gold.Warnings, warnings),
		Before: validation.Before.Accuracy, CrossValidated: validation.CrossValidated.Accuracy, Tuned: learn.Tally(after, after.Vote, gold.Examples).Accuracy(),
	}
	for _, e := range gold.Examples {
		record.IDs = append(record.IDs, e.ID)
	}
	info.Settings.Rule = after
	info.Tuning = record
	info.GoldModels = gold.Models
	info.TunedOn = nil
	return info
}
