// Package compare puts runs side by side, and says how far those of the same samples agree.
package compare

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// Result is some runs side by side.
type Result struct {
	Runs []Run `json:"runs"`
	// Pairs holds each two runs: the first with every later one, then the second, and so on.
	Pairs []Pair `json:"pairs"`
	// Settings holds every setting in which some of the runs differ.
	Settings []Setting `json:"settings"`
	Warnings []string  `json:"warnings"`
}

// Run is what one run has found. Its figures are those of its summary.
type Run struct {
	Name      string         `json:"name"`
	Dir       string         `json:"dir"`
	Samples   int            `json:"samples"`
	Classes   map[string]int `json:"classes"`
	Detectors run.Detectors  `json:"detectors"`
	Shares    run.Shares     `json:"shares"`
	Solvable  *run.Solvable  `json:"solvable"`
	// Shortcuts holds the strongest few. It is nil if the run has looked for none.
	Shortcuts []run.Shortcut `json:"shortcuts"`
}

const strongest = 3

// Runs compares two or more runs. names has one for each, or is empty to call them after their folders.
// It reads neither their data nor their features.
func Runs(runs []*run.Run, names []string) (*Result, error) {
	if len(runs) < 2 {
		return nil, fault.Usagef("a comparison needs two runs or more; name another run folder")
	}
	if len(names) == 0 {
		names = folderNames(runs)
	}
	if len(names) != len(runs) {
		return nil, fault.Usagef("there are %d runs and %d names; give one name for each run, in their order", len(runs), len(names))
	}

	result := &Result{Warnings: []string{}}
	for i, r := range runs {
		if slices.Contains(names[:i], names[i]) {
			return nil, fault.Usagef("two runs are called %s; give each run once, or tell them apart with --names", safe.Short(names[i]))
		}
		result.Runs = append(result.Runs, describe(r, names[i]))
		for _, warning := range run.Caveats(&r.Info) {
			result.warn("%s: %s", names[i], warning)
		}
	}
	result.Warnings = append(result.Warnings, WarnOfMethods(runs, names)...)
	for i := range runs {
		for j := i + 1; j < len(runs); j++ {
			result.addPair(runs[i], runs[j], [2]string{names[i], names[j]})
		}
	}
	var err error
	result.Settings, err = differingSettings(runs)
	return result, err
}

// WarnOfMethods says if the runs were scored by different methods.
func WarnOfMethods(runs []*run.Run, names []string) []string {
	byMethod := map[int][]string{}
	for i, r := range runs {
		method := max(1, r.Info.Method)
		byMethod[method] = append(byMethod[method], names[i])
	}
	if len(byMethod) < 2 {
		return nil
	}
	var listed []string
	for _, method := range slices.Sorted(maps.Keys(byMethod)) {
		listed = append(listed, fmt.Sprintf("method %d (%s)", method, safe.List(byMethod[method])))
	}
	return []string{"these runs mix methods, and their figures do not belong together: " + strings.Join(listed, ", ") +
		"; a later one finds more cues and copies, so run analyze again for the earlier, into another folder"}
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// folderNames calls each run after its folder, with as many folders above it as tell it from the others.
func folderNames(runs []*run.Run) (names []string) {
	const separator = string(filepath.Separator)
	var paths []string
	for _, r := range runs {
		paths = append(paths, disk.Absolute(r.Dir))
	}
	for _, path := range paths {
		name, above := filepath.Base(path), filepath.Dir(path)
		endsAlike := func(other string) bool { return other != path && strings.HasSuffix(other, separator+name) }
		for above != filepath.Dir(above) && slices.ContainsFunc(paths, endsAlike) {
			name = filepath.Join(filepath.Base(above), name)
			above = filepath.Dir(above)
		}
		names = append(names, name)
	}
	return names
}

func describe(r *run.Run, name string) Run {
	s := &r.Summary
	described := Run{
		Name: name, Dir: r.Dir, Samples: s.Samples, Classes: s.Classes,
		Detectors: s.Detectors, Shares: s.Shares["bias"], Solvable: r.Solvable(),
	}
	if r.Info.Settings.Predictions == "" {
		described.Shortcuts = s.Shortcuts[:min(len(s.Shortcuts), strongest)]
	}
	return described
}
