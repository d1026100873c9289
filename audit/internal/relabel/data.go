package relabel

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/internal/moved"
	"github.com/modality-bias-eval/modbias/audit/internal/pipeline"
	"github.com/modality-bias-eval/modbias/audit/internal/runstore"
	"github.com/modality-bias-eval/modbias/audit/internal/store"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

const lostStore = "the run's feature store was not found, so the report shows no flow; name its folder with --store"

// Relocate returns a run that can be saved to the folder out: its paths lead to where its data and its store are now,
// and its warnings say which of them are nowhere.
func Relocate(ctx context.Context, old *run.Run, hints moved.Hints, storeDir, out string) (*run.Run, error) {
	now, err := moved.FollowForPictures(ctx, old, hints)
	if err != nil {
		return nil, err
	}
	r := now.Run
	// What was lost at an earlier relabelling may be back.
	r.Summary.Warnings = slices.DeleteFunc(slices.Clone(r.Summary.Warnings), func(warning string) bool {
		return strings.HasPrefix(warning, moved.LostImages) || warning == lostStore
	})
	if len(now.Lost) > 0 {
		r.Summary.Warnings = append(r.Summary.Warnings, now.Describe("the report leaves them out"))
	}
	if r.Info.Features.Dir == "" {
		return r, nil
	}
	if storeDir != "" && !runstore.Serves(r, storeDir) {
		return nil, fmt.Errorf("--store %s does not hold the features of %s; name the folder that they moved to", storeDir, r.Dir)
	}
	found := runstore.Find(r, storeDir)
	if r.Networks != nil && !store.Exists(found) {
		r.Summary.Warnings = append(r.Summary.Warnings, lostStore)
	}
	if found != r.FeaturesDir() || !atomicfile.Same(r.Dir, out) {
		r.Info.Features.Dir = disk.Absolute(found)
	}
	return r, nil
}

// AddColumns reads further columns from the run's manifests.
func AddColumns(ctx context.Context, r *run.Run, columns []string) error {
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
		by := pipeline.ByColumn(columns, values[s.Row])
		maps.Copy(by, s.By)
		s.By = by
	}
	reading.By = append(reading.By, columns...)
	return nil
}
