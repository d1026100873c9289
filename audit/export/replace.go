package export

import (
	"context"
	"os"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/internal/predictions"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

func checkOutput(ctx context.Context, r *run.Run, path string, f format, overwrite bool) error {
	policy := output.Policy{Overwrite: overwrite, WayOut: "name another file"}
	if _, err := os.Stat(path); err == nil { // only then is it worth finding the run's files
		now, err := run.Follow(r, run.Hints{})
		if err != nil {
			return err
		}
		policy.Inputs = output.InputsOf(r, now.Run)
	}
	return policy.Check(output.File{
		Path: path, Ours: f.isExport, Otherwise: " and is not an export",
		Precious: func(path string) string { return tableRole(ctx, path) },
	})
}

// isExport knows an export by its arrays: it has those that all have, and none that a user has added.
func (f format) isExport(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	names, err := f.names(file, info.Size())
	if err != nil {
		return false
	}
	always := []string{"id", "class", "class_name", "bias", "kind", "group"}
	for _, c := range (analyzers.ViewSet{}).Columns() {
		always = append(always, c.Name)
	}
	known := slices.Concat(always, []string{"fold", "shortcut", "flags", "gap", "margin", "stability", "solved_by", "p_UI", "p_MB", "p_UT", "taught"}, analyzers.AllViews.Names())
	for _, c := range analyzers.AllViews.Columns() {
		known = append(known, c.Name)
	}
	for _, suffix := range featureSuffixes {
		known = append(known, features.Image.String()+suffix, features.Text.String()+suffix)
	}
	return allAmong(always, names) && allAmong(names, known)
}

func allAmong(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// tableRole recognises any run's manifest or predictions.
func tableRole(ctx context.Context, path string) string {
	if predictions.Recognise(path) {
		return "a predictions file"
	}
	set, err := dataset.Read(ctx, []string{path}, dataset.Options{Limit: 1}, dataset.Rows, 0, nil)
	if err == nil && set.Sources[0].Columns["image"] != "" && set.Sources[0].Columns["text"] != "" {
		return "a manifest"
	}
	return ""
}
