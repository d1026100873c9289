package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/compare"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

// changesTable is shown only if it is named, since it has a table for every two runs.
const changesTable = "changes"

// comparisonTables lists a comparison's tables, each as it is shown to a person and as CSV.
var comparisonTables = []struct {
	name string
	show func(page, *compare.Result)
	csv  func(*compare.Result) grid
}{
	{accuracyTable, comparedAccuracies, runsCSV},
	{sharesTable, comparedShares, runsCSV},
	{"shortcuts", comparedShortcuts, shortcutsCSV},
	{"agreement", comparedAgreement, pairsCSV},
	{changesTable, comparedChanges, pairsCSV},
	{"settings", comparedSettings, func(c *compare.Result) grid { return settingsGrid(c, "setting", "") }},
}

// ComparisonTables names the tables of a comparison.
func ComparisonTables() (names []string) {
	for _, t := range comparisonTables {
		names = append(names, t.name)
	}
	return names
}

// Comparison shows a comparison's tables, or only the one that is named. CSV holds one table: the first, unless named.
func Comparison(w io.Writer, c *compare.Result, format, only string) {
	for _, t := range comparisonTables {
		if only != t.name && (only != "" || t.name == changesTable) {
			continue
		}
		if format == CSV {
			t.csv(c).csv(w)
			return
		}
		t.show(page{w, format}, c)
	}
}

func comparedAccuracies(p page, c *compare.Result) {
	g := grid{slices.Concat([]string{"Accuracy, % (95% interval)", "n"}, accuracyHeader)}
	for _, r := range c.Runs {
		g.add(slices.Concat([]string{r.Name, strconv.Itoa(r.Detectors.N)}, accuracyCells(r.Detectors))...)
	}
	p.show(g, 1)
}

func comparedShares(p page, c *compare.Result) {
	g := grid{{"Share, % (95% interval)", "n", "UI", "MB", "UT", "solvable", "by chance"}}
	var unfitted []string
	for _, r := range c.Runs {
		chance := "-"
		if r.Solvable.Chance != nil {
			chance = figure.Tenths(100 * *r.Solvable.Chance)
		}
		solvable := within(r.Solvable.Share, r.Solvable.Whole().Quoted(), 100)
		g.add(slices.Concat([]string{r.Name, strconv.Itoa(r.Samples)}, quotedShareCells(r.Shares), []string{solvable, chance})...)
		if r.Shares[analyzers.UI].Refitted == nil {
			unfitted = append(unfitted, r.Name)
		}
	}
	p.show(g, 1)
	switch len(unfitted) {
	case 0:
		p.say("The intervals are those with the fitting.")
	case len(c.Runs):
		p.say("These runs have no refits, so the intervals do not allow for the fitting.")
	default:
		p.say("The intervals are those with the fitting, but for the runs without refits: " + strings.Join(unfitted, ", ") + ".")
	}
	p.say("Solvable: the image or the text detector alone gives the class p of 0.7 or more. By chance: the same with shuffled classes.")
}

// quotedShareCells gives the intervals that belong in a paper: those with the fitting, where a run has them.
func quotedShareCells(shares run.Shares) (cells []string) {
	for _, label := range analyzers.Labels() {
		share := shares[label]
		cells = append(cells, within(share.Share, share.Quoted(), 100))
	}
	return cells
}

func comparedShortcuts(p page, c *compare.Result) {
	g := grid{{"Strongest shortcuts", "id", "name", "class", "rows", "purity, %"}}
	for _, r := range c.Runs {
		switch {
		case r.Shortcuts == nil:
			g.add(r.Name, "", "(not looked for)")
		case len(r.Shortcuts) == 0:
			g.add(r.Name, "", "(none found)")
		}
		for _, s := range r.Shortcuts {
			g.add(r.Name, s.ID, s.Name, s.Class, strconv.Itoa(s.Rows), figure.Rough(100*s.Purity))
		}
	}
	p.show(g, 4)
}

func comparedAgreement(p page, c *compare.Result) {
	g := grid{{"From", "to", "shared", "agree, %", "kappa", "change in UI", "change in MB", "change in UT"}}
	for _, pair := range c.Pairs {
		if pair.Shared == 0 {
			continue
		}
		kappa := "undefined"
		if pair.Kappa != nil {
			kappa = figure.Fixed(*pair.Kappa, 3)
		}
		row := []string{pair.Runs[0], pair.Runs[1], strconv.Itoa(pair.Shared), optional(pair.Agreement), kappa}
		for _, label := range analyzers.Labels() {
			d := pair.Differences[label]
			from, to := figure.Ends(100*d.Interval[0], 100*d.Interval[1])
			row = append(row, fmt.Sprintf("%s (%s to %s)", figure.Tenths(100*d.Difference), from, to))
		}
		g.add(row...)
	}
	if len(g) == 1 {
		p.skip("No two of these runs share a sample, so no labels are compared.")
		return
	}
	p.show(g, 2)
	p.say("Changes are in points of the shared samples, with paired 95% intervals.")
}

func comparedChanges(p page, c *compare.Result) {
	for _, pair := range c.Pairs {
		if pair.Shared == 0 {
			continue
		}
		g := grid{{"Label in " + pair.Runs[0], "UI in " + pair.Runs[1], "MB", "UT"}}
		for k, label := range analyzers.Labels() {
			g.add(append([]string{string(label)}, countCells(pair.Changes[k])...)...)
		}
		p.show(g, 1)
	}
}

func countCells(counts [3]int) (cells []string) {
	for _, n := range counts {
		cells = append(cells, strconv.Itoa(n))
	}
	return cells
}

func comparedSettings(p page, c *compare.Result) {
	if len(c.Settings) == 0 {
		p.skip("The runs differ in no setting.")
		return
	}
	p.show(settingsGrid(c, "Settings that differ", "-"), 1+len(c.Runs))
}

func settingsGrid(c *compare.Result, title, none string) grid {
	g := grid{{title}}
	for _, r := range c.Runs {
		g[0] = append(g[0], r.Name)
	}
	for _, setting := range c.Settings {
		row := []string{setting.Name}
		for _, value := range setting.Values {
			row = append(row, cmp.Or(value, none))
		}
		g.add(row...)
	}
	return g
}
