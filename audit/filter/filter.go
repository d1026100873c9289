// Package filter writes the rows of a data set that have certain labels, to make a harder split of it.
package filter

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/moved"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/usage"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Options says what to keep.
type Options struct {
	Keep          []string // bias labels and kinds
	DropShortcuts []string // the ids of named shortcuts whose rows are left out; with these, Keep may be empty for all
	Out           string   // the manifest to write, in the input's format
	Control       string   // a second one, of random rows with the same size and class mix; may be empty
	Balance       bool     // keep equally many of each class
	WholeGroups   bool     // keep a group only if all its samples qualify, and never part of one

	Store string // the feature store, if it has moved since the run
	// Data and Images name the run's manifest (or a folder that holds it) and its image folder, if they have moved
	// away from the run.
	Data, Images string
	Seed         int64
	Overwrite    bool
	Log          io.Writer // for progress; may be nil
}

// Result compares what was kept with the whole.
type Result struct {
	Before   Subset   `json:"before"`
	Kept     Subset   `json:"kept"`
	Control  *Subset  `json:"control,omitempty"`
	Warnings []string `json:"warnings"`
}

// Subset describes some samples.
type Subset struct {
	File    string         `json:"file,omitempty"`
	Samples int            `json:"samples"`
	Classes map[string]int `json:"classes"`
	// Detectors were fitted on these samples alone, unless the run has the user's own. It is nil if they are too few.
	Detectors *run.Detectors `json:"detectors"`
}

// Write writes the chosen rows, and measures how far one modality still goes on them.
func Write(ctx context.Context, r *run.Run, o Options) (*Result, error) {
	keep := o.Keep
	if len(keep) == 0 && len(o.DropShortcuts) > 0 {
		keep = []string{"UI", "MB", "UT", "either"}
	}
	wanted, err := parseKeep(keep)
	if err := cmp.Or(err, checkShortcuts(r, o.DropShortcuts)); err != nil {
		return nil, err
	}
	now, err := moved.Follow(r, moved.Hints{Data: o.Data, Images: o.Images})
	if err != nil {
		return nil, err
	}
	old := r
	if err := o.checkFiles(old, now.Run); err != nil {
		return nil, err
	}
	r = now.Run
	qualifies := func(s *run.Sample) bool {
		dropped := slices.ContainsFunc(s.Shortcuts, func(id string) bool { return slices.Contains(o.DropShortcuts, id) })
		return !dropped && (wanted[string(s.Bias)] || wanted[string(s.Kind)])
	}
	kept := choose(r, qualifies, o)
	if len(kept) == 0 {
		return nil, fmt.Errorf("no sample of %s is left to keep; add to --keep, or leave --balance or --whole-groups out", r.Dir)
	}

	result := &Result{Before: Subset{Samples: len(r.Samples), Classes: r.Summary.Classes, Detectors: &r.Summary.Detectors}, Warnings: []string{}}
	either := count(kept, func(s *run.Sample) analyzers.Kind { return s.Kind })[analyzers.Either]
	if either > 0 && !wanted[string(analyzers.Either)] {
		result.warn("%d of the %d samples kept are of the kind either: one modality is enough for them, so they make a split easier; for a harder one, use --keep needs-both,unsolved",
			either, len(kept))
	}
	if r.Info.Settings.Sample > 0 || r.Info.Settings.Reading.Limit > 0 {
		result.warn("the run labelled only %d of %d rows, and no others can be kept", len(r.Samples), r.Summary.Rows)
	}
	if r.Info.Settings.Predictions == "" && (r.Info.Method < run.Method || r.Info.Train != nil) {
		result.warn("the run's own detectors, shown as before, were fitted on other rows or by an earlier method; compare what is kept with a --control, and not with them")
	}
	if len(now.Lost) > 0 {
		result.warn("%s", now.Describe("their rows' paths will lead nowhere"))
	}

	files, rows := []string{o.Out}, [][]*run.Sample{kept}
	subsets := []*Subset{&result.Kept}
	if o.Control != "" {
		result.Control = &Subset{}
		files = append(files, o.Control)
		rows = append(rows, control(r, kept, o))
		subsets = append(subsets, result.Control)
	}
	for k, subset := range subsets {
		*subset = Subset{File: files[k], Samples: len(rows[k]), Classes: count(rows[k], class)}
		if subset.Detectors, err = refit(ctx, r, rows[k], o); err != nil {
			return nil, err
		}
		if subset.Detectors == nil {
			result.warn("%s has too few groups in its classes to fit detectors on", subset.File)
		}
	}
	// Fitting takes a while, and a file may have come into the way meanwhile.
	if err := o.checkFiles(old, r); err != nil {
		return nil, err
	}
	err = atomicfile.Together(files, func(k int, temporary string) error {
		images := map[int]string{}
		for _, s := range rows[k] {
			images[s.Row] = s.Image
		}
		return dataset.Copy(ctx, r.Info.Sources, r.Info.Settings.Reading, images, temporary)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func parseKeep(keep []string) (map[string]bool, error) {
	wanted := map[string]bool{}
	for _, name := range keep {
		kind := analyzers.Kind(strings.ToLower(strings.TrimSpace(name)))
		if label, ok := analyzers.ParseLabel(name); ok {
			wanted[string(label)] = true
		} else if slices.Contains(analyzers.Kinds(), kind) {
			wanted[string(kind)] = true
		} else {
			return nil, usage.OneOf("--keep", name, "UI", "MB", "UT", "either", "needs-both", "unsolved", "repeat")
		}
	}
	if len(wanted) == 0 {
		return nil, usage.Errorf("nothing was named to keep; give labels or kinds with --keep, or a shortcut with --drop-shortcut")
	}
	return wanted, nil
}

func checkShortcuts(r *run.Run, ids []string) error {
	var known []string
	for _, shortcut := range r.Summary.Shortcuts {
		known = append(known, shortcut.ID)
	}
	for _, id := range ids {
		switch {
		case r.Summary.Shortcuts == nil:
			return usage.Errorf("%s was made by method 1, which names no shortcuts; run analyze again into another folder", r.Dir)
		case known == nil:
			return usage.Errorf("%s names no shortcut; leave --drop-shortcut out", r.Dir)
		case !slices.Contains(known, id):
			return usage.OneOf("--drop-shortcut", id, known...)
		}
	}
	return nil
}

// checkFiles spares the run's files both where they were and where they are now.
func (o Options) checkFiles(old, now *run.Run) error {
	if o.Out == "" || o.Control != "" && output.Overlap(o.Out, o.Control) {
		return usage.Errorf("name one file with -o and, for a control, another with --control")
	}
	source := old.Info.Sources[0]
	own := strings.ToLower(filepath.Ext(source.Path))
	policy := output.Policy{Inputs: output.InputsOf(old, now), Overwrite: o.Overwrite, WayOut: "name another file"}
	for _, path := range slices.DeleteFunc([]string{o.Out, o.Control}, func(p string) bool { return p == "" }) {
		if ext := strings.ToLower(filepath.Ext(path)); ext != own && slices.Contains([]string{".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet"}, ext) {
			return usage.Errorf("%s would hold rows in the input's format, %s; end its name in %q", path, source.Format, own)
		}
		if err := policy.Check(output.File{Path: path}); err != nil {
			return err
		}
	}
	return nil
}
