package report

import (
	"fmt"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// headline gives the finding in a sentence or two.
func headline(r *run.Run, solvable *run.Solvable) string {
	if len(r.Samples) == 1 {
		return [3]string{
			"This sample gives its class away through the image.",
			"This sample leans on neither the image nor the text.",
			"This sample gives its class away through the text.",
		}[r.Samples[0].Bias.Index()]
	}
	finding := fmt.Sprintf("Image or text alone solves %s of these %d samples", rough(solvable.Share), len(r.Samples))
	if solvable.Chance != nil {
		finding += fmt.Sprintf(", where chance would give %s", rough(*solvable.Chance))
	}
	shares := r.Summary.Shares["bias"]
	ui, ut := shares[analyzers.UI], shares[analyzers.UT]
	if ui.Count+ut.Count == 0 {
		return finding + ". None leans on the image or on the text."
	}
	return finding + fmt.Sprintf(". The image gives the class away in %s, and the text in %s.", rough(ui.Share), rough(ut.Share))
}

func counted(n int) string {
	if n == 1 {
		return "1 sample"
	}
	return fmt.Sprintf("%d samples", n)
}

func rough(share float64) string { return figure.Rough(100*share) + "%" }

func percent(share float64) string { return figure.Tenths(100 * share) }

func hundredths(v float64) string { return figure.Fixed(v, 2) }

// signed writes a gap, whose sign is its meaning.
func signed(gap float64) string {
	size := hundredths(max(gap, -gap))
	switch {
	case size == hundredths(0):
		return size
	case gap < 0:
		return "−" + size
	}
	return "+" + size
}

// ends writes an interval in percent. scale is 100 for an interval of shares, and 1 for one of percentages.
func ends(scale float64, interval metrics.Interval) string {
	from, to := figure.Ends(scale*interval[0], scale*interval[1])
	return from + "–" + to
}

func maybe(percent *float64) string {
	if percent == nil {
		return "–"
	}
	return figure.Tenths(*percent)
}

// clip makes users' text short enough for the page.
func clip(s string) string {
	if short := fmt.Sprintf("%.*s", shownRunes, s); short != s {
		s = short + "…"
	}
	return oneLine(s)
}

var breaks = strings.NewReplacer("\r", " ", "\n", " ", "\t", " ")

func oneLine(s string) string { return safe.Line(breaks.Replace(s)) }
