package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

const shownWords, shownShortcuts = 8, 12

// Run shows what gives a class away, how far each modality alone goes, and then the labels.
func Run(w io.Writer, r *run.Run) {
	s, rule := &r.Summary, r.Info.Settings.Rule
	fmt.Fprintf(w, "%d samples: %s\n", s.Samples, dataset.Tally(s.Classes))
	solvable(w, s.Solvable)
	if lender := r.Info.Settings.Detectors; lender != "" {
		fmt.Fprintf(w, "The detectors are those of %s.\n", safe.Line(lender))
	}
	shortcuts(w, r)
	detectors(s).text(w)
	if repeats := s.Kinds[analyzers.Repeat]; repeats > 0 {
		fmt.Fprintf(w, "These leave out the %d repeats.\n", repeats)
	}

	shares := grid{{"Share, % (95% interval)", "UI (image alone)", "MB (balanced)", "UT (text alone)"}}
	for _, view := range rule.Views {
		shares.add(append([]string{view}, shareCells(s.Shares[view])...)...)
	}
	for _, view := range s.Unavailable {
		shares.add(view, "unavailable", "unavailable", "unavailable")
	}
	by := rule.Vote + " vote"
	if r.Info.Learned != nil {
		by = "learned rule"
	}
	shares.add(append([]string{"bias (" + by + ")"}, shareCells(s.Shares["bias"])...)...)
	if s.Stability != nil {
		row := []string{"  with the fitting"}
		for _, label := range analyzers.Labels() {
			share := s.Shares["bias"][label]
			row = append(row, within(share.Share, *share.Refitted, 100))
		}
		shares.add(row...)
	}
	shares.text(w)
	if rule.Name == analyzers.Paper {
		fmt.Fprintln(w, "The paper rule is a reconstruction; see docs/method.md.")
	}
	if n := s.RepeatLabels; n[analyzers.UI]+n[analyzers.UT] > 0 {
		fmt.Fprintf(w, "%d UI and %d UT samples are of the kind repeat, which a split by the column group would cure.\n", n[analyzers.UI], n[analyzers.UT])
	}
	firmness(w, s)
	fmt.Fprintf(w, "\nKinds of MB: %d either (one modality reaches p 0.7), %d needs-both (only the pair does; one may still favour the class), %d unsolved\n",
		s.Kinds[analyzers.Either], s.Kinds[analyzers.NeedsBoth], s.Kinds[analyzers.Unsolved])
	for _, class := range slices.Sorted(maps.Keys(s.Words)) {
		var words []string
		for _, word := range s.Words[class][:min(len(s.Words[class]), shownWords)] {
			words = append(words, word.Word)
		}
		fmt.Fprintf(w, "Words that mark UT samples of %s: %s\n", safe.Line(class), safe.List(words))
	}

	for _, column := range r.Info.Settings.Reading.By {
		parts, renamed := s.Breakdowns["column "+column] // a column named class lies beside the classes' own
		if !renamed || column != "class" {
			parts = s.Breakdowns[column]
		}
		breakdown(w, column, parts)
	}
	fitting(w, &r.Info)
	fmt.Fprintf(w, "\nResults are in %s: report.html, samples.csv, summary.json\n", safe.Line(r.Dir))
}

func shortcuts(w io.Writer, r *run.Run) {
	s := &r.Summary
	if s.NearCopies == nil { // the run has looked for neither
		return
	}
	switch {
	case len(s.Shortcuts) > 0:
		fmt.Fprintln(w, "\nShortcuts, the strongest first:")
	case s.Kinds[analyzers.Repeat] > 0:
		fmt.Fprintln(w, "\nNo phrase or look stands out as a shortcut, beside the repeats that the warnings name.")
	default:
		fmt.Fprintln(w, "\nNo phrase or look stands out as a shortcut.")
	}
	for _, shortcut := range s.Shortcuts[:min(len(s.Shortcuts), shownShortcuts)] {
		fmt.Fprintf(w, "  %-9s  %s\n", shortcut.ID, safe.Line(shortcut.Sentence))
	}
	if more := len(s.Shortcuts) - shownShortcuts; more > 0 {
		fmt.Fprintf(w, "  summary.json has %d more.\n", more)
	}
	if *s.NearCopies > 0 {
		fmt.Fprintf(w, "%d samples are near copies of other rows, and were scored without them.\n", *s.NearCopies)
	}
}

func solvable(w io.Writer, s *run.Solvable) {
	if s == nil {
		return
	}
	from, to := figure.Ends(100*s.Interval[0], 100*s.Interval[1])
	fmt.Fprintf(w, "%s%% (%s-%s) are solvable from one modality (p of 0.7 or more for their class)", figure.Tenths(100*s.Share), from, to)
	if s.Chance != nil {
		fmt.Fprintf(w, "; chance alone would give %s%%", figure.Tenths(100**s.Chance))
	}
	fmt.Fprintln(w)
}

func accuracy(a run.Accuracy) string { return within(a.Accuracy, a.Interval, 1) }

func detectors(s *run.Summary) grid {
	d := s.Detectors
	g := grid{{"Detector", "accuracy, % (95% interval)", "balanced"}, {"majority class", fmt.Sprintf("%s%12s", figure.Tenths(d.Majority), "")}}
	add := func(name string, a run.Accuracy) { g.add(name, accuracy(a), figure.Tenths(a.Balanced)) }
	add("image only", d.Image)
	add("text only", d.Text)
	add("joint", d.Joint)
	if s.Metadata != nil {
		add("metadata only", s.Metadata.Accuracy)
	}
	return g
}

func shareCells(shares run.Shares) (cells []string) {
	for _, label := range analyzers.Labels() {
		cells = append(cells, within(shares[label].Share, shares[label].Interval, 100))
	}
	return cells
}

func breakdown(w io.Writer, column string, parts []run.Slice) {
	shares, accuracies := grid{{"Share by " + column, "n", "UI", "MB", "UT"}}, grid{{"Accuracy by " + column, "n", "image only", "text only", "joint"}}
	for _, s := range parts {
		name := fmt.Sprintf("%.40s", cmp.Or(s.Value, "(blank)"))
		shares.add(append([]string{name, strconv.Itoa(s.Samples)}, shareCells(s.Shares)...)...)
		if d := s.Detectors; d.N > 0 {
			accuracies.add(name, strconv.Itoa(d.N), accuracy(d.Image), accuracy(d.Text), accuracy(d.Joint))
		}
	}
	shares.text(w)
	accuracies.text(w)
}
