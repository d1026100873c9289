package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/internal/gold"
	"github.com/modality-bias-eval/modbias/audit/internal/tune"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/internal/usage"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// RelabelOptions says what to change in a run.
type RelabelOptions struct {
	Run, Out  string // run folders, to read and to write
	Labelling Labelling
	By        []string // further columns of the manifests to break the results down by
	Calibrate []string // gold files to pick thresholds and weights on
	Seed      *int64   // of the random vote and the cross-validation; nil keeps the run's
	Overwrite bool
}

// fewestToTune leaves a few samples in each fold of the cross-validation.
const fewestToTune = 20

// Relabel makes a new run from the stored scores of another. It needs no model.
func Relabel(ctx context.Context, o RelabelOptions) (*run.Run, error) {
	l := o.Labelling
	switch {
	case o.Out == "":
		return nil, usage.Errorf("no run folder was named; give one with -o")
	case len(o.Calibrate) > 0 && (l.Epsilon != nil || len(l.Thresholds)+len(l.Weights) > 0):
		return nil, usage.Errorf("--calibrate picks the thresholds and weights itself; leave --epsilon, --thresholds and --weights out")
	}
	r, err := run.Open(o.Run)
	if err != nil {
		return nil, err
	}
	previous, err := run.Existing(o.Out, o.Overwrite)
	if err != nil {
		return nil, err
	}

	settings := &r.Info.Settings
	if o.Seed != nil {
		settings.Rule.Seed = *o.Seed
	}
	if settings.Rule, err = l.over(settings.Rule, r.Views()); err != nil {
		return nil, err
	}
	if settings.Thresholds == nil && settings.Weights == nil { // nothing that was tuned is left
		r.Info.Calibration = nil
	}
	if len(o.Calibrate) > 0 {
		if err := calibrate(r, o.Calibrate); err != nil {
			return nil, err
		}
	}
	if err := addColumns(ctx, r, o.By); err != nil {
		return nil, err
	}
	if !o.Overwrite {
		if err := checkSame(o.Out, previous, &r.Info); err != nil {
			return nil, err
		}
	}
	if absolute(o.Out) != absolute(o.Run) {
		r.Info.Features.Dir = absolute(r.FeaturesDir())
	}
	r.Dir = o.Out
	return finish(ctx, r)
}

func calibrate(r *run.Run, goldFiles []string) error {
	v, err := gold.Collect(goldFiles, runIDs(r))
	if err != nil {
		return err
	}
	if len(v.Samples) < fewestToTune {
		return fmt.Errorf("%s: only %d samples have a majority label, and --calibrate needs %d; label more", goldFiles[0], len(v.Samples), fewestToTune)
	}
	c, rule := &run.Calibration{}, &r.Info.Settings.Rule
	examples := make([]tune.Example, len(v.Samples))
	for k, i := range v.Samples {
		examples[k] = tune.Example{Sample: &r.Samples[i], Gold: v.Labels[k]}
		c.IDs = append(c.IDs, r.Samples[i].ID)
	}
	for _, file := range goldFiles {
		c.Gold = append(c.Gold, absolute(file))
	}
	c.Before, c.CrossValidated = tune.Accuracy(*rule, examples), tune.CrossValidate(*rule, examples, seeded.Rand(rule.Seed, "calibration"))
	*rule = tune.Fit(*rule, examples)
	c.Tuned, r.Info.Calibration = tune.Accuracy(*rule, examples), c
	return nil
}

// addColumns reads further columns from the run's manifests.
func addColumns(ctx context.Context, r *run.Run, columns []string) error {
	reading := &r.Info.Settings.Reading
	columns = slices.DeleteFunc(slices.Clone(columns), func(c string) bool { return slices.Contains(reading.By, c) })
	if len(columns) == 0 {
		return nil
	}
	values, err := dataset.Values(ctx, r.Info.Sources, *reading, columns)
	if err != nil {
		return err
	}
	for i := range r.Samples {
		s := &r.Samples[i]
		by := named(columns, values[s.Row])
		maps.Copy(by, s.By)
		s.By = by
	}
	reading.By = append(reading.By, columns...)
	return nil
}
