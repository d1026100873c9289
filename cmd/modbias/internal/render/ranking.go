package render

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/modality-bias-eval/modbias/audit/rank"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

const (
	gapsTable     = "gaps"
	relianceTable = "reliance"
)

// RankingTables names the tables of a ranking.
func RankingTables() []string { return []string{accuracyTable, gapsTable, relianceTable} }

// Ranking shows a ranking's tables, or only the one that is named. CSV has the figures of all.
func Ranking(w io.Writer, r *rank.Result, format, only string) {
	if format == CSV {
		rankingCSV(r).csv(w)
		return
	}
	for k, show := range []func(page, *rank.Result){rankedAccuracies, rankedGaps, reliance} {
		if only == "" || only == RankingTables()[k] {
			show(page{w, format}, r)
		}
	}
}

func rankedAccuracies(p page, r *rank.Result) {
	if r.Change != nil {
		p.say(r.Change.Sentence)
	}
	g := grid{slices.Concat([]string{"Balanced accuracy, % (rank)"}, r.Subsets, []string{"refused"})}
	row := func(name, last string, cell func(subset string) string) {
		cells := []string{name}
		for _, subset := range r.Subsets {
			cells = append(cells, cell(subset))
		}
		g.add(append(cells, last)...)
	}
	for _, m := range r.ByRank() {
		row(m.Name, strconv.Itoa(m.Refused), func(s string) string { return fmt.Sprintf("%s (%d)", figure.Tenths(m.Accuracy[s]), m.Rank[s]) })
	}
	row("rows", "", func(s string) string { return strconv.Itoa(r.Rows[s]) })
	row("Kendall's tau, to all", "", func(s string) string {
		if r.Tau[s] == nil {
			return "-"
		}
		return figure.Fixed(*r.Tau[s], 2)
	})
	p.show(g, 1)
	if r.Rows[rank.Matched] > 0 {
		p.say("The matched rows are chosen so that neither modality alone tells the class. The control is as many random rows.")
	}
}

func rankedGaps(p page, r *rank.Result) {
	shown := slices.DeleteFunc([]string{rank.All, rank.Matched, rank.Control, rank.Weighted}, func(s string) bool { return r.Rows[s] == 0 })
	g := grid{append([]string{"Points behind the best"}, shown...)}
	for _, m := range r.ByRank() {
		cells := []string{m.Name}
		for _, subset := range shown {
			gap, cell := m.Behind[subset], "best"
			if m.Rank[subset] > 1 {
				from, to := figure.Ends(gap.Interval[0], gap.Interval[1])
				cell = fmt.Sprintf("%s (%s to %s)", figure.Tenths(gap.Points), from, to)
			}
			cells = append(cells, cell)
		}
		g.add(cells...)
	}
	p.show(g, 1)
	p.say("The 95% intervals are paired, and over groups. Where one includes 0, the two models cannot be told apart.")
}

func reliance(p page, r *rank.Result) {
	g := grid{{"Answers that change, %", "without the image", "without the text"}}
	for _, m := range r.ByRank() {
		if m.Reliance != nil {
			g.add(m.Name, figure.Tenths(m.Reliance.Image), figure.Tenths(m.Reliance.Text))
		}
	}
	if len(g) == 1 {
		p.skip("No model has answers from the image alone and the text alone, so reliance is not measured.")
		return
	}
	p.show(g, 1)
}

func rankingCSV(r *rank.Result) grid {
	g := grid{slices.Concat([]string{"model", "subset", "n", "rank"}, withEnds("accuracy", "behind"), []string{"tau", "refused", "reliance_image", "reliance_text"})}
	for _, m := range r.Models {
		relies := []string{"", ""}
		if m.Reliance != nil {
			relies = numberCells(m.Reliance.Image, m.Reliance.Text)
		}
		for _, s := range r.Subsets {
			ends, gap := m.Interval[s], m.Behind[s]
			g.add(slices.Concat([]string{m.Name, s, strconv.Itoa(r.Rows[s]), strconv.Itoa(m.Rank[s])},
				numberCells(m.Accuracy[s], ends[0], ends[1], gap.Points, gap.Interval[0], gap.Interval[1]),
				[]string{numberOrBlank(r.Tau[s]), strconv.Itoa(m.Refused)}, relies)...)
		}
	}
	return g
}
