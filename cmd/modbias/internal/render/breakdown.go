package render

import (
	"cmp"
	"io"
	"slices"
	"strconv"

	parts "github.com/modality-bias-eval/modbias/audit/breakdown"
)

// The tables that both a breakdown and a comparison have.
const (
	sharesTable   = "shares"
	accuracyTable = "accuracy"
)

// BreakdownTables names the tables of a breakdown.
func BreakdownTables() []string { return []string{sharesTable, accuracyTable} }

// Breakdown shows a breakdown's tables, or only the one that is named. CSV has the columns of both.
func Breakdown(w io.Writer, b *parts.Result, format, only string) {
	if format == CSV {
		g := grid{slices.Concat(b.By, []string{"count"}, resultHeader)}
		for _, row := range b.Rows {
			g.add(slices.Concat(row.Values, []string{strconv.Itoa(row.Count)}, resultCells(row.Shares, row.Detectors))...)
		}
		g.csv(w)
		return
	}

	shares := grid{slices.Concat(b.By, []string{"n", "UI, %", "MB, %", "UT, %"})}
	accuracies := grid{slices.Concat(b.By, []string{"n"}, accuracyHeader)}
	for _, row := range b.Rows {
		var names []string
		for _, value := range row.Values {
			names = append(names, cmp.Or(value, "(blank)"))
		}
		shares.add(slices.Concat(names, []string{strconv.Itoa(row.Count)}, shareCells(row.Shares))...)
		accuracies.add(slices.Concat(names, []string{strconv.Itoa(row.Detectors.N)}, accuracyCells(row.Detectors))...)
	}
	p := page{w, format}
	if only != accuracyTable {
		p.show(shares, len(b.By))
		p.say("Shares of each row's samples, with 95% intervals.")
	}
	if only != sharesTable {
		p.show(accuracies, len(b.By))
		p.say("Accuracies of the run's own detectors in %, with 95% intervals. They leave repeats out.")
	}
}
