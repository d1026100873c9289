package audit

import (
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/internal/moved"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/internal/pipeline"
	"github.com/modality-bias-eval/modbias/audit/internal/relabel"
	"github.com/modality-bias-eval/modbias/audit/internal/rules"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/usage"
)

// RelabelOptions says what to change in a run.
type RelabelOptions struct {
	Run, Out  string // run folders, to read and to write
	Labelling Labelling
	By        []string // further columns of the manifests to break the results down by
	Calibrate []string // gold files to pick thresholds and weights on
	Seed      *int64   // of the random vote and the cross-validation; nil keeps the run's
	Overwrite bool

	// These name the run's manifest (or a folder that holds it), its image folder and its feature store, if they are
	// neither where they were nor in the same place relative to the run.
	Data, Images, Store string
}

// Relabel makes a new run from the stored scores of another. It needs no model.
func Relabel(ctx context.Context, o RelabelOptions) (*run.Run, error) {
	l := o.Labelling
	switch {
	case o.Out == "":
		return nil, usage.Errorf("no run folder was named; give one with -o")
	case len(o.Calibrate) > 0 && (l.Epsilon != nil || len(l.Thresholds)+len(l.Weights) > 0):
		return nil, usage.Errorf("--calibrate picks the thresholds and weights itself; leave --epsilon, --thresholds and --weights out")
	}
	old, err := run.Open(o.Run)
	if err != nil {
		return nil, err
	}
	r, err := relabel.Relocate(ctx, old, moved.Hints{Data: o.Data, Images: o.Images}, o.Store, o.Out)
	if err != nil {
		return nil, err
	}
	destination, err := pipeline.Reserve(o.Out, o.Overwrite, slices.Concat(o.Calibrate, output.TablesOf(r), []string{r.FeaturesDir()})...)
	if err != nil {
		return nil, err
	}
	if r.Info, err = relabel.WithRule(r, rules.Choice(l), o.Seed); err != nil {
		return nil, err
	}
	if len(o.Calibrate) > 0 {
		if r.Info, err = relabel.Tuned(r, o.Calibrate); err != nil {
			return nil, err
		}
	}
	if err := relabel.AddColumns(ctx, r, o.By); err != nil {
		return nil, err
	}
	if err := destination.Allows(&r.Info); err != nil {
		return nil, err
	}
	if destination.HasOlderFormat() { // it is the same run, and saving would only shut earlier releases out of it
		return run.Open(o.Out)
	}
	return destination.Save(ctx, r)
}
