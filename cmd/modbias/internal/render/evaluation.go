package render

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// The formats of an evaluation.
const (
	Text     = "text"
	Markdown = "markdown"
	LaTeX    = "latex"
	CSV      = "csv"
)

// Evaluation shows the paper's table and, but for CSV, what goes with it. Without votes, only CSV has the
// votes that the run does not use.
func Evaluation(w io.Writer, e *audit.Evaluation, format string, votes bool) {
	if format == CSV {
		evaluationCSV(w, e)
		return
	}
	show, line := grid.text, "%s\n"
	switch format {
	case Markdown:
		show, line = grid.markdown, "%s\n\n"
	case LaTeX:
		show, line = grid.latex, "%% %s\n"
	}
	say := func(text string) { fmt.Fprintf(w, line, safe.Line(text)) }

	say(describeGold(e))
	show(methods(e, votes), w)
	say("Each label has share[agreement]: the share of samples given it, and the percentage of those that gold agrees with.")
	if e.Rule == analyzers.Paper {
		say("The paper rule is a reconstruction of the published method.")
	}
	if e.Tuned > 0 && e.Learned {
		say(fmt.Sprintf("The rule was learned from %d of these samples, so its figures are too good.", e.Tuned))
	} else if e.Tuned > 0 {
		say(fmt.Sprintf("The thresholds and weights were tuned on %d of these samples.", e.Tuned))
	}
	show(confusion(e.Methods["bias"]), w)
	if len(e.Agreement) > 0 {
		g := grid{{"Views agree, %", "all", "gold MB", "gold UI or UT"}}
		for _, a := range e.Agreement {
			g.add(a.Views[0]+" and "+a.Views[1], optional(a.All), optional(a.Balanced), optional(a.Biased))
		}
		show(g, w)
	}
}

func describeGold(e *audit.Evaluation) string {
	parts := []string{fmt.Sprintf("%d samples with a gold label", e.N)}
	if len(e.Models) > 0 {
		parts = append(parts, "model-labelled by "+safe.List(e.Models))
	}
	if e.Annotators > 1 {
		alpha := "undefined"
		if e.Alpha != nil {
			alpha = figure.Fixed(*e.Alpha, 3)
		}
		parts = append(parts, fmt.Sprintf("%d annotators, Krippendorff's alpha %s", e.Annotators, alpha), fmt.Sprintf("%d more without a majority", e.NoMajority))
	}
	if e.CannotTell > 0 {
		parts = append(parts, fmt.Sprintf("%d more that nobody could tell", e.CannotTell))
	}
	return strings.Join(parts, "; ")
}

// goldName heads the row of the gold's shares. A table travels without its notes, so it says where a model gave them.
func goldName(e *audit.Evaluation) string {
	if len(e.Models) > 0 {
		return "gold (model-labelled)"
	}
	return "gold"
}

func methods(e *audit.Evaluation, votes bool) grid {
	g := grid{{"Method", "UI", "MB", "UT", "accuracy (95%)", "macro-F1 (95%)", "kappa"}, {goldName(e)}}
	for _, label := range analyzers.Labels() {
		g[1] = append(g[1], figure.Fixed(e.GoldShare[label], 2))
	}
	for _, name := range e.Order {
		m, isVote := e.Methods[name], slices.Contains(analyzers.Votes(), name)
		repeatsBias := name == e.Vote || len(e.Agreement) == 0 && slices.Contains(analyzers.Views(), name) && m.Confusion == e.Methods["bias"].Confusion
		if repeatsBias || isVote && !votes {
			continue
		}
		if isVote {
			name += " vote"
		} else if name == "bias" && e.Vote != "" {
			name = "bias (= " + e.Vote + ")"
		}
		kappa := "-"
		if m.Kappa != nil {
			kappa = figure.Fixed(*m.Kappa, 2)
		}
		row := []string{name}
		for _, label := range analyzers.Labels() {
			row = append(row, fmt.Sprintf("%s[%s]", figure.Fixed(m.Share[label], 2), figure.Fixed(m.Agreement[label], 2)))
		}
		g.add(append(row, within(m.Accuracy, m.AccuracyInterval, 1), within(m.MacroF1, m.MacroF1Interval, 1), kappa)...)
	}
	return g
}

func confusion(m audit.Method) grid {
	g := grid{{"Confusion", "labelled UI", "labelled MB", "labelled UT"}}
	for k, label := range analyzers.Labels() {
		counts := m.Confusion[k]
		g.add("gold "+string(label), strconv.Itoa(counts[0]), strconv.Itoa(counts[1]), strconv.Itoa(counts[2]))
	}
	return g
}

func evaluationCSV(w io.Writer, e *audit.Evaluation) {
	header := strings.Split("method,n,share_UI,share_MB,share_UT,agreement_UI,agreement_MB,agreement_UT,"+
		"accuracy,accuracy_low,accuracy_high,macro_f1,macro_f1_low,macro_f1_high,kappa", ",")
	row := func(name string, values ...float64) []string {
		cells := append(make([]string, 0, len(header)), name, strconv.Itoa(e.N))
		for _, v := range values {
			cells = append(cells, table.Number(v))
		}
		return cells[:len(header)]
	}
	each := func(by map[analyzers.Label]float64) []float64 {
		return []float64{by[analyzers.UI], by[analyzers.MB], by[analyzers.UT]}
	}
	rows := [][]string{row(goldName(e), each(e.GoldShare)...)}
	for _, name := range e.Order {
		m := e.Methods[name]
		values := slices.Concat(each(m.Share), each(m.Agreement), []float64{m.Accuracy}, m.AccuracyInterval[:], []float64{m.MacroF1}, m.MacroF1Interval[:])
		if m.Kappa != nil {
			values = append(values, *m.Kappa)
		}
		rows = append(rows, row(name, values...))
	}
	_ = table.WriteCSV(w, header, len(rows), func(i int) []string { return rows[i] }) // w is a buffer
}
