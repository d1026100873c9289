package figures

import (
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
)

// Shares shows how each view labels the samples, and under them the run's own labels.
func Shares(runs []Run, width vg.Length) *Figure {
	f := &Figure{Name: "shares", width: width, header: slices.Concat([]string{"run", "view", "bias"}, shareColumns)}
	for _, r := range runs {
		names, sets := sharesByView(r.Run)
		for i, shares := range sets {
			for _, label := range analyzers.Labels() {
				f.rows = append(f.rows, slices.Concat([]string{r.Name, names[i], string(label)}, shareCells(shares[label])))
			}
		}
	}
	f.blocks = []block{barLegend(runs), panels(runs, width, 1, func(r Run, width vg.Length) block {
		names, sets := sharesByView(r.Run)
		return bars(names, sets, width)
	})}
	return f
}

func sharesByView(r *run.Run) (names []string, sets []run.Shares) {
	for _, view := range r.Info.Settings.Views {
		names = append(names, view)
		sets = append(sets, r.Summary.Shares[view])
	}
	return append(names, Verdict(r)), append(sets, r.Summary.Shares["bias"])
}

// Verdict names what gave a run its labels.
func Verdict(r *run.Run) string {
	if r.Info.Learned != nil {
		return "learned rule"
	}
	return r.Info.Settings.Vote + " vote"
}
