package report

import (
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

// variant is the finding under one setting. A setting moves either the division or the labels, and the other is the run's own.
type variant struct {
	Name  string
	Own   bool
	Cells []string // percentages: solved by one modality; by the image, the text, either; UI; UT
}

// variants shows whether the conclusion depends on the two thresholds.
func variants(r *run.Run) []variant {
	row := func(name string, p float64, shares run.Shares) variant {
		solved := map[string]int{}
		for i := range r.Samples {
			solved[run.SolvedAt(&r.Samples[i].Scores, p)]++
		}
		v := variant{Name: name}
		for _, n := range []int{solved["image"] + solved["text"] + solved["either"], solved["image"], solved["text"], solved["either"]} {
			v.Cells = append(v.Cells, figure.Tenths(figure.Percent(n, len(r.Samples))))
		}
		v.Cells = append(v.Cells, percent(shares[analyzers.UI].Share), percent(shares[analyzers.UT].Share))
		return v
	}
	own := r.Summary.Shares["bias"]
	all := []variant{row("this run", analyzers.Confident, own)}
	all[0].Own = true
	for _, p := range []float64{0.6, 0.8, 0.9} {
		all = append(all, row(fmt.Sprint("solved from ", p), p, own))
	}
	for _, at := range r.Summary.Sweep {
		if slices.Contains([]float64{0.15, 0.25, 0.35}, at.Epsilon) && at.Epsilon != r.Info.Settings.Epsilon {
			all = append(all, row(fmt.Sprint("ε = ", at.Epsilon), analyzers.Confident, at.Shares))
		}
	}
	return all
}
