package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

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
