package render

import (
	"slices"
	"strconv"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/compare"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

func runsCSV(c *compare.Result) grid {
	g := grid{slices.Concat([]string{"run", "count"}, resultHeader, withEnds("solvable"), []string{"solvable_by_chance"})}
	for _, label := range analyzers.Labels() {
		g[0] = append(g[0], string(label)+"_low_with_fitting", string(label)+"_high_with_fitting")
	}
	for _, r := range c.Runs {
		s := r.Solvable
		var refitted []string
		for _, label := range analyzers.Labels() {
			if ends := r.Shares[label].Refitted; ends != nil {
				refitted = append(refitted, numberCells(ends[:]...)...)
			} else {
				refitted = append(refitted, "", "")
			}
		}
		g.add(slices.Concat([]string{r.Name, strconv.Itoa(r.Samples)}, resultCells(r.Shares, r.Detectors),
			numberCells(s.Share, s.Interval[0], s.Interval[1]), []string{numberOrBlank(s.Chance)}, refitted)...)
	}
	return g
}

func shortcutsCSV(c *compare.Result) grid {
	g := grid{{"run", "id", "modality", "name", "class", "rows", "purity"}}
	for _, r := range c.Runs {
		for _, s := range r.Shortcuts {
			g.add(r.Name, s.ID, s.Modality, s.Name, s.Class, strconv.Itoa(s.Rows), table.Number(s.Purity))
		}
	}
	return g
}

func pairsCSV(c *compare.Result) grid {
	header := append([]string{"from", "to", "shared", "agreement", "kappa"}, withEnds("change_UI", "change_MB", "change_UT")...)
	for _, from := range analyzers.Labels() {
		for _, to := range analyzers.Labels() {
			header = append(header, string(from+"_to_"+to))
		}
	}
	g := grid{header}
	for _, pair := range c.Pairs {
		row := []string{pair.Runs[0], pair.Runs[1], strconv.Itoa(pair.Shared), numberOrBlank(pair.Agreement), numberOrBlank(pair.Kappa)}
		for _, label := range analyzers.Labels() {
			if d, measured := pair.Differences[label]; measured {
				row = append(row, numberCells(d.Difference, d.Interval[0], d.Interval[1])...)
			} else {
				row = append(row, "", "", "")
			}
		}
		for _, counts := range pair.Changes {
			row = append(row, countCells(counts)...)
		}
		g.add(row...)
	}
	return g
}

func numberOrBlank(v *float64) string {
	if v == nil {
		return ""
	}
	return table.Number(*v)
}
