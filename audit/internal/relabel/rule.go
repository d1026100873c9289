// Package relabel changes what can be changed in a finished run without the model.
package relabel

import (
	"fmt"
	"reflect"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/gold"
	"github.com/modality-bias-eval/modbias/audit/internal/rules"
	"github.com/modality-bias-eval/modbias/audit/internal/tune"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// WithRule returns a run's Info with some choices laid over its rule. seed, unless nil, is the rule's new one.
func WithRule(r *run.Run, choice rules.Choice, seed *int64) (run.Info, error) {
	info, old := r.Info, r.Info.Settings.Rule
	rule, err := choice.Over(old, r.Views())
	if seed != nil {
		rule.Seed = *seed
	}
	info.Settings.Rule = rule

	// A tuning's accuracies are true only of the rule that it made. Its gold flatters any rule that keeps a part of it.
	if info.Calibration != nil && !labelsAlike(old, rule) {
		info.TunedOn = info.Calibration.IDs
		info.Calibration = nil
	}
	if rule.Name != old.Name || !keepsTunedValues(choice, old) {
		info.TunedOn = nil
	}
	return info, err
}

// keepsTunedValues tells whether anything that a tuning picked outlasts a choice.
func keepsTunedValues(choice rules.Choice, tuned analyzers.Rule) bool {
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

// fewestToTune leaves a few samples in each fold of the cross-validation.
const fewestToTune = 20

// Tuned returns a run's Info with the thresholds and weights that agree best with some gold files.
func Tuned(r *run.Run, goldFiles []string) (run.Info, error) {
	info := r.Info
	v, err := gold.Collect(goldFiles, gold.IDs(r))
	if err != nil {
		return info, err
	}
	if len(v.Samples) < fewestToTune {
		return info, fmt.Errorf("%s: only %d samples have a majority label, and --calibrate needs %d; label more", goldFiles[0], len(v.Samples), fewestToTune)
	}
	record := &run.Calibration{Warnings: v.Warnings}
	examples := make([]tune.Example, len(v.Samples))
	for k, i := range v.Samples {
		examples[k] = tune.Example{Sample: &r.Samples[i], Gold: v.Labels[k]}
		record.IDs = append(record.IDs, r.Samples[i].ID)
	}
	for _, file := range goldFiles {
		record.Gold = append(record.Gold, disk.Absolute(file))
	}
	before := info.Settings.Rule
	after := tune.Fit(before, examples)
	record.Before = tune.Accuracy(before, examples)
	record.CrossValidated = tune.CrossValidate(before, examples, seeded.Rand(before.Seed, "calibration"))
	record.Tuned = tune.Accuracy(after, examples)

	info.Settings.Rule = after
	info.Calibration = record
	info.TunedOn = nil
	return info, nil
}
