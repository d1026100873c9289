package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/internal/learn"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/models/store"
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

	CalibrateFor string   // what Calibrate aims at: "accuracy", the default, or "macro-f1"
	Learn        []string // gold files to learn a rule from, in place of thresholds
	RuleFrom     string   // a run whose rule, learned or not, is applied

	// These name the run's manifest (or a folder that holds it), its image folder and its feature store, if they are
	// neither where they were nor in the same place relative to the run.
	Data, Images, Store string
}

// Relabel makes a new run from the stored scores of another. It needs no model. To learn a rule, or to carry a
// learned one, it needs the run's features.
func Relabel(ctx context.Context, o RelabelOptions) (*run.Run, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	old, err := run.Open(o.Run)
	if err != nil {
		return nil, err
	}
	r, err := relocate(ctx, old, run.Hints{Data: o.Data, Images: o.Images}, o.Store, o.Out)
	if err != nil {
		return nil, err
	}
	destination, err := reserveFolder(o.Out, o.Overwrite, slices.Concat(o.Calibrate, o.Learn, output.TablesOf(r), []string{r.FeaturesDir()})...)
	if err != nil {
		return nil, err
	}
	if err := o.changeRule(ctx, r); err != nil {
		return nil, err
	}
	if err := addColumns(ctx, r, o.By); err != nil {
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

func (o RelabelOptions) check() error {
	l := o.Labelling
	calibrates, learns, carries := len(o.Calibrate) > 0, len(o.Learn) > 0, o.RuleFrom != ""
	setsNumbers := l.Epsilon != nil || len(l.Thresholds)+len(l.Weights) > 0
	switch {
	case o.Out == "":
		return fault.Usagef("no run folder was named; give one with -o")
	case calibrates && learns, carries && (calibrates || learns):
		return fault.Usagef("--calibrate, --learn and --rule-from each give the run its rule; choose one")
	case calibrates && setsNumbers:
		return fault.Usagef("--calibrate picks the thresholds and weights itself; leave --epsilon, --thresholds and --weights out")
	case learns && (setsNumbers || l.Vote != ""):
		return fault.Usagef("a learned rule has no thresholds and no vote; leave --epsilon, --thresholds, --weights and --vote out")
	case o.CalibrateFor != "" && !calibrates:
		return fault.Usagef("--calibrate-for says what --calibrate aims at; name the gold files with --calibrate")
	}
	return fault.OneOf("--calibrate-for", cmp.Or(o.CalibrateFor, learn.AimAccuracy), learn.AimAccuracy, learn.AimMacroF1)
}

// changeRule starts from the run's rule or from another run's, lays the user's choices over it, and fits it to any gold.
func (o RelabelOptions) changeRule(ctx context.Context, r *run.Run) (err error) {
	var from *run.Run
	if o.RuleFrom != "" {
		if from, err = run.Open(o.RuleFrom); err != nil {
			return err
		}
		if r.Info, err = withRuleOf(r, from); err != nil {
			return err
		}
	}
	if len(o.Calibrate)+len(o.Learn) > 0 {
		r.Info = unlearned(r.Info)
	}
	if r.Info, err = withRule(r, o.Labelling, o.Seed); err != nil {
		return err
	}

	switch {
	case from != nil:
		return learn.Carry(ctx, r, from)
	case len(o.Learn) > 0:
		gold, err := learn.ReadGold(r, o.Learn, "--learn")
		if err != nil {
			return err
		}
		return learn.From(ctx, r, gold)
	case len(o.Calibrate) > 0:
		gold, err := learn.ReadGold(r, o.Calibrate, "--calibrate")
		if err != nil {
			return err
		}
		r.Info = tuned(r.Info, gold, cmp.Or(o.CalibrateFor, learn.AimAccuracy))
	}
	return nil
}

const lostStore = "the run's feature store was not found, so the report shows no flow; name its folder with --store"

// relocate returns a run that can be saved to the folder out: its paths lead to where its data and its store are now,
// and its warnings say which of them are nowhere.
func relocate(ctx context.Context, old *run.Run, hints run.Hints, storeDir, out string) (*run.Run, error) {
	now, err := run.FollowForPictures(ctx, old, hints)
	if err != nil {
		return nil, err
	}
	r := now.Run
	// What was lost at an earlier relabelling may be back.
	r.Summary.Warnings = slices.DeleteFunc(slices.Clone(r.Summary.Warnings), func(warning string) bool {
		return strings.HasPrefix(warning, run.LostImages) || warning == lostStore
	})
	if len(now.Lost) > 0 {
		r.Summary.Warnings = append(r.Summary.Warnings, now.Describe("the report leaves them out"))
	}
	if r.Info.Features.Dir == "" {
		return r, nil
	}
	if storeDir != "" && !run.StoreServes(r, storeDir) {
		return nil, fmt.Errorf("--store %s does not hold the features of %s; name the folder that they moved to", storeDir, r.Dir)
	}
	found := run.FindStore(r, storeDir)
	if r.Networks != nil && !store.Exists(found) {
		r.Summary.Warnings = append(r.Summary.Warnings, lostStore)
	}
	if found != r.FeaturesDir() || !disk.Same(r.Dir, out) {
		r.Info.Features.Dir = disk.Absolute(found)
	}
	return r, nil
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
		by := byColumn(columns, values[s.Row])
		maps.Copy(by, s.By)
		s.By = by
	}
	reading.By = append(reading.By, columns...)
	return nil
}
