package render

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// These many shortcuts of each modality are listed: few enough for one screen, and more with details.
const firstShortcuts, shownShortcuts = 3, 12

// Run shows the finding, and what gives a class away. With details it also shows the detectors and the views.
func Run(w io.Writer, r *run.Run, details bool) {
	s := &r.Summary
	fmt.Fprintln(w, strings.Replace(r.Headline(), ". ", ".\n", 1))
	if lender := r.Info.Settings.Detectors; lender != "" {
		fmt.Fprintf(w, "The detectors are those of %s.\n", safe.Line(lender))
	}
	division(w, r)
	if r.Info.Settings.Name == analyzers.Paper {
		fmt.Fprintln(w, "The paper rule is a reconstruction; see docs/method.md.")
	}
	if n := s.RepeatLabels; n[analyzers.UI]+n[analyzers.UT] > 0 {
		fmt.Fprintf(w, "%d UI and %d UT samples are of the kind repeat, which a split by the column group would cure.\n", n[analyzers.UI], n[analyzers.UT])
	}
	if details {
		shortcuts(w, r, shownShortcuts)
		showDetails(w, r)
	} else {
		shortcuts(w, r, firstShortcuts)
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

// division is the one table that adds up: by the detectors that solve a sample, and across by its label.
func division(w io.Writer, r *run.Run) {
	quoted := func(s run.Share) string { return within(s.Share, s.Quoted(), 100) }
	g := grid{{"Solved by (p of 0.7 or more)", "% (95% interval)", "samples", "UI", "MB", "UT"}}
	for _, part := range r.Solvable().Division {
		g.add(part.Name(), quoted(part.Share), strconv.Itoa(part.Count),
			strconv.Itoa(part.Labels[analyzers.UI]), strconv.Itoa(part.Labels[analyzers.MB]), strconv.Itoa(part.Labels[analyzers.UT]))
	}
	g.text(w)
	shares := r.Summary.Shares["bias"]
	fmt.Fprintf(w, "\nLabels, %%: UI %s lean on the image, UT %s on the text, MB %s on neither.\n",
		quoted(shares[analyzers.UI]), quoted(shares[analyzers.UT]), quoted(shares[analyzers.MB]))
}

func showDetails(w io.Writer, r *run.Run) {
	s, rule := &r.Summary, r.Info.Settings.Rule
	fmt.Fprintf(w, "\n%d samples: %s\n", s.Samples, dataset.Tally(s.Classes))
	if s.NearCopies != nil && *s.NearCopies > 0 {
		fmt.Fprintf(w, "%d samples are near copies of other rows, and were scored without them.\n", *s.NearCopies)
	}
	detectors(s).text(w)
	if repeats := s.Kinds[analyzers.Repeat]; repeats > 0 {
		fmt.Fprintf(w, "These leave out the %d repeats.\n", repeats)
	}
	shares := grid{{"Share, % (95% interval)", "UI", "MB", "UT"}}
	for _, view := range rule.Views {
		shares.add(append([]string{view}, shareCells(s.Shares[view])...)...)
	}
	by := rule.Vote + " vote"
	if r.Info.Learned != nil {
		by = "learned rule"
	}
	shares.add(append([]string{"bias (" + by + ")"}, shareCells(s.Shares["bias"])...)...)
	if s.Stability != nil {
		shares.add(append([]string{"  with the fitting"}, quotedShareCells(s.Shares["bias"])...)...)
	}
	shares.text(w)
	firmness(w, s)
}

func shortcuts(w io.Writer, r *run.Run, shown int) {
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
	seen, more := map[string]int{}, 0
	for _, shortcut := range s.Shortcuts {
		seen[shortcut.Modality]++
		if seen[shortcut.Modality] > shown {
			more++
			continue
		}
		fmt.Fprintf(w, "  %-9s  %s\n", shortcut.ID, safe.Line(shortcut.Sentence))
	}
	if more > 0 {
		fmt.Fprintf(w, "  The report has %d more.\n", more)
	}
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
