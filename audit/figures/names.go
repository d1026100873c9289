package figures

import (
	"path/filepath"

	"golang.org/x/text/unicode/norm"

	"github.com/modality-bias-eval/modbias/audit/compare"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// name gives each run the name that the user chose, or else its folder's.
func name(runs []*run.Run, names []string) ([]Run, error) {
	switch {
	case len(runs) == 0:
		return nil, fault.Usagef("figures needs a run folder")
	case len(runs) > 1:
		return nameSeveral(runs, names)
	case len(names) > 1:
		return nil, fault.Usagef("there is one run and %d names; give one name for each run", len(names))
	case len(names) == 1:
		return []Run{{Name: names[0], Run: runs[0]}}, nil
	}
	return []Run{{Name: filepath.Base(disk.Absolute(runs[0].Dir)), Run: runs[0]}}, nil
}

// nameSeveral takes the names from compare, so that a paper's table and its figure call each run the same.
func nameSeveral(runs []*run.Run, names []string) (named []Run, err error) {
	compared, err := compare.Runs(runs, names)
	if err != nil {
		return nil, err
	}
	for i, r := range runs {
		// macOS may keep an accent apart from its letter, and a PDF would not set it above.
		text := norm.NFC.String(compared.Runs[i].Name)
		if err := CheckName(text); err != nil {
			return nil, fault.Usagef("the name %s cannot be drawn: %v; call the runs something else with --names", safe.Short(text), err)
		}
		named = append(named, Run{Name: text, Run: r})
	}
	return named, nil
}
