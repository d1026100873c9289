package figures

import (
	"path/filepath"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/modality-bias-eval/modbias/audit/internal/plots"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/internal/usage"
)

// name gives each run the name that the user chose, or else its folder's.
func name(runs []*run.Run, names []string) ([]plots.Run, error) {
	const wayOut = "give each run a name with --names"
	if len(runs) == 0 {
		return nil, usage.Errorf("figures needs a run folder")
	}
	if names == nil {
		names = folderNames(runs)
	}
	if len(names) != len(runs) {
		return nil, usage.Errorf("there are %d runs and %d names; %s", len(runs), len(names), wayOut)
	}
	var named []plots.Run
	for i, r := range runs {
		// macOS may keep an accent apart from its letter, and a PDF would not set it above.
		text := norm.NFC.String(names[i])
		if slices.ContainsFunc(named, func(earlier plots.Run) bool { return earlier.Name == text }) {
			return nil, usage.Errorf("two runs are named %s; %s", safe.Short(text), wayOut)
		}
		if err := plots.CheckName(text); err != nil && len(runs) > 1 {
			return nil, usage.Errorf("the name %s cannot be drawn: %v; %s", safe.Short(text), err, wayOut)
		}
		named = append(named, plots.Run{Name: text, Run: r})
	}
	return named, nil
}

// folderNames gives the last part of each run's path or, if two of those are the same, the paths as they were given.
func folderNames(runs []*run.Run) []string {
	var bases, paths []string
	for _, r := range runs {
		path := filepath.Clean(r.Dir)
		paths = append(paths, path)
		if absolute, err := filepath.Abs(path); err == nil { // "." has a name too
			path = absolute
		}
		bases = append(bases, filepath.Base(path))
	}
	if len(slices.Compact(slices.Sorted(slices.Values(bases)))) < len(runs) {
		return paths
	}
	return bases
}
