package breakdown

import (
	"cmp"
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// byClass stands for the run's classes, whichever column they came from.
const byClass = "class"

// ownColumns are those of samples.csv that can be named, where the manifest has none of the name.
var ownColumns = map[string]func(*run.Sample) string{
	"bias":      func(s *run.Sample) string { return string(s.Bias) },
	"kind":      func(s *run.Sample) string { return string(s.Kind) },
	"shortcut":  func(s *run.Sample) string { return cmp.Or(s.Shortcuts...) },
	"solved_by": (*run.Sample).SolvedBy,
}

// readColumns gives each sample's cell in each column, by column.
func readColumns(ctx context.Context, r *run.Run, o Options) ([][]string, error) {
	cells := make([][]string, len(o.By))
	var lacking []string // the columns that only the manifest has
	var places []int     // of those, in cells
	for k, name := range o.By {
		column := name
		if name == run.BreakdownName(byClass) {
			column = byClass
		}
		switch {
		case name == byClass:
			cells[k] = each(r, func(s *run.Sample) string { return s.Class })
		case slices.Contains(r.Info.Settings.Reading.By, column):
			cells[k] = each(r, func(s *run.Sample) string { return s.By[column] })
		default:
			lacking = append(lacking, column)
			places = append(places, k)
		}
	}
	if lacking == nil {
		return cells, nil
	}

	// No image is needed, and without samples none is looked for.
	manifests := *r
	manifests.Samples = nil
	now, err := run.Follow(&manifests, run.Hints{Data: o.Data})
	if err != nil {
		return nil, err
	}
	for j, name := range slices.Backward(slices.Clone(lacking)) {
		// A manifest that is gone cannot have a column of the name either.
		if taken, _ := dataset.HasColumn(now.Info.Sources[0].Path, now.Info.Settings.Reading, name); !taken && ownColumns[name] != nil {
			cells[places[j]] = each(r, ownColumns[name])
			lacking, places = slices.Delete(lacking, j, j+1), slices.Delete(places, j, j+1)
		}
	}
	if len(lacking) == 0 {
		return cells, nil
	}
	values, err := dataset.Values(ctx, now.Info.Sources, now.Info.Settings.Reading, lacking)
	if err != nil {
		return nil, err
	}
	for j, k := range places {
		cells[k] = each(r, func(s *run.Sample) string { return values[s.Row][j] })
	}
	return cells, nil
}

func each(r *run.Run, cell func(*run.Sample) string) []string {
	cells := make([]string, len(r.Samples))
	for i := range cells {
		cells[i] = cell(&r.Samples[i])
	}
	return cells
}
